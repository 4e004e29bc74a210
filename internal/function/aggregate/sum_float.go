package aggregate

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var errFloatOverflow = sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")

func sumFloats(average bool) func(f *function.Aggregate) {
	return func(f *function.Aggregate) {
		f.State = []types.Type{types.Of(types.Float8), bigint}
		f.New = func(*function.Env) function.Accumulator { return &floatSum{average: average} }
	}
}

type floatSum struct {
	slots[tally[float64]]
	present present[float64]
	average bool
}

func isFinite(x float64) bool { return x-x == 0 }

// overflowed reports whether sum, which is a + b, became infinite by that addition.
func overflowed(sum, a, b float64) bool { return !isFinite(sum) && isFinite(a) && isFinite(b) }

func (s *floatSum) Update(groups []int32, args []*vector.Vector) error {
	groups, values := s.present.keep(groups, args[0].Floats(), args[0].Valid)
	states := s.states
	if len(states) == 1 {
		sum := states[0].sum
		for _, x := range values {
			sum += x
		}
		if isFinite(sum) {
			states[0] = tally[float64]{sum, states[0].count + int64(len(values))}
			return nil
		}
	}
	for row, x := range values {
		state := &states[groups[row]]
		sum := state.sum + x
		if overflowed(sum, state.sum, x) {
			return errFloatOverflow
		}
		state.sum = sum
		state.count++
	}
	return nil
}

func (s *floatSum) Merge(groups []int32, partial []*vector.Vector) error {
	sums, counts := partial[0].Floats(), partial[1].Ints()
	for row, group := range groups {
		state := &s.states[group]
		sum := state.sum + sums[row]
		if overflowed(sum, state.sum, sums[row]) {
			return errFloatOverflow
		}
		*state = tally[float64]{sum, state.count + counts[row]}
	}
	return nil
}

func (s *floatSum) State(out []*vector.Vector, first int) {
	sums, counts := out[0].Floats(), out[1].Ints()
	for row, state := range s.states[first:][:len(sums)] {
		sums[row], counts[row] = state.sum, state.count
	}
}

func (s *floatSum) Final(out *vector.Vector, first int) error {
	results := out.Floats()
	for row, state := range s.states[first:][:len(results)] {
		switch {
		case state.count == 0:
			out.SetNull(row)
		case s.average:
			results[row] = state.sum / float64(state.count)
		case out.Type.Kind == types.Float4:
			results[row] = float64(float32(state.sum))
			if math.IsInf(results[row], 0) && isFinite(state.sum) {
				return errFloatOverflow
			}
		default:
			results[row] = state.sum
		}
	}
	return nil
}
