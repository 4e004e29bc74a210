package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func rounding() []function.Def {
	return []function.Def{
		{Name: "round", Traits: function.FailsRarely | function.TypedByValue,
			Doc:     "Rounds to a number of decimal places; ties go away from zero, or for a float to even.",
			Example: "round(2.345, 2)", Gives: "2.35",
			Forms: append(toWhole(math.RoundToEven, types.Nearest), toPlaces(types.Nearest))},
		{Name: "trunc", Traits: function.FailsRarely | function.TypedByValue,
			Doc:     "Rounds toward zero, to a number of decimal places.",
			Example: "trunc(-1.99, 1)", Gives: "-1.9",
			Forms: append(toWhole(math.Trunc, types.TowardZero), toPlaces(types.TowardZero))},
		{Name: "ceil", Traits: function.FailsRarely, Aliases: []string{"ceiling"}, Doc: "Rounds up to a whole number.",
			Example: "ceil(1.2)", Gives: "2", Forms: toWhole(math.Ceil, types.Upward)},
		{Name: "floor", Traits: function.FailsRarely, Doc: "Rounds down to a whole number.", Example: "floor(-1.2)",
			Gives: "-2", Forms: toWhole(math.Floor, types.Downward)},
		{Name: "sign", Doc: "Gives -1, 0 or 1.", Example: "sign(-2.5)", Gives: "-1", Forms: cheap(forms(
			function.Of("float8 -> float8", function.Map1(signOfFloat)),
			function.Typed("numeric -> numeric", func(f *function.Scalar, _ []function.Arg) error {
				f.Result = types.Decimal(0, 0)
				f.New = function.Map1(signOfNumeric)
				return nil
			})))},
		{Name: "trim_scale", Doc: "Drops trailing zeros after the point.", Example: "trim_scale(8.4100)", Gives: "8.41",
			Forms: cheap(forms(function.Typed("numeric -> numeric", func(f *function.Scalar, _ []function.Arg) error {
				f.Result.Trimmed, f.New = true, function.Map1(types.Number.Trimmed)
				return nil
			})))},
		{Name: "scale", Doc: "Counts the digits after the point.", Example: "scale(8.4100)", Gives: "4",
			Forms: countPlaces(false)},
		{Name: "min_scale", Doc: "Counts the digits after the point, without trailing zeros.",
			Example: "min_scale(8.4100)", Gives: "2", Forms: countPlaces(true)},
	}
}

func toWhole(ofFloat func(float64) float64, how types.Rounding) []function.Form {
	return cheap(forms(
		function.Of("float8 -> float8", function.Map1(ofFloat)),
		function.Typed("numeric -> numeric", func(f *function.Scalar, _ []function.Arg) error {
			f.Result = types.Decimal(0, 0)
			f.New = rounder(0, how)
			return nil
		})))
}

// toPlaces gives a result type with as many places as asked for, if that is a constant.
func toPlaces(how types.Rounding) function.Form {
	const most = 2000
	return function.Typed("numeric, int4 -> numeric", func(f *function.Scalar, args []function.Arg) error {
		f.Result.Trimmed = true
		if places, known := constantInt(args[1]); known {
			if f.Result = types.Decimal(0, int(places)); places >= 0 && places <= types.NarrowPrecision {
				f.New = rounder(int(places), how)
				return nil
			}
		}
		f.New = function.Try2(func(x types.Number, places int64) (types.Number, error) {
			return x.Round(int(min(max(places, -most), most)), how).Checked()
		})
		return nil
	})
}

// rounder rounds to the result type's scale, in 64 bits for the values that fit.
func rounder(places int, how types.Rounding) function.Maker {
	return function.Metered(func(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
		for row := range out.Len {
			if x, isNarrow := args[0].Narrow(row); isNarrow && out.Layout() == types.Ints {
				if rounded, ok := x.Round(places, how); ok {
					out.Ints()[row] = rounded
					continue
				}
			}
			meter.Row(row)
			rounded, err := args[0].Number(row).Round(places, how).Checked()
			if out.SetNumber(row, rounded); err != nil {
				return err
			}
		}
		return nil
	})
}

func signOfNumeric(x types.Number) types.Number {
	if x.IsNaN() {
		return x
	}
	return types.WholeNumber(int64(x.Sign()))
}

func signOfFloat(x float64) float64 {
	switch {
	case x > 0:
		return 1
	case x < 0:
		return -1
	}
	return 0
}

func countPlaces(trim bool) []function.Form {
	return forms(function.Of("numeric -> int4", function.Try1(func(x types.Number) (int64, error) {
		if !x.IsFinite() {
			return 0, function.ErrNull
		}
		if trim {
			x = x.Trimmed()
		}
		return int64(x.Scale()), nil
	})).Infallible())
}
