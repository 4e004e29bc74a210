package writer

import (
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const (
	// minRepeats is how often the average value must occur for a dictionary to pay.
	minRepeats         = 4
	maxDictionaryBytes = 2 << 20
	hashMultiplier     = 0x9E3779B97F4A7C15
)

// dictionary numbers a chunk's distinct values. It compares bits, where the engine's
// hash tables compare as SQL does and would take -0 for 0.
type dictionary struct {
	// slots is open-addressed, and holds one more than a code.
	slots  []uint32
	codes  []uint32
	firsts []int32
	words  []uint64
	views  []vector.View
}

func (d *dictionary) size() int64 {
	return int64(4*(cap(d.slots)+cap(d.codes)+cap(d.firsts)) + 8*cap(d.words) + 16*cap(d.views))
}

// build returns each value's code and each code's first row, or nil if a dictionary does not pay.
func (d *dictionary) build(values *vector.Vector) (codes []uint32, firsts []int32) {
	most := min(values.Len/minRepeats, maxDictionaryBytes/8)
	size := bits.Len(uint(2 * most))
	d.slots, d.codes, d.firsts = vector.Resize(d.slots, 1<<size), vector.Resize(d.codes, values.Len), d.firsts[:0]
	clear(d.slots)
	pays := false
	switch values.Layout() {
	case types.Ints, types.Floats:
		pays = d.numberWords(vector.Values[uint64](values), most, uint(64-size))
	case types.Bytes, types.Numbers:
		pays = d.numberStrings(values, most, uint(64-size))
	}
	if !pays || most == 0 {
		return nil, nil
	}
	return d.codes, d.firsts
}

func (d *dictionary) numberWords(values []uint64, most int, shift uint) bool {
	d.words = vector.Resize(d.words, most)
	slots, entries, codes, mask := d.slots, d.words, d.codes[:len(values)], uint64(len(d.slots)-1)
	for row, value := range values {
		// Folding lets the high bits, in which floats differ, reach the whole product.
		at := (value ^ value>>32) * hashMultiplier >> (shift & 63) & mask
		for slots[at] != 0 && entries[slots[at]-1] != value {
			at = (at + 1) & mask
		}
		if slots[at] == 0 {
			if len(d.firsts) == most {
				return false
			}
			entries[len(d.firsts)] = value
			d.firsts = append(d.firsts, int32(row))
			slots[at] = uint32(len(d.firsts))
		}
		codes[row] = slots[at] - 1
	}
	return true
}

func (d *dictionary) numberStrings(values *vector.Vector, most int, shift uint) bool {
	d.views = vector.Resize(d.views, most)
	slots, entries, views, mask := d.slots, d.views, values.Views(), uint64(len(d.slots)-1)
	size := 0
	for row := range views {
		view := &views[row]
		var hash uint64
		if view.Len() <= vector.InlineBytes {
			hash = (bits.RotateLeft64(view.Head*hashMultiplier, 32) ^ view.Tail) * hashMultiplier
		} else {
			hash = xxh3.Hash(values.Deref(view))
		}
		at := hash >> (shift & 63) & mask
		for ; slots[at] != 0; at = (at + 1) & mask {
			if entry := &entries[slots[at]-1]; *entry == *view ||
				entry.Head == view.Head && vector.EqualViews(values, entry, values, view) {
				break
			}
		}
		if slots[at] == 0 {
			if size += view.Len(); len(d.firsts) == most || size > maxDictionaryBytes {
				return false
			}
			entries[len(d.firsts)] = *view
			d.firsts = append(d.firsts, int32(row))
			slots[at] = uint32(len(d.firsts))
		}
		d.codes[row] = slots[at] - 1
	}
	return true
}
