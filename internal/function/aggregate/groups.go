package aggregate

import (
	"slices"
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// slots holds a state for each group. The zero S is the state of an empty group.
type slots[S any] struct{ states []S }

func (s *slots[S]) Grow(n int) { s.states = grow(s.states, n) }

func (s *slots[S]) Reset() { s.states = s.states[:0] }

func (s *slots[S]) Size() int64 { return sizeOf(s.states) }

// grow adds zero elements until there are n. It doubles where append would grow by a quarter.
func grow[S any](states []S, n int) []S {
	old := len(states)
	if n <= old {
		return states
	}
	if n > cap(states) {
		states = slices.Grow(states, max(n, 2*old)-old)
	}
	states = states[:n]
	clear(states[old:])
	return states
}

func sizeOf[S any](states []S) int64 {
	var state S
	return int64(cap(states)) * int64(unsafe.Sizeof(state))
}

// present drops NULL rows ahead of an accumulator's loop, which then needs no test for them.
type present[T any] struct {
	groups []int32
	values []T
}

func (p *present[T]) keep(groups []int32, values []T, valid vector.Bitmap) ([]int32, []T) {
	if valid == nil {
		return groups, values[:len(groups)]
	}
	p.groups, p.values = vector.Resize(p.groups, len(groups)), vector.Resize(p.values, len(groups))
	return simd.Compress(p.groups, groups, valid), simd.Compress(p.values, values[:len(groups)], valid)
}
