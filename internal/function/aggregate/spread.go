package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
)

// spread is a variance or, as its root, a standard deviation, of a sample or a population.
type spread struct{ sample, root bool }

func (s spread) forms() forms {
	return slices.Concat(
		each(s.exact, "int2 -> numeric", "int4 -> numeric", "int8 -> numeric", "numeric -> numeric"),
		each(statistic(s.ofMoments).complete, "float4 -> float8", "float8 -> float8"),
	)
}

func (s spread) ofMoments(m *moments) (float64, bool) {
	freedom := m.n - float64(vector.Count(s.sample))
	if s.root {
		return math.Sqrt(m.xx / freedom), freedom > 0
	}
	return m.xx / freedom, freedom > 0
}

func (s spread) exact(f *function.Aggregate) {
	f.Result.Scale = max(f.Result.Scale, types.DivisionScale)
	fold[powerSums]{add: (*powerSums).add, merge: (*powerSums).merge, final: s.ofPowerSums}.complete(f)
}

// powerSums holds integers of several words, least first, that no number of rows can overflow.
type powerSums struct {
	n       int64
	sum     [3]uint64 // two's complement
	squares [5]uint64
}

// addWords adds the words of x to those of sum, which has at least as many.
func addWords(sum []uint64, x ...uint64) {
	var carry uint64
	for i := range sum {
		var word uint64
		if i < len(x) {
			word = x[i]
		}
		sum[i], carry = bits.Add64(sum[i], word, carry)
	}
}

func (p *powerSums) add(args []*vector.Vector, row int) {
	x := args[0].Numeric(row)
	p.n++
	addWords(p.sum[:], x.Lo, uint64(x.Hi), uint64(x.Hi>>63))
	x = x.Abs()
	hi, lo := bits.Mul64(x.Lo, x.Lo)
	addWords(p.squares[:], lo, hi)
	if upper := uint64(x.Hi); upper != 0 {
		hi, lo = bits.Mul64(x.Lo, 2*upper)
		addWords(p.squares[1:], lo, hi)
		hi, lo = bits.Mul64(upper, upper)
		addWords(p.squares[2:], lo, hi)
	}
}

func (p *powerSums) merge(other *powerSums) {
	p.n += other.n
	addWords(p.sum[:], other.sum[:]...)
	addWords(p.squares[:], other.squares[:]...)
}

func bigOf(words ...uint64) *big.Int {
	// Every supported platform has 64-bit words. The spare room saves growing for each product.
	digits := make([]big.Word, len(words), 16)
	for i, word := range words {
		digits[i] = big.Word(word)
	}
	return new(big.Int).SetBits(digits)
}

var bigPowersOf10 = sync.OnceValue(func() (powers [2*types.MaxPrecision + 1]*big.Int) {
	for n := range powers {
		powers[n] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
	}
	return powers
})

// floorSqrt is big.Int's Sqrt, but Newton's method starts from the root as a float, and so takes two steps or three.
func floorSqrt(x *big.Int) *big.Int {
	if x.Sign() == 0 {
		return x
	}
	approximation, _ := x.Float64()
	root, _ := big.NewFloat(math.Sqrt(approximation)*(1+0x1p-50) + 1).Int(nil)
	for next, rest := bigOf(), bigOf(); ; root, next = next, root {
		next.QuoRem(x, root, rest)
		if next.Add(next, root).Rsh(next, 1).Cmp(root) >= 0 {
			return root
		}
	}
}

// ofPowerSums rounds (n·Σx² − (Σx)²) / (n·freedom), or its root, once. It finds twice the result,
// rounded down, and halves that upward.
func (s spread) ofPowerSums(p *powerSums, f *function.Aggregate) (types.Value, error) {
	freedom := p.n - int64(vector.Count(s.sample))
	if freedom <= 0 {
		return types.Null, nil
	}
	magnitude := p.sum
	if int64(magnitude[2]) < 0 {
		negate(magnitude[:])
	}
	n, sum, x := big.NewInt(p.n), bigOf(magnitude[:]...), bigOf(p.squares[:]...)
	x.Mul(x, n).Sub(x, sum.Mul(sum, sum))
	powers, degree := bigPowersOf10(), 1+vector.Count(s.root)
	divisor := sum.Mul(powers[2*f.Args[0].Scale], n.Mul(n, big.NewInt(freedom)))
	x.Mul(x, powers[degree*int(f.Result.Scale)]).Lsh(x, uint(degree))
	if x.Quo(x, divisor); s.root {
		x = floorSqrt(x)
	}
	x.Add(x, big.NewInt(1)).Rsh(x, 1)
	low := new(big.Int).And(x, bigOf(math.MaxUint64))
	result := types.Int128{Lo: low.Uint64(), Hi: x.Rsh(x, 64).Int64()}
	if !x.IsInt64() || !result.Fits(types.MaxPrecision) {
		return types.Null, types.OutOfRange(f.Result)
	}
	return types.Value{Numeric: result}, nil
}
