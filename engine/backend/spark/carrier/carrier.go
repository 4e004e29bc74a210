// Package carrier says which Spark type holds each SQL type, and moves rows between our
// batches and the Arrow streams that Spark takes and gives. It is an engine part, not supported API.
//
// A value on Spark has the bits that it has here. So both kinds of timestamp are Spark's TIMESTAMP,
// in a session whose zone is UTC; a time is its microseconds; an interval is a struct; a map is
// an array of its entries; and a timestamp of nanoseconds is their number.
package carrier

import (
	"fmt"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
)

type form struct {
	spark string
	arrow arrow.DataType
}

var (
	long    = form{"long", arrow.PrimitiveTypes.Int64}
	text    = form{"string", arrow.BinaryTypes.String}
	binary  = form{"binary", arrow.BinaryTypes.Binary}
	nanos   = form{"decimal(38,0)", &arrow.Decimal128Type{Precision: types.MaxPrecision}}
	instant = form{"timestamp", arrow.FixedWidthTypes.Timestamp_us}

	forms = map[types.Kind]form{
		types.Bool: {"boolean", arrow.FixedWidthTypes.Boolean}, types.Int2: {"short", arrow.PrimitiveTypes.Int16},
		types.Int4: {"integer", arrow.PrimitiveTypes.Int32}, types.Int8: long, types.OID: long, types.Time: long,
		types.Float4: {"float", arrow.PrimitiveTypes.Float32}, types.Float8: {"double", arrow.PrimitiveTypes.Float64},
		types.Unknown: text, types.Text: text, types.Varchar: text, types.Name: text,
		types.QuotedChar: text, types.Char: text,
		types.JSON: text, types.JSONB: text, types.Bytea: binary, types.UUID: binary,
		types.Date: {"date", arrow.FixedWidthTypes.Date32}, types.Timestamp: instant,
		types.TimestampNanos: nanos, types.TimestampTZNanos: nanos,
		types.TimestampTZ: instant,
		types.Interval:    {"struct<m: integer, d: integer, u: long>", arrowform.IntervalStruct},
	}
)

func formOf(t types.Type) form {
	switch t.Kind {
	case types.Numeric:
		if t.Wide.Precision > 0 {
			break
		}
		return form{fmt.Sprintf("decimal(%d,%d)", t.Digits(), t.Scale),
			&arrow.Decimal128Type{Precision: int32(t.Digits()), Scale: int32(t.Scale)}}
	case types.Struct:
		// Fields go by number, so that no name of a user's reaches Spark.
		names, fields := make([]string, len(t.Fields())), make([]arrow.Field, len(t.Fields()))
		for i, field := range t.Fields() {
			member := formOf(field.Type)
			if fields[i] = (arrow.Field{Name: FieldName(i), Type: member.arrow, Nullable: true}); member.arrow == nil {
				return form{}
			}
			names[i] = FieldName(i) + ": " + member.spark
		}
		return form{"struct<" + strings.Join(names, ", ") + ">", arrow.StructOf(fields...)}
	case types.Array, types.Map:
		if element := formOf(t.Element()); element.arrow != nil && !t.Vector {
			return form{"array<" + element.spark + ">", arrow.ListOf(element.arrow)}
		}
	}
	return forms[t.Kind]
}

// FieldName returns what Spark calls a struct's field.
func FieldName(index int) string { return fmt.Sprint("f", index) }

// SparkType returns the name of the Spark type that holds t, or "" if none does.
func SparkType(t types.Type) string { return formOf(t).spark }

// SQLType returns the type of a column that Spark has found in files, if it has one.
func SQLType(field arrow.Field) (_ types.Type, ok bool) {
	t, ok := arrowform.TypeOf(field)
	// A duration or a time would come back in another form than the one that holds it.
	return t, ok && t.Kind != types.Interval && t.Kind != types.Time && t.Kind != types.Map && !t.ShowsAsJSON() &&
		SparkType(t) != ""
}
