package vector

import (
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
)

// pair stands for any 16-byte value, so that one loop moves them all.
type pair struct{ _, _ uint64 }

// raw returns the memory of a flat vector's values.
func (v *Vector) raw() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(v.data))), v.Len*layoutWidths[v.layout])
}

func gather[T any](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// gatherValues copies rows of src to v from row at on. Both are flat and have one layout.
func (v *Vector) gatherValues(at int, src *Vector, rows []int32) {
	switch layoutWidths[v.layout] {
	case 0:
	case 1:
		gather(v.Bools()[at:], src.Bools(), rows)
	case 8:
		gather(v.Ints()[at:], src.Ints(), rows)
	default:
		gather(Values[pair](v)[at:], Values[pair](src), rows)
	}
}

// gatherNulls makes NULL those rows of v, from row at on, whose source row is NULL.
func (v *Vector) gatherNulls(at int, src *Vector, rows []int32) {
	if src.Valid == nil {
		return
	}
	if src.Const && src.Len <= BatchRows && src.Valid.Count(src.Len) == 0 && len(rows) > 0 {
		v.MakeNullable().ClearRange(at, at+len(rows))
		return
	}
	var gathered [32]uint64
	for len(rows) > 0 {
		// A first, short run reaches the start of a word.
		shift, n := uint(at)&63, min(len(rows), 64*len(gathered))
		if shift != 0 {
			n = min(n, 64-int(shift))
		}
		simd.GatherBits(gathered[:], src.Valid, rows[:n])
		for i, word := range gathered[:bitmapWords(n)] {
			if nulls := ^word & (1<<min(uint(n-64*i), 64) - 1); nulls != 0 {
				v.MakeNullable()[at>>6+i] &^= nulls << shift
			}
		}
		at, rows = at+n, rows[n:]
	}
}

// Gather makes v the given rows of src. A dictionary vector stays encoded.
func (v *Vector) Gather(src *Vector, rows []int32) {
	if src.Dict != nil {
		gather(v.ResetCodes(src.Dict, len(rows)), src.Codes(), rows)
	} else {
		v.reset(src.layout, len(rows))
		v.heap.share(&src.heap)
		if v.gatherValues(0, src, rows); v.layout >= types.Lists {
			v.gatherChildren(src, rows)
		}
	}
	v.gatherNulls(0, src, rows)
	v.Const = src.Const
}

// Slice returns n rows of v from row first on, in scratch, which must be used for nothing else. Where
// first is a multiple of 64, so that the Valid bitmap can be cut there too, nothing is copied.
func (v *Vector) Slice(scratch *Vector, first, n int) *Vector {
	if first%64 != 0 || v.layout >= types.Lists {
		rows := make([]int32, n)
		for i := range rows {
			rows[i] = int32(first + i)
		}
		*scratch = Vector{Type: v.Type}
		scratch.Gather(v, rows)
		return scratch
	}
	width := layoutWidths[v.layout]
	if v.Dict != nil {
		width = 4
	}
	*scratch = Vector{Type: v.Type, Len: n, Dict: v.Dict, layout: v.layout, data: v.data[first*width/8:]}
	scratch.heap.share(&v.heap)
	if v.Valid != nil {
		scratch.Valid = v.Valid[first/64:]
	}
	return scratch
}

// Encode is Gather for a flat string vector that outlives many batches: v gets
// src as its dictionary, so no string moves until somebody needs it.
func (v *Vector) Encode(src *Vector, rows []int32) {
	copy(v.ResetCodes(src, len(rows)), rows)
	v.gatherNulls(0, src, rows)
}

// Flat returns v itself or, if it has a dictionary, its strings decoded into scratch.
func (v *Vector) Flat(scratch *Vector) *Vector {
	if v.Dict == nil {
		return v
	}
	scratch.Type = v.Type
	scratch.Reset(v.Len)
	scratch.heap.share(&v.Dict.heap)
	scratch.gatherValues(0, v.Dict, v.Codes())
	scratch.AddNulls(v)
	return scratch
}

// Append copies rows of src, or all of them if rows is nil, to the end of a flat vector.
func (v *Vector) Append(src *Vector, rows []int32) {
	whole := rows == nil
	if whole {
		rows = Sequence(src.Len)
	}
	if v.Type.IsNested() {
		v.appendNested(src, rows)
		return
	}
	v.makeRoomFor(src)
	at := v.Len
	v.Extend(len(rows))
	switch {
	case v.layout == types.Bytes, src.layout == types.Numbers:
		v.copyStrings(v.Views()[at:], src, rows)
	case v.layout == types.Numbers && src.layout == types.Ints:
		views, narrow := v.Views()[at:], src.Ints()
		for i, row := range rows {
			views[i] = NumberView(narrow[row], src.Type.Scale)
		}
	case v.layout == types.Numbers:
		for i, row := range rows {
			v.SetNumber(at+i, src.Number(int(row)))
		}
	case v.layout != src.layout:
		wide, narrow := v.Wides()[at:], src.Ints()
		for i, row := range rows {
			wide[i] = types.Widen(narrow[row])
		}
	case whole:
		copy(v.raw()[at*layoutWidths[v.layout]:], src.raw())
	default:
		v.gatherValues(at, src, rows)
	}
	v.gatherNulls(at, src, rows)
}

// copyStrings fills views, which are v's, with copies of rows of src.
func (v *Vector) copyStrings(views []View, src *Vector, rows []int32) {
	if src.Dict == nil {
		gather(views, src.Views(), rows)
	} else {
		entries, codes := src.Dict.Views(), src.Codes()
		for i, row := range rows {
			views[i] = entries[codes[row]]
		}
		src = src.Dict
	}
	if len(src.heap.buffers) == 0 {
		return
	}
	v.heap.adopt(views[:len(rows)], src.heap.buffers)
}

// AppendShared is Append from a flat src without copying string bytes, so src must stay
// as it is for as long as v is used.
func (v *Vector) AppendShared(src *Vector, rows []int32) {
	if v.layout != types.Bytes || len(src.heap.buffers) == 0 {
		v.Append(src, rows)
		return
	}
	if rows == nil {
		rows = Sequence(src.Len)
	}
	at, first := v.Len, uint64(len(v.heap.buffers))
	for _, buffer := range src.heap.buffers {
		v.heap.add(buffer)
	}
	v.Extend(len(rows))
	views, from := v.Views()[at:], src.Views()
	for i, row := range rows {
		w := from[row]
		if w.Len() > InlineBytes {
			w.Tail += first
		}
		views[i] = w
	}
	v.gatherNulls(at, src, rows)
}

func scatter[T any](dst, src []T, rows []int32) {
	src = src[:len(rows)]
	for i, row := range rows {
		dst[row] = src[i]
	}
}

// Scatter copies row i of src to row rows[i] of a flat vector.
func (v *Vector) Scatter(src *Vector, rows []int32) {
	v.makeRoomFor(src)
	switch {
	case v.layout == types.Bytes, src.layout == types.Numbers:
		views := v.Views()
		for i, row := range rows {
			flat, entry := src.Entry(i)
			if views[row] = flat.Views()[entry]; views[row].Len() > InlineBytes {
				v.SetBytes(int(row), flat.Bytes(entry))
			}
		}
	case v.layout >= types.Lists:
		v.scatterNested(src, rows)
	case v.layout == types.Numbers && src.layout == types.Ints:
		views, narrow := v.Views(), src.Ints()
		for i, row := range rows {
			views[row] = NumberView(narrow[i], src.Type.Scale)
		}
	case v.layout == types.Numbers:
		for i, row := range rows {
			v.SetNumber(int(row), src.Number(i))
		}
	case v.layout != src.layout:
		for i, row := range rows {
			v.Wides()[row] = src.Numeric(i)
		}
	case v.layout == types.Bools:
		scatter(v.Bools(), src.Bools(), rows)
	case layoutWidths[v.layout] == 8:
		scatter(v.Ints(), src.Ints(), rows)
	default:
		scatter(Values[pair](v), Values[pair](src), rows)
	}
	if v.Valid != nil {
		for _, row := range rows {
			v.Valid.Set(int(row))
		}
	}
	if v.Const = false; src.Valid != nil {
		valid := v.MakeNullable()
		for i, row := range rows {
			valid[row>>6] &^= uint64(src.Valid.Bit(i)^1) << (uint(row) & 63)
		}
	}
}

// Zero sets every value of a flat vector to zero, or to the empty string.
func (v *Vector) Zero() {
	if clear(v.raw()); v.layout == types.Structs {
		for _, field := range v.ownChildren() {
			field.Zero()
		}
	}
}
