package number

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

// Sums and products of numerics are tried in 64 bits. Then come values that fit 64 bits each at a scale of
// its own, as after coalesce(x, 0). Everything else is computed value by value, and goes
// back into fixed point where its scale is the result type's.

const numericPair = "numeric, numeric -> numeric"

func scales(f *function.Scalar) (a, b int) { return int(f.Args[0].Scale), int(f.Args[1].Scale) }

func areDeclared(f *function.Scalar) bool { return f.Args[0].Precision > 0 && f.Args[1].Precision > 0 }

func checking(compute func(x, y types.Number) types.Number) function.Maker {
	return function.Try2(func(x, y types.Number) (types.Number, error) { return compute(x, y).Checked() })
}

// numericSum declares a + sign*b, at the larger scale.
func numericSum(sign int64, compute func(x, y types.Number) types.Number) function.Form {
	return function.Typed(numericPair, func(f *function.Scalar, _ []function.Arg) error {
		scaleA, scaleB := scales(f)
		shiftA, shiftB := int(f.Result.Scale)-scaleA, int(f.Result.Scale)-scaleB
		f.Infallible, f.New = areDeclared(f), overNarrows(addNarrows(sign), checking(compute))
		if max(shiftA, shiftB) <= types.NarrowPrecision {
			f.New = optimistic(types.Numeric, linear(types.NarrowPow10(shiftA), sign*types.NarrowPow10(shiftB)), f.New)
		}
		return nil
	}).With(function.NullsIgnored)
}

func multiplyNumerics(f *function.Scalar, _ []function.Arg) error {
	scaleA, scaleB := scales(f)
	// The type's scale must leave room before the point, though the values keep all their digits.
	scale := min(scaleA+scaleB, max(types.DivisionScale, scaleA, scaleB))
	f.Result.Scale, f.Nulls, f.Infallible = uint8(scale), function.NullsIgnored, areDeclared(f)
	if f.New = overNarrows(multiplyNarrows, overShorts(checking(types.Number.Mul))); scale == scaleA+scaleB {
		f.New = optimistic(types.Numeric, product, f.New)
	} else if areDeclared(f) && scaleA+scaleB <= types.MaxPrecision {
		f.Result.Scale = uint8(scaleA + scaleB)
	}
	return nil
}

func divideNumerics(f *function.Scalar, _ []function.Arg) error {
	f.Result.Scale = max(types.DivisionScale, f.Args[0].Scale)
	f.New = overNarrows(divideNarrows, function.Try2(types.Number.Quo))
	return nil
}

func truncatedQuotient(f *function.Scalar, _ []function.Arg) error {
	f.Result = types.Decimal(0, 0)
	f.New = function.Try2(func(x, y types.Number) (types.Number, error) { return x.QuoAt(y, 0, types.TowardZero) })
	return nil
}
