package spill

import (
	"bytes"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Batches writes and reads batches that have these column types. Each is an Arrow IPC
// stream of its own, since a numeric column's layout can change from one to the next.
type Batches []types.Type

// Held returns the memory that a batch takes if it is not written.
func (Batches) Held(batch *vector.Batch) int64 {
	const vectorBytes = 256
	return batch.Size() + vectorBytes*int64(len(batch.Columns))
}

// Write adds to a file a batch that was made by Append, and so is flat and holds no other rows' strings.
func (Batches) Write(file *File, batch *vector.Batch) (Extent, error) {
	fields, columns := make([]arrow.Field, len(batch.Columns)), make([]arrow.Array, len(batch.Columns))
	for i, column := range batch.Columns {
		columns[i] = column.Arrow()
		fields[i] = arrow.Field{Type: columns[i].DataType(), Nullable: true}
	}
	schema, encoded := arrow.NewSchema(fields, nil), scratch.Get().(*bytes.Buffer)
	defer scratch.Put(encoded)
	encoded.Reset()
	writer := ipc.NewWriter(encoded, ipc.WithSchema(schema))
	if err := errors.Join(writer.Write(array.NewRecord(schema, columns, int64(batch.Len))), writer.Close()); err != nil {
		return Extent{}, err
	}
	return file.Append(encoded.Bytes())
}

// Read returns the batch in an extent, which the caller owns, or [ErrDamaged].
func (b Batches) Read(extent Extent) (*vector.Batch, error) {
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()
	buffer.Grow(int(extent.Bytes))
	encoded := buffer.AvailableBuffer()[:extent.Bytes]
	if err := extent.ReadInto(encoded); err != nil {
		return nil, err
	}
	reader, err := ipc.NewReaderFromMessageReader(&messages{encoded})
	if err != nil {
		return nil, err
	}
	record, err := reader.Read()
	if err != nil {
		return nil, err
	}
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(b)), Len: int(record.NumRows())}
	for i, t := range b {
		batch.Columns[i] = vector.FromArrow(t, record.Column(i))
	}
	return batch, nil
}

// messages reads a schema and then one record, without the copy that Arrow's own reader makes of the body.
type messages struct{ rest []byte }

// Message implements [ipc.MessageReader].
func (m *messages) Message() (*ipc.Message, error) {
	const prefix = 8 // a marker, and the length of the metadata
	end := prefix + binary.LittleEndian.Uint32(m.rest[4:])
	metadata := m.rest[prefix:end]
	m.rest = m.rest[end:]
	return ipc.NewMessage(memory.NewBufferBytes(metadata), memory.NewBufferBytes(m.rest)), nil
}

func (*messages) Retain()  {}
func (*messages) Release() {}
