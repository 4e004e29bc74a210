// Package binaryform writes and reads PostgreSQL's binary forms: of values, of rows,
// and of COPY's data. It is an engine part, not supported API.
package binaryform

import (
	"encoding/binary"
	"math"
	"time"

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
	// ipv4Family begins an address, as the next number does one of IPv6.
	ipv4Family = 2
	// nullLength stands in the place of a NULL's length.
	nullLength = math.MaxUint32
)

var order = binary.BigEndian

// NewEncoder returns an encoder for vectors of type t, for use by one goroutine.
func NewEncoder(t types.Type, zone *time.Location) textform.Encoder {
	switch {
	case t.Kind == types.Numeric:
		return func(dst []byte, v *vector.Vector, row int) []byte { return appendNumeric(dst, v.Number(row)) }
	case t.IsNested():
		var packed []byte
		return func(dst []byte, v *vector.Vector, row int) []byte {
			packed = v.Pack(packed[:0], row)
			return appendValue(dst, t, types.Value{Bytes: types.Borrow(packed)}, zone)
		}
	case t.HasNanos(), t.Kind == types.Enum:
	case t.Layout() == types.Ints:
		return func(dst []byte, v *vector.Vector, row int) []byte { return appendInt(dst, t, v.Ints()[row]) }
	case t.Layout() == types.Bytes:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			flat, entry := v.Entry(row)
			return appendBytes(dst, t, flat.Text(entry))
		}
	}
	return func(dst []byte, v *vector.Vector, row int) []byte { return appendValue(dst, t, v.Borrow(row), zone) }
}

func appendValue(dst []byte, t types.Type, v types.Value, zone *time.Location) []byte {
	if t.ShowsAsJSON() {
		return types.AppendJSON(dst, t, v, zone)
	}
	switch t.Kind {
	case types.Array:
		return appendArray(dst, t, v.Bytes, zone)
	case types.Struct:
		return appendRecord(dst, t, v.Bytes, zone)
	case types.TimestampNanos, types.TimestampTZNanos:
		return appendInt(dst, t.InMicros(), t.ValueForWire(v).Int)
	case types.Enum:
		return types.AppendText(dst, t, v, zone)
	case types.Bool:
		return append(dst, byte(types.CompareBools(v.Bool, false)))
	case types.Float4:
		return order.AppendUint32(dst, math.Float32bits(float32(v.Float)))
	case types.Float8:
		return order.AppendUint64(dst, math.Float64bits(v.Float))
	case types.Numeric:
		return appendNumeric(dst, v.Number(t))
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
	case types.TimeTZ:
		clock, offset := types.SplitTimeTZ(x)
		return order.AppendUint32(order.AppendUint64(dst, uint64(clock)), uint32(-offset/types.MicrosPerSecond))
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
	case t.Kind == types.JSONB, t.Kind == types.JSONPath:
		dst = append(dst, jsonbVersion)
	case t.Kind == types.QuotedChar:
		return append(dst, types.QuotedCharByte(value))
	case t.IsNetwork():
		p := types.Network(value)
		all, size := p.Addr().As16(), p.Addr().BitLen()/8
		dst = append(dst, ipv4Family+byte(vector.Count(p.Addr().Is6())), byte(p.Bits()),
			byte(vector.Count(t.Kind == types.Cidr)), byte(size))
		return append(dst, all[len(all)-size:]...)
	case t.IsReg():
		return order.AppendUint32(dst, types.RegOID(value))
	}
	return append(dst, value...)
}

// appendArray writes the number of dimensions, a flag for NULLs, the element type, the length and the
// first index of each dimension, and the elements.
func appendArray(dst []byte, t types.Type, packed string, zone *time.Location) []byte {
	count, hasNulls := 0, false
	shape, elements := types.CutShape(packed)
	var element types.Value
	for rest := elements; rest != ""; count++ {
		element, rest = types.CutElement(t.Element(), rest)
		hasNulls = hasNulls || element.Null
	}
	dimensions := shape.Dimensions(make([]int, 0, types.MaxDimensions), count)
	dst = order.AppendUint32(order.AppendUint32(dst, uint32(len(dimensions))), uint32(vector.Count(hasNulls)))
	dst = order.AppendUint32(dst, t.Element().OID())
	for i, length := range dimensions {
		dst = order.AppendUint32(order.AppendUint32(dst, uint32(length)), uint32(t.FirstSubscripts(shape)[i]))
	}
	for elements != "" {
		element, elements = types.CutElement(t.Element(), elements)
		dst = appendSized(dst, t.Element(), element, zone)
	}
	return dst
}

// appendRecord writes the number of fields, and each after its type.
func appendRecord(dst []byte, t types.Type, packed string, zone *time.Location) []byte {
	dst = order.AppendUint32(dst, uint32(len(t.Fields())))
	for i, field := range types.Elements(t, packed) {
		of := t.Fields()[i].Type
		dst = appendSized(order.AppendUint32(dst, of.OID()), of, field, zone)
	}
	return dst
}

func appendSized(dst []byte, t types.Type, v types.Value, zone *time.Location) []byte {
	if dst = order.AppendUint32(dst, nullLength); v.Null {
		return dst
	}
	start := len(dst)
	dst = appendValue(dst, t, v, zone)
	order.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst
}
