package order

import (
	"math"
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Selectable reports whether a vector's values can be taken to words and back.
func Selectable(v *vector.Vector) bool { return v.Layout() == types.Ints || v.Layout() == types.Floats }

// AppendWords appends a word for each of rows of a Selectable vector. They ascend in the order of the key.
func (k Key) AppendWords(words []uint64, v *vector.Vector, rows []int32) []uint64 {
	words = slices.Grow(words, len(rows))
	added, values, flip := words[len(words):][:len(rows)], vector.Values[uint64](v), k.flip()
	for i, row := range rows {
		added[i] = values[row] ^ 1<<63 ^ flip
	}
	if v.Layout() == types.Floats {
		// Unlike floatWord this keeps the sign of zero.
		for i, row := range rows {
			bits := values[row]
			if x := math.Float64frombits(bits); math.IsNaN(x) {
				bits = vector.FloatKey(x)
			}
			added[i] = bits ^ (uint64(int64(bits)>>63) | 1<<63) ^ flip
		}
	}
	return words[:len(words)+len(rows)]
}

// SetWord undoes AppendWords for one row.
func (k Key) SetWord(v *vector.Vector, row int, word uint64) {
	word ^= k.flip() ^ 1<<63
	if v.Layout() == types.Floats {
		word ^= uint64(int64(word)>>63) >> 1
	}
	vector.Values[uint64](v)[row] = word
}

// Select moves words about until those at some ranks, which ascend, are where a sort would put them.
func Select(words []uint64, ranks []int64, checkpoint func() error) error {
	return quickselect(words, ranks, 0, 2*bits.Len(uint(len(words))), checkpoint)
}

// quickselect takes words whose first has a rank. After so many splits it sorts, which no input makes quadratic.
func quickselect(words []uint64, ranks []int64, first int64, splits int, checkpoint func() error) error {
	for ; len(ranks) > 0; splits-- {
		n := len(words)
		if n <= smallRun/2 || splits == 0 {
			slices.Sort(words)
			return nil
		}
		if n > stepsPerCheckpoint {
			if err := checkpoint(); err != nil {
				return err
			}
		}
		pivot := middle(middle(words[0], words[n/8], words[n/4]), middle(words[3*n/8], words[n/2], words[5*n/8]),
			middle(words[3*n/4], words[7*n/8], words[n-1]))
		below := moveBelow(words, pivot)
		settled := below
		if below == 0 {
			// The pivot is the least word. Its copies are in place once they are in front.
			if settled = n; pivot < math.MaxUint64 {
				settled = moveBelow(words, pivot+1)
			}
		}
		low, _ := slices.BinarySearch(ranks, first+int64(below))
		high, _ := slices.BinarySearch(ranks, first+int64(settled))
		if err := quickselect(words[:below], ranks[:low], first, splits-1, checkpoint); err != nil {
			return err
		}
		words, ranks, first = words[settled:], ranks[high:], first+int64(settled)
	}
	return nil
}

func middle(a, b, c uint64) uint64 { return max(min(a, b), min(max(a, b), c)) }

// moveBelow moves the words below a pivot to the front, without a branch on them, and returns their number.
func moveBelow(words []uint64, pivot uint64) (below int) {
	for i, word := range words {
		words[i], words[below] = words[below], word
		below += vector.Count(word < pivot)
	}
	return below
}
