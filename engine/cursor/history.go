package cursor

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// Scroll says how far back a cursor can go.
type Scroll uint8

// The choices. A cursor that says neither SCROLL nor NO SCROLL keeps what costs next to nothing.
const (
	NoScroll Scroll = iota
	ScrollWhileSmall
	ScrollAlways
)

// maxHeldBytes is what a history keeps in memory.
const maxHeldBytes = 64 << 10

// history has all the rows that a cursor has taken from its query: the first in memory, and the rest on disk.
type history struct {
	held  []*vector.Batch
	bytes int64
	disk  stored
	// ends has, for each batch, the number of rows up to its end.
	ends []int64
	// last is the batch from disk that was read last, and lastAt its place.
	last   *vector.Batch
	lastAt int
}

func (h *history) rows() int64 {
	if len(h.ends) == 0 {
		return 0
	}
	return h.ends[len(h.ends)-1]
}

// add keeps a batch. It reports false if that would take a disk, and may not.
func (h *history) add(batch *vector.Batch, maySpill bool) (isKept bool, err error) {
	if h.bytes += batch.DataSize(); h.bytes <= maxHeldBytes {
		h.held = append(h.held, batch.Clone())
	} else if !maySpill {
		return false, nil
	} else if err := h.disk.add(batch); err != nil {
		return false, err
	}
	h.ends = append(h.ends, h.rows()+int64(batch.Len))
	return true, nil
}

// find returns the batch that has a row, which counts from 1, and the row's place in it.
func (h *history) find(row int64) (batch *vector.Batch, offset int, err error) {
	at, _ := slices.BinarySearch(h.ends, row)
	if at < len(h.held) {
		batch = h.held[at]
	} else if batch = h.last; batch == nil || at != h.lastAt {
		if batch, err = h.disk.codec.Read(h.disk.extents[at-len(h.held)]); err != nil {
			return nil, 0, err
		}
		h.last, h.lastAt = batch, at
	}
	return batch, batch.Len - 1 - int(h.ends[at]-row), nil
}

func (h *history) close() {
	if h != nil {
		h.disk.Close()
	}
}
