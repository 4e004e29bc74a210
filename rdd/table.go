package rdd

import (
	"hash/maphash"
	"slices"

	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// table is a hash table whose entries stay in the order of their insertion.
// Unlike a Go map's, that order is the same when a partition is recomputed.
type table[K comparable, V any] struct {
	entries []Pair[K, V]
	// slots is open-addressed and at most half full. Each is 0, or 32 bits of a
	// key's hash above one more than its index in entries.
	slots    []uint64
	seed     maphash.Seed
	keys     codec.Detacher[K]
	warmed   []K
	room     *room
	reserved int64
}

func newTable[K comparable, V any](room *room) *table[K, V] {
	return &table[K, V]{slots: make([]uint64, 16), seed: maphash.MakeSeed(), keys: codec.NewDetacher[K](), room: room}
}

// lookupRows is how many keys are looked up together.
const lookupRows = 128

// Whether lookUp adds the keys that it does not find.
const (
	addMissing  = true
	markMissing = false
)

// lookUp computes a partition of source and passes its pairs to visit in batches,
// with the index of each one's entry. A key that has none gets a new entry with
// a zero value, or else the index -1.
func lookUp[K comparable, V, X any](task *lineage.Task, source lineage.Compute[Pair[K, X]], partition int,
	t *table[K, V], add bool, visit func(pairs []Pair[K, X], indexes []int) error,
) error {
	pairs := make([]Pair[K, X], 0, lookupRows)
	var hashes [lookupRows]uint32
	var indexes [lookupRows]int
	flush := func() error {
		for i := range pairs {
			hashes[i] = uint32(maphash.Comparable(t.seed, pairs[i].Key))
		}
		t.warm(hashes[:len(pairs)])
		for i := range pairs {
			if indexes[i] = t.find(pairs[i].Key, hashes[i]); indexes[i] < 0 && add {
				indexes[i] = len(t.entries)
				t.insert(pairs[i].Key, hashes[i])
			}
		}
		return visit(pairs, indexes[:len(pairs)])
	}
	err := source(task, partition, func(p Pair[K, X]) error {
		if pairs = append(pairs, p); len(pairs) < lookupRows {
			return nil
		}
		err := flush()
		pairs = pairs[:0]
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// warm loads what find will read for some hashes: slots, then keys, then their
// text. One find waits for these cache misses in turn, but here those of a whole
// batch overlap, since no load in a loop depends on another.
func (t *table[K, V]) warm(hashes []uint32) {
	const fitsInCache = 4096
	if len(t.entries) < fitsInCache {
		return
	}
	var slots [lookupRows]uint64
	mask := uint32(len(t.slots) - 1)
	for i, hash := range hashes {
		slots[i] = t.slots[hash&mask]
	}
	found := 0
	for i, hash := range hashes {
		slot := slots[i]
		for at := hash + 1; slot != 0 && uint32(slot>>32) != hash; at++ {
			slot = t.slots[at&mask]
		}
		if slot != 0 {
			slots[found] = slot
			found++
		}
	}
	t.warmed = t.warmed[:0]
	for _, slot := range slots[:found] {
		t.warmed = append(t.warmed, t.entries[uint32(slot)-1].Key)
	}
	t.keys.Warm(t.warmed)
}

// find returns the index of a key's entry, or -1.
func (t *table[K, V]) find(key K, hash uint32) int {
	mask := uint32(len(t.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := t.slots[at]
		if slot == 0 {
			return -1
		}
		if index := int(uint32(slot)) - 1; uint32(slot>>32) == hash && t.entries[index].Key == key {
			return index
		}
	}
}

// insert adds a key that find did not, as the last entry.
func (t *table[K, V]) insert(key K, hash uint32) {
	if 2*len(t.entries) == len(t.slots) {
		old := t.slots
		t.slots = make([]uint64, 2*len(old))
		clear(t.slots) // a fresh page that is read before it is written faults twice
		t.entries = slices.Grow(t.entries, len(t.entries))
		for _, slot := range old {
			if slot != 0 {
				t.place(slot)
			}
		}
	}
	t.entries = append(t.entries, Pair[K, V]{Key: key})
	t.keys.Detach(&t.entries[len(t.entries)-1].Key)
	t.place(uint64(hash)<<32 | uint64(len(t.entries)))
}

// reserve asks for the memory that the table has grown by.
func (t *table[K, V]) reserve() error {
	before := t.reserved
	t.reserved = bytesOf(t.entries) + bytesOf(t.slots) + t.keys.Bytes
	return t.room.grow(t.reserved - before)
}

func (t *table[K, V]) place(slot uint64) {
	mask := uint32(len(t.slots) - 1)
	at := uint32(slot>>32) & mask
	for t.slots[at] != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = slot
}
