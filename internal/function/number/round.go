package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

func rounding() []function.Def {
	return []function.Def{
		{Name: "round", Traits: function.FailsRarely | function.TypedByValue,
			Doc:     "Rounds to a number of decimal places; ties go away from zero, or for a float to even.",
			Example: "round(2.345, 2)", Gives: "2.35",
			Forms: append(toWhole(math.RoundToEven, nearest), toPlaces(nearest))},
		{Name: "trunc", Traits: function.FailsRarely | function.TypedByValue,
			Doc:     "Rounds toward zero, to a number of decimal places.",
			Example: "trunc(-1.99, 1)", Gives: "-1.9",
			Forms: append(toWhole(math.Trunc, towardZero), toPlaces(towardZero))},
		{Name: "ceil", Traits: function.FailsRarely, Aliases: []string{"ceiling"}, Doc: "Rounds up to a whole number.",
			Example: "ceil(1.2)", Gives: "2", Forms: toWhole(math.Ceil, upward)},
		{Name: "floor", Traits: function.FailsRarely, Doc: "Rounds down to a whole number.", Example: "floor(-1.2)",
			Gives: "-2", Forms: toWhole(math.Floor, downward)},
		{Name: "sign", Doc: "Gives -1, 0 or 1.", Example: "sign(-2.5)", Gives: "-1", Forms: cheap(forms(
			function.Of("float8 -> float8", function.Map1(signOfFloat)),
			function.Typed("numeric -> numeric", func(f *function.Scalar, _ []function.Arg) error {
				f.Result = types.Decimal(0, 0)
				f.New = function.Map1(func(x types.Int128) types.Int128 { return types.Widen(int64(x.Sign())) })
				return nil
			})))},
		{Name: "trim_scale", Doc: "Drops trailing zeros after the point.", Example: "trim_scale(8.4100)", Gives: "8.41",
			Forms: cheap(forms(function.Typed("numeric -> numeric", func(f *function.Scalar, _ []function.Arg) error {
				f.Result.Trimmed, f.New = true, function.Map1(same[types.Int128])
				return nil
			})))},
		{Name: "scale", Doc: "Counts the digits after the point.", Example: "scale(8.4100)", Gives: "4",
			Forms: countPlaces(false)},
		{Name: "min_scale", Doc: "Counts the digits after the point, without trailing zeros.",
			Example: "min_scale(8.4100)", Gives: "2", Forms: countPlaces(true)},
	}
}

// direction says what to add to a quotient that was rounded toward zero, given the remainder.
type direction func(rest, divisor types.Int128) int

func towardZero(_, _ types.Int128) int  { return 0 }
func upward(rest, _ types.Int128) int   { return max(rest.Sign(), 0) }
func downward(rest, _ types.Int128) int { return min(rest.Sign(), 0) }

func nearest(rest, divisor types.Int128) int {
	if size := rest.Abs(); size.Compare(divisor.Sub(size)) < 0 {
		return 0
	}
	return rest.Sign()
}

// dropDigits divides by a power of ten, of at most 38 digits.
func dropDigits(x types.Int128, digits int, adjust direction) types.Int128 {
	divisor := types.Pow10(digits)
	q, rest := x.QuoRem(divisor)
	return q.Add(types.Widen(int64(adjust(rest, divisor))))
}

func toWhole(ofFloat func(float64) float64, adjust direction) []function.Form {
	return cheap(forms(
		function.Of("float8 -> float8", function.Map1(ofFloat)),
		function.Typed("numeric -> numeric", func(f *function.Scalar, _ []function.Arg) error {
			scale := int(f.Args[0].Scale)
			f.Result = types.Decimal(0, 0)
			f.New = function.Map1(func(x types.Int128) types.Int128 { return dropDigits(x, scale, adjust) })
			return nil
		})))
}

// toPlaces gives a result with as many places as asked for, if that is a constant.
func toPlaces(adjust direction) function.Form {
	return function.Typed("numeric, int4 -> numeric", func(f *function.Scalar, args []function.Arg) error {
		scale := int(f.Args[0].Scale)
		f.Result.Trimmed = true
		if places, known := constantInt(args[1]); known {
			f.Result = types.Decimal(0, int(min(max(places, 0), types.MaxPrecision)))
		}
		t := f.Result
		f.New = function.Try2(func(x types.Int128, places int64) (types.Int128, error) {
			kept := min(int(places), scale)
			if scale-kept > types.MaxPrecision {
				return types.Int128{}, nil
			}
			x, ok := types.Rescale(dropDigits(x, scale-kept, adjust), kept, int(t.Scale))
			return fitting(t, x, ok)
		})
		return nil
	})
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
	return cheap(forms(function.Typed("numeric -> int4", func(f *function.Scalar, _ []function.Arg) error {
		t := f.Args[0]
		f.New = function.Map1(func(x types.Int128) int64 {
			places := int64(t.Scale)
			for ; places > 0 && (trim || t.Trimmed); places-- {
				var digit types.Int128
				if x, digit = x.QuoRem(types.Widen(10)); !digit.IsZero() {
					break
				}
			}
			return places
		})
		return nil
	})))
}
