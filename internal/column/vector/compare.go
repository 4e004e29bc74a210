package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/types"
)

// CompareRows orders row i of a and row j of b, which are held alike and not NULL.
func CompareRows(a *Vector, i int, b *Vector, j int) int {
	switch a.layout {
	case types.Bools:
		return types.CompareBools(a.Bools()[i], b.Bools()[j])
	case types.Floats:
		return types.CompareFloats(a.Floats()[i], b.Floats()[j])
	case types.Intervals:
		return a.Intervals()[i].Compare(b.Intervals()[j])
	case types.Bytes:
		a, i = a.Entry(i)
		b, j = b.Entry(j)
		if a.Type.Kind == types.JSONB {
			return types.CompareJSONB(a.Text(i), b.Text(j))
		}
		return CompareViews(a, &a.Views()[i], b, &b.Views()[j])
	case types.Lists, types.Structs:
		return compareNested(a, i, b, j)
	}
	if a.layout == types.Numbers || b.layout == types.Numbers {
		return compareNumbers(a, i, b, j)
	}
	if a.layout == types.Ints && b.layout == types.Ints {
		return cmp.Compare(a.Ints()[i], b.Ints()[j])
	}
	return a.Numeric(i).Compare(b.Numeric(j))
}

func compareNumbers(a *Vector, i int, b *Vector, j int) int {
	x, xFits := a.Narrow(i)
	y, yFits := b.Narrow(j)
	if x, y, _, isAligned := x.Align(y); xFits && yFits && isAligned {
		return x.Compare(y)
	}
	return a.Number(i).Compare(b.Number(j))
}

// compareNested goes element by element, and then by length and shape.
func compareNested(a *Vector, i int, b *Vector, j int) int {
	if a.layout == types.Structs {
		for field, x := range a.Children() {
			if order := compareNullsLast(x, i, b.Children()[field], j); order != 0 {
				return order
			}
		}
		return 0
	}
	x, y, xs, ys := a.Ranges()[i], b.Ranges()[j], a.Elements(), b.Elements()
	for k := range min(x.Len, y.Len) {
		if order := compareNullsLast(xs, int(x.First+k), ys, int(y.First+k)); order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(x.Len, y.Len), cmp.Compare(x.Shape.Rank(), y.Shape.Rank()))
}

func compareNullsLast(a *Vector, i int, b *Vector, j int) int {
	if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
		return types.CompareBools(aNull, bNull)
	}
	return CompareRows(a, i, b, j)
}

// CompareViews orders view x of vector a and view y of vector b.
func CompareViews(a *Vector, x *View, b *Vector, y *View) int {
	if p, q := uint32(x.Head>>32), uint32(y.Head>>32); p != q {
		return cmp.Compare(bits.ReverseBytes32(p), bits.ReverseBytes32(q))
	}
	return bytes.Compare(a.Deref(x), b.Deref(y))
}

// EqualViews reports whether view x of vector a equals view y of vector b.
func EqualViews(a *Vector, x *View, b *Vector, y *View) bool {
	if x.Head != y.Head {
		return false
	}
	if x.Len() <= InlineBytes {
		return x.Tail == y.Tail
	}
	return bytes.Equal(a.Deref(x), b.Deref(y))
}

// SameKey reports whether row i of a is not distinct from row j of b.
func SameKey(a *Vector, i int, b *Vector, j int) bool {
	aNull, bNull := a.IsNull(i), b.IsNull(j)
	switch {
	case aNull || bNull:
		return aNull == bNull
	case a.layout == types.Ints && b.layout == types.Ints:
		return a.Ints()[i] == b.Ints()[j]
	}
	return CompareRows(a, i, b, j) == 0
}

// EqualPairs sets out[i] to whether view xs[i] of vector a equals view ys[i] of vector b, which may be large.
func EqualPairs(out []bool, a *Vector, xs []View, b *Vector, ys []View) {
	xs, ys = xs[:len(out)], ys[:len(out)]
	if len(b.heap.buffers) == 0 {
		for i := range out {
			out[i] = (xs[i].Head^ys[i].Head)|(xs[i].Tail^ys[i].Tail) == 0
		}
		return
	}
	mine, theirs := a.heap.buffers, b.heap.buffers
	// No branch waits for the last bytes of the long strings, so the loads overlap.
	for i, x := range xs {
		y := ys[i]
		if n := uint64(uint32(x.Head)); n <= InlineBytes || x.Head != y.Head {
			out[i] = x == y
		} else {
			out[i] = (wordAt(mine, x, n-8)^wordAt(theirs, y, n-8))|(wordAt(mine, x, 0)^wordAt(theirs, y, 0)) == 0
		}
	}
	for i, x := range xs {
		switch y, n := ys[i], uint64(uint32(x.Head)); {
		case n <= 16 || !out[i]:
		case n <= 32:
			out[i] = (wordAt(mine, x, 8)^wordAt(theirs, y, 8))|(wordAt(mine, x, n-16)^wordAt(theirs, y, n-16)) == 0
		default:
			out[i] = bytes.Equal(mine[uint32(x.Tail)][x.Tail>>32:][:n], theirs[uint32(y.Tail)][y.Tail>>32:][:n])
		}
	}
}

// wordAt returns 8 bytes from an offset within a long string.
func wordAt(buffers [][]byte, w View, offset uint64) uint64 {
	at := w.Tail>>32 + offset
	return binary.LittleEndian.Uint64(buffers[uint32(w.Tail)][at : at+8])
}
