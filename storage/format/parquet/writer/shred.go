package writer

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// step leads from a vector to one within it. Those that are not named here are the number of a struct's field.
type step int

const (
	// checkNull adds a definition level, for a vector that may hold NULL.
	checkNull step = -1 - iota
	toElements
	toShapes
)

// shredder takes columns apart into levels and values.
type shredder struct {
	slots, spare     slots
	values, flat     vector.Vector
	decimals, shapes vector.Vector
}

// slots has the levels of each slot so far, and its row, or -1 if it has ended in a NULL or an empty list.
type slots struct {
	definitions, repetitions []uint32
	rows                     []int32
}

func (s *slots) add(definition, repetition uint32, row int32) {
	s.definitions, s.repetitions = append(s.definitions, definition), append(s.repetitions, repetition)
	s.rows = append(s.rows, row)
}

func (s *shredder) size() int64 {
	return 12*int64(cap(s.slots.rows)+cap(s.spare.rows)) + s.values.Size() + s.decimals.Size() + s.shapes.Size()
}

// shred returns a leaf's levels in a flat column, and its values without the NULLs.
func (s *shredder) shred(l *leaf, v *vector.Vector, isStored bool) (levels, *vector.Vector, error) {
	if len(l.steps) == 1 && !v.HasNulls() {
		values, err := s.convert(l, v, isStored)
		return levels{leaf: l, slots: v.Len}, values, err
	}
	at := &s.slots
	at.definitions, at.repetitions = vector.Resize(at.definitions, v.Len), vector.Resize(at.repetitions, v.Len)
	at.rows = append(at.rows[:0], vector.Sequence(v.Len)...)
	clear(at.definitions)
	clear(at.repetitions)
	var depth uint32
	for _, next := range l.steps {
		switch next {
		case checkNull:
			at.checkNull(v)
		case toShapes:
			v = s.shapesOf(v)
		case toElements:
			depth++
			if hasShapes := s.expand(v.Ranges(), depth); hasShapes && !isStored {
				return levels{}, nil, types.ErrSeveralDimensions
			}
			v = v.Elements()
		default:
			v = v.Children()[next]
		}
	}
	present := at.rows[:0]
	for _, row := range at.rows {
		if row >= 0 {
			present = append(present, row)
		}
	}
	s.values.Type = v.Type
	s.values.Gather(v, present)
	values, err := s.convert(l, s.values.Flat(&s.flat), isStored)
	return levels{leaf: l, slots: len(at.rows), definitions: at.definitions, repetitions: at.repetitions}, values, err
}

func (s *slots) checkNull(v *vector.Vector) {
	for i, row := range s.rows {
		if row >= 0 && !v.IsNull(int(row)) {
			s.definitions[i]++
		} else {
			s.rows[i] = -1
		}
	}
}

// expand gives each element a slot.
func (s *shredder) expand(ranges []vector.Range, depth uint32) (hasShapes bool) {
	from, to := &s.slots, slots{s.spare.definitions[:0], s.spare.repetitions[:0], s.spare.rows[:0]}
	for i, row := range from.rows {
		if row < 0 || ranges[row].Len == 0 {
			to.add(from.definitions[i], from.repetitions[i], -1)
			continue
		}
		r, repetition := ranges[row], from.repetitions[i]
		for element := range r.Len {
			to.add(from.definitions[i]+1, repetition, r.First+element)
			repetition = depth
		}
		hasShapes = hasShapes || r.Shape != 0
	}
	s.slots, s.spare = to, s.slots
	return hasShapes
}

// shapesOf returns NULL for each array of one dimension.
func (s *shredder) shapesOf(lists *vector.Vector) *vector.Vector {
	s.shapes.Type = types.Of(types.Int8)
	s.shapes.Fill(types.Null, lists.Len)
	for row, r := range lists.Ranges() {
		if r.Shape != 0 {
			s.shapes.SetValue(row, types.Value{Int: int64(r.Shape)})
		}
	}
	return &s.shapes
}

// convert puts values that have left their first layout in the one that their leaf has.
func (s *shredder) convert(l *leaf, v *vector.Vector, isStored bool) (*vector.Vector, error) {
	out := &s.decimals
	switch out.Type = v.Type; {
	case l.kind == types.Numeric && l.Physical == meta.ByteArray:
		out.ResetNumbers(0)
		out.Append(v, nil)
	case l.Meaning == meta.Timestamp && v.Layout() == types.Wides:
		out.Reset(v.Len)
		for row, x := range v.Wides() {
			var err error
			if out.Ints()[row], err = types.NanosForFile(x); err != nil {
				return nil, err
			}
		}
	case v.Layout() == types.Numbers && isStored:
		out.Reset(v.Len)
		for row := range v.Len {
			x, isFixed := v.Number(row).Floor(int(v.Type.Scale))
			if !isFixed {
				x = l.NaN()
			}
			out.SetNumeric(row, x)
		}
	default:
		return v.AsDecimals(out)
	}
	return out, nil
}
