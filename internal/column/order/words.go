package order

import (
	"sort"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Words stand for the values of a column, so that these and any others that are held alike compare as integers do.
// A number that fits a word is its own. Any other value is known by its rank among the column's.
type Words struct {
	// Own has the word of each of the column's rows.
	Own []uint64

	flip uint64
	// distinct is the column's values in order, or nil if ranks are not needed.
	distinct *vector.Vector
}

// NewWords returns the words of a flat column, with the one given for NULL. They ascend as the values do, unless
// descending is set.
func NewWords(column *vector.Vector, descending bool, null uint64, checkpoint func() error) (*Words, error) {
	w := &Words{flip: Key{Descending: descending}.flip()}
	if t := column.Type; t.Layout() == types.Floats || t.Layout() == types.Ints && !t.IsFixedPoint() {
		w.Own = w.Place(nil, column)
	} else if err := w.rankOwn(column, checkpoint); err != nil {
		return nil, err
	}
	for row := range w.Own {
		if column.IsNull(row) {
			w.Own[row] = null
		}
	}
	return w, nil
}

func (w *Words) rankOwn(column *vector.Vector, checkpoint func() error) error {
	sorted, err := Keys{{}}.Sort(&vector.Batch{Columns: []*vector.Vector{column}, Len: column.Len}, checkpoint)
	w.Own, w.distinct = make([]uint64, column.Len), vector.New(column.Type)
	firsts := []int32{}
	for _, row := range sorted {
		if column.IsNull(int(row)) {
			break
		}
		if len(firsts) == 0 || !vector.SameKey(column, int(row), column, int(firsts[len(firsts)-1])) {
			firsts = append(firsts, row)
		}
		w.Own[row] = uint64(2*len(firsts)-1) ^ w.flip
	}
	w.distinct.Gather(column, firsts)
	return err
}

// Place returns, in scratch, a word for each row of v. That of a NULL means nothing.
func (w *Words) Place(scratch []uint64, v *vector.Vector) []uint64 {
	words := vector.Resize(scratch, v.Len)
	for row := range words {
		switch {
		case w.distinct == nil:
			words[row] = word(v, row, 0) ^ w.flip
		case !v.IsNull(row):
			words[row] = w.rank(v, row) ^ w.flip
		}
	}
	return words
}

// rank is odd for one of the column's values, and even for a value between two of them.
func (w *Words) rank(v *vector.Vector, row int) uint64 {
	var below int
	var found bool
	if v.Layout() == types.Ints && w.distinct.Layout() == types.Ints {
		below = CountBelow(w.distinct.Ints(), v.Ints()[row])
		found = below < w.distinct.Len && w.distinct.Ints()[below] == v.Ints()[row]
	} else {
		below, found = sort.Find(w.distinct.Len, func(i int) int { return vector.CompareRows(v, row, w.distinct, i) })
	}
	return uint64(2*below + vector.Count(found))
}
