package types

import (
	"cmp"
	"math/bits"
	"strings"
)

// Value is one value of a type that is known from elsewhere. Plans and
// statistics hold Values; rows at run time never do.
type Value struct {
	Null     bool
	Bool     bool
	Int      int64 // the Ints layout, except numeric
	Float    float64
	Numeric  Int128 // times 10^Scale, however small; or nanoseconds
	Interval IntervalValue
	Bytes    string // also a packed nested value, or a numeric that Numeric cannot hold
}

// Null is the NULL of any type.
var Null = Value{Null: true}

// Compare orders two values of type t, neither of them NULL.
func Compare(t Type, a, b Value) int {
	switch {
	case t.IsFixedPoint() && a.Bytes == "" && b.Bytes == "":
		return a.Numeric.Compare(b.Numeric)
	case t.Kind == Numeric:
		return a.Number(t).Compare(b.Number(t))
	case t.Kind == JSONB:
		return CompareJSONB(a.Bytes, b.Bytes)
	case t.parts != nil:
		return compareNested(t, a.Bytes, b.Bytes)
	}
	switch t.Layout() {
	case Bools:
		return CompareBools(a.Bool, b.Bool)
	case Ints:
		return cmp.Compare(a.Int, b.Int)
	case Floats:
		return CompareFloats(a.Float, b.Float)
	case Intervals:
		return a.Interval.Compare(b.Interval)
	default:
		return strings.Compare(a.Bytes, b.Bytes)
	}
}

// CompareBools orders false before true.
func CompareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// CompareFloats orders as PostgreSQL does: NaN equals itself and follows every number.
func CompareFloats(a, b float64) int {
	// cmp.Compare puts NaN first, and negation leaves it there.
	return cmp.Compare(-b, -a)
}

// Int128 is a two's complement integer, laid out as Arrow's Decimal128.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Widen returns x as an Int128.
func Widen(x int64) Int128 { return Int128{Lo: uint64(x), Hi: x >> 63} }

// IsNarrow reports whether x fits an int64.
func (x Int128) IsNarrow() bool { return x.Hi == int64(x.Lo)>>63 }

// Add returns x + y, wrapping on overflow.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi, _ := bits.Add64(uint64(x.Hi), uint64(y.Hi), carry)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Compare returns the sign of x - y.
func (x Int128) Compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// Lengths of time.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerDay    = 86_400 * MicrosPerSecond
	// DaysPerMonth is what a month is worth when intervals are compared.
	DaysPerMonth = 30
)

// IntervalValue is a value of type interval.
type IntervalValue struct {
	Months, Days int32
	Micros       int64
}

// Length returns the span in microseconds, by which '1 day' equals '24 hours'.
func (s IntervalValue) Length() Int128 {
	days := int64(s.Months)*DaysPerMonth + int64(s.Days)
	hi, lo := bits.Mul64(uint64(days), MicrosPerDay)
	// The unsigned product of a negative factor is too large by the other factor times 2^64.
	return Int128{Lo: lo, Hi: int64(hi) - (days>>63)&MicrosPerDay}.Add(Widen(s.Micros))
}

// Compare orders spans by length.
func (s IntervalValue) Compare(other IntervalValue) int { return s.Length().Compare(other.Length()) }
