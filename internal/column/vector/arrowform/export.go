// Package arrowform converts between batches and the Arrow records that other programs know: booleans
// as bits, integers at their own width, every numeric as a decimal. It is an engine part, not
// supported API.
package arrowform

import (
	"math"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/decimal256"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Arrow's canonical extension types are a plain type and a name in the field's metadata.
const (
	extensionName     = "ARROW:extension:name"
	extensionMetadata = "ARROW:extension:metadata"
	uuidExtension     = "arrow.uuid"
	jsonExtension     = "arrow.json"
	uuidBytes         = 16
)

var exportedTypes = map[types.Kind]arrow.DataType{
	types.Bool:             arrow.FixedWidthTypes.Boolean,
	types.Int2:             arrow.PrimitiveTypes.Int16,
	types.Int4:             arrow.PrimitiveTypes.Int32,
	types.Int8:             arrow.PrimitiveTypes.Int64,
	types.OID:              arrow.PrimitiveTypes.Uint32,
	types.Float4:           arrow.PrimitiveTypes.Float32,
	types.Float8:           arrow.PrimitiveTypes.Float64,
	types.Bytea:            arrow.BinaryTypes.Binary,
	types.UUID:             &arrow.FixedSizeBinaryType{ByteWidth: uuidBytes},
	types.Date:             arrow.FixedWidthTypes.Date32,
	types.Time:             arrow.FixedWidthTypes.Time64us,
	types.Timestamp:        &arrow.TimestampType{Unit: arrow.Microsecond},
	types.TimestampTZ:      &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "UTC"},
	types.TimestampNanos:   &arrow.TimestampType{Unit: arrow.Nanosecond},
	types.TimestampTZNanos: &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"},
	types.Interval:         arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// Field describes a column of type t as [Export] gives it.
func Field(name string, t types.Type) arrow.Field {
	field := arrow.Field{Name: name, Type: exportedTypes[t.Kind], Nullable: true}
	switch t.Kind {
	case types.Numeric:
		precision, scale := t.AsDecimal()
		field.Type = (&arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)})
		if precision > types.MaxPrecision {
			field.Type = &arrow.Decimal256Type{Precision: int32(precision), Scale: int32(scale)}
		}
	case types.Struct:
		fields := make([]arrow.Field, len(t.Fields()))
		for i, member := range t.Fields() {
			fields[i] = Field(member.Name, member.Type)
		}
		field.Type = arrow.StructOf(fields...)
	case types.Map:
		keyType, valueType := t.KeyAndValue()
		key, value := Field("", keyType), Field("", valueType)
		field.Type = arrow.MapOfWithMetadata(key.Type, key.Metadata, value.Type, value.Metadata)
	case types.Array:
		field.Type = arrow.ListOfField(Field("item", t.Element()))
	case types.UUID:
		field.Metadata = extension(uuidExtension)
	case types.JSON, types.JSONB:
		field.Metadata = extension(jsonExtension)
	}
	if field.Type == nil {
		field.Type = arrow.BinaryTypes.String
	}
	return field
}

func extension(name string) arrow.Metadata {
	return arrow.NewMetadata([]string{extensionName, extensionMetadata}, []string{name, ""})
}

// Export returns a flat batch without a selection as a record, which may share its memory.
func Export(schema *arrow.Schema, batch *vector.Batch) (arrow.Record, error) {
	columns := make([]arrow.Array, len(batch.Columns))
	for i, column := range batch.Columns {
		field := schema.Field(i)
		data, err := export(field.Type, column)
		if err != nil {
			return nil, sqlerr.InColumn(field.Name, err)
		}
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecord(schema, columns, int64(batch.Len)), nil
}

func export(to arrow.DataType, v *vector.Vector) (data arrow.ArrayData, err error) {
	buffers, nulls := []*memory.Buffer{nil, nil}, 0
	if v.HasNulls() {
		buffers[0], nulls = bufferOf(v.Valid), v.Len-v.Valid.Count(v.Len)
	}
	var children []arrow.ArrayData
	if v, err = v.Flat(new(vector.Vector)).AsDecimals(new(vector.Vector)); err != nil {
		return nil, err
	}
	switch to := to.(type) {
	case arrow.ListLikeType:
		buffers[1], children, err = flatten(to, v)
	case *arrow.Decimal256Type:
		buffers[1] = wideDecimals(v)
	case *arrow.TimestampType:
		buffers[1], err = timestampsOf(v)
	case *arrow.StringType, *arrow.BinaryType:
		offsets, bytes := concatenate(textform.Texts(v))
		if buffers = append(buffers[:1], bufferOf(offsets), bufferOf(bytes)); len(bytes) > math.MaxInt32 {
			err = sqlerr.New(sqlerr.ProgramLimitExceeded,
				"%d rows hold more than the 2 GB that fit an Arrow array", v.Len)
		}
	case *arrow.MonthDayNanoIntervalType:
		buffers[1], err = intervals(v)
	case *arrow.StructType:
		buffers = buffers[:1]
		children, err = exportFields(to, v)
	case *arrow.Int64Type:
		buffers[1] = bufferOf(v.Ints())
	default:
		buffers[1] = fixedWidth(v)
	}
	if err != nil {
		return nil, err
	}
	return array.NewData(to, v.Len, buffers, children, nulls, 0), nil
}

func fixedWidth(v *vector.Vector) *memory.Buffer {
	switch v.Type.Kind {
	case types.Bool:
		bits := vector.NewBitmap(v.Len)
		for row, value := range v.Bools() {
			if value {
				bits.Set(row)
			}
		}
		return bufferOf(bits)
	case types.Int2:
		return narrowed[int16](v.Ints())
	case types.Int4, types.Date, types.OID:
		return narrowed[int32](v.Ints())
	case types.Float4:
		return narrowed[float32](v.Floats())
	case types.Float8:
		return bufferOf(v.Floats())
	case types.Numeric, types.TimestampNanos, types.TimestampTZNanos:
		wides := make([]types.Int128, v.Len)
		for row := range wides {
			wides[row], _ = v.Number(row).Floor(int(v.Type.Scale))
		}
		return bufferOf(wides)
	case types.UUID:
		uuids := make([][uuidBytes]byte, v.Len)
		for row := range uuids {
			copy(uuids[row][:], v.Bytes(row))
		}
		return bufferOf(uuids)
	}
	return bufferOf(v.Ints())
}

func narrowed[To int16 | int32 | float32, From int64 | float64](values []From) *memory.Buffer {
	narrow := make([]To, len(values))
	for i, value := range values {
		narrow[i] = To(value)
	}
	return bufferOf(narrow)
}

func intervals(v *vector.Vector) (*memory.Buffer, error) {
	const maxMicros = math.MaxInt64 / int64(time.Microsecond)
	values := make([]arrow.MonthDayNanoInterval, v.Len)
	for row, span := range v.Intervals() {
		if v.IsNull(row) {
			continue
		}
		if span.Micros > maxMicros || span.Micros < -maxMicros {
			return nil, sqlerr.New(sqlerr.IntervalFieldOverflow, "interval %s has more hours than Arrow holds",
				types.AppendInterval(nil, span))
		}
		values[row] = arrow.MonthDayNanoInterval{
			Months: span.Months, Days: span.Days, Nanoseconds: span.Micros * int64(time.Microsecond),
		}
	}
	return bufferOf(values), nil
}

// concatenate returns the rows end to end, in their text form unless they are bytea.
func concatenate(v *vector.Vector) (offsets []int32, bytes []byte) {
	size := 0
	for _, view := range v.Views() {
		size += view.Len()
	}
	offsets, bytes = make([]int32, v.Len+1), make([]byte, 0, size)
	for row := range v.Len {
		switch {
		case v.IsNull(row):
		case v.Type.Kind == types.Char || v.Type.IsReg():
			bytes = types.AppendBytes(bytes, v.Type, v.Bytes(row))
		default:
			bytes = append(bytes, v.Bytes(row)...)
		}
		offsets[row+1] = int32(len(bytes))
	}
	return offsets, bytes
}

// flatten returns where each of a vector's lists starts, and all their elements in order.
func flatten(to arrow.ListLikeType, v *vector.Vector) (*memory.Buffer, []arrow.ArrayData, error) {
	offsets, rows, elements := make([]int32, v.Len+1), []int32{}, vector.New(v.Type.Element())
	for row, r := range v.Ranges() {
		if v.IsNull(row) {
			r = vector.Range{}
		}
		if rows = r.Rows(rows); r.Shape != 0 {
			return nil, nil, types.ErrSeveralDimensions
		}
		offsets[row+1] = int32(len(rows))
	}
	elements.Gather(v.Elements(), rows)
	data, err := export(to.Elem(), elements)
	return bufferOf(offsets), []arrow.ArrayData{data}, err
}

func exportFields(to *arrow.StructType, v *vector.Vector) (fields []arrow.ArrayData, _ error) {
	if v.Type.Kind == types.Interval {
		return intervalParts(v), nil
	}
	for i, child := range v.Children() {
		field := vector.New(child.Type)
		field.Gather(child, vector.Sequence(v.Len))
		field.AddNulls(v)
		data, err := export(to.Field(i).Type, field)
		if err != nil {
			return nil, err
		}
		fields = append(fields, data)
	}
	return fields, nil
}

func wideDecimals(v *vector.Vector) *memory.Buffer {
	_, scale := v.Type.AsDecimal()
	values := make([]decimal256.Num, v.Len)
	for row := range values {
		if !v.IsNull(row) {
			values[row] = decimal256.FromBigInt(v.Number(row).Round(scale, types.Nearest).Unscaled())
		}
	}
	return bufferOf(values)
}

func timestampsOf(v *vector.Vector) (_ *memory.Buffer, err error) {
	if v.Layout() == types.Ints {
		return bufferOf(v.Ints()), nil
	}
	values := make([]int64, v.Len)
	for row := 0; row < v.Len && err == nil; row++ {
		if !v.IsNull(row) {
			values[row], err = types.NanosForFile(v.Numeric(row))
		}
	}
	return bufferOf(values), err
}

func bufferOf[T any](values []T) *memory.Buffer { return memory.NewBufferBytes(vector.AsBytes(values)) }

// IntervalStruct holds any interval, as its months, days and microseconds.
var IntervalStruct = arrow.StructOf(
	arrow.Field{Name: "m", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
	arrow.Field{Name: "d", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
	arrow.Field{Name: "u", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
)

func intervalParts(v *vector.Vector) (parts []arrow.ArrayData) {
	months, days, micros := make([]int32, v.Len), make([]int32, v.Len), make([]int64, v.Len)
	for row, span := range v.Intervals() {
		months[row], days[row], micros[row] = span.Months, span.Days, span.Micros
	}
	for i, values := range []*memory.Buffer{bufferOf(months), bufferOf(days), bufferOf(micros)} {
		parts = append(parts,
			array.NewData(IntervalStruct.Field(i).Type, v.Len, []*memory.Buffer{nil, values}, nil, 0, 0))
	}
	return parts
}
