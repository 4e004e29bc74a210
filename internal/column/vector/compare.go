package vector

import (
	"bytes"
	"cmp"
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
		return a.Number(i).Compare(b.Number(j))
	}
	if a.layout == types.Ints && b.layout == types.Ints {
		return cmp.Compare(a.Ints()[i], b.Ints()[j])
	}
	return a.Numeric(i).Compare(b.Numeric(j))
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
