package carrier

import (
	"bytes"
	"cmp"
	"strconv"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Writer makes an Arrow IPC stream in memory.
type Writer struct {
	columns []types.Type
	builder *array.RecordBuilder
	rows    int
	ipc     *ipc.Writer
	stream  bytes.Buffer
	err     error
}

// NewWriter starts a stream of at least one column. Each must have a [SparkType].
func NewWriter(columns []types.Type) *Writer {
	fields := make([]arrow.Field, len(columns))
	for i, t := range columns {
		fields[i] = arrow.Field{Name: "f" + strconv.Itoa(i), Type: formOf(t).arrow, Nullable: true}
	}
	schema := arrow.NewSchema(fields, nil)
	w := &Writer{columns: columns, builder: array.NewRecordBuilder(memory.DefaultAllocator, schema)}
	w.ipc = ipc.NewWriter(&w.stream, ipc.WithSchema(schema))
	return w
}

// Append adds a row.
func (w *Writer) Append(row []types.Value) {
	for i, value := range row {
		appendValue(w.builder.Field(i), w.columns[i], value)
	}
	if w.rows++; w.rows%vector.BatchRows == 0 {
		w.Flush()
	}
}

// Flush encodes the rows so far, and returns the size of the stream.
func (w *Writer) Flush() int {
	record := w.builder.NewRecord()
	defer record.Release()
	if record.NumRows() > 0 || w.stream.Len() == 0 {
		w.err = cmp.Or(w.err, w.ipc.Write(record))
	}
	return w.stream.Len()
}

// Finish returns the stream.
func (w *Writer) Finish() ([]byte, error) {
	w.Flush()
	err := cmp.Or(w.err, w.ipc.Close())
	return w.stream.Bytes(), err
}

func appendValue(builder array.Builder, t types.Type, v types.Value) {
	if v.Null {
		builder.AppendNull()
		return
	}
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(v.Bool)
	case *array.Int16Builder:
		b.Append(int16(v.Int))
	case *array.Int32Builder:
		b.Append(int32(v.Int))
	case *array.Int64Builder:
		b.Append(v.Int)
	case *array.Date32Builder:
		b.Append(arrow.Date32(v.Int))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(v.Int))
	case *array.Float32Builder:
		b.Append(float32(v.Float))
	case *array.Float64Builder:
		b.Append(v.Float)
	case *array.Decimal128Builder:
		b.Append(decimal128.New(v.Numeric.Hi, v.Numeric.Lo))
	case *array.StringBuilder:
		b.Append(v.Bytes)
	case *array.BinaryBuilder:
		b.AppendString(v.Bytes)
	case *array.StructBuilder:
		b.Append(true)
		for i, part := range []int64{int64(v.Span.Months), int64(v.Span.Days), v.Span.Micros} {
			appendValue(b.FieldBuilder(i), t, types.Value{Int: part})
		}
	case *array.ListBuilder:
		b.Append(true)
		var elements types.Elements
		for elements.Reset(t.Element(), []byte(v.Bytes)); elements.Next(); {
			appendValue(b.ValueBuilder(), t.Element(), elements.Value())
		}
	}
}
