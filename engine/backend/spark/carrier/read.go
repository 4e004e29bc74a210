package carrier

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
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
	for reader.Next() {
		record := reader.Record()
		for first := 0; first < int(record.NumRows()); first += vector.BatchRows {
			batch := &vector.Batch{Len: min(int(record.NumRows())-first, vector.BatchRows)}
			for i, t := range columns {
				v, err := readVector(record.Column(i), t, first, batch.Len)
				if err != nil {
					return nil, err
				}
				batch.Columns = append(batch.Columns, v)
			}
			batches = append(batches, batch)
		}
	}
	return batches, reader.Err()
}

// sameLayout ignores names and whether values can be NULL.
func sameLayout(got, want arrow.DataType) bool {
	if got.ID() != want.ID() {
		return false
	}
	nested, ok := want.(arrow.NestedType)
	if !ok {
		return arrow.TypeEqual(got, want)
	}
	fields := got.(arrow.NestedType).Fields()
	for i, field := range nested.Fields() {
		if i >= len(fields) || !sameLayout(fields[i].Type, field.Type) {
			return false
		}
	}
	return true
}

func readVector(from arrow.Array, t types.Type, first, n int) (v *vector.Vector, err error) {
	v = vector.New(t)
	v.Reset(n)
	for row := range n {
		value := valueAt(from, t, first+row)
		err = cmp.Or(err, checkValue(t, value))
		v.SetValue(row, value)
	}
	return v, err
}

// checkValue is needed because Spark passes on whatever bytes a file calls text or JSON.
func checkValue(t types.Type, value types.Value) error {
	switch {
	case value.Null:
	case t.IsString():
		return types.CheckText(value.Bytes)
	case t.Kind == types.JSON:
		return cmp.Or(types.CheckText(value.Bytes), types.CheckJSON(value.Bytes))
	case t.Kind == types.Array:
		var elements types.Elements
		for elements.Reset(t.Element(), []byte(value.Bytes)); elements.Next(); {
			if err := checkValue(t.Element(), elements.Value()); err != nil {
				return err
			}
		}
	}
	return nil
}

// valueAt returns a value whose bytes may be those of the array.
func valueAt(from arrow.Array, t types.Type, row int) (v types.Value) {
	if from.IsNull(row) {
		return types.Null
	}
	switch a := from.(type) {
	case *array.Boolean:
		v.Bool = a.Value(row)
	case *array.Int16:
		v.Int = int64(a.Value(row))
	case *array.Int32:
		v.Int = int64(a.Value(row))
	case *array.Int64:
		v.Int = a.Value(row)
	case *array.Date32:
		v.Int = int64(a.Value(row))
	case *array.Timestamp:
		v.Int = int64(a.Value(row))
	case *array.Float32:
		v.Float = float64(a.Value(row))
	case *array.Float64:
		v.Float = a.Value(row)
	case *array.Decimal128:
		v.Numeric = types.Int128{Lo: a.Value(row).LowBits(), Hi: a.Value(row).HighBits()}
	case *array.String:
		v.Bytes = a.Value(row)
	case *array.Binary:
		v.Bytes = a.ValueString(row)
	case *array.Struct:
		part := func(i int) int64 { return valueAt(a.Field(i), t, row).Int }
		v.Span = types.Span{Months: int32(part(0)), Days: int32(part(1)), Micros: part(2)}
	case *array.List:
		var encoded []byte
		for at, end := a.ValueOffsets(row); at < end; at++ {
			encoded = types.AppendElement(encoded, t.Element(), valueAt(a.ListValues(), t.Element(), int(at)))
		}
		v.Bytes = types.Borrow(encoded)
	}
	return v
}
