package carrier

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
)

// Fields returns the columns of an Arrow IPC stream.
func Fields(stream []byte) ([]arrow.Field, error) {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	return reader.Schema().Fields(), nil
}

// Read turns the first columns of an Arrow IPC stream into batches, which share no memory with it.
func Read(stream []byte, columns []types.Type) (batches []*vector.Batch, err error) {
	reader, err := ipc.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for i, t := range columns {
		if schema := reader.Schema(); i >= schema.NumFields() || !sameLayout(schema.Field(i).Type, formOf(t).arrow) {
			return nil, fmt.Errorf("column %d of the result from Spark is not of type %s: %s", i+1, t, schema)
		}
	}
	importer := arrowform.NewImporterAs(reader.Schema(), columns)
	for err == nil && reader.Next() {
		err = importer.Import(reader.Record(), func(batch *vector.Batch) error {
			batches = append(batches, batch.Clone())
			return nil
		})
	}
	return batches, cmp.Or(err, reader.Err())
}

// sameLayout ignores names and whether values can be NULL.
func sameLayout(got, want arrow.DataType) bool {
	nested, isNested := want.(arrow.NestedType)
	if got.ID() != want.ID() || !isNested {
		return arrow.TypeEqual(got, want)
	}
	return slices.EqualFunc(got.(arrow.NestedType).Fields(), nested.Fields(), func(got, want arrow.Field) bool {
		return sameLayout(got.Type, want.Type)
	})
}

// Writer makes an Arrow IPC stream in memory.
type Writer struct {
	schema *arrow.Schema
	// pending has the types whose bits Spark gets, in which a char is not padded.
	pending *vector.Batch
	ipc     *ipc.Writer
	stream  bytes.Buffer
}

// NewWriter starts a stream of at least one column. Each must have a [SparkType].
func NewWriter(columns []types.Type) *Writer {
	fields, held := make([]arrow.Field, len(columns)), make([]types.Type, len(columns))
	for i, t := range columns {
		fields[i], held[i] = arrow.Field{Name: "f" + strconv.Itoa(i), Type: formOf(t).arrow, Nullable: true}, t
		held[i].Length = 0
	}
	w := &Writer{schema: arrow.NewSchema(fields, nil), pending: vector.NewBatch(held)}
	w.ipc = ipc.NewWriter(&w.stream, ipc.WithSchema(w.schema))
	return w
}

// Write adds the selected rows of a batch.
func (w *Writer) Write(batch *vector.Batch) error {
	w.pending.Reset()
	w.pending.Append(batch)
	record, err := arrowform.Export(w.schema, w.pending)
	if err != nil {
		return err
	}
	return w.ipc.Write(record)
}

// Size returns the bytes of the stream so far.
func (w *Writer) Size() int { return w.stream.Len() }

// Finish returns the stream.
func (w *Writer) Finish() (_ []byte, err error) {
	if w.stream.Len() == 0 { // Spark wants a batch even if there is no row.
		err = w.Write(vector.NewBatch(w.pending.Types()))
	}
	err = cmp.Or(err, w.ipc.Close())
	return w.stream.Bytes(), err
}
