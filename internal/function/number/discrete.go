package number

import (
	"math"
	"math/big"
	"math/rand/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func discrete() []function.Def {
	return []function.Def{
		{Name: "gcd", Doc: "Gives the greatest common divisor.", Example: "gcd(12, 18)", Gives: "6",
			Forms: ofMultiples(gcd)},
		{Name: "lcm", Doc: "Gives the least common multiple.", Example: "lcm(4, 6)", Gives: "12",
			Forms: ofMultiples(lcm)},
		{Name: "factorial", Doc: "Multiplies the numbers from 1 to n.", Example: "factorial(5)", Gives: "120",
			Forms: forms(function.Of("int8 -> numeric", function.WithMeter(factorial)))},
		{Name: "width_bucket", Doc: "Numbers a value's bucket, among equal ones between two bounds or those that an " +
			"array of thresholds begins.",
			Example: "width_bucket(5.5, 0, 10, 5)", Gives: "3", Forms: forms(
				function.Of("float8, float8, float8, int4 -> int4", function.TryRows(bucketOfFloat)),
				function.Of("numeric, numeric, numeric, int4 -> int4", function.TryRows(bucketOfNumeric)),
				function.Of("T, T[] -> int4", function.TryRows(bucketAmong)))},
		{Name: "random", Doc: "Gives a random number from 0 up to 1.", Example: "random()",
			Forms: forms(function.Typed("-> float8", random).Volatile().Infallible())},
		{Name: "generate_series", Traits: function.Series,
			Doc:     "Gives the numbers from a start to a stop, by a step that is 1 by default.",
			Example: "generate_series(1, 7, 3)", Gives: "1, 4, 7", Forms: seriesForms()},
	}
}

func ofMultiples(compute func(x, y types.Number) types.Number) []function.Form {
	ofIntegers := each(integerKinds[1:], "N, N -> N", func(t types.Type) function.Maker {
		return function.Try2(func(x, y int64) (int64, error) {
			return compute(types.WholeNumber(x), types.WholeNumber(y)).Int(t)
		})
	})
	return append(ofIntegers, function.Of(numericPair, checking(func(x, y types.Number) types.Number {
		if !x.IsFinite() || !y.IsFinite() {
			return types.NaN
		}
		return compute(x, y).Round(max(x.Scale(), y.Scale()), types.Nearest)
	})))
}

func gcd(x, y types.Number) types.Number {
	scale := max(x.Scale(), y.Scale())
	x, y = x.Round(scale, types.Nearest), y.Round(scale, types.Nearest)
	a, isSmallX := x.Fixed(scale)
	b, isSmallY := y.Fixed(scale)
	if !isSmallX || !isSmallY {
		return types.BigNumber(new(big.Int).GCD(nil, nil, x.Unscaled(), y.Unscaled()), scale)
	}
	for !b.IsZero() {
		_, rest := a.QuoRem(b)
		a, b = b, rest
	}
	return types.NumberOf(a.Abs(), scale)
}

func lcm(x, y types.Number) types.Number {
	if x.IsZero() {
		return x
	}
	x, _ = x.QuoAt(gcd(x, y), 0, types.Nearest) // It is exact, and no larger.
	return x.Mul(y).Abs()
}

func factorial(meter *function.Meter) function.Maker {
	// One more would have too many digits.
	const largest = 32_177
	return function.Try1(func(n int64) (types.Number, error) {
		switch {
		case n < 0:
			return unit, sqlerr.New(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
		case n > largest:
			return unit, types.ErrNumericOverflow
		}
		meter.Spend(int(n * n))
		return types.BigNumber(new(big.Int).MulRange(1, n), 0), nil
	})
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
	x, low, high, count := args[0].Number(row), args[1].Number(row), args[2].Number(row), args[3].Ints()[row]
	switch {
	case x.IsNaN() || low.IsNaN() || high.IsNaN():
		return 0, bucketError("operand, lower bound, and upper bound cannot be NaN")
	case !low.IsFinite() || !high.IsFinite():
		return 0, bucketError("lower and upper bounds must be finite")
	}
	return bucket(x.Compare(low), x.Compare(high), low.Compare(high), count, func() int64 {
		// The bounds differ, and the quotient is below the count.
		quotient, _ := x.Sub(low).Mul(types.WholeNumber(count)).QuoAt(high.Sub(low), 0, types.TowardZero)
		index, _ := quotient.Int(types.Of(types.Int8))
		return index
	})
}

func bucketAmong(args []*vector.Vector, row int) (reached int64, err error) {
	thresholds := args[1].Elements()
	if args[1].Ranges()[row].Shape.HasRows() {
		return 0, sqlerr.New(sqlerr.ArraySubscriptError, "thresholds must be one-dimensional array")
	}
	for _, threshold := range args[1].Ranges()[row].Rows(nil) {
		if thresholds.IsNull(int(threshold)) {
			return 0, sqlerr.New(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		reached += int64(vector.Count(vector.CompareRows(args[0], row, thresholds, int(threshold)) >= 0))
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
