package aggregate

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// spread is a variance or, as its root, a standard deviation, of a sample or a population.
type spread struct{ sample, root bool }

func (s spread) forms() forms {
	return slices.Concat(
		each(s.exact, "int2 -> numeric", "int4 -> numeric", "int8 -> numeric", "numeric -> numeric"),
		each(statistic(s.ofMoments).complete, "float4 -> float8", "float8 -> float8"),
	)
}

func (s spread) ofMoments(m *moments) (float64, bool) {
	freedom := m.n - float64(vector.Count(s.sample))
	if s.root {
		return math.Sqrt(m.xx / freedom), freedom > 0
	}
	return m.xx / freedom, freedom > 0
}

func (s spread) exact(f *function.Aggregate) {
	scale := int(f.Args[0].Scale)
	f.Result.Scale = max(f.Result.Scale, types.DivisionScale)
	f.State = []types.Type{bigint, types.Decimal(0, scale), types.Decimal(0, 2*scale)}
	f.New = func(*function.Env) function.Accumulator { return &exactSpread{spread: s, scale: scale} }
}

// exactSpread adds the values and their squares: small fixed-point ones in 128 bits, and any others as numbers.
type exactSpread struct {
	slots[powerSums[types.Int128]]
	others []powerSums[types.Number]
	spread
	scale int
}

type powerSums[T any] struct {
	n            int64
	sum, squares T
}

func (a *exactSpread) Reset() { a.states, a.others = a.states[:0], a.others[:0] }

func (a *exactSpread) Size() int64 { return sizeOf(a.states) + sizeOf(a.others) }

func (a *exactSpread) Update(groups []int32, args []*vector.Vector) error {
	// No number of squares of values below this passes 38 digits.
	const small = 1 << 31
	v := args[0]
	for row, group := range groups {
		switch {
		case v.IsNull(row):
		case v.Layout() == types.Ints && uint64(v.Ints()[row]+small) < 2*small:
			x, state := v.Ints()[row], &a.states[group]
			state.n, state.sum, state.squares = state.n+1, state.sum.Add(types.Widen(x)),
				state.squares.Add(types.Widen(x*x))
		default:
			x := v.Number(row)
			a.addOther(group, 1, x, x.MulExact(x))
		}
	}
	return nil
}

func (a *exactSpread) addOther(group int32, n int64, sum, squares types.Number) {
	a.others = grow(a.others, len(a.states))
	other := &a.others[group]
	other.n += n
	other.sum.Accumulate(&sum)
	other.squares.Accumulate(&squares)
}

func (a *exactSpread) Merge(groups []int32, state []*vector.Vector) error {
	isNarrow := state[1].Layout() == types.Ints && state[2].Layout() == types.Ints
	for row, n := range state[0].Ints() {
		switch own := &a.states[groups[row]]; {
		case isNarrow:
			own.n += n
			own.sum, own.squares = own.sum.Add(state[1].Numeric(row)), own.squares.Add(state[2].Numeric(row))
		case n > 0:
			a.addOther(groups[row], n, state[1].Number(row), state[2].Number(row))
		}
	}
	return nil
}

func (a *exactSpread) total(group int) (total powerSums[types.Number]) {
	if group < len(a.others) {
		total = a.others[group]
	}
	if state := a.states[group]; total.n == 0 {
		total.n = state.n
		total.sum, total.squares = types.NumberOf(state.sum, a.scale), types.NumberOf(state.squares, 2*a.scale)
	} else if state.n > 0 {
		total.n += state.n
		total.sum = total.sum.Add(types.NumberOf(state.sum, a.scale))
		total.squares = total.squares.Add(types.NumberOf(state.squares, 2*a.scale))
	}
	return total
}

func (a *exactSpread) State(out []*vector.Vector, first int) {
	for row := range out[0].Len {
		total := a.total(first + row)
		out[0].Ints()[row] = total.n
		out[1].SetNumber(row, total.sum)
		out[2].SetNumber(row, total.squares)
	}
}

// Final computes (n·Σx² − (Σx)²) / (n·freedom), and its root at the same scale, as PostgreSQL does.
func (a *exactSpread) Final(out *vector.Vector, first int) error {
	for row := range out.Len {
		total := a.total(first + row)
		n, freedom := types.WholeNumber(total.n), total.n-int64(vector.Count(a.sample))
		if freedom <= 0 {
			out.SetNull(row)
			continue
		}
		result := n.MulExact(total.squares).Sub(total.sum.MulExact(total.sum))
		if result.Sign() > 0 {
			var err error
			if result, err = result.Quo(n.Mul(types.WholeNumber(freedom))); err != nil {
				return err
			}
			if a.root {
				result = result.Sqrt(result.Scale())
			}
		} else if result.IsFinite() {
			result = types.Number{}
		}
		out.SetNumber(row, result)
	}
	return nil
}
