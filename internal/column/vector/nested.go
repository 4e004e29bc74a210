package vector

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Range is one row of a list vector: some of its Elements. As in Arrow's list views, ranges may overlap
// and lie in any order, so gathering rows or slicing a list moves no element.
type Range struct {
	First, Len int32
	Shape      types.Shape
}

// Rows appends the numbers of the elements.
func (r Range) Rows(dst []int32) []int32 {
	dst = slices.Grow(dst, int(r.Len))
	for i := range r.Len {
		dst = append(dst, r.First+i)
	}
	return dst
}

// nesting holds a list's elements or a struct's fields.
type nesting struct {
	of types.Type
	// children are own, which are flat, unless isShared. Shared ones may have dictionaries and rows
	// that nothing refers to, and are copied before any change.
	children, own, gathered []*Vector
	isShared                bool
	rows                    []int32
}

// Ranges returns the values of a vector in the Lists layout.
func (v *Vector) Ranges() []Range { return Values[Range](v) }

// Children returns a struct's fields, which have at least its rows, or the one vector of a list's elements.
func (v *Vector) Children() []*Vector {
	if v.layout < types.Lists {
		return nil
	}
	return v.nest().children
}

// Elements returns the vector that a list's ranges refer to.
func (v *Vector) Elements() *Vector { return v.nest().children[0] }

// Share gives v children that must stay as they are for as long as it is used, or until its next Reset.
func (v *Vector) Share(children ...*Vector) {
	n := v.nest()
	n.children, n.isShared = children, true
}

func (v *Vector) nest() *nesting {
	if v.nested == nil || v.nested.of != v.Type {
		own := v.newChildren()
		v.nested = &nesting{of: v.Type, children: own, own: own}
	}
	return v.nested
}

func (v *Vector) newChildren() []*Vector {
	children := make([]*Vector, len(v.Type.Fields()))
	for i, field := range v.Type.Fields() {
		children[i] = NewIn(v.heap.allocator, field.Type)
	}
	return children
}

func (v *Vector) eachOwned(visit func(*Vector)) {
	if v.nested == nil {
		return
	}
	for _, children := range [...][]*Vector{v.nested.own, v.nested.gathered} {
		for _, child := range children {
			visit(child)
		}
	}
}

func (v *Vector) resetChildren(rows int) {
	n := v.nest()
	n.children, n.isShared = n.own, false
	for _, child := range n.own {
		child.Reset(rows * Count(v.layout == types.Structs))
	}
}

// ownChildren returns children that may be changed.
func (v *Vector) ownChildren() []*Vector {
	n := v.nest()
	if n.isShared {
		for i, shared := range n.children {
			rows := shared.Len
			if v.layout == types.Structs {
				rows = v.Len
			}
			n.own[i].Reset(0)
			n.own[i].Append(shared, Sequence(rows))
		}
		n.children, n.isShared = n.own, false
	}
	return n.own
}

func (v *Vector) gatherChildren(src *Vector, rows []int32) {
	if v.layout == types.Lists {
		v.Share(src.Children()...)
		return
	}
	n := v.nest()
	if n.gathered == nil {
		n.gathered = v.newChildren()
	}
	for i, field := range src.Children() {
		n.gathered[i].Gather(field, rows)
	}
	v.Share(n.gathered...)
}

// AppendElements copies rows of src to the end of a list vector's elements, and returns their range.
func (v *Vector) AppendElements(src *Vector, rows []int32) Range {
	elements := v.ownChildren()[0]
	added := Range{First: int32(elements.Len), Len: int32(len(rows))}
	if checkElements(elements.Len + len(rows)); len(rows) > 0 {
		elements.Append(src, rows)
	}
	return added
}

func checkElements(n int) {
	if n > math.MaxInt32 {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "lists hold more than %d elements at once", math.MaxInt32))
	}
}

// copyLists copies the elements of some rows of src, and tells place the new range of each.
func (v *Vector) copyLists(src *Vector, rows []int32, place func(i int, r Range)) {
	const step = 1 << 16
	n, ranges := v.nest(), src.Ranges()
	next := v.ownChildren()[0].Len
	n.rows = n.rows[:0]
	for i, row := range rows {
		r := ranges[row]
		if src.IsNull(int(row)) {
			r = Range{}
		}
		n.rows = r.Rows(n.rows)
		r.First, next = int32(next), next+int(r.Len)
		if place(i, r); len(n.rows) >= step || i == len(rows)-1 {
			v.AppendElements(src.Elements(), n.rows)
			n.rows = n.rows[:0]
		}
	}
}

func (v *Vector) appendNested(src *Vector, rows []int32) {
	at := v.Len
	if v.layout == types.Lists {
		v.Extend(len(rows))
		ranges := v.Ranges()[at:]
		v.copyLists(src, rows, func(i int, r Range) { ranges[i] = r })
	} else {
		for i, field := range v.ownChildren() {
			field.Append(src.Children()[i], rows)
		}
		v.lengthen(len(rows))
	}
	v.gatherNulls(at, src, rows)
}

func (v *Vector) scatterNested(src *Vector, rows []int32) {
	if v.layout == types.Lists {
		ranges := v.Ranges()
		v.copyLists(src, Sequence(len(rows)), func(i int, r Range) { ranges[rows[i]] = r })
		return
	}
	for i, field := range v.ownChildren() {
		field.Scatter(src.Children()[i], rows)
	}
}

// Pack appends a row of a nested vector in the form that a [types.Value] has.
func (v *Vector) Pack(dst []byte, row int) []byte {
	if v.layout == types.Structs {
		for _, field := range v.Children() {
			dst = field.PackElement(dst, row)
		}
		return dst
	}
	r, elements := v.Ranges()[row], v.Elements()
	dst = types.AppendShape(dst, r.Shape)
	for i := range r.Len {
		dst = elements.PackElement(dst, int(r.First+i))
	}
	return dst
}

// PackElement adds a row of any vector to a packed value.
func (v *Vector) PackElement(dst []byte, row int) []byte {
	if v.layout >= types.Lists && !v.IsNull(row) {
		return types.AppendNestedElement(dst, func(dst []byte) []byte { return v.Pack(dst, row) })
	}
	return types.AppendElement(dst, v.Type, v.Borrow(row))
}

func (v *Vector) unpack(row int, packed string) {
	children := v.ownChildren()
	if v.layout == types.Structs {
		for i, field := range types.Elements(v.Type, packed) {
			children[i].SetValue(row, field)
		}
		return
	}
	first := children[0].Len
	for _, element := range types.Elements(v.Type, packed) {
		children[0].AppendValue(element)
	}
	checkElements(children[0].Len)
	shape, _ := types.CutShape(packed)
	v.Ranges()[row] = Range{int32(first), int32(children[0].Len - first), shape}
}

// Weight estimates the work of reading a row: its bytes, or its elements.
func (v *Vector) Weight(row int) (weight int) {
	switch v.layout {
	case types.Bytes, types.Numbers:
		flat, entry := v.Entry(row)
		return flat.Views()[entry].Len()
	case types.Lists:
		return 8 * int(v.Ranges()[row].Len)
	case types.Structs:
		for _, field := range v.Children() {
			weight += field.Weight(row)
		}
	}
	return weight
}
