package vector

import (
	"unsafe"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut/internal/column/types"
)

// arrowTypes are the Arrow types that have our layouts. They say nothing of the SQL type.
var arrowTypes = [...]arrow.DataType{
	types.Bools:  arrow.PrimitiveTypes.Uint8,
	types.Ints:   arrow.PrimitiveTypes.Int64,
	types.Floats: arrow.PrimitiveTypes.Float64,
	types.Wides:  &arrow.Decimal128Type{Precision: 38},
	types.Spans:  arrow.FixedWidthTypes.MonthDayNanoInterval,
	types.Bytes:  arrow.BinaryTypes.BinaryView,
}

// Arrow returns v as an Arrow array that shares its memory. Values stay as they are
// held: a boolean is a byte, a numeric is unscaled, and an interval counts microseconds.
func (v *Vector) Arrow() arrow.Array {
	buffers, nulls := []*memory.Buffer{nil, nil}, 0
	if v.Valid != nil {
		buffers[0], nulls = ArrowBuffer(v.Valid[:bitmapWords(v.Len)]), v.Len-v.Valid.Count(v.Len)
	}
	if v.Dict != nil {
		entries := v.Dict.Arrow()
		buffers[1] = ArrowBuffer(v.Codes())
		encoded := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int32, ValueType: entries.DataType()}
		return array.MakeFromData(array.NewDataWithDictionary(encoded, v.Len, buffers, nulls, 0, entries.Data().(*array.Data)))
	}
	buffers[1] = ArrowBuffer(v.raw())
	for i, buffer := range v.heap.buffers {
		if i+1 == v.heap.chunkNumber {
			buffer = v.heap.chunk // without its spare room
		}
		buffers = append(buffers, ArrowBuffer(buffer))
	}
	return array.MakeFromData(array.NewData(arrowTypes[v.layout], v.Len, buffers, nil, nulls, 0))
}

// ArrowBuffer returns a buffer that shares the memory of values.
func ArrowBuffer[T any](values []T) *memory.Buffer {
	size := len(values) * int(unsafe.Sizeof(*new(T)))
	return memory.NewBufferBytes(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size))
}

// FromArrow returns a vector that shares the memory of an array such as [Vector.Arrow] makes of type t.
func FromArrow(t types.Type, from arrow.Array) *Vector {
	v, buffers := New(t), from.Data().Buffers()
	v.Len, v.data = from.Len(), words(buffers[1])
	if from.NullN() > 0 {
		v.bits = words(buffers[0])
		v.Valid = v.bits
	}
	switch from := from.(type) {
	case *array.Dictionary:
		v.Dict = FromArrow(t, from.Dictionary())
	case *array.Decimal128:
		v.layout = types.Wides
	case *array.BinaryView:
		for _, buffer := range buffers[2:] {
			v.heap.add(buffer.Bytes())
			v.heap.used += int64(buffer.Len())
		}
		v.heap.size = v.heap.used
	}
	return v
}

// words returns a buffer's memory, which Arrow aligns and pads to whole words.
func words(buffer *memory.Buffer) []uint64 {
	if buffer == nil || buffer.Len() == 0 {
		return nil
	}
	return unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(buffer.Bytes()))), (buffer.Len()+7)/8)
}
