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

// CountAll writes the Count of each row of a batch. A first word mostly decides it, and those are searched together.
func (b *Bounds) CountAll(out []int32, batch *vector.Batch) {
	root := b.root
	if root.nulls == nil || len(root.words) == 0 {
		for row := range out {
			out[row] = int32(b.Count(batch, row))
		}
		return
	}
	first := batch.Columns[b.keys[0].Column]
	words := b.keys.Prefixes(nil, batch, vector.Sequence(len(out)))
	clear(out)
	for left := len(root.words); left > 0; left /= 2 {
		sorted, step := root.words[left/2:], int32(left+1)/2
		for row, w := range words[:len(out)] {
			out[row] += step & -int32(vector.Count(sorted[out[row]] < w))
		}
	}
	for row, i := range out {
		switch {
		case first.IsNull(row):
			out[row] = int32(b.countFrom(root.nulls, batch, row))
		case int(i) == len(root.words):
			out[row] = int32(root.end)
		case root.words[i] != words[row]:
			out[row] = int32(root.next[i].from)
		default:
			out[row] = int32(b.countFrom(root.next[i], batch, row))
		}
	}
}

// Count returns how many bounds do not come after a row.
func (b *Bounds) Count(batch *vector.Batch, row int) int { return b.countFrom(b.root, batch, row) }

func (b *Bounds) countFrom(n *branch, batch *vector.Batch, row int) int {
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
func CountBelow[Word int64 | uint64](sorted []Word, w Word) (count int) {
	for left := len(sorted); left > 0; left /= 2 {
		count += (left + 1) / 2 & -vector.Count(sorted[count+left/2] < w)
	}
	return count
}
