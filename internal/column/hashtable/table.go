package hashtable

import (
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// Missing is the id of a key that a Table does not hold.
const Missing = -1

const (
	minSlots = 64
	// Up to roomyKeys, slots are so cheap that they are kept emptier, and more keys are at home.
	roomyKeys = 1 << 14
)

// Table gives each distinct key an id, counting from 0. One goroutine uses it at a time.
//
// A slot holds the high half of a key's hash and its id plus one. The hash's top
// bits are the slot's home, so growing needs no key and writes in order.
type Table struct {
	// SharesStrings says that the bytes of the keys that are inserted stay as they are until the next Reset.
	SharesStrings bool

	keys  *vector.Batch
	slots []uint64
	shift uint

	dense     denseIDs
	memo      memo
	coded     []codedKey
	allocator *memory.Allocator
	// expected is how many keys to make room for at once.
	expected int

	hashes              []uint64
	places              []uint32
	pending, candidates []int32
	confirmed, fresh    []int32
}

// NewTable returns an empty table for keys of the given types, of which there is at least one.
func NewTable(keyTypes []types.Type) *Table {
	t := &Table{keys: vector.NewBatch(keyTypes), coded: make([]codedKey, len(keyTypes))}
	t.Reset()
	return t
}

// MoveTo has the table charge an allocator before its keys and slots grow, and first for those that it has.
func (t *Table) MoveTo(allocator *memory.Allocator) {
	for _, column := range t.keys.Columns {
		column.MoveTo(allocator)
	}
	allocator.Charge(int64(8 * len(t.slots)))
	t.allocator = allocator
}

// Reset forgets all keys and keeps the memory.
func (t *Table) Reset() {
	t.keys.Reset()
	clear(t.slots)
	first := t.keys.Columns[0].Type
	t.dense.reset(len(t.keys.Columns) == 1 && first.Layout() == types.Ints)
	t.memo = memo{}
	for i := range t.coded {
		t.coded[i].stamps = t.coded[i].stamps[:0]
	}
}

// Expect says that about n keys will come, which saves growing step by step.
func (t *Table) Expect(n int) {
	t.expected = n
	for _, column := range t.keys.Columns {
		column.Reserve(n)
	}
}

// Len returns the number of distinct keys.
func (t *Table) Len() int { return t.keys.Len }

// IsDense reports whether keys are found in an array.
func (t *Table) IsDense() bool { return t.dense.active }

// Keys returns the distinct keys; a key's row is its id. The batch must not be changed.
func (t *Table) Keys() *vector.Batch { return t.keys }

// Size returns the bytes that the table holds.
func (t *Table) Size() int64 { return t.keys.Size() + int64(8*len(t.slots)) + t.ShortcutSize() }

// ShortcutSize returns the part of Size that no allocator is charged for: the arrays that spare some hashing.
func (t *Table) ShortcutSize() int64 {
	size := 4*cap(t.dense.ids) + 4*cap(t.memo.ids)
	for _, key := range t.coded {
		size += 8*cap(key.words) + 4*cap(key.stamps)
	}
	return int64(size)
}

// Insert writes each row's id to ids, adding the keys that are new.
func (t *Table) Insert(keys []*vector.Vector, ids []int32) {
	if t.dense.active {
		if t.dense.cover(keys[0], t.keys.Columns[0]) {
			t.fresh = t.dense.insert(keys[0], ids, t.Len(), vector.Resize(t.fresh, len(ids)))
			t.store(keys, t.fresh)
			return
		}
		t.leaveDense()
	}
	if !t.memo.insert(t, keys, ids) {
		t.search(keys, ids, true)
	}
}

// Find writes each row's id to ids, or Missing.
func (t *Table) Find(keys []*vector.Vector, ids []int32) {
	if t.dense.active {
		if keys[0].Layout() == types.Ints {
			t.dense.find(keys[0], ids)
			return
		}
		t.leaveDense()
	}
	t.search(keys, ids, false)
}

func (t *Table) store(keys []*vector.Vector, rows []int32) {
	if len(rows) == 0 {
		return
	}
	for i, stored := range t.keys.Columns {
		if t.SharesStrings && keys[i].Dict == nil {
			stored.AppendShared(keys[i], rows)
		} else {
			stored.Append(keys[i], rows)
		}
	}
	t.keys.Len += len(rows)
}

// leaveDense hashes the keys that were found by array.
func (t *Table) leaveDense() {
	t.dense.reset(false)
	t.reserve(t.Len())
	t.hashes = vector.Resize(t.hashes, t.Len())
	hashRows(t.hashes, t.keys.Columns, 0, 0)
	for id, hash := range t.hashes {
		t.place(hash>>32<<32 | uint64(id+1))
	}
}

// reserve keeps the slots at most half full with n keys.
func (t *Table) reserve(n int) {
	if n <= roomyKeys {
		n *= 2
	}
	if 2*n < len(t.slots) {
		return
	}
	old := t.slots
	width := bits.Len(uint(max(2*n, 2*t.expected, minSlots-1)))
	t.allocator.Charge(int64(8 * (1<<width - len(old))))
	t.slots, t.shift = make([]uint64, 1<<width), uint(64-width)
	for _, slot := range old {
		if slot != 0 {
			t.place(slot)
		}
	}
}

func (t *Table) place(slot uint64) {
	at := slot >> t.shift
	for t.slots[at] != 0 {
		at = (at + 1) & uint64(len(t.slots)-1)
	}
	t.slots[at] = slot
}

// search takes every row to a slot that is free or has its hash, compares those rows' keys
// a column at a time, and goes round again with the few that differed.
func (t *Table) search(keys []*vector.Vector, ids []int32, insert bool) {
	n := len(ids)
	t.reserve(t.Len() + n*vector.Count(insert))
	t.hashes, t.places = vector.Resize(t.hashes, n), vector.Resize(t.places, n)
	clear(t.hashes)
	for i, key := range keys {
		t.coded[i].hash(t.hashes, key)
	}
	for pending := t.tryHomes(ids); ; {
		t.advance(pending, ids, insert)
		t.store(keys, t.fresh)
		t.confirmed = append(t.confirmed[:0], t.candidates...)
		for i, key := range keys {
			t.confirmed = t.coded[i].keepEqual(t.confirmed, key, t.keys.Columns[i], ids)
		}
		if len(t.confirmed) == len(t.candidates) {
			return
		}
		t.pending = vector.Subtract(vector.Resize(t.pending, n), t.candidates, t.confirmed)
		pending, t.candidates = t.pending, t.candidates[:0]
	}
}

// tryHomes makes candidates of the rows whose home slot has their hash, and returns the others. No branch waits for
// its loads, so the cache misses overlap.
func (t *Table) tryHomes(ids []int32) (others []int32) {
	t.candidates, t.pending = vector.Resize(t.candidates, len(ids)), vector.Resize(t.pending, len(ids))
	slots, shift, mask := t.slots, t.shift&63, uint32(len(t.slots)-1)
	hashes, places, candidates, others := t.hashes[:len(ids)], t.places[:len(ids)], t.candidates, t.pending
	for row, hash := range hashes {
		slot := slots[hash>>shift]
		ids[row] = int32(uint32(slot) - 1)
		found := vector.Count((slot^hash)>>32 == 0) & vector.Count(slot != 0)
		places[row] = uint32(found)
	}
	n := 0
	for row, found := range places {
		places[row] = (uint32(hashes[row]>>shift) + found) & mask
		candidates[n], others[row-n] = int32(row), int32(row)
		n += int(found)
	}
	t.candidates = candidates[:n]
	return others[:len(ids)-n]
}

// advance moves rows on to their next slot, and sorts them into fresh keys and candidates.
func (t *Table) advance(rows, ids []int32, insert bool) {
	slots, mask := t.slots, uint32(len(t.slots)-1)
	fresh, candidates := vector.Resize(t.fresh, len(rows))[:0], t.candidates
	known := t.Len()
	for _, row := range rows {
		tag, at := t.hashes[row]>>32, t.places[row]
		slot := slots[at]
		for slot != 0 && slot>>32 != tag {
			at = (at + 1) & mask
			slot = slots[at]
		}
		switch {
		case slot != 0:
			ids[row], t.places[row] = int32(uint32(slot)-1), (at+1)&mask
			candidates = append(candidates, row)
		case insert:
			id := known + len(fresh)
			ids[row], slots[at] = int32(id), tag<<32|uint64(id+1)
			fresh = append(fresh, row)
		default:
			ids[row] = Missing
		}
	}
	t.fresh, t.candidates = fresh, candidates
}
