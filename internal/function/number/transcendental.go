package number

import (
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Roots, powers and logarithms of numerics get the scale that PostgreSQL 15 gives them: about 16 significant
// digits by its estimate of the result's size, and no fewer places than the arguments have.

const (
	// guardDigits are computed beyond those that are shown.
	guardDigits = 10
	// maxExpArgument is where PostgreSQL gives up on e^x.
	maxExpArgument = 6000
)

var unit = types.WholeNumber(1)

func resultScale(wholeDigits int, args ...types.Number) int {
	scale := max(types.QuotientDigits-wholeDigits, 0)
	for _, arg := range args {
		scale = max(scale, arg.Scale())
	}
	return min(scale, types.MaxDeclared)
}

// computation is a function in two forms: for the digits that two floats hold, and for any number of them.
type computation struct {
	quick func(x, y precise) precise
	slow  func(c *apd.Context, result, x, y *apd.Decimal) (apd.Condition, error)
}

// at computes a result that has about so many digits before the point.
func (c computation) at(scale, wholeDigits int, x, y types.Number) (result types.Number, err error) {
	digits := max(wholeDigits, 0) + scale + 1
	a, isQuickX := preciseNumber(x)
	b, isQuickY := preciseNumber(y)
	if isQuickX && isQuickY && digits <= quickDigits {
		result = c.quick(a, b).number(scale)
	} else {
		// Ln reduces its argument first, which is exact only if the argument fits the precision too.
		context := apd.BaseContext.WithPrecision(uint32(max(digits, x.Scale(), y.Scale()) + guardDigits))
		var d apd.Decimal
		if _, err := c.slow(context, &d, decimalOf(x), decimalOf(y)); err != nil {
			return result, types.ErrNumericOverflow
		}
		unscaled := d.Coeff.MathBigInt()
		if d.Negative {
			unscaled.Neg(unscaled)
		}
		result = types.BigNumber(unscaled, -int(d.Exponent)).Round(scale, types.Nearest)
	}
	result.Inexact = true
	return result.Checked()
}

func decimalOf(n types.Number) *apd.Decimal {
	return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n.Unscaled()), -int32(n.Scale()))
}

func sqrtOfNumeric(x types.Number) (types.Number, error) {
	switch {
	case x.Sign() < 0:
		return x, errNegativeRoot
	case !x.IsFinite():
		return x, nil
	}
	place, _ := x.Weight()
	return x.Sqrt(resultScale(2*place+1, x)), nil
}

func expOfNumeric(x types.Number) (types.Number, error) {
	size := x.Float()
	switch {
	case !x.IsFinite() && x.Sign() < 0:
		return types.Number{}, nil
	case !x.IsFinite():
		return x, nil
	case size >= maxExpArgument:
		return x, types.ErrNumericOverflow
	case size <= -maxExpArgument:
		return types.NumberOf(types.Int128{}, types.MaxDeclared), nil
	}
	wholeDigits := int(size * math.Log10E)
	return computation{
		func(x, _ precise) precise { return x.exp() },
		func(c *apd.Context, result, x, _ *apd.Decimal) (apd.Condition, error) { return c.Exp(result, x) },
	}.at(resultScale(wholeDigits, x), wholeDigits, x, unit)
}

// roughLn returns the logarithm of a positive number of any size, to the digits of a float.
func roughLn(x types.Number) float64 {
	if excess := x.Sub(unit).Float(); math.Abs(excess) < 0.5 {
		return math.Log1p(excess)
	}
	shift := x.WholeDigits()
	return math.Log(x.Mul(types.BigNumber(big.NewInt(1), shift)).Float()) + float64(shift)*math.Ln10
}

// lnDigits is PostgreSQL's estimate of the place of the first digit of a logarithm.
func lnDigits(x types.Number) int {
	switch excess := x.Sub(unit); {
	case excess.IsZero():
		return 0
	case excess.Abs().Compare(types.NumberOf(types.Widen(1), 1)) <= 0:
		return excess.WholeDigits() - 1
	}
	return int(math.Log10(math.Abs(roughLn(x))))
}

func checkLogarithm(args ...types.Number) error {
	for _, x := range args {
		if err := positive(float64(x.Sign())); err != nil {
			return err
		}
	}
	return nil
}

func lnOfNumeric(x types.Number) (types.Number, error) {
	if err := checkLogarithm(x); x.IsNaN() {
		return x, nil
	} else if err != nil || !x.IsFinite() {
		return x, err
	}
	wholeDigits := lnDigits(x)
	return computation{
		func(x, _ precise) precise { return x.ln() },
		func(c *apd.Context, result, x, _ *apd.Decimal) (apd.Condition, error) { return c.Ln(result, x) },
	}.at(resultScale(wholeDigits, x), wholeDigits, x, unit)
}

func logOfNumeric(base, x types.Number) (types.Number, error) {
	switch err := checkLogarithm(base, x); {
	case base.IsNaN() || x.IsNaN():
		return types.NaN, nil
	case err != nil:
		return x, err
	case !base.IsFinite():
		return x.QuoAt(base, 0, types.Nearest)
	case !x.IsFinite():
		return x, nil
	case base.Compare(unit) == 0:
		return x, types.ErrDivisionByZero
	}
	wholeDigits := lnDigits(x) - lnDigits(base)
	// A base near 1 leaves few good digits of its logarithm, so more are asked for.
	return computation{
		func(base, x precise) precise { return x.ln().div(base.ln()) },
		func(c *apd.Context, result, base, x *apd.Decimal) (apd.Condition, error) {
			var divisor apd.Decimal
			e := apd.MakeErrDecimal(c)
			e.Quo(result, e.Ln(result, x), e.Ln(&divisor, base))
			return e.Flags, e.Err()
		},
	}.at(resultScale(wholeDigits, base, x), wholeDigits-min(lnDigits(base), 0), base, x)
}

func powerOfNumerics(x, y types.Number) (types.Number, error) {
	whole := y.Round(0, types.TowardZero)
	if x.IsNaN() || y.IsNaN() {
		if y.IsZero() || x.Compare(unit) == 0 {
			return unit, nil
		}
		return types.NaN, nil
	}
	if err := checkPower(float64(x.Sign()), float64(y.Sign()), whole.Compare(y) == 0); err != nil {
		return x, err
	}
	if !x.IsFinite() || !y.IsFinite() {
		return types.FloatNumber(math.Pow(x.Float(), y.Float())+0, types.Float8), nil
	}
	exponent, err := whole.Int(types.Of(types.Int4))
	isInteger, scale := err == nil && whole.Compare(y) == 0, resultScale(0, x)
	switch {
	case y.IsZero():
		return unit.Round(scale, types.Nearest), nil
	case x.IsZero() && !isInteger:
		return types.NumberOf(types.Int128{}, types.QuotientDigits), nil
	case x.IsZero():
		return types.NumberOf(types.Int128{}, scale), nil
	case isInteger && max(exponent, -exponent)*int64(x.WholeDigits()+x.Scale()) <= 2*types.MaxWholeDigits &&
		max(exponent, -exponent)*int64(x.Scale()) <= types.MaxScale:
		return exactPower(x, exponent, scale)
	}
	size := roughLn(x.Abs()) * y.Float() * math.Log10E
	if !isInteger {
		scale = resultScale(int(max(size, -types.MaxDeclared)), x, y)
	}
	switch {
	case size > types.MaxWholeDigits || !isInteger && size > maxExpArgument*math.Log10E:
		return x, types.ErrNumericOverflow
	case size+1 < -float64(scale):
		return types.NumberOf(types.Int128{}, scale), nil
	}
	result, err := computation{
		func(x, y precise) precise { return x.ln().mul(y).exp() }, (*apd.Context).Pow,
	}.at(scale, max(int(size), 0)+max(y.WholeDigits(), 0), x.Abs(), y)
	if rest, _ := whole.Mod(types.WholeNumber(2)); x.Sign() < 0 && !rest.IsZero() {
		result = result.Neg()
	}
	return result, err
}

// exactPower squares its way up, and rounds once.
func exactPower(x types.Number, exponent int64, scale int) (result types.Number, err error) {
	result = unit
	for n := max(exponent, -exponent); n > 0; n /= 2 {
		if n%2 == 1 {
			result = result.Mul(x)
		}
		if n > 1 {
			x = x.Mul(x)
		}
	}
	if exponent < 0 {
		result, err = unit.QuoAt(result, scale, types.Nearest)
	}
	result = result.Round(scale, types.Nearest)
	if result.Inexact = true; err != nil {
		return result, err
	}
	return result.Checked()
}
