package types

import (
	"cmp"
	"math/bits"
)

// Narrow is a finite numeric whose digits fit 64 bits, as nearly all do. Loops over such values need none of the
// branches of a Number, although each has a scale of its own.
type Narrow struct {
	Digits int64
	// Form is the scale, with the flag of an inexact value as the short encoding has it.
	Form uint8
}

// Scale counts the digits after the point.
func (n Narrow) Scale() int { return int(n.Form % inexactBit) }

// widen multiplies by 10^shift, for a shift from 0 to NarrowPrecision.
func (n Narrow) widen(shift int) Int128 {
	power := powersOfTen[shift].Lo
	hi, lo := bits.Mul64(uint64(n.Digits), power)
	return Int128{Lo: lo, Hi: int64(hi - power&uint64(n.Digits>>63))}
}

// Align returns two values at the larger of their scales, and the form of their sum, unless the scales are far apart.
func (n Narrow) Align(other Narrow) (x, y Int128, form uint8, ok bool) {
	scale := max(n.Scale(), other.Scale())
	a, b := scale-n.Scale(), scale-other.Scale()
	if a+b > NarrowPrecision {
		return x, y, 0, false
	}
	return n.widen(a), other.widen(b), uint8(scale) | (n.Form|other.Form)&inexactBit, true
}

// Times returns a product and its form, unless the scale is too large for that.
func (n Narrow) Times(other Narrow) (x Int128, form uint8, ok bool) {
	a, b, scale := uint64(n.Digits), uint64(other.Digits), n.Scale()+other.Scale()
	hi, lo := bits.Mul64(a, b)
	hi -= b&uint64(n.Digits>>63) + a&uint64(other.Digits>>63)
	return Int128{Lo: lo, Hi: int64(hi)}, uint8(scale) | (n.Form|other.Form)&inexactBit, scale < inexactBit
}

// TimesShort is Times of a value in the short encoding. It declines if n has too many digits for 128 bits to be enough.
func (n Narrow) TimesShort(head uint32, tail uint64) (x Int128, form uint8, ok bool) {
	const most = 1 << 38
	other := Narrow{Form: uint8(head)}
	scale := n.Scale() + other.Scale()
	hi, lo := bits.Mul64(tail, uint64(n.Digits))
	x = Int128{Lo: lo, Hi: int64(hi-tail&uint64(n.Digits>>63)) + int64(int32(head)>>8)*n.Digits}
	return x, uint8(scale) | (n.Form|other.Form)&inexactBit, scale < inexactBit && uint64(n.Digits+most) < 2*most
}

// Round returns the digits of n rounded at a scale, if 64 bits hold them.
func (n Narrow) Round(scale int, how Rounding) (digits int64, ok bool) {
	dropped := n.Scale() - scale
	switch {
	case max(dropped, -dropped) > NarrowPrecision:
		return 0, false
	case dropped <= 0:
		x := n.widen(-dropped)
		return int64(x.Lo), x.IsNarrow()
	}
	unit := NarrowPow10(dropped)
	digits, rest := n.Digits/unit, n.Digits%unit
	if how == Nearest {
		return digits + int64(CompareBools(2*rest >= unit, 2*rest <= -unit)), true
	}
	return digits + how.step(cmp.Compare(rest, 0), false), true
}

// ShortHead returns the first 4 bytes of the short encoding of x in a form, if it has one. The rest is x.Lo.
func ShortHead(x Int128, form uint8) (head uint32, ok bool) {
	return uint32(x.Hi)<<8 | uint32(form), x.Hi>>23 == x.Hi>>63
}

// AddShort is Accumulate of a value in the short encoding. It declines one of a larger scale, and any other that
// is not easy.
func (n *Number) AddShort(head uint32, tail uint64) (ok bool) {
	// Times 10^9, the 88 bits of a short value still leave room for the sum.
	const mostShift, mostHi = 9, 1 << 61
	hi, shift := int64(int32(head)>>8), uint32(n.scale)-head%inexactBit
	if shift > mostShift && (shift > NarrowPrecision || hi != int64(tail)>>63) ||
		n.large != nil || n.class != finite || uint64(n.small.Hi+mostHi) > 2*mostHi {
		return false
	}
	power := powersOfTen[shift].Lo
	carry, lo := bits.Mul64(tail, power)
	n.small = n.small.Add(Int128{Lo: lo, Hi: hi*int64(power) + int64(carry)})
	n.Inexact = n.Inexact || head&inexactBit != 0
	return true
}
