package types

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// PostgreSQL's limits of a numeric.
const (
	MaxWholeDigits = 131_072
	MaxScale       = 16_383
	// MaxDeclared bounds a declared precision, and the scale of a quotient.
	MaxDeclared = 1000
	// QuotientDigits is the fewest significant digits of a quotient, a root or a logarithm.
	QuotientDigits = 16
)

// Number is any numeric, with a scale of its own. It is a fixed-point Int128 for as long as 38 digits hold
// it, and only then allocates. The zero value is 0.
type Number struct {
	// The value times 10^scale is large if that is not nil, and otherwise small.
	small Int128
	large *big.Int
	scale int32
	class numberClass
	// Inexact says that the last digits come from a division or the like, and not from data.
	Inexact bool
}

// numberClass orders the values that are not finite.
type numberClass int8

const (
	minusInfinity numberClass = iota - 1
	finite
	plusInfinity
	notANumber
)

// NaN is the numeric that equals itself, and follows every other.
var NaN = Number{class: notANumber}

// Infinity returns the infinity of a sign, or NaN for 0.
func Infinity(sign int) Number {
	if sign == 0 {
		return NaN
	}
	return Number{class: numberClass(sign)}
}

// NumberOf returns x / 10^scale, for an x of at most 38 digits.
func NumberOf(x Int128, scale int) Number { return Number{small: x, scale: int32(scale)} }

// WholeNumber returns an integer as a numeric.
func WholeNumber(x int64) Number { return Number{small: Widen(x)} }

// BigNumber returns x / 10^scale, and keeps x. A negative scale adds zeros.
func BigNumber(x *big.Int, scale int) Number {
	if scale < 0 {
		x, scale = new(big.Int).Mul(x, BigPow10(-scale)), 0
	}
	if x.BitLen() < 128 {
		words := [2]big.Word{}
		copy(words[:], x.Bits())
		if small := (Int128{Lo: uint64(words[0]), Hi: int64(words[1])}); small.Fits(MaxPrecision) {
			return NumberOf(small.negateIf(x.Sign() < 0), scale)
		}
	}
	return Number{large: x, scale: int32(scale)}
}

// BigPow10 returns 10^n.
func BigPow10(n int) *big.Int {
	if n <= MaxPrecision {
		return Pow10(n).Big()
	}
	return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
}

// Big returns x in memory of its own.
func (x Int128) Big() *big.Int {
	magnitude := x.Abs()
	result := new(big.Int).SetBits([]big.Word{big.Word(magnitude.Lo), big.Word(magnitude.Hi)})
	if x.Hi < 0 {
		result.Neg(result)
	}
	return result
}

// Unscaled returns a finite number times 10^Scale. The result must not be changed.
func (n Number) Unscaled() *big.Int {
	if n.large != nil {
		return n.large
	}
	return n.small.Big()
}

// Scale counts the digits after the point.
func (n Number) Scale() int { return int(n.scale) }

// IsFinite reports whether n is neither NaN nor infinite.
func (n Number) IsFinite() bool { return n.class == finite }

// IsNaN reports whether n is NaN.
func (n Number) IsNaN() bool { return n.class == notANumber }

// Sign returns -1, 0 or 1. That of NaN is 0.
func (n Number) Sign() int {
	switch {
	case n.class != finite:
		return int(n.class) % 2
	case n.large != nil:
		return n.large.Sign()
	}
	return n.small.Sign()
}

// IsZero reports whether n is 0.
func (n Number) IsZero() bool { return n.class == finite && n.large == nil && n.small.IsZero() }

// digitsOf counts the digits of a magnitude. Zero has none.
func digitsOf(x Int128) int {
	width := bits.Len64(x.Lo)
	if x.Hi != 0 {
		width = 64 + bits.Len64(uint64(x.Hi))
	}
	digits := min(width*1233>>12, MaxPrecision) // log10(2) is about 1233/4096.
	return digits + CompareBools(!x.below(powersOfTen[digits]), false)
}

// WholeDigits returns the n for which a finite number, unless it is 0, lies from 10^(n-1) up to 10^n.
func (n Number) WholeDigits() int {
	if n.large == nil {
		return digitsOf(n.small.Abs()) - n.Scale()
	}
	digits := int(float64(n.large.BitLen()) * (math.Ln2 / math.Ln10))
	return digits + CompareBools(n.large.CmpAbs(BigPow10(digits)) >= 0, false) - n.Scale()
}

// leading returns the first digits of the magnitude of a finite number, padded with zeros.
func (n Number) leading(digits int) int64 {
	shift := digits - n.WholeDigits() - n.Scale()
	switch x := n.small.Abs(); {
	case n.large != nil:
		return new(big.Int).Quo(new(big.Int).Abs(n.large), BigPow10(-shift)).Int64()
	case shift >= 0:
		return int64(x.Lo) * NarrowPow10(shift)
	default:
		x, _ = x.QuoRem(Pow10(-shift))
		return int64(x.Lo)
	}
}

// Checked returns n, or the error if it is too large for a numeric.
func (n Number) Checked() (Number, error) {
	if n.large != nil && n.large.BitLen() > 3*MaxWholeDigits && n.WholeDigits() > MaxWholeDigits {
		return Number{}, ErrNumericOverflow
	}
	return n, nil
}

// ErrNumericOverflow refuses a value past the limits of numeric.
var ErrNumericOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")

// aligned returns two finite numbers at the larger of their scales, if both are small there.
func aligned(a, b *Number) (x, y Int128, ok bool) {
	x, y, ok = a.small, b.small, a.large == nil && b.large == nil
	switch {
	case !ok:
	case a.scale < b.scale:
		x, ok = Rescale(x, a.Scale(), b.Scale())
	case a.scale > b.scale:
		y, ok = Rescale(y, b.Scale(), a.Scale())
	}
	return x, y, ok
}

// at returns a finite number times 10^scale, for a scale that is at least its own.
func (n Number) at(scale int) *big.Int {
	return new(big.Int).Mul(n.Unscaled(), BigPow10(scale-n.Scale()))
}

// Compare orders numbers by value, whatever their scales.
func (n Number) Compare(other Number) int {
	if n.class != finite || other.class != finite {
		return cmp.Compare(n.class, other.class)
	}
	if x, y, ok := aligned(&n, &other); ok {
		return x.Compare(y)
	}
	scale := max(n.Scale(), other.Scale())
	return n.at(scale).Cmp(other.at(scale))
}

// Floor returns n times 10^scale, rounded down, and whether that is exact. Past 38 digits it saturates.
func (n Number) Floor(scale int) (_ Int128, isExact bool) {
	if n.class == finite {
		if floor := n.Round(scale, Downward); floor.large == nil {
			return floor.small, n.Scale() <= scale || floor.Compare(n) == 0
		}
	}
	return Int128{Hi: math.MaxInt64}.negateIf(n.Sign() < 0), false
}

// Fixed returns n times 10^scale, if that is its own scale and 38 digits hold it.
func (n Number) Fixed(scale int) (Int128, bool) {
	return n.small, n.class == finite && n.large == nil && n.Scale() == scale
}

// Trimmed returns n without trailing zeros after the point.
func (n Number) Trimmed() Number {
	for _, step := range [...]int{256, 16, 4, 1} {
		for n.Scale() >= step {
			shorter := n.Round(n.Scale()-step, TowardZero)
			if shorter.Compare(n) != 0 {
				break
			}
			shorter.Inexact = n.Inexact
			n = shorter
		}
	}
	return n
}

// Prefix returns a word that never orders two numbers otherwise than Compare does, but may tie.
func (n Number) Prefix() int64 {
	const digits, digitBits, widest = 15, 50, 2000
	if n.class != finite {
		return int64(n.class) * (math.MaxInt64 / 2)
	}
	if n.IsZero() {
		return 0
	}
	size := n.WholeDigits()
	word := int64(min(max(size, -widest), widest)+widest) << digitBits
	if size > -widest && size < widest {
		word |= n.leading(digits)
	}
	return word * int64(n.Sign())
}
