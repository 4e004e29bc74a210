package types

import (
	"math"
	"strconv"
	"unsafe"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Widen(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = powers[i-1].Mul(Widen(10))
	}
	return powers
}()

// Pow10 returns 10^n, for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// NarrowPow10 returns 10^n, for n up to NarrowPrecision.
func NarrowPow10(n int) int64 { return int64(powersOfTen[n].Lo) }

// Fits reports whether x has at most the given number of digits.
func (x Int128) Fits(digits int) bool { return x.Abs().below(powersOfTen[digits]) }

// Digits returns the most digits that a value of a numeric type can have in a fixed-point layout.
func (t Type) Digits() int {
	if t.Precision == 0 {
		return MaxPrecision
	}
	return int(t.Precision)
}

// Rescale converts a numeric from one scale to another, rounding half away from
// zero, and reports whether it still fits MaxPrecision digits. A scale may be negative.
func Rescale(x Int128, from, to int) (Int128, bool) {
	switch {
	case x.IsZero() || from-to > MaxPrecision:
		return Int128{}, true
	case to-from > MaxPrecision:
		return Int128{}, false
	case to >= from && to-from <= NarrowPrecision && x.IsNarrow():
		return Product(int64(x.Lo), NarrowPow10(to-from)), true
	case to >= from:
		return x.Mul(Pow10(to - from)), x.Fits(MaxPrecision - (to - from))
	}
	return MulDiv(x, Widen(1), Pow10(from-to))
}

// Divide returns x * 10^shift / y, rounded half away from zero, and whether it fits
// MaxPrecision digits. For a quotient of scale s, shift is s - x's scale + y's scale,
// which must not be negative. Y is not 0.
func Divide(x, y Int128, shift int) (Int128, bool) {
	if shift > MaxPrecision {
		var fits bool
		if x, fits = Rescale(x, MaxPrecision, shift); !fits {
			return x, false
		}
		shift = MaxPrecision
	}
	return MulDiv(x, Pow10(shift), y)
}

// Bounds within which integers and powers of ten are exact as float64, so that
// one division converts a numeric with correct rounding.
const (
	ExactFloatInt   = 1 << 53
	ExactFloatScale = 22
)

// NumericToFloat returns the float64 nearest to a numeric.
func NumericToFloat(x Int128, scale int) float64 {
	if x.Abs().below(Widen(ExactFloatInt)) && scale <= ExactFloatScale {
		return float64(int64(x.Lo)) / math.Pow10(scale)
	}
	var buffer [48]byte
	f, _ := strconv.ParseFloat(Borrow(AppendNumeric(buffer[:0], x, scale)), 64)
	return f
}

// Borrow views bytes as a string, for the parsers. They must not change while it is in use.
func Borrow(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// AppendNumeric appends x / 10^scale.
func AppendNumeric(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	if x.Hi == 0 {
		dst = AppendPadded(dst, x.Lo, scale+1)
	} else {
		const lowDigits = 19
		high, low := x.QuoRem(Pow10(lowDigits))
		dst = AppendPadded(AppendPadded(dst, high.Lo, scale+1-lowDigits), low.Lo, lowDigits)
	}
	if scale == 0 {
		return dst
	}
	point := len(dst) - scale
	dst = append(dst, 0)
	copy(dst[point+1:], dst[point:])
	dst[point] = '.'
	return dst
}

// AppendPadded appends x with leading zeros up to width digits.
func AppendPadded(dst []byte, x uint64, width int) []byte {
	for ; width > 1 && (width > 20 || x < powersOfTen[width-1].Lo); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, x, 10)
}

// OutOfRange returns the error for a result that t cannot hold.
func OutOfRange(t Type) error {
	switch {
	case t.IsFloat():
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	case t.IsInteger():
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "%s out of range", t.Kind)
	case t.IsBare():
		return ErrNumericOverflow
	case t.Kind == Numeric:
		precision, scale := t.Declared()
		bound := "1"
		if precision != scale {
			bound = "10^" + strconv.Itoa(precision-scale)
		}
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "numeric field overflow").WithDetail(
			"A field with precision %d, scale %d must round to an absolute value less than %s.",
			precision, scale, bound)
	}
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range", t.Kind.briefName())
}

// Bits returns the width of an integer or float kind.
func (k Kind) Bits() int {
	switch k {
	case Int2:
		return 16
	case Int4, Float4:
		return 32
	default:
		return 64
	}
}

// Holds reports whether x is in the range of an integer kind.
func (k Kind) Holds(x int64) bool { return x>>(k.Bits()-1) == x>>63 }
