package number

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

const numericPair = "numeric, numeric -> numeric"

var one = types.Widen(1)

func scales(f *function.Scalar) (a, b int) { return int(f.Args[0].Scale), int(f.Args[1].Scale) }

// fitting gives a numeric result, or the error if it has too many digits.
func fitting(t types.Type, x types.Int128, ok bool) (types.Int128, error) {
	if !ok || !x.Fits(types.MaxPrecision) {
		return types.Int128{}, types.OutOfRange(t)
	}
	return x, nil
}

// numericSum declares a + sign*b, at the larger scale.
func numericSum(sign int64) function.Form {
	return function.Typed(numericPair, func(f *function.Scalar, _ []function.Arg) error {
		t := f.Result
		scaleA, scaleB := scales(f)
		shiftA, shiftB := int(t.Scale)-scaleA, int(t.Scale)-scaleB
		factorA, factorB := types.Pow10(shiftA), types.Pow10(shiftB).Mul(types.Widen(sign))
		f.Infallible = max(f.Args[0].Digits()+shiftA, f.Args[1].Digits()+shiftB) < types.MaxPrecision
		f.New = function.Try2(func(x, y types.Int128) (types.Int128, error) {
			sum, ok := alignedSum(x, y, factorA, factorB)
			return fitting(t, sum, ok)
		})
		if factorA.IsNarrow() && factorB.IsNarrow() {
			f.New = optimistic(t.Kind, linear(int64(factorA.Lo), int64(factorB.Lo)), f.New)
		}
		return nil
	}).With(function.NullsIgnored)
}

// alignedSum returns x*factorX + y*factorY, where one factor is 1 or -1. If ok, a
// true result of more than 38 digits gives a sum that has more too.
func alignedSum(x, y, factorX, factorY types.Int128) (sum types.Int128, ok bool) {
	if factorX == one {
		x, y, factorX, factorY = y, x, factorY, factorX
	}
	y = y.Mul(factorY)
	if scaled, fits := types.MulChecked(x, factorX); fits {
		return scaled.Add(y), true
	}
	// The other operand may yet cancel enough of it.
	whole, rest := y.QuoRem(factorX)
	scaled, fits := types.MulChecked(x.Add(whole), factorX)
	return scaled.Add(rest), fits
}

func multiplyNumerics(f *function.Scalar, _ []function.Arg) error {
	scaleA, scaleB := scales(f)
	scale := min(scaleA+scaleB, max(types.DivisionScale, scaleA, scaleB))
	f.Result.Scale = uint8(scale)
	t, dropped := f.Result, scaleA+scaleB-scale
	f.Nulls = function.NullsIgnored
	f.Infallible = f.Args[0].Digits()+f.Args[1].Digits() <= types.MaxPrecision
	if dropped > 0 {
		f.New = function.Try2(func(x, y types.Int128) (types.Int128, error) {
			p, ok := types.MulDiv(x, y, types.Pow10(dropped))
			return fitting(t, p, ok)
		})
		return nil
	}
	f.New = optimistic(t.Kind, product, function.Try2(func(x, y types.Int128) (types.Int128, error) {
		if x.IsNarrow() && y.IsNarrow() {
			return types.Product(int64(x.Lo), int64(y.Lo)), nil
		}
		p, ok := types.MulChecked(x, y)
		return fitting(t, p, ok)
	}))
	return nil
}

func divideNumerics(f *function.Scalar, _ []function.Arg) error {
	scaleA, scaleB := scales(f)
	scale := max(types.DivisionScale, scaleA)
	f.Result.Scale = uint8(scale)
	t := f.Result
	f.New = function.Try2(func(x, y types.Int128) (types.Int128, error) {
		if y.IsZero() {
			return y, errDivisionByZero
		}
		q, ok := types.Divide(x, y, scale-scaleA+scaleB)
		return fitting(t, q, ok)
	})
	return nil
}

// remainder returns x % y at the larger of their scales.
func remainder(x, y types.Int128, scaleX, scaleY int) types.Int128 {
	if scaleX <= scaleY {
		return types.MulMod(x, types.Pow10(scaleY-scaleX), y)
	}
	if divisor, fits := types.Rescale(y, scaleY, scaleX); fits {
		return types.MulMod(x, one, divisor)
	}
	return x
}

func remainderNumerics(f *function.Scalar, _ []function.Arg) error {
	scaleA, scaleB := scales(f)
	f.New = function.Try2(func(x, y types.Int128) (types.Int128, error) {
		if y.IsZero() {
			return y, errDivisionByZero
		}
		return remainder(x, y, scaleA, scaleB), nil
	})
	return nil
}

func truncatedQuotient(f *function.Scalar, _ []function.Arg) error {
	scaleA, scaleB := scales(f)
	f.Result = types.Decimal(0, 0)
	f.New = function.Try2(func(x, y types.Int128) (types.Int128, error) {
		if y.IsZero() {
			return y, errDivisionByZero
		}
		if scaleA > scaleB {
			x, _ = x.QuoRem(types.Pow10(scaleA - scaleB))
		}
		q, ok := mulDivTowardZero(x, types.Pow10(max(scaleB-scaleA, 0)), y)
		return fitting(f.Result, q, ok)
	})
	return nil
}

func mulDivTowardZero(x, y, divisor types.Int128) (types.Int128, bool) {
	q, ok := types.MulDiv(x, y, divisor)
	if nearest(types.MulMod(x, y, divisor), divisor.Abs()) != 0 {
		q = q.Sub(types.Widen(int64(q.Sign())))
	}
	return q, ok
}
