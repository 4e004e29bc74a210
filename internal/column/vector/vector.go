// Package vector holds rows as columns, in Arrow's memory layouts, and moves
// them about: gather, scatter, append, partition.
//
// # Ownership
//
// A batch handed to a callback belongs to the caller and is valid only until
// the callback returns; its producer then fills the same memory again. The
// receiver never changes it, and keeps rows only by copying them with
// [Vector.Append]. [Vector.Gather] and [Vector.Encode] share string bytes with
// their source, so their result lives no longer than the source does.
//
// # NULLs
//
// A NULL row of a fixed-width vector holds any bits. A NULL row of a string
// vector still holds a view or a code that is safe to read, and so do a list's range and a struct's fields.
package vector

import (
	"runtime"
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// Vector is a column of Len values.
type Vector struct {
	Type types.Type
	Len  int
	// Valid has a clear bit for each NULL row. It may be nil if there is none.
	Valid Bitmap
	// Const tells kernels that every row holds the same value. All Len rows are stored.
	Const bool
	// Dict, when set, makes this a vector of [Vector.Codes] that index Dict's strings.
	// Dict is flat, and only Valid says which rows are NULL. Results are cached by this
	// pointer, so a dictionary with other entries is always another *Vector.
	Dict *Vector

	layout types.Layout
	data   []uint64 // words, for alignment
	bits   Bitmap   // the memory behind Valid, kept while Valid is nil
	heap   heap
	nested *nesting
}

// New returns an empty vector.
func New(t types.Type) *Vector { return NewIn(nil, t) }

// NewIn returns an empty vector that charges an allocator before it grows. The allocator may be nil.
func NewIn(allocator *memory.Allocator, t types.Type) *Vector {
	v := &Vector{Type: t, layout: t.Layout(), heap: heap{allocator: allocator}}
	if t.IsNested() {
		v.nest() // Readers, of which there may be many at once, then change nothing.
	}
	return v
}

// MoveTo has v charge another allocator, first for the memory that it has. The old one is left as it is.
func (v *Vector) MoveTo(allocator *memory.Allocator) {
	allocator.Charge(int64(8*len(v.data)) + v.heap.size)
	v.heap.allocator = allocator
	v.eachOwned(func(child *Vector) { child.MoveTo(allocator) })
}

// Layout returns how the values are held now. A numeric vector is Ints, Wides or
// Numbers from one batch to the next; only a type that MayBeWide is ever Wides.
func (v *Vector) Layout() types.Layout { return v.layout }

var layoutWidths = [...]int{
	types.Bools: 1, types.Ints: 8, types.Floats: 8, types.Wides: 16, types.Intervals: 16, types.Bytes: 16,
	types.Numbers: 16, types.Lists: 16, types.Structs: 0,
}

// Reset makes v a flat vector of n rows with no NULLs, reusing its memory. The
// values are undefined: the caller sets every row, to a value or to NULL.
func (v *Vector) Reset(n int) { v.reset(v.Type.Layout(), n) }

// ResetWide is Reset for a numeric vector that will hold Int128 values.
func (v *Vector) ResetWide(n int) { v.reset(types.Wides, n) }

// ResetNumbers is Reset for a numeric vector whose values will each have their own scale.
func (v *Vector) ResetNumbers(n int) { v.reset(types.Numbers, n) }

func (v *Vector) reset(layout types.Layout, n int) {
	v.layout, v.Len, v.Valid, v.Const, v.Dict = layout, 0, nil, false, nil
	v.heap.reset()
	if layout >= types.Lists {
		v.resetChildren(n)
	}
	v.Reserve(n)
	v.Len = n
}

// ResetCodes makes v a vector of n undefined codes into dict, and returns them.
func (v *Vector) ResetCodes(dict *Vector, n int) []int32 {
	v.Reset((n + 3) / 4) // four codes fit the room of one view
	v.Len, v.Dict = n, dict
	return v.Codes()
}

// Reserve makes room for n rows in all.
func (v *Vector) Reserve(n int) {
	words := (n*layoutWidths[v.layout] + 7) / 8
	if words > len(v.data) {
		words = max(words, 2*len(v.data))
		v.heap.allocator.Charge(int64(8 * (words - len(v.data))))
		grown := make([]uint64, words)
		if v.Len > 0 {
			copyInSteps(grown, v.data)
		}
		v.data = grown
	}
}

// copyInSteps copies words. Go cannot interrupt one copy, and all threads would wait for it whenever the collector
// starts.
func copyInSteps(to, from []uint64) {
	const step = 1 << 19
	for ; len(from) > step; to, from = to[step:], from[step:] {
		copy(to, from[:step])
		runtime.Gosched()
	}
	copy(to, from)
}

// Extend adds n rows to a flat vector. They are not NULL, and their values are undefined.
func (v *Vector) Extend(n int) {
	if v.layout == types.Structs {
		for _, field := range v.ownChildren() {
			field.Extend(n)
		}
	}
	v.lengthen(n)
}

// lengthen is Extend without a struct's fields.
func (v *Vector) lengthen(n int) {
	v.Reserve(v.Len + n)
	if v.Valid != nil {
		v.bits = v.Valid.extend(v.Len, v.Len+n)
		v.Valid = v.bits
	}
	v.Len += n
	v.Const = false
}

// Values returns v's memory as Len values of T, which must suit its layout.
func Values[T any](v *Vector) []T {
	if v.Len == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.data))), v.Len)
}

// Bools returns the values of a vector in the Bools layout.
func (v *Vector) Bools() []bool { return Values[bool](v) }

// Ints returns the values of a vector in the Ints layout.
func (v *Vector) Ints() []int64 { return Values[int64](v) }

// Floats returns the values of a vector in the Floats layout.
func (v *Vector) Floats() []float64 { return Values[float64](v) }

// Wides returns the values of a vector in the Wides layout.
func (v *Vector) Wides() []types.Int128 { return Values[types.Int128](v) }

// Intervals returns the values of a vector in the Intervals layout.
func (v *Vector) Intervals() []types.IntervalValue { return Values[types.IntervalValue](v) }

// Views returns the values of a flat vector in the Bytes or the Numbers layout.
func (v *Vector) Views() []View { return Values[View](v) }

// Codes returns the values of a vector that has a Dict.
func (v *Vector) Codes() []int32 { return Values[int32](v) }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Valid != nil && !v.Valid.Get(row) }

// HasNulls reports whether any row is NULL.
func (v *Vector) HasNulls() bool { return v.Valid != nil && v.Valid.Count(v.Len) < v.Len }

// MakeNullable gives v a Valid bitmap, with every row valid, unless it has one.
func (v *Vector) MakeNullable() Bitmap {
	if v.Valid == nil {
		v.bits = v.bits[:0].extend(0, v.Len)
		v.Valid = v.bits
	}
	return v.Valid
}

// SetNull makes a row NULL.
func (v *Vector) SetNull(row int) {
	v.MakeNullable().Clear(row)
	switch {
	case v.Dict != nil:
		v.Codes()[row] = 0
	case v.layout == types.Structs:
		for _, field := range v.ownChildren() {
			field.SetNull(row)
		}
	case v.layout >= types.Bytes:
		Values[pair](v)[row] = pair{}
	}
}

// AddNulls makes NULL every row that is NULL in other, which has the same length.
func (v *Vector) AddNulls(other *Vector) {
	if other.Valid == nil {
		return
	}
	valid := v.MakeNullable()
	for i := range bitmapWords(v.Len) {
		valid[i] &= other.Valid[i]
	}
}

// Size returns the bytes of memory that v owns.
func (v *Vector) Size() int64 {
	size := int64(8*len(v.data)+8*cap(v.bits)) + v.heap.size
	v.eachOwned(func(child *Vector) { size += child.Size() })
	return size
}

// DataSize returns the bytes that the rows of a vector made by Append take, without spare room.
func (v *Vector) DataSize() int64 {
	size := int64(v.Len*layoutWidths[v.layout]+8*len(v.Valid)) + v.heap.used
	for _, child := range v.Children() {
		size += child.DataSize()
	}
	return size
}
