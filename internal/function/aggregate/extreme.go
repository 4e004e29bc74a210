package aggregate

import (
	"bytes"
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// direction is the sign of a comparison in which a value beats the best so far.
type direction int

const (
	least    direction = -1
	greatest direction = 1
)

// extreme completes min or max, whose partial result is a value like any other.
func (d direction) extreme(f *function.Aggregate) {
	t := f.Args[0]
	if t.Kind == types.Numeric || t.Kind == f.Result.Kind {
		f.Result = t
	}
	f.State = []types.Type{f.Result}
	f.New = func(env *function.Env) function.Accumulator {
		switch {
		case t.Kind == types.Numeric && t.MayBeWide():
			return selfMerging{&pairExtreme[types.Number]{direction: d, set: (*vector.Vector).SetNumber}}
		case t.MayBeWide():
			return selfMerging{&pairExtreme[types.Int128]{direction: d, set: (*vector.Vector).SetNumeric}}
		case t.Layout() == types.Intervals:
			set := func(out *vector.Vector, row int, x types.IntervalValue) { out.Intervals()[row] = x }
			return selfMerging{&pairExtreme[types.IntervalValue]{direction: d, set: set}}
		case t.Layout() >= types.Bytes:
			return selfMerging{&stringExtreme{direction: d, meter: function.Meter{Env: env}}}
		case d == least:
			return selfMerging{&wordExtreme{flip: math.MaxInt64}}
		}
		return selfMerging{&wordExtreme{flip: 1 << 63}}
	}
}

// picker is the part of an accumulator that picks one of its arguments.
type picker interface {
	Grow(n int)
	Reset()
	Size() int64
	pick(groups []int32, v *vector.Vector)
	picked(out *vector.Vector, first int)
}

// selfMerging makes an accumulator of a picker, which picks among partial results in the same way.
type selfMerging struct{ picker }

func (s selfMerging) Update(groups []int32, args []*vector.Vector) (err error) {
	defer sqlerr.Catch(&err)
	s.pick(groups, args[0])
	return nil
}

func (s selfMerging) Merge(groups []int32, state []*vector.Vector) error {
	return s.Update(groups, state)
}

func (s selfMerging) State(out []*vector.Vector, first int) { s.picked(out[0], first) }

func (s selfMerging) Final(out *vector.Vector, first int) error {
	s.picked(out, first)
	return nil
}

type best[T any] struct {
	value T
	seen  bool
}

// wordExtreme maps integers, floats and booleans to unsigned keys in which the better value is
// greater and zero is the worst, so that one loop without a branch serves them all.
type wordExtreme struct {
	slots[best[uint64]]
	flip    uint64
	words   []int64
	present present[int64]
}

// orderBits converts between a float's bits and an integer that orders as the float does.
func orderBits(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }

func (e *wordExtreme) wordsOf(v *vector.Vector) []int64 {
	if v.Layout() == types.Ints {
		return v.Ints()
	}
	e.words = vector.Resize(e.words, v.Len)
	if v.Layout() == types.Numbers {
		// With so few digits declared, only NaN leaves fixed point.
		for row := range v.Len {
			x, isFixed := v.Number(row).Floor(int(v.Type.Scale))
			if e.words[row] = int64(x.Lo); !isFixed {
				e.words[row] = math.MaxInt64
			}
		}
		return e.words
	}
	if v.Layout() == types.Bools {
		for row, x := range v.Bools() {
			e.words[row] = int64(vector.Count(x))
		}
		return e.words
	}
	for row, x := range v.Floats() {
		if math.IsNaN(x) {
			x = math.NaN() // the positive one, which follows infinity
		}
		e.words[row] = orderBits(int64(math.Float64bits(x)))
	}
	return e.words
}

func (e *wordExtreme) pick(groups []int32, v *vector.Vector) {
	groups, words := e.present.keep(groups, e.wordsOf(v), v.Valid)
	states, flip := e.states, e.flip
	if len(states) == 1 && len(words) > 0 {
		key := states[0].value
		for _, word := range words {
			key = max(key, uint64(word)^flip)
		}
		states[0] = best[uint64]{key, true}
		return
	}
	for row, word := range words {
		state := &states[groups[row]]
		state.value, state.seen = max(state.value, uint64(word)^flip), true
	}
}

func (e *wordExtreme) picked(out *vector.Vector, first int) {
	for row, state := range e.states[first:][:out.Len] {
		switch word := int64(state.value ^ e.flip); {
		case !state.seen:
			out.SetNull(row)
		case out.Type.Kind == types.Numeric && word == math.MaxInt64:
			out.SetNumber(row, types.NaN)
		case out.Type.Kind == types.Numeric:
			out.SetNumeric(row, types.Widen(word))
		case out.Layout() == types.Ints:
			out.Ints()[row] = word
		case out.Layout() == types.Floats:
			out.Ints()[row] = orderBits(word)
		default:
			out.Bools()[row] = word != 0
		}
	}
}

// pair is a value of more than one word.
type pair[T any] interface {
	types.Int128 | types.Number | types.IntervalValue
	Compare(other T) int
}

type pairExtreme[T pair[T]] struct {
	slots[best[T]]
	direction direction
	reader    function.Reader[T]
	set       func(out *vector.Vector, row int, x T)
}

func (e *pairExtreme[T]) pick(groups []int32, v *vector.Vector) {
	for row, x := range e.reader.Read(v) {
		state := &e.states[groups[row]]
		if !v.IsNull(row) && (!state.seen || x.Compare(state.value) != -int(e.direction)) {
			*state = best[T]{x, true}
		}
	}
}

func (e *pairExtreme[T]) picked(out *vector.Vector, first int) {
	for row, state := range e.states[first:][:out.Len] {
		if state.seen {
			e.set(out, row, state.value)
		} else {
			out.SetNull(row)
		}
	}
}

// stringExtreme overwrites each group's string in place. A string that outgrows its room gets
// twice as much, so abandoned rooms add up to no more than the ones in use.
type stringExtreme struct {
	slots[best[room]]
	direction     direction
	arena, packed []byte
	meter         function.Meter
}

type room struct {
	offset           int
	length, capacity uint32
}

func (e *stringExtreme) text(r room) []byte { return e.arena[r.offset:][:r.length] }

func (e *stringExtreme) Reset() { e.states, e.arena = e.states[:0], e.arena[:0] }

func (e *stringExtreme) Size() int64 { return sizeOf(e.states) + sizeOf(e.arena) }

func (e *stringExtreme) pick(groups []int32, v *vector.Vector) {
	e.meter.Begin(v)
	for row, group := range groups {
		e.meter.Row(row)
		if v.IsNull(row) {
			continue
		}
		state := &e.states[group]
		r := &state.value
		s, wins := e.challenger(v, row, state)
		if !wins {
			continue
		}
		state.seen, r.length = true, uint32(len(s))
		if r.length > r.capacity {
			r.offset, r.capacity = len(e.arena), max(r.length, 2*r.capacity)
			e.arena = grow(e.arena, r.offset+int(r.capacity))
		}
		copy(e.text(*r), s)
	}
}

// challenger returns a row as a string or packed, and whether it beats the best so far.
func (e *stringExtreme) challenger(v *vector.Vector, row int, state *best[room]) (_ []byte, wins bool) {
	if !v.Type.IsNested() {
		s := v.Bytes(row)
		return s, !state.seen || bytes.Compare(s, e.text(state.value)) == int(e.direction)
	}
	e.packed = v.Pack(e.packed[:0], row)
	x, held := types.Value{Bytes: types.Borrow(e.packed)}, types.Value{Bytes: types.Borrow(e.text(state.value))}
	return e.packed, !state.seen || types.Compare(v.Type, x, held) == int(e.direction)
}

func (e *stringExtreme) picked(out *vector.Vector, first int) {
	for row, state := range e.states[first:][:out.Len] {
		if state.seen {
			out.SetValue(row, types.Value{Bytes: types.Borrow(e.text(state.value))})
		} else {
			out.SetNull(row)
		}
	}
}
