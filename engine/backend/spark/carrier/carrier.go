// Package carrier says which Spark type holds each SQL type, and moves rows between our
// batches and the Arrow streams that Spark takes and gives. It is an engine part, not supported API.
//
// A value on Spark has the bits that it has here. So both kinds of timestamp are Spark's TIMESTAMP,
// in a session whose zone is UTC; a time is its microseconds; and an interval is a struct.
package carrier

import (
	"fmt"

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
	instant = form{"timestamp", arrow.FixedWidthTypes.Timestamp_us}

	forms = map[types.Kind]form{
		types.Bool: {"boolean", arrow.FixedWidthTypes.Boolean}, types.Int2: {"short", arrow.PrimitiveTypes.Int16},
		types.Int4: {"integer", arrow.PrimitiveTypes.Int32}, types.Int8: long, types.OID: long, types.Time: long,
		types.Float4: {"float", arrow.PrimitiveTypes.Float32}, types.Float8: {"double", arrow.PrimitiveTypes.Float64},
		types.Unknown: text, types.Text: text, types.Varchar: text, types.Name: text,
		types.QuotedChar: text, types.Char: text,
		types.JSON: text, types.JSONB: text, types.Bytea: binary, types.UUID: binary,
		types.Date: {"date", arrow.FixedWidthTypes.Date32}, types.Timestamp: instant, types.TimestampTZ: instant,
		types.Interval: {"struct<m: integer, d: integer, u: long>", arrowform.IntervalStruct},
	}
)

func formOf(t types.Type) form {
	switch t.Kind {
	case types.Numeric:
		return form{fmt.Sprintf("decimal(%d,%d)", t.Digits(), t.Scale),
			&arrow.Decimal128Type{Precision: int32(t.Digits()), Scale: int32(t.Scale)}}
	case types.Array:
		if element := formOf(t.Element()); element.arrow != nil && !t.Vector {
			return form{"array<" + element.spark + ">", arrow.ListOf(element.arrow)}
		}
	}
	return forms[t.Kind]
}

// SparkType returns the name of the Spark type that holds t, or "" if none does.
func SparkType(t types.Type) string { return formOf(t).spark }

// SQLType returns the type of a column that Spark has found in files, if it has one.
func SQLType(field arrow.Field) (_ types.Type, ok bool) {
	t, ok := arrowform.TypeOf(field)
	// A duration or a time would come back in another form than the one that holds it.
	return t, ok && t.Kind != types.Interval && t.Kind != types.Time && SparkType(t) != ""
}
