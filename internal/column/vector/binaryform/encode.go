// Package binaryform writes and reads PostgreSQL's binary forms: of values, of rows,
// and of COPY's data. It is an engine part, not supported API.
package binaryform

import (
	"encoding/binary"
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

const (
	// epochDays is 2000-01-01, from which binary dates and timestamps count.
	epochDays   = 10957
	epochMicros = epochDays * types.MicrosPerDay
	// jsonbVersion precedes the text of a jsonb.
	jsonbVersion = 1
	// nullLength stands in the place of a NULL's length.
	nullLength = math.MaxUint32
)

var order = binary.BigEndian

// NewEncoder returns an encoder for vectors of type t, for use by one goroutine.
func NewEncoder(t types.Type) textform.Encoder {
	switch {
	case t.Kind == types.Numeric:
		return func(dst []byte, v *vector.Vector, row int) []byte { return appendNumeric(dst, t, v.Numeric(row)) }
	case t.Kind == types.Array:
		var elements types.Elements
		return func(dst []byte, v *vector.Vector, row int) []byte {
			flat, entry := v.Entry(row)
			elements.Reset(t.Element(), flat.Bytes(entry))
			return appendArray(dst, t, &elements)
		}
	case t.Layout() == types.Ints:
		return func(dst []byte, v *vector.Vector, row int) []byte { return appendInt(dst, t, v.Ints()[row]) }
	case t.Layout() == types.Bytes:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			flat, entry := v.Entry(row)
			return appendBytes(dst, t, flat.Text(entry))
		}
	}
	return func(dst []byte, v *vector.Vector, row int) []byte { return appendValue(dst, t, v.Value(row)) }
}

func appendValue(dst []byte, t types.Type, v types.Value) []byte {
	switch t.Kind {
	case types.Bool:
		return append(dst, byte(types.CompareBools(v.Bool, false)))
	case types.Float4:
		return order.AppendUint32(dst, math.Float32bits(float32(v.Float)))
	case types.Float8:
		return order.AppendUint64(dst, math.Float64bits(v.Float))
	case types.Numeric:
		return appendNumeric(dst, t, v.Numeric)
	case types.Interval:
		dst = order.AppendUint64(dst, uint64(v.Interval.Micros))
		return order.AppendUint32(order.AppendUint32(dst, uint32(v.Interval.Days)), uint32(v.Interval.Months))
	}
	if t.Layout() == types.Ints {
		return appendInt(dst, t, v.Int)
	}
	return appendBytes(dst, t, v.Bytes)
}

func appendInt(dst []byte, t types.Type, x int64) []byte {
	// On the wire -infinity is the least integer, which is one below ours.
	switch t.Kind {
	case types.Date:
		if types.IsFiniteDate(x) {
			x -= epochDays
		} else if x < 0 {
			x = math.MinInt32
		}
	case types.Timestamp, types.TimestampTZ:
		if types.IsFiniteTimestamp(x) {
			x -= epochMicros
		} else if x < 0 {
			x = math.MinInt64
		}
	}
	switch t.WireLength() {
	case 2:
		return order.AppendUint16(dst, uint16(x))
	case 4:
		return order.AppendUint32(dst, uint32(x))
	}
	return order.AppendUint64(dst, uint64(x))
}

func appendBytes(dst []byte, t types.Type, value string) []byte {
	switch {
	case t.Kind == types.Char:
		return types.AppendText(dst, t, types.Value{Bytes: value}, nil)
	case t.Kind == types.JSONB:
		dst = append(dst, jsonbVersion)
	case t.Kind == types.QuotedChar && value == "":
		return append(dst, 0)
	case t.IsReg():
		return order.AppendUint32(dst, types.RegOID(value))
	}
	return append(dst, value...)
}

func firstIndex(array types.Type) int {
	if array.Vector {
		return 0
	}
	return 1
}

// appendArray writes the dimensions, a flag for NULLs, the element type and, unless the
// array is empty, its length, its first index and its elements.
func appendArray(dst []byte, t types.Type, elements *types.Elements) []byte {
	const dimensionsAt, flagAt, lengthAt = 0, 4, 12
	header, element := len(dst), t.Element()
	dst = order.AppendUint32(order.AppendUint64(dst, 0), element.OID())
	for length := uint32(1); elements.Next(); length++ {
		if length == 1 {
			order.PutUint32(dst[header+dimensionsAt:], 1)
			dst = order.AppendUint32(order.AppendUint32(dst, 0), uint32(firstIndex(t)))
		}
		order.PutUint32(dst[header+lengthAt:], length)
		if dst = order.AppendUint32(dst, nullLength); elements.IsNull() {
			order.PutUint32(dst[header+flagAt:], 1)
			continue
		}
		start := len(dst)
		dst = appendValue(dst, element, elements.Value())
		order.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}
