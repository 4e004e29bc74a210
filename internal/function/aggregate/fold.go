package aggregate

import (
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// fold defines an aggregate by a state S of fixed size, without pointers, whose bytes are the
// partial result. Rows with a NULL argument are left out.
type fold[S any] struct {
	add   func(state *S, args []*vector.Vector, row int)
	merge func(state, other *S)
	final func(state *S, f *function.Aggregate) (types.Value, error)
}

func (d fold[S]) complete(f *function.Aggregate) {
	f.State = []types.Type{types.Of(types.Bytea)}
	f.New = func(*function.Env) function.Accumulator { return &folder[S]{fold: d, f: f} }
}

type folder[S any] struct {
	slots[S]
	fold[S]
	f     *function.Aggregate
	other S
}

func memoryOf[S any](state *S) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(state)), unsafe.Sizeof(*state))
}

func (a *folder[S]) Update(groups []int32, args []*vector.Vector) error {
	for row, group := range groups {
		if !function.AnyNull(args, row) {
			a.add(&a.states[group], args, row)
		}
	}
	return nil
}

func (a *folder[S]) Merge(groups []int32, state []*vector.Vector) error {
	for row, group := range groups {
		copy(memoryOf(&a.other), state[0].Bytes(row))
		a.merge(&a.states[group], &a.other)
	}
	return nil
}

func (a *folder[S]) State(out []*vector.Vector, first int) {
	for row := range out[0].Len {
		out[0].SetBytes(row, memoryOf(&a.states[first+row]))
	}
}

func (a *folder[S]) Final(out *vector.Vector, first int) error {
	for row := range out.Len {
		result, err := a.final(&a.states[first+row], a.f)
		if err != nil {
			return err
		}
		out.SetValue(row, result)
	}
	return nil
}

// bitwise folds integers with an associative operator.
func bitwise(op func(a, b int64) int64) forms {
	include := func(state *best[int64], x int64) {
		if state.seen {
			x = op(state.value, x)
		}
		*state = best[int64]{x, true}
	}
	return each(fold[best[int64]]{
		add: func(state *best[int64], args []*vector.Vector, row int) { include(state, args[0].Ints()[row]) },
		merge: func(state, other *best[int64]) {
			if other.seen {
				include(state, other.value)
			}
		},
		final: func(state *best[int64], _ *function.Aggregate) (types.Value, error) {
			return types.Value{Int: state.value, Null: !state.seen}, nil
		},
	}.complete, "int2 -> int2", "int4 -> int4", "int8 -> int8")
}
