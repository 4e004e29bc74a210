package writer

import (
	"encoding/binary"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// The definition levels of an array column. A scalar column has 0 for NULL and 1 for a value.
const (
	nullArray = iota
	emptyArray
	nullElement
	presentElement
)

// levels say where a column's values belong. There is a slot for each value, NULL and empty array.
type levels struct {
	slots int
	// definitions is nil if every slot holds a value, and repetitions if every slot is a row.
	definitions, repetitions []uint32
}

// shredder takes columns apart into levels and values.
type shredder struct {
	definitions, repetitions []uint32
	rows                     []int32
	values                   vector.Vector
}

func (s *shredder) size() int64 {
	return 4*int64(cap(s.definitions)+cap(s.repetitions)+cap(s.rows)) + s.values.Size()
}

// shred returns a flat column's levels, and its values without the NULLs.
func (s *shredder) shred(column *vector.Vector) (levels, *vector.Vector) {
	if column.Type.Kind == types.Array {
		return s.shredArrays(column), &s.values
	}
	if column.Valid == nil || column.Valid.Count(column.Len) == column.Len {
		return levels{slots: column.Len}, column
	}
	s.definitions, s.rows = vector.Resize(s.definitions, column.Len), vector.Resize(s.rows, column.Len)
	n := 0
	for row := range s.definitions {
		bit := column.Valid.Bit(row)
		s.definitions[row], s.rows[n] = uint32(bit), int32(row)
		n += bit
	}
	s.values.Type = column.Type
	s.values.Gather(column, s.rows[:n])
	return levels{slots: column.Len, definitions: s.definitions}, &s.values
}

func (s *shredder) shredArrays(column *vector.Vector) levels {
	s.definitions, s.repetitions = s.definitions[:0], s.repetitions[:0]
	s.values.Type = column.Type.Element()
	s.values.Reset(0)
	var elements types.Elements
	for row := range column.Len {
		if column.IsNull(row) {
			s.addSlot(nullArray, 0)
			continue
		}
		var repetition uint32
		for elements.Reset(s.values.Type, column.Bytes(row)); elements.Next(); repetition = 1 {
			if elements.IsNull() {
				s.addSlot(nullElement, repetition)
			} else {
				s.addSlot(presentElement, repetition)
				s.values.AppendValue(elements.Value())
			}
		}
		if repetition == 0 {
			s.addSlot(emptyArray, 0)
		}
	}
	return levels{slots: len(s.definitions), definitions: s.definitions, repetitions: s.repetitions}
}

func (s *shredder) addSlot(definition, repetition uint32) {
	s.definitions, s.repetitions = append(s.definitions, definition), append(s.repetitions, repetition)
}

// page measures the page that starts at slot first and has room for that many values. It ends with a row.
func (l levels) page(first, room int) (slots, values int) {
	if l.definitions == nil {
		slots = min(room, l.slots-first)
		return slots, slots
	}
	present := uint32(1)
	if l.repetitions != nil {
		present = presentElement
	}
	for _, definition := range l.definitions[first:] {
		if (slots >= pageSlots || values >= room) && (l.repetitions == nil || l.repetitions[first+slots] == 0) {
			break
		}
		slots, values = slots+1, values+vector.Count(definition == present)
	}
	return slots, values
}

// append appends the levels of n slots, as a data page of version 1 begins with them.
func (l levels) append(dst []byte, first, n int) []byte {
	width := 1
	if l.repetitions != nil {
		dst, width = withLength(dst,
			func(dst []byte) []byte { return appendHybrid(dst, l.repetitions[first:first+n], 1) }), 2
	}
	return withLength(dst, func(dst []byte) []byte {
		if l.definitions == nil {
			return appendRun(dst, 1, n, width)
		}
		return appendHybrid(dst, l.definitions[first:first+n], width)
	})
}

func withLength(dst []byte, appendBody func([]byte) []byte) []byte {
	at := len(dst)
	dst = appendBody(append(dst, 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}
