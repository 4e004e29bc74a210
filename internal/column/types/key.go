package types

import (
	"encoding/binary"
	"math"
)

// A key is bytes that are equal for equal values, and sort as the values do. Values that have several forms,
// such as 1.0 and 1, are hashed and sorted by theirs. The buckets of stored tables depend on these bytes.
const (
	keyEnd   = 0
	keyValue = 1
	keyNull  = 2
	// keyMore follows a numeric's fixed-point part if that is not all of it.
	keyMore = 0xff
	signBit = 1 << 63
)

// HasKey reports whether t is jsonb or nested, whose values cannot be compared as they lie in memory.
func (t Type) HasKey() bool { return t.Kind == JSONB || t.parts != nil }

// AppendKey appends the key of a value that is not NULL.
func AppendKey(dst []byte, t Type, v Value) []byte {
	if t.parts == nil {
		return appendScalarKey(dst, t, v)
	}
	for i, element := range Elements(t, v.Bytes) {
		part := t.partAt(i)
		if element.Null {
			dst = append(dst, keyNull)
		} else if dst = AppendKey(append(dst, keyValue), part, element); part.Layout() == Lists {
			dst = append(dst, keyEnd, keyEnd)
		}
	}
	if shape, _ := CutShape(v.Bytes); shape != 0 {
		dst = binary.BigEndian.AppendUint64(append(dst, keyEnd), shape.Rank())
	}
	return dst
}

func appendScalarKey(dst []byte, t Type, v Value) []byte {
	switch layout := t.Layout(); {
	case t.Kind == JSONB:
		return appendJSONBKey(dst, v.Bytes)
	case t.IsFixedPoint() && v.Bytes == "":
		return appendWideKey(dst, v.Numeric)
	case t.Kind == Numeric:
		n := v.Number(t)
		floor, isExact := n.Floor(int(t.Scale))
		if dst = appendWideKey(dst, floor); !isExact {
			dst = n.AppendKey(append(dst, keyMore))
		}
		return dst
	case layout == Bools:
		return append(dst, byte(CompareBools(v.Bool, false)))
	case layout == Ints:
		return appendIntKey(dst, v.Int)
	case layout == Intervals:
		return appendWideKey(dst, v.Interval.Length())
	case layout == Floats:
		if v.Float += 0; math.IsNaN(v.Float) { // The sum is never -0.
			v.Float = math.NaN()
		}
		bits := int64(math.Float64bits(v.Float))
		return appendIntKey(dst, bits^bits>>63&math.MaxInt64)
	}
	for _, c := range bytesOf(v.Bytes) {
		if c <= 1 {
			dst, c = append(dst, 1), c+1
		}
		dst = append(dst, c)
	}
	return append(dst, keyEnd)
}

func appendIntKey(dst []byte, x int64) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(x)^signBit)
}

func appendWideKey(dst []byte, x Int128) []byte {
	return binary.BigEndian.AppendUint64(appendIntKey(dst, x.Hi), x.Lo)
}
