package order

import (
	"sort"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Bounds places rows among a few sorted ones. Like a sort it goes word by word, down a
// tree of the words that bounds share. It is safe for concurrent use.
type Bounds struct {
	keys Keys
	rows *vector.Batch
	root *branch
}

// branch is the bounds from one up to another, which tie on every word before some level.
type branch struct {
	from, to int
	at       level
	// words are their different words at that level, each with its own branch, as NULL has.
	// A leaf has no nulls, and its bounds are compared whole.
	words []uint64
	next  []*branch
	nulls *branch
	// end follows the last bound that is not NULL.
	end int
}

// NewBounds takes rows that are in order and have no selection.
func (keys Keys) NewBounds(rows *vector.Batch) *Bounds {
	b := &Bounds{keys: keys, rows: rows}
	b.root = b.grow(0, rows.Len, level{})
	return b
}

func (b *Bounds) grow(from, to int, at level) *branch {
	n := &branch{from: from, to: to, at: at}
	if to-from < 2 && at != (level{}) || at.key == len(b.keys) || at.depth > maxDepth {
		return n
	}
	key, nextKey := b.keys[at.key], level{key: at.key + 1}
	v := b.rows.Columns[key.Column]
	edge := from + sort.Search(to-from, func(i int) bool { return v.IsNull(from+i) != key.NullsFirst })
	if key.NullsFirst {
		n.nulls, from = b.grow(from, edge, nextKey), edge
	} else {
		n.nulls, to = b.grow(edge, to, nextKey), edge
	}
	for n.end = to; from < to; from = edge {
		w := narrowWord(v, from, at.depth)
		edge = from + sort.Search(to-from, func(i int) bool { return narrowWord(v, from+i, at.depth) != w })
		below := nextKey
		isString := v.Layout() == types.Bytes && !v.Type.HasKey()
		if isString && continues(v, w, at.depth) {
			below = level{at.key, at.depth + 1}
		} else if !isString && !isWhole(v.Type, w) {
			below = level{at.key, maxDepth + 1} // The word may stand for many values.
		}
		n.words, n.next = append(n.words, w^key.flip()), append(n.next, b.grow(from, edge, below))
	}
	return n
}

// Count returns how many bounds do not come after a row.
func (b *Bounds) Count(batch *vector.Batch, row int) int {
	n := b.root
	for n.nulls != nil {
		key := b.keys[n.at.key]
		v := batch.Columns[key.Column]
		if v.IsNull(row) {
			n = n.nulls
			continue
		}
		w := narrowWord(v, row, n.at.depth) ^ key.flip()
		i := CountBelow(n.words, w)
		if i == len(n.words) {
			return n.end
		}
		if n.words[i] != w {
			return n.next[i].from
		}
		n = n.next[i]
	}
	rest := b.keys[n.at.key:]
	return n.from + sort.Search(n.to-n.from, func(i int) bool { return rest.Compare(batch, row, b.rows, n.from+i) < 0 })
}

// CountBelow counts the words below w, by a binary search without a branch on them, which could not be predicted.
func CountBelow(sorted []uint64, w uint64) (count int) {
	for left := len(sorted); left > 0; left /= 2 {
		count += (left + 1) / 2 & -vector.Count(sorted[count+left/2] < w)
	}
	return count
}
