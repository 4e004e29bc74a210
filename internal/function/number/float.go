package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var (
	floatKinds = []types.Kind{types.Float4, types.Float8}

	errOverflow  = types.OutOfRange(types.Of(types.Float8))
	errUnderflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: underflow")
)

// floatOperator declares one of + - * / for every two float types.
func floatOperator(symbol byte) []function.Form {
	kernel := function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
		results, xs, ys := out.Floats(), args[0].Floats(), args[1].Floats()
		computeFloats(symbol, results, xs, ys)
		if out.Type.Kind == types.Float4 {
			for row, r := range results {
				results[row] = float64(float32(r))
			}
		}
		return checkFloats(symbol, results, xs, ys)
	})
	var forms []function.Form
	for _, a := range floatKinds {
		for _, b := range floatKinds {
			form := function.Of(signature(a, b, max(a, b)), kernel)
			if symbol != '/' {
				form = form.With(function.NullsIgnored)
			}
			forms = append(forms, form)
		}
	}
	return forms
}

func computeFloats(symbol byte, results, xs, ys []float64) {
	xs, ys = xs[:len(results)], ys[:len(results)]
	switch symbol {
	case '+':
		for row := range results {
			results[row] = xs[row] + ys[row]
		}
	case '-':
		for row := range results {
			results[row] = xs[row] - ys[row]
		}
	case '*':
		for row := range results {
			results[row] = xs[row] * ys[row]
		}
	default:
		for row := range results {
			results[row] = xs[row] / ys[row]
		}
	}
}

// checkFloats raises PostgreSQL's errors, which all leave a result that is zero or not finite.
func checkFloats(symbol byte, results, xs, ys []float64) error {
	const infinityBits = 0x7ff << 53
	for row, r := range results {
		if math.Float64bits(r)<<1-1 < infinityBits-1 {
			continue
		}
		switch x, y := xs[row], ys[row]; {
		case symbol == '/' && y == 0 && !math.IsNaN(x):
			return types.ErrDivisionByZero
		case math.IsInf(x, 0) || math.IsInf(y, 0):
		case math.IsInf(r, 0):
			return errOverflow
		case r == 0 && x != 0 && y != 0 && (symbol == '*' || symbol == '/'):
			return errUnderflow
		}
	}
	return nil
}
