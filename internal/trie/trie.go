// Package trie has an immutable map. A changed copy shares all but one path with the original, so making it and
// finding how the two differ take time in proportion to the change.
package trie

import (
	"hash/maphash"
	"iter"
	"slices"
)

const (
	digitBits = 4
	// maxEntries is how many a leaf holds before it is split by the next digit of the keys' hashes.
	maxEntries = 16
)

var seed = maphash.MakeSeed()

// Map is a hash trie. The zero value is empty. Its order is arbitrary.
type Map[K comparable, V any] struct{ root *node[K, V] }

// node has children or entries.
type node[K comparable, V any] struct {
	children *[1 << digitBits]*node[K, V]
	entries  []entry[K, V]
}

type entry[K comparable, V any] struct {
	key   K
	value V
}

func digit[K comparable](key K, depth int) uint64 {
	return maphash.Comparable(seed, key) >> (depth * digitBits) % (1 << digitBits)
}

// Get returns a key's value.
func (m Map[K, V]) Get(key K) (value V, found bool) {
	n := m.root
	for hash := maphash.Comparable(seed, key); n != nil && n.children != nil; hash >>= digitBits {
		n = n.children[hash%(1<<digitBits)]
	}
	if n != nil {
		for _, e := range n.entries {
			if e.key == key {
				return e.value, true
			}
		}
	}
	return value, false
}

// With returns the map in which a key has a value.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	return Map[K, V]{m.root.replace(key, 0, entry[K, V]{key, value})}
}

// Without returns the map that lacks a key.
func (m Map[K, V]) Without(key K) Map[K, V] { return Map[K, V]{m.root.replace(key, 0)} }

// replace puts an entry, or none, in the place of a key's.
func (n *node[K, V]) replace(key K, depth int, with ...entry[K, V]) *node[K, V] {
	if n != nil && n.children != nil {
		children, i := *n.children, digit(key, depth)
		children[i] = children[i].replace(key, depth+1, with...)
		return &node[K, V]{children: &children}
	}
	var entries []entry[K, V]
	if n != nil {
		entries = slices.DeleteFunc(slices.Clone(n.entries), func(e entry[K, V]) bool { return e.key == key })
	}
	if entries = append(entries, with...); len(entries) <= maxEntries || depth == 64/digitBits {
		return &node[K, V]{entries: entries}
	}
	split := &node[K, V]{children: new([1 << digitBits]*node[K, V])}
	for _, e := range entries {
		split = split.replace(e.key, depth, e)
	}
	return split
}

// All yields every entry.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.root.each(yield) }
}

func (n *node[K, V]) each(yield func(K, V) bool) (goesOn bool) {
	switch {
	case n == nil:
		return true
	case n.children != nil:
		return !slices.ContainsFunc(n.children[:], func(child *node[K, V]) bool { return !child.each(yield) })
	}
	return !slices.ContainsFunc(n.entries, func(e entry[K, V]) bool { return !yield(e.key, e.value) })
}

// Changed returns the keys that have another value in one map than in the other, or are in only one.
func Changed[K, V comparable](before, after Map[K, V]) (keys []K) {
	var compare func(a, b *node[K, V])
	compare = func(a, b *node[K, V]) {
		switch {
		case a == b:
		case a != nil && b != nil && a.children != nil && b.children != nil:
			for i := range a.children {
				compare(a.children[i], b.children[i])
			}
		default:
			for key, was := range (Map[K, V]{a}).All() {
				if now, found := after.Get(key); !found || now != was {
					keys = append(keys, key)
				}
			}
			for key := range (Map[K, V]{b}).All() {
				if _, found := before.Get(key); !found {
					keys = append(keys, key)
				}
			}
		}
	}
	compare(before.root, after.root)
	return keys
}
