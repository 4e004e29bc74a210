package types

import (
	"math"
	"math/big"
	"math/bits"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ErrDivisionByZero is what every division by zero gives.
var ErrDivisionByZero = sqlerr.New(sqlerr.DivisionByZero, "division by zero")

// Rounding says where a value between two others goes.
type Rounding uint8

// The ways to round. Nearest takes a half away from zero.
const (
	Nearest Rounding = iota
	TowardZero
	Upward
	Downward
)

// step returns what to add to a quotient that was rounded toward zero, given the sign of the rest.
func (r Rounding) step(sign int, reachesHalf bool) int64 {
	if r == Nearest && reachesHalf || r == Upward && sign > 0 || r == Downward && sign < 0 {
		return int64(sign)
	}
	return 0
}

// Quo returns x / y, for a positive y.
func (r Rounding) Quo(x, y Int128) Int128 {
	q, rest := x.QuoRem(y)
	size := rest.Abs()
	return q.Add(Widen(r.step(rest.Sign(), !size.below(y.Sub(size)))))
}

func (r Rounding) bigQuo(x, y *big.Int) *big.Int {
	q, rest := new(big.Int).QuoRem(x, y, new(big.Int))
	sign := rest.Sign() * y.Sign()
	return q.Add(q, big.NewInt(r.step(sign, rest.Lsh(rest, 1).CmpAbs(y) >= 0)))
}

// Round returns n with exactly so many digits after the point, or zeros before it if that is negative.
func (n Number) Round(scale int, how Rounding) Number {
	dropped := n.Scale() - scale
	switch {
	case n.class != finite:
		return n
	case n.large != nil || scale < 0 || dropped > MaxPrecision:
	case dropped > 0:
		return NumberOf(how.Quo(n.small, Pow10(dropped)), scale)
	default:
		if x, fits := Rescale(n.small, n.Scale(), scale); fits {
			return NumberOf(x, scale)
		}
	}
	if dropped <= 0 {
		return BigNumber(n.at(scale), scale)
	}
	return BigNumber(how.bigQuo(n.Unscaled(), BigPow10(dropped)), scale)
}

// Neg returns -n.
func (n Number) Neg() Number {
	if n.large != nil {
		n.large = new(big.Int).Neg(n.large)
	} else if n.class != notANumber {
		n.small, n.class = n.small.Neg(), -n.class
	}
	return n
}

// Abs returns the magnitude of n.
func (n Number) Abs() Number {
	if n.Sign() < 0 {
		return n.Neg()
	}
	return n
}

// Add returns the sum, at the larger scale.
func (n Number) Add(other Number) Number {
	n.Accumulate(&other)
	return n
}

// Sub returns the difference, at the larger scale.
func (n Number) Sub(other Number) Number { return n.Add(other.Neg()) }

// Accumulate is Add in place.
func (n *Number) Accumulate(other *Number) {
	scale, isInexact := max(n.scale, other.scale), n.Inexact || other.Inexact
	switch x, y, ok := aligned(n, other); {
	case n.class != finite || other.class != finite:
		if n.IsNaN() || other.IsNaN() {
			*n = NaN
		} else {
			*n = Infinity(min(max(int(n.class+other.class), -1), 1))
		}
		return
	case ok && x.Add(y).Fits(MaxPrecision):
		n.small, n.scale = x.Add(y), scale
	default:
		sum := n.at(int(scale))
		*n = BigNumber(sum.Add(sum, other.at(int(scale))), int(scale))
	}
	n.Inexact = isInexact
}

// Mul returns the product, at the sum of the scales or else the largest that a numeric has.
func (n Number) Mul(other Number) Number {
	product := n.MulExact(other)
	if isInexact := product.Inexact; product.scale > MaxScale {
		product = product.Round(MaxScale, Nearest)
		product.Inexact = isInexact
	}
	return product
}

// MulExact is Mul for a step toward a result, and keeps every digit.
func (n Number) MulExact(other Number) Number {
	if n.class != finite || other.class != finite {
		return Infinity(n.Sign() * other.Sign())
	}
	x, fits := MulChecked(n.small, other.small)
	product := NumberOf(x, n.Scale()+other.Scale())
	if n.large != nil || other.large != nil || !fits || !x.Fits(MaxPrecision) {
		product = BigNumber(new(big.Int).Mul(n.Unscaled(), other.Unscaled()), product.Scale())
	}
	product.Inexact = n.Inexact || other.Inexact
	return product
}

// Weight returns the place and the value of the first digit in base 10,000, by which PostgreSQL estimates sizes.
func (n Number) Weight() (place int, digit int64) {
	if n.IsZero() {
		return 0, 0
	}
	group, rest := FloorDiv(int64(n.WholeDigits()-1), 4)
	return int(group), n.leading(int(rest) + 1)
}

// QuotientScale returns the scale that PostgreSQL gives n / divisor.
func (n Number) QuotientScale(divisor Number) int {
	place, digit := n.Weight()
	divisorPlace, divisorDigit := divisor.Weight()
	return quotientScale(place-divisorPlace, digit <= divisorDigit, max(n.Scale(), divisor.Scale()))
}

func quotientScale(place int, leadsLower bool, least int) int {
	return min(max(QuotientDigits-4*(place-CompareBools(leadsLower, false)), least), MaxDeclared)
}

// narrowPlace is the place of Weight for a magnitude of up to 63 bits. The digit is x / 10^shift.
func narrowPlace(x uint64, scale int) (place, shift int) {
	digits := bits.Len64(x) * 1233 >> 12
	_, below := bits.Sub64(x, powersOfTen[digits].Lo, 0)
	first := digits - int(below) - scale
	return first >> 2, first&^3 + scale
}

// leadsLower reports whether the digit of x's Weight is at most that of y's.
func leadsLower(x uint64, xShift int, y uint64, yShift int) bool {
	// With the digit d of y, x's is at most d if x < (d+1)·10^shift. That spares one of two divisions.
	if yShift > 0 {
		y /= powersOfTen[yShift].Lo
	} else {
		y *= powersOfTen[-yShift].Lo
	}
	hi, bound := bits.Mul64(y+1, powersOfTen[max(xShift, 0)].Lo)
	return hi != 0 || x*powersOfTen[max(-xShift, 0)].Lo < bound
}

// QuoNarrow is Quo for fixed-point values of 64 bits. It reports false where Quo has to be asked.
func QuoNarrow(x int64, xScale int, y int64, yScale int) (Number, bool) {
	a, b := uint64(max(x, -x)), uint64(max(y, -y))
	if b == 0 || (a|b)>>63 != 0 {
		return Number{}, false
	}
	place, digitShift := narrowPlace(a, xScale)
	if a == 0 {
		place, digitShift = 0, 0
	}
	divisorPlace, divisorShift := narrowPlace(b, yScale)
	scale := quotientScale(place-divisorPlace, leadsLower(a, digitShift, b, divisorShift), max(xScale, yScale))
	shift := scale - xScale + yScale
	if shift < 0 || shift > MaxPrecision {
		return Number{}, false
	}
	over, hi := bits.Mul64(a, uint64(powersOfTen[shift].Hi))
	carry, lo := bits.Mul64(a, powersOfTen[shift].Lo)
	if hi, carry = bits.Add64(hi, carry, 0); over|carry|hi>>62 != 0 {
		return Number{}, false
	}
	var upper uint64
	if hi >= b {
		upper, hi = hi/b, hi%b
	}
	lower, rest := bits.Div64(hi, lo, b)
	q := Int128{Hi: int64(upper), Lo: lower}.Add(Widen(int64(CompareBools(rest >= b-rest, false))))
	return Number{small: q.negateIf(x^y < 0), scale: int32(scale), Inexact: true}, true
}

// Quo returns the quotient, as the operator / does.
func (n Number) Quo(divisor Number) (Number, error) {
	if n.class|divisor.class == finite && n.large == nil && divisor.large == nil &&
		n.small.IsNarrow() && divisor.small.IsNarrow() {
		if quotient, ok := QuoNarrow(int64(n.small.Lo), n.Scale(), int64(divisor.small.Lo), divisor.Scale()); ok {
			return quotient, nil
		}
	}
	quotient, err := n.QuoAt(divisor, n.QuotientScale(divisor), Nearest)
	quotient.Inexact = true
	return quotient, err
}

// QuoAt returns the quotient at a scale.
func (n Number) QuoAt(divisor Number, scale int, how Rounding) (Number, error) {
	shift := scale - n.Scale() + divisor.Scale()
	switch {
	case n.IsNaN() || divisor.IsNaN() || n.class != finite && divisor.class != finite:
		return NaN, nil
	case divisor.IsZero():
		return n, ErrDivisionByZero
	case n.class != finite:
		return Infinity(n.Sign() * divisor.Sign()), nil
	case divisor.class != finite:
		return Number{}, nil
	case n.large == nil && divisor.large == nil && how == Nearest && shift >= 0:
		if q, fits := Divide(n.small, divisor.small, shift); fits {
			return NumberOf(q, scale), nil
		}
	}
	x, y := n.at(n.Scale()+max(shift, 0)), divisor.at(divisor.Scale()+max(-shift, 0))
	return BigNumber(how.bigQuo(x, y), scale).Checked()
}

// Mod returns the remainder, which has n's sign and the larger scale.
func (n Number) Mod(divisor Number) (Number, error) {
	scale := max(n.Scale(), divisor.Scale())
	switch x, y, ok := aligned(&n, &divisor); {
	case n.IsNaN() || divisor.IsNaN():
		return NaN, nil
	case divisor.IsZero():
		return n, ErrDivisionByZero
	case n.class != finite:
		return NaN, nil
	case divisor.class != finite:
		return n, nil
	case ok:
		_, rest := x.QuoRem(y)
		return NumberOf(rest, scale), nil
	}
	return BigNumber(new(big.Int).Rem(n.at(scale), divisor.at(scale)), scale), nil
}

// Sqrt returns the root of a finite number that is not negative, rounded at a scale.
func (n Number) Sqrt(scale int) Number {
	// One more digit, rounded down, tells how to round.
	square := n.Round(2*scale+2, TowardZero)
	root := NumberOf(floorSqrt(square.small), scale+1)
	if square.large != nil {
		root = BigNumber(new(big.Int).Sqrt(square.large), scale+1)
	}
	root = root.Round(scale, Nearest)
	root.Inexact = true
	return root
}

// floorSqrt descends by Newton's method from just above the root as a float.
func floorSqrt(x Int128) Int128 {
	if x.IsZero() {
		return x
	}
	root := Int128{Lo: uint64(math.Sqrt(float64(x.Hi)*0x1p64+float64(x.Lo))*(1+0x1p-50)) + 1}
	for {
		quotient, _ := x.QuoRem(root)
		if !quotient.below(root) {
			return root
		}
		root.Lo = quotient.Lo + (root.Lo-quotient.Lo)/2
	}
}
