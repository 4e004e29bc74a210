// Package order sorts rows by SQL's rules.
//
// It compares almost nothing. Each key is cut into 64-bit words that order as
// the values do; rows are radix-sorted by the first word, and only runs that tie
// go on to the next word, or the next key.
package order

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Key orders by one of a batch's columns.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// Keys is an ordering: later keys break the ties of earlier ones.
type Keys []Key

// Compare orders row i of a and row j of b.
func (keys Keys) Compare(a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range keys {
		x, y := a.Columns[key.Column], b.Columns[key.Column]
		xNull, yNull := x.IsNull(i), y.IsNull(j)
		var order int
		reversed := key.Descending
		if xNull || yNull {
			order, reversed = types.CompareBools(xNull, yNull), key.NullsFirst
		} else {
			order = vector.CompareRows(x, i, y, j)
		}
		if reversed {
			order = -order
		}
		if order != 0 {
			return order
		}
	}
	return 0
}

// Prefixes returns, in scratch, a word for each of rows. A row with a smaller
// word comes first; rows with equal words need Compare.
func (keys Keys) Prefixes(scratch []uint64, batch *vector.Batch, rows []int32) []uint64 {
	key, prefixes := keys[0], vector.Resize(scratch, len(rows))
	v, flip := batch.Columns[key.Column], key.flip()
	if v.Layout() == types.Ints && v.Valid == nil && !hasNoTypicalScale(v.Type) {
		values := v.Ints()
		for i, row := range rows {
			prefixes[i] = intWord(values[row]) ^ flip
		}
		return prefixes
	}
	if v.Layout() == types.Floats && v.Valid == nil {
		values := v.Floats()
		for i, row := range rows {
			prefixes[i] = floatWord(values[row]) ^ flip
		}
		return prefixes
	}
	for i, row := range rows {
		if v.IsNull(int(row)) {
			prefixes[i] = -uint64(vector.Count(!key.NullsFirst))
		} else {
			prefixes[i] = narrowWord(v, int(row), 0) ^ flip
		}
	}
	return prefixes
}

// flip returns the mask that makes ascending words order as the key does.
func (k Key) flip() uint64 { return -uint64(vector.Count(k.Descending)) }

// stringWordBytes is how much of a string one word holds. Its last byte is the
// number of bytes left, up to one more than that, which puts a prefix first.
const stringWordBytes = 7

// word returns the depth-th word of a value that is not NULL.
func word(v *vector.Vector, row, depth int) uint64 {
	switch v.Layout() {
	case types.Ints:
		return intWord(v.Ints()[row])
	case types.Bools:
		return uint64(vector.Count(v.Bools()[row]))
	case types.Floats:
		return floatWord(v.Floats()[row])
	case types.Numbers:
		return intWord(v.Number(row).Prefix())
	case types.Bytes:
		flat, entry := v.Entry(row)
		if view := &flat.Views()[entry]; depth == 0 && view.Len() <= vector.InlineBytes {
			// The view has the bytes, padded with zeros.
			return bits.ReverseBytes64(view.Head>>32|view.Tail<<32)&^0xff | uint64(min(view.Len(), stringWordBytes+1))
		}
		rest := flat.Bytes(entry)[depth*stringWordBytes:]
		if len(rest) > stringWordBytes {
			return binary.BigEndian.Uint64(rest)&^0xff | (stringWordBytes + 1)
		}
		padded := [8]byte{stringWordBytes: byte(len(rest))}
		copy(padded[:], rest)
		return binary.BigEndian.Uint64(padded[:])
	}
	if depth == 0 {
		return intWord(wide(v, row).Hi)
	}
	return wide(v, row).Lo
}

// narrowWord is a word that can be compared across batches, in which a numeric may have any
// layout. It may tie for different values: see isWhole.
func narrowWord(v *vector.Vector, row, depth int) uint64 {
	switch kind := v.Type.Kind; {
	case kind != types.Numeric && kind != types.JSONB && (v.Layout() == types.Ints || v.Layout() == types.Bytes):
	case v.Type.HasKey():
		return 0
	case hasNoTypicalScale(v.Type):
		return intWord(v.Number(row).Prefix())
	case v.Layout() == types.Numbers:
		floor, _ := v.Number(row).Floor(int(v.Type.Scale))
		return intWord(saturate(floor))
	case v.Layout() == types.Wides || v.Layout() == types.Intervals:
		return intWord(saturate(wide(v, row)))
	}
	return word(v, row, depth)
}

// hasNoTypicalScale reports whether a numeric's values may be of any size, so that few would fit a word at its scale.
func hasNoTypicalScale(t types.Type) bool { return t.IsBare() && t.Scale >= types.DivisionScale }

// isWhole reports whether only one value that is no string has the narrowWord w.
func isWhole(t types.Type, w uint64) bool {
	return w != 0 && w != math.MaxUint64 && (t.Kind != types.Numeric || t.Precision > 0)
}

// continues reports whether a value whose depth-th word is w has another.
func continues(v *vector.Vector, w uint64, depth int) bool {
	if v.Layout() == types.Bytes {
		return byte(w) > stringWordBytes
	}
	return depth == 0 && slices.Contains([]types.Layout{types.Wides, types.Intervals}, v.Layout())
}

func intWord(x int64) uint64 { return uint64(x) ^ 1<<63 }

func floatWord(x float64) uint64 {
	key := vector.FloatKey(x)
	return key ^ (uint64(int64(key)>>63) | 1<<63)
}

func wide(v *vector.Vector, row int) types.Int128 {
	if v.Layout() == types.Intervals {
		return v.Intervals()[row].Length()
	}
	return v.Wides()[row]
}

func saturate(x types.Int128) int64 {
	switch {
	case x.IsNarrow():
		return int64(x.Lo)
	case x.Hi < 0:
		return math.MinInt64
	}
	return math.MaxInt64
}
