package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var (
	errNegativeRoot = sqlerr.New(sqlerr.InvalidArgumentForPowerFunction,
		"cannot take square root of a negative number")
	errPowerOfZero = sqlerr.New(sqlerr.InvalidArgumentForPowerFunction,
		"zero raised to a negative power is undefined")
	errComplexPower = sqlerr.New(sqlerr.InvalidArgumentForPowerFunction,
		"a negative number raised to a non-integer power yields a complex result")
	errLogOfZero     = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	errLogOfNegative = sqlerr.New(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
)

func powers() []function.Def {
	root := domain(func(x float64) error {
		if x < 0 {
			return errNegativeRoot
		}
		return nil
	})
	return []function.Def{
		{Name: "power", Aliases: []string{"pow", "^"}, Doc: "Raises a number to a power.",
			Example: "power(2, 10)", Gives: "1024",
			Forms: forms(function.Of("float8, float8 -> float8", function.Try2(powerOfFloats)),
				inexact(numericPair, function.Try2(powerOfNumerics)))},
		{Name: "sqrt", Aliases: []string{"|/"}, Doc: "Gives the square root.", Example: "sqrt(2.25)",
			Gives: "1.500000000000000",
			Forms: root.forms(math.Sqrt, sqrtOfNumeric)},
		{Name: "cbrt", Aliases: []string{"||/"}, Doc: "Gives the cube root.", Example: "cbrt(64)", Gives: "4",
			Forms: total(math.Cbrt)},
		{Name: "exp", Doc: "Raises e to a power.", Example: "exp(1.0)", Gives: "2.7182818284590452", Forms: forms(
			function.Of("float8 -> float8", function.Try1(func(x float64) (float64, error) {
				return inRange(roundedExp(x), x, 1)
			})),
			inexact("numeric -> numeric", function.Try1(expOfNumeric)))},
		{Name: "ln", Doc: "Gives the natural logarithm.", Example: "ln(2.0)", Gives: "0.6931471805599453",
			Forms: domain(positive).forms(roundedLn, lnOfNumeric)},
		{Name: "log10", Aliases: []string{"log"}, Doc: "Gives the logarithm to base 10.",
			Example: "log10(1000)", Gives: "3",
			Forms: domain(positive).forms(roundedLog10, func(x types.Number) (types.Number, error) {
				return logOfNumeric(types.WholeNumber(10), x)
			})},
		{Name: "log", Doc: "Gives the logarithm of the second number to the base of the first.",
			Example: "log(2, 64)", Gives: "6.0000000000000000",
			Forms: forms(inexact(numericPair, function.Try2(logOfNumeric)))},
	}
}

// domain refuses the arguments for which a function is not defined.
type domain func(x float64) error

func positive(x float64) error {
	switch {
	case x == 0:
		return errLogOfZero
	case x < 0:
		return errLogOfNegative
	}
	return nil
}

func (check domain) forms(
	ofFloat func(float64) float64, ofNumeric func(types.Number) (types.Number, error),
) []function.Form {
	return forms(check.ofFloat(ofFloat), inexact("numeric -> numeric", function.Try1(ofNumeric)))
}

func (check domain) ofFloat(compute func(float64) float64) function.Form {
	return function.Of("float8 -> float8", function.Try1(func(x float64) (float64, error) {
		return compute(x), check(x)
	}))
}

// total declares a function that is defined for every float.
func total(compute func(float64) float64) []function.Form {
	return forms(function.Of("float8 -> float8", function.Map1(compute)).Infallible())
}

// inexact declares a function of numerics whose digits need not end. One value may take long.
func inexact(signature string, maker function.Maker) function.Form {
	return function.Typed(signature, func(f *function.Scalar, _ []function.Arg) error {
		f.Result.Scale, f.Result.Trimmed, f.New = max(f.Result.Scale, types.DivisionScale), true, maker
		return nil
	})
}

// inRange refuses a result that finite arguments have driven to infinity or to zero.
func inRange(result, x, y float64) (float64, error) {
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0):
	case math.IsInf(result, 0):
		return 0, errOverflow
	case result == 0 && x != 0:
		return 0, errUnderflow
	}
	return result, nil
}

func checkPower(base, exponent float64, isWhole bool) error {
	switch {
	case base == 0 && exponent < 0:
		return errPowerOfZero
	case base < 0 && !isWhole:
		return errComplexPower
	}
	return nil
}

func powerOfFloats(x, y float64) (float64, error) {
	if err := checkPower(x, y, y == math.Floor(y) || math.IsNaN(y)); err != nil {
		return 0, err
	}
	return inRange(roundedPower(x, y), x, y)
}
