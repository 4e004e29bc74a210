package cast

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func betweenNumbers(f *function.Scalar) {
	from, to := f.Args[0], f.Result
	switch {
	case from.IsInteger() && to.IsInteger() && from.Kind < to.Kind, from.Kind == types.Float4 &&
		to.Kind == types.Float8:
		cheap(f, true, function.Stateless(share))
	case from.IsFloat() && to.IsFloat():
		cheap(f, false, function.Try1(narrowFloat))
	case from.IsFloat() && to.IsInteger():
		bound := math.Ldexp(1, to.Kind.Bits()-1)
		cheap(f, false, function.Try1(func(x float64) (int64, error) {
			if x = math.RoundToEven(x); x >= -bound && x < bound {
				return int64(x), nil
			}
			return 0, types.OutOfRange(to)
		}))
	case from.IsFloat():
		f.New = function.Try1(func(x float64) (types.Number, error) { return to.Fit(types.FloatNumber(x, from.Kind)) })
	case to.IsFloat():
		cheap(f, from.Precision > 0 || from.IsInteger(), function.Stateless(exactToFloat(int(from.Scale), to.Kind)))
	case to.IsBare():
		cheap(f, true, function.Stateless(keepScale))
	default:
		// Rounding can carry into one more digit, and NaN is no integer.
		room := wholeDigits(to) - wholeDigits(from) - vector.Count(to.Scale < from.Scale)
		isSafe := room >= 0 && to.Precision > 0 && (from.Precision > 0 || from.IsInteger())
		cheap(f, isSafe, rescale(int(from.Scale), to, func(n types.Number) (types.Number, error) {
			if to.IsInteger() {
				x, err := n.Int(to)
				return types.WholeNumber(x), err
			}
			return to.Fit(n)
		}))
	}
}

// keepScale casts to a bare numeric.
func keepScale(out *vector.Vector, args []*vector.Vector) error {
	in := args[0]
	if in.Type.Scale == out.Type.Scale {
		return share(out, args)
	}
	out.ResetNumbers(in.Len)
	for row := range in.Len {
		out.SetNumber(row, in.Number(row))
	}
	return nil
}

// wholeDigits returns the most digits that an integer or a numeric has before the point.
func wholeDigits(t types.Type) int {
	if t.IsInteger() {
		return [...]int{types.Int2: 5, types.Int4: 10, types.Int8: 19}[t.Kind]
	}
	return t.Digits() - int(t.Scale)
}

func narrowFloat(x float64) (float64, error) {
	narrow := float64(float32(x))
	switch {
	case math.IsInf(narrow, 0) && !math.IsInf(x, 0):
		return 0, types.OutOfRange(types.Of(types.Float4))
	case narrow == 0 && x != 0:
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
	}
	return narrow, nil
}

func exactToFloat(scale int, to types.Kind) function.Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		in, results := args[0], out.Floats()
		if in.Layout() != types.Ints || !divideToFloats(results, in.Ints(), scale) {
			for row := range results {
				n := in.Number(row)
				x := n.Float()
				if results[row] = x; to == types.Float4 {
					x = float64(float32(x))
				}
				if n.IsFinite() && !in.IsNull(row) && (math.IsInf(x, 0) || x == 0 && !n.IsZero()) {
					return sqlerr.New(sqlerr.NumericValueOutOfRange, "\"%s\" is out of range for type %s", n, to)
				}
			}
		}
		if to == types.Float4 {
			for row, x := range results {
				results[row] = float64(float32(x))
			}
		}
		return nil
	}
}

// divideToFloats reports whether every result is correctly rounded.
func divideToFloats(results []float64, xs []int64, scale int) bool {
	results = results[:len(xs)]
	if scale == 0 {
		for row, x := range xs {
			results[row] = float64(x)
		}
		return true
	}
	divisor := math.Pow10(scale)
	var biased uint64
	for row, x := range xs {
		results[row] = float64(x) / divisor
		biased |= uint64(x + types.ExactFloatInt)
	}
	return biased < 2*types.ExactFloatInt && scale <= types.ExactFloatScale
}

// rescale converts between integers and numerics. A batch is tried in 64 bits, and
// done again value by value only if some value comes near a limit.
func rescale(scale int, to types.Type, convert func(types.Number) (types.Number, error)) function.Maker {
	shift, limit := int(to.Scale)-scale, int64(1<<62-1)
	if to.IsInteger() {
		limit = min(limit, math.MaxInt64>>(64-to.Kind.Bits()))
	} else if !to.MayBeWide() {
		limit = types.NarrowPow10(to.Digits()) - 1
	}
	return function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
		in := args[0]
		if in.Layout() == types.Ints && to.Wide.Precision == 0 && rescaleNarrow(out.Ints(), in.Ints(), shift, limit) {
			return nil
		}
		for row := range out.Len {
			n, err := convert(in.Number(row))
			if err != nil {
				return err
			}
			out.SetNumber(row, n)
		}
		return nil
	})
}

// rescaleNarrow multiplies by 10^shift, and reports whether no result's magnitude passes limit.
func rescaleNarrow(results, xs []int64, shift int, limit int64) bool {
	if max(shift, -shift) > types.NarrowPrecision {
		return false
	}
	results = results[:len(xs)]
	factor := types.NarrowPow10(max(shift, -shift))
	var slack int64
	if shift >= 0 {
		limit /= factor
		for row, x := range xs {
			results[row] = x * factor
			slack |= (limit - x) | (limit + x)
		}
		return slack >= 0
	}
	for row, x := range xs {
		// Twice the remainder reaches the divisor just when the quotient rounds away from zero.
		rounded := x/factor + 2*(x%factor)/factor
		results[row] = rounded
		slack |= (limit - rounded) | (limit + rounded)
	}
	return slack >= 0
}
