package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestTimesShortAgreesWithBigIntegers(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 1))
	// signed draws a number of up to so many bits, and often one of the two extremes.
	signed := func(bits int) int64 {
		return []int64{-1 << (bits - 1), 1<<(bits-1) - 1, int64(r.Uint64()) >> (63 - r.IntN(bits))}[min(r.IntN(8), 2)]
	}
	form := func() uint8 { return uint8(r.IntN(80) + inexactBit*r.IntN(2)) }
	for range 50_000 {
		short, shortForm := Int128{Lo: r.Uint64(), Hi: signed(24)}, form()
		if r.IntN(3) == 0 {
			short = Widen(signed(64))
		}
		head, fits := ShortHead(short, shortForm)
		n := Narrow{Digits: signed([]int{39, 40, 64}[r.IntN(3)]), Form: form()}
		scale := n.Scale() + int(shortForm%inexactBit)
		got, gotForm, ok := n.TimesShort(head, short.Lo)
		if !fits || ok != (scale < inexactBit && -1<<38 <= n.Digits && n.Digits < 1<<38) {
			t.Fatalf("%+v times %v at scale %d: short %v, accepted %v", n, short.Big(), scale, fits, ok)
		}
		want := new(big.Int).Mul(short.Big(), big.NewInt(n.Digits))
		if ok && (got.Big().Cmp(want) != 0 || gotForm != uint8(scale)|(n.Form|shortForm)&inexactBit) {
			t.Fatalf("%+v times %v gives %v in form %d, want %v", n, short.Big(), got.Big(), gotForm, want)
		}
	}
}

func TestShortHeadRefusesMoreThan88Bits(t *testing.T) {
	for hi, want := range map[int64]bool{1<<23 - 1: true, 1 << 23: false, -1 << 23: true, -1<<23 - 1: false} {
		if _, ok := ShortHead(Int128{Hi: hi}, 0); ok != want {
			t.Errorf("a high word of %d fits: %v", hi, ok)
		}
	}
}
