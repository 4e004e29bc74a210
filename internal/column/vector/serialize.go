package vector

import (
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/types"
)

// This is the one form in which batches go to disk. Only the process that wrote them reads them, so values
// lie as they do in memory:
//
//	batch:   | rows | each column in turn |
//	column:  | layout | has NULLs | bitmap, if it has | values or views |
//	strings: | ... views | size of the long ones | their bytes |
//	nested:  | ... ranges, if any | for each child, its rows and then its column |

// Serialize appends the rows of a flat batch that has no selection.
func (b *Batch) Serialize(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(b.Len))
	for _, column := range b.Columns {
		dst = column.serialize(dst)
	}
	return dst
}

func (v *Vector) serialize(dst []byte) []byte {
	if v.Type.IsNested() && v.nest().isShared {
		own := New(v.Type)
		own.Append(v, nil)
		v = own
	}
	dst = append(dst, byte(v.layout), byte(Count(v.Valid != nil)))
	if v.Valid != nil {
		dst = append(dst, AsBytes(v.Valid[:bitmapWords(v.Len)])...)
	}
	if !v.hasViews() {
		dst = append(dst, v.raw()...)
		for _, child := range v.Children() {
			dst = child.serialize(binary.LittleEndian.AppendUint32(dst, uint32(child.Len)))
		}
		return dst
	}
	// The views go as they are. The long strings follow in order, so the reader can point at them anew.
	views, longBytes := v.Views(), 0
	for _, view := range views {
		longBytes += view.Len() * Count(view.Len() > InlineBytes)
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, v.raw()...), uint64(longBytes))
	dst = slices.Grow(dst, longBytes)
	for row := 0; row < len(views) && longBytes > 0; row++ {
		if views[row].Len() > InlineBytes {
			dst = append(dst, v.Deref(&views[row])...)
		}
	}
	return dst
}

// Deserialize fills a batch of the same types with a copy of what Serialize wrote.
func (b *Batch) Deserialize(data []byte) {
	b.Len, b.Sel, data = int(binary.LittleEndian.Uint32(data)), nil, data[4:]
	for _, column := range b.Columns {
		data = column.deserialize(data, b.Len)
	}
}

func (v *Vector) deserialize(data []byte, rows int) (rest []byte) {
	hasNulls := data[1] != 0
	v.reset(types.Layout(data[0]), rows)
	if data = data[2:]; hasNulls {
		data = data[copy(AsBytes(v.MakeNullable()[:bitmapWords(rows)]), data):]
	}
	if data = data[copy(v.raw(), data):]; !v.hasViews() {
		for _, child := range v.Children() {
			data = child.deserialize(data[4:], int(binary.LittleEndian.Uint32(data)))
		}
		return data
	}
	longBytes, views := int(binary.LittleEndian.Uint64(data)), v.Views()
	v.heap.reserve(longBytes)
	data = data[8:]
	for row := 0; row < rows && longBytes > 0; row++ {
		if size := views[row].Len(); size > InlineBytes {
			views[row], data = v.heap.store(data[:size]), data[size:]
		}
	}
	return data
}

// AsBytes returns the memory of values.
func AsBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
