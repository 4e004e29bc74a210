package rdd

import (
	"hash/maphash"
	"slices"
	"unsafe"

	"github.com/stagecut/stagecut/internal/memory"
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
	reserved *memory.Reservation
}

func newTable[K comparable, V any](task *lineage.Task, holder string) *table[K, V] {
	return &table[K, V]{slots: make([]uint64, 16), seed: maphash.MakeSeed(), keys: codec.NewDetacher[K](), reserved: task.Reserve(holder)}
}

// find returns the index of a key's entry, or -1, and the key's hash.
func (t *table[K, V]) find(key K) (index int, hash uint32) {
	hash = uint32(maphash.Comparable(t.seed, key))
	mask := uint32(len(t.slots) - 1)
	for at := hash & mask; ; at = (at + 1) & mask {
		slot := t.slots[at]
		if slot == 0 {
			return -1, hash
		}
		if index := int(uint32(slot)) - 1; uint32(slot>>32) == hash && t.entries[index].Key == key {
			return index, hash
		}
	}
}

// insert adds a key that find did not, as the last entry.
func (t *table[K, V]) insert(key K, hash uint32, value V) error {
	if 2*len(t.entries) == len(t.slots) {
		old := t.slots
		t.slots = make([]uint64, 2*len(old))
		t.entries = slices.Grow(t.entries, len(t.entries))
		for _, slot := range old {
			if slot != 0 {
				t.place(slot)
			}
		}
	}
	t.entries = append(t.entries, Pair[K, V]{key, value})
	t.keys.Detach(&t.entries[len(t.entries)-1].Key)
	t.place(uint64(hash)<<32 | uint64(len(t.entries)))
	if bytes := bytesOf(t.entries) + bytesOf(t.slots) + t.keys.Bytes; bytes != t.reserved.Bytes() {
		return t.reserved.Resize(bytes)
	}
	return nil
}

func (t *table[K, V]) place(slot uint64) {
	mask := uint32(len(t.slots) - 1)
	at := uint32(slot>>32) & mask
	for t.slots[at] != 0 {
		at = (at + 1) & mask
	}
	t.slots[at] = slot
}

func (t *table[K, V]) release() { t.reserved.Release() }

// bytesOf returns the size of a slice's array, without what its elements point to.
func bytesOf[T any](values []T) int64 {
	var value T
	return int64(cap(values)) * int64(unsafe.Sizeof(value))
}

// list is a slice whose array is reserved as it grows.
type list[T any] struct {
	values   []T
	reserved *memory.Reservation
}

func (l *list[T]) add(value T) error {
	if len(l.values) == cap(l.values) {
		if err := l.grow(max(len(l.values), 8)); err != nil {
			return err
		}
	}
	l.values = append(l.values, value)
	return nil
}

func (l *list[T]) grow(more int) error {
	before := bytesOf(l.values)
	l.values = slices.Grow(l.values, more)
	return l.reserved.Grow(bytesOf(l.values) - before)
}

// gather returns a whole partition, reserved until the task ends.
func gather[T any](task *lineage.Task, r *lineage.RDD[T], partition int) ([]T, error) {
	gathered := list[T]{reserved: task.Reserve("a whole partition")}
	err := r.Compute(task, partition, gathered.add)
	return gathered.values, err
}
