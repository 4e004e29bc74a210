package number

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func discrete() []function.Def {
	return []function.Def{
		{Name: "gcd", Doc: "Gives the greatest common divisor.", Example: "gcd(12, 18)", Gives: "6",
			Forms: ofMultiples(func(x, y types.Int128) (types.Int128, bool) { return gcd(x, y), true })},
		{Name: "lcm", Doc: "Gives the least common multiple.", Example: "lcm(4, 6)", Gives: "12",
			Forms: ofMultiples(lcm)},
		{Name: "factorial", Doc: "Multiplies the numbers from 1 to n.", Example: "factorial(5)", Gives: "120",
			Forms: forms(function.Of("int8 -> numeric", function.Try1(factorial)))},
		{Name: "width_bucket", Doc: "Numbers a value's bucket, among equal ones between two bounds or those that an " +
			"array of thresholds begins.",
			Example: "width_bucket(5.5, 0, 10, 5)", Gives: "3", Forms: forms(
				function.Of("float8, float8, float8, int4 -> int4", function.TryRows(bucketOfFloat)),
				function.Typed("numeric, numeric, numeric, int4 -> int4",
					func(f *function.Scalar, _ []function.Arg) error {
						alignScales(f.Args[:3])
						f.New = function.TryRows(bucketOfNumeric)
						return nil
					}),
				function.Of("T, T[] -> int4", function.TryRows(bucketAmong)))},
		{Name: "random", Doc: "Gives a random number from 0 up to 1.", Example: "random()",
			Forms: forms(function.Typed("-> float8", random).Volatile().Infallible())},
		{Name: "generate_series", Traits: function.Series,
			Doc:     "Gives the numbers from a start to a stop, by a step that is 1 by default.",
			Example: "generate_series(1, 7, 3)", Gives: "1, 4, 7", Forms: seriesForms()},
	}
}

// alignScales asks for numeric arguments at one scale.
func alignScales(args []types.Type) {
	widest := slices.MaxFunc(args, func(a, b types.Type) int { return int(a.Scale) - int(b.Scale) })
	for i := range args {
		args[i] = types.Decimal(0, int(widest.Scale))
	}
}

func ofMultiples(compute func(x, y types.Int128) (types.Int128, bool)) []function.Form {
	ofIntegers := each(integerKinds[1:], "N, N -> N", func(t types.Type) function.Maker {
		return function.Try2(func(x, y int64) (int64, error) {
			result, _ := compute(types.Widen(x), types.Widen(y))
			return checked(result, t)
		})
	})
	return append(ofIntegers, function.Typed(numericPair, func(f *function.Scalar, _ []function.Arg) error {
		alignScales(f.Args)
		f.New = function.Try2(func(x, y types.Int128) (types.Int128, error) {
			result, ok := compute(x, y)
			return fitting(f.Result, result, ok)
		})
		return nil
	}))
}

func gcd(x, y types.Int128) types.Int128 {
	for !y.IsZero() {
		_, rest := x.QuoRem(y)
		x, y = y, rest
	}
	return x.Abs()
}

func lcm(x, y types.Int128) (types.Int128, bool) {
	if x.IsZero() {
		return x, true
	}
	x, _ = x.QuoRem(gcd(x, y))
	return types.MulChecked(x.Abs(), y.Abs())
}

func factorial(n int64) (types.Int128, error) {
	if n < 0 {
		return one, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	}
	result, ok := one, true
	for ; n > 1 && ok; n-- {
		result, ok = types.MulChecked(result, types.Widen(n))
	}
	return fitting(types.Decimal(0, 0), result, ok)
}

func bucketError(message string) error {
	return sqlerr.New(sqlerr.InvalidArgumentForWidthBucket, "%s", message)
}

// bucket takes how a value compares with each bound, and they with each other. Inside counts from 0.
func bucket(toLow, toHigh, lowToHigh int, count int64, inside func() int64) (int64, error) {
	switch {
	case count <= 0:
		return 0, bucketError("count must be greater than zero")
	case lowToHigh == 0:
		return 0, bucketError("lower bound cannot equal upper bound")
	case toLow == lowToHigh:
		return 0, nil
	case toHigh != lowToHigh:
		return checked(types.Widen(count+1), types.Of(types.Int4))
	}
	return min(inside()+1, count), nil
}

func bucketOfFloat(args []*vector.Vector, row int) (int64, error) {
	x, low, high, count := args[0].Floats()[row], args[1].Floats()[row], args[2].Floats()[row], args[3].Ints()[row]
	switch {
	case math.IsNaN(x) || math.IsNaN(low) || math.IsNaN(high):
		return 0, bucketError("operand, lower bound, and upper bound cannot be NaN")
	case math.IsInf(low, 0) || math.IsInf(high, 0):
		return 0, bucketError("lower and upper bounds must be finite")
	}
	return bucket(types.CompareFloats(x, low), types.CompareFloats(x, high), types.CompareFloats(low, high),
		count, func() int64 {
			if scaled := float64(count) * (x - low); !math.IsInf(scaled, 0) && !math.IsInf(high-low, 0) {
				return int64(scaled / (high - low))
			}
			return int64(float64(count) * ((x/2 - low/2) / (high/2 - low/2)))
		})
}

func bucketOfNumeric(args []*vector.Vector, row int) (int64, error) {
	x, low, high, count := args[0].Numeric(row), args[1].Numeric(row), args[2].Numeric(row), args[3].Numeric(row)
	width := high.Sub(low)
	if !width.Fits(types.MaxPrecision) {
		return 0, types.OutOfRange(args[0].Type)
	}
	return bucket(x.Compare(low), x.Compare(high), low.Compare(high), int64(count.Lo), func() int64 {
		index, _ := mulDivTowardZero(x.Sub(low), count, width)
		return int64(index.Lo)
	})
}

func bucketAmong(args []*vector.Vector, row int) (reached int64, err error) {
	t, x := args[0].Type, args[0].Value(row)
	var thresholds types.Elements
	for thresholds.Reset(t, args[1].Bytes(row)); thresholds.Next(); {
		if thresholds.IsNull() {
			return 0, sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		reached += int64(vector.Count(types.Compare(t, x, thresholds.Value()) >= 0))
	}
	return reached, nil
}

// random gives each call in a statement a stream of its own, which a recomputed partition repeats.
func random(f *function.Scalar, _ []function.Arg) error {
	call := rand.Uint64()
	f.New = func(env *function.Env) function.Kernel {
		source := rand.New(rand.NewPCG(env.Seed^call, uint64(env.Partition)))
		return func(out *vector.Vector, _ []*vector.Vector) error {
			results := out.Floats()
			for row := range results {
				results[row] = source.Float64()
			}
			return nil
		}
	}
	return nil
}
