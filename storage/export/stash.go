package export

import (
	"encoding/binary"
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Rows that wait in the scratch file are packed as they lie in memory, since only this
// process reads them: a count, and then for each column its layout, NULLs and values.

func pack(dst []byte, batch *vector.Batch) []byte {
	dst = binary.LittleEndian.AppendUint32(dst, uint32(batch.Len))
	for _, column := range batch.Columns {
		dst = append(dst, byte(column.Layout()), byte(vector.Count(column.Valid != nil)))
		dst = append(dst, nullBits(column)...)
		if column.Layout() != types.Bytes {
			dst = append(dst, fixedValues(column)...)
			continue
		}
		for row := range column.Len {
			value := column.Bytes(row)
			dst = append(binary.AppendUvarint(dst, uint64(len(value))), value...)
		}
	}
	return dst
}

// unpack fills a batch whose strings then point into data.
func unpack(batch *vector.Batch, data []byte) {
	batch.Len = int(binary.LittleEndian.Uint32(data))
	at := 4
	for _, column := range batch.Columns {
		if column.Reset(batch.Len); types.Layout(data[at]) == types.Wides {
			column.ResetWide(batch.Len)
		}
		if data[at+1] != 0 {
			column.MakeNullable()
		}
		at += 2 + copy(nullBits(column), data[at+2:])
		if column.Layout() != types.Bytes {
			at += copy(fixedValues(column), data[at:])
			continue
		}
		buffer, views := column.AddBuffer(data), column.Views()
		for row := range views {
			size, n := binary.Uvarint(data[at:])
			views[row] = vector.ViewOf(data[at+n:][:size], buffer, at+n)
			at += n + int(size)
		}
	}
}

func nullBits(column *vector.Vector) []byte {
	if column.Valid == nil {
		return nil
	}
	return bytesOf(column.Valid[:(column.Len+63)/64])
}

func fixedValues(column *vector.Vector) []byte {
	switch column.Layout() {
	case types.Bools:
		return bytesOf(column.Bools())
	case types.Ints, types.Floats:
		return bytesOf(column.Ints())
	}
	return bytesOf(vector.Values[[2]uint64](column))
}

func bytesOf[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(*new(T))))
}
