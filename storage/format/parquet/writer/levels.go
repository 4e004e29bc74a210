package writer

import (
	"encoding/binary"
	"math/bits"

	"github.com/stagecut/stagecut/storage/format/parquet/encoding"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// levels say where a column's values belong. There is a slot for each value, NULL and empty array.
type levels struct {
	leaf  *leaf
	slots int
	// Both are nil if every slot is a row that holds a value.
	definitions, repetitions []uint32
}

// page measures the page that starts at slot first and has room for that many values. It ends with a row.
func (l levels) page(first, room int) (slots, values int) {
	if l.definitions == nil {
		slots = min(room, l.slots-first)
		return slots, slots
	}
	present := l.leaf.maxDefinition
	for _, definition := range l.definitions[first:] {
		if (slots >= pageSlots || values >= room) && l.repetitions[first+slots] == 0 {
			break
		}
		slots, values = slots+1, values+vector.Count(definition == present)
	}
	return slots, values
}

// append appends the levels of n slots, as a data page of version 1 begins with them.
func (l levels) append(dst []byte, first, n int) []byte {
	width := bits.Len32(l.leaf.maxDefinition)
	if most := l.leaf.maxRepetition; most > 0 {
		dst = withLength(dst, func(dst []byte) []byte {
			return encoding.AppendHybrid(dst, l.repetitions[first:first+n], bits.Len32(most))
		})
	}
	return withLength(dst, func(dst []byte) []byte {
		if l.definitions == nil {
			return encoding.AppendRun(dst, 1, n, width)
		}
		return encoding.AppendHybrid(dst, l.definitions[first:first+n], width)
	})
}

func withLength(dst []byte, appendBody func([]byte) []byte) []byte {
	at := len(dst)
	dst = appendBody(append(dst, 0, 0, 0, 0))
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}
