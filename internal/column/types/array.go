package types

import (
	"bytes"
	"encoding/binary"
	"math"
)

// An array is the concatenation of its elements, so the empty array is no bytes at all.
// An element is a tag and, unless it is NULL, a form of its value that sorts as bytes:
//
//	Bools    one byte
//	Ints     8 bytes, big-endian, the sign bit flipped; a numeric always takes 16
//	Floats   8 bytes, with one zero and one NaN
//	Intervals    the length in 16 bytes, then months and days, which only break ties
//	Bytes    the bytes, 0 and 1 written as 1 1 and 1 2, and then a 0
const (
	valueTag = 1
	nullTag  = 2
	escape   = 1
	signBit  = 1 << 63
)

// AppendNullElement adds a NULL to an array.
func AppendNullElement(array []byte) []byte { return append(array, nullTag) }

// AppendIntElement adds a value in the Ints layout, other than a numeric, to an array.
func AppendIntElement(array []byte, x int64) []byte {
	return binary.BigEndian.AppendUint64(append(array, valueTag), uint64(x)^signBit)
}

// AppendBytesElement adds a value in the Bytes layout to an array.
func AppendBytesElement(array, value []byte) []byte {
	array = append(array, valueTag)
	for _, c := range value {
		if c <= escape {
			array, c = append(array, escape), c+1
		}
		array = append(array, c)
	}
	return append(array, 0)
}

// AppendElement adds any value, or NULL, to an array with elements of type t. It allocates nothing.
func AppendElement(array []byte, t Type, v Value) []byte {
	switch {
	case v.Null:
		return AppendNullElement(array)
	case t.Kind == Numeric:
		return appendWideElement(array, v.Numeric)
	}
	switch t.Layout() {
	case Bools:
		return append(array, valueTag, byte(CompareBools(v.Bool, false)))
	case Ints:
		return AppendIntElement(array, v.Int)
	case Floats:
		if math.IsNaN(v.Float) {
			v.Float = math.NaN()
		} else if v.Float == 0 {
			v.Float = 0
		}
		return AppendIntElement(array, flipNegative(int64(math.Float64bits(v.Float))))
	case Intervals:
		array = binary.BigEndian.AppendUint32(appendWideElement(array, v.Interval.Length()), uint32(v.Interval.Months))
		return binary.BigEndian.AppendUint32(array, uint32(v.Interval.Days))
	default:
		return AppendBytesElement(array, bytesOf(v.Bytes))
	}
}

func appendWideElement(array []byte, x Int128) []byte {
	return binary.BigEndian.AppendUint64(AppendIntElement(array, x.Hi), x.Lo)
}

// flipNegative turns a float's bits into an integer of the same order, and back.
func flipNegative(x int64) int64 { return x ^ x>>63&math.MaxInt64 }

// Elements steps through an array. The zero value is ready for Reset.
type Elements struct {
	layout        Layout
	element, rest []byte
	unescaped     []byte
}

// elementWidths counts the tag too.
var elementWidths = [...]int{Bools: 2, Ints: 9, Floats: 9, Wides: 17, Intervals: 25}

// Reset places e before the first element of an array with elements of type t.
func (e *Elements) Reset(t Type, array []byte) {
	e.layout, e.rest = t.Layout(), array
	if t.Kind == Numeric {
		e.layout = Wides
	}
}

// Next moves to the next element, and reports whether there is one.
func (e *Elements) Next() bool {
	var width int
	switch {
	case len(e.rest) == 0:
		return false
	case e.rest[0] == nullTag:
		width = 1
	case e.layout == Bytes:
		width = bytes.IndexByte(e.rest, 0) + 1
	default:
		width = elementWidths[e.layout]
	}
	e.element, e.rest = e.rest[:width], e.rest[width:]
	return true
}

// Encoded returns the element as an array of one. Equal elements have equal encodings.
func (e *Elements) Encoded() []byte { return e.element }

// IsNull reports whether the element is NULL.
func (e *Elements) IsNull() bool { return e.element[0] == nullTag }

// Value returns the element. Its Bytes are borrowed, and valid only until Next.
func (e *Elements) Value() Value {
	if e.IsNull() {
		return Null
	}
	body := e.element[1:]
	switch e.layout {
	case Bools:
		return Value{Bool: body[0] != 0}
	case Bytes:
		return Value{Bytes: Borrow(e.unescape(body[:len(body)-1]))}
	case Ints:
		return Value{Int: readInt(body)}
	case Floats:
		return Value{Float: math.Float64frombits(uint64(flipNegative(readInt(body))))}
	case Wides:
		return Value{Numeric: Int128{Hi: readInt(body), Lo: binary.BigEndian.Uint64(body[8:])}}
	default:
		span := IntervalValue{
			Months: int32(binary.BigEndian.Uint32(body[16:])), Days: int32(binary.BigEndian.Uint32(body[20:])),
		}
		span.Micros = int64(binary.BigEndian.Uint64(body[8:]) - span.Length().Lo)
		return Value{Interval: span}
	}
}

func readInt(b []byte) int64 { return int64(binary.BigEndian.Uint64(b) ^ signBit) }

func (e *Elements) unescape(body []byte) []byte {
	if bytes.IndexByte(body, escape) < 0 {
		return body
	}
	e.unescaped = e.unescaped[:0]
	for i := 0; i < len(body); i++ {
		c := body[i]
		if c == escape {
			i++
			c = body[i] - 1
		}
		e.unescaped = append(e.unescaped, c)
	}
	return e.unescaped
}

// ArrayLen counts an array's elements, which are of type t.
func ArrayLen(t Type, array []byte) int {
	var e Elements
	n := 0
	for e.Reset(t, array); e.Next(); {
		n++
	}
	return n
}
