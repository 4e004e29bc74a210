package types

import (
	"cmp"
	"encoding/binary"
	"iter"
	"math"
)

// In a [Value], an array, a map or a struct is packed: its elements or fields follow each other in Bytes, so
// the empty array is no bytes at all. Each is a tag and then what the tag says. Vectors hold no packed values.
const (
	nullTag  = iota
	wordTag  // 8 bytes
	pairTag  // 16 bytes
	bytesTag // a length of 4 bytes, and so many more
	shapeTag // a Shape, before the elements of an array of several dimensions
)

var packing = binary.LittleEndian

// AppendNullElement adds a NULL to a packed value.
func AppendNullElement(packed []byte) []byte { return append(packed, nullTag) }

// AppendIntElement adds a value in the Ints layout, other than a fixed-point one.
func AppendIntElement(packed []byte, x int64) []byte {
	return packing.AppendUint64(append(packed, wordTag), uint64(x))
}

// AppendBytesElement adds a string, or a value that is packed itself.
func AppendBytesElement(packed, value []byte) []byte {
	return append(packing.AppendUint32(append(packed, bytesTag), uint32(len(value))), value...)
}

// AppendNestedElement adds the packed value that appendBody appends.
func AppendNestedElement(packed []byte, appendBody func([]byte) []byte) []byte {
	packed = append(packed, bytesTag, 0, 0, 0, 0)
	start := len(packed)
	packed = appendBody(packed)
	packing.PutUint32(packed[start-4:], uint32(len(packed)-start))
	return packed
}

// AppendShape begins a packed array.
func AppendShape(packed []byte, shape Shape) []byte {
	if shape == 0 {
		return packed
	}
	return packing.AppendUint64(append(packed, shapeTag), uint64(shape))
}

// CutShape splits a packed array into its shape and its elements.
func CutShape(packed string) (Shape, string) {
	if packed == "" || packed[0] != shapeTag {
		return 0, packed
	}
	return Shape(packing.Uint64(bytesOf(packed[1:]))), packed[9:]
}

// AppendElement adds any value of type t, or NULL.
func AppendElement(packed []byte, t Type, v Value) []byte {
	switch layout := t.Layout(); {
	case v.Null:
		return AppendNullElement(packed)
	case t.IsFixedPoint() && v.Bytes == "":
		return appendWords(packed, v.Numeric.Lo, uint64(v.Numeric.Hi))
	case layout == Bools:
		return AppendIntElement(packed, int64(CompareBools(v.Bool, false)))
	case layout == Ints && v.Bytes == "":
		return AppendIntElement(packed, v.Int)
	case layout == Floats:
		return AppendIntElement(packed, int64(math.Float64bits(v.Float)))
	case layout == Intervals:
		span := v.Interval
		return appendWords(packed, uint64(span.Micros), uint64(span.Months)<<32|uint64(uint32(span.Days)))
	}
	return AppendBytesElement(packed, bytesOf(v.Bytes))
}

func appendWords(packed []byte, a, b uint64) []byte {
	return packing.AppendUint64(packing.AppendUint64(append(packed, pairTag), a), b)
}

// CutElement returns the first element, which has type t, and those after it. Its Bytes are part of packed.
func CutElement(t Type, packed string) (v Value, rest string) {
	body := bytesOf(packed[1:])
	switch packed[0] {
	case nullTag:
		return Null, packed[1:]
	case bytesTag:
		end := 5 + int(packing.Uint32(body))
		return Value{Bytes: packed[5:end]}, packed[end:]
	case pairTag:
		if a, b := packing.Uint64(body), packing.Uint64(body[8:]); t.Kind == Interval {
			v.Interval = IntervalValue{Months: int32(b >> 32), Days: int32(b), Micros: int64(a)}
		} else {
			v.Numeric = Int128{Lo: a, Hi: int64(b)}
		}
		return v, packed[17:]
	}
	switch word := packing.Uint64(body); t.Layout() {
	case Bools:
		v.Bool = word != 0
	case Floats:
		v.Float = math.Float64frombits(word)
	default:
		v.Int = int64(word)
	}
	return v, packed[9:]
}

// Elements yields the elements of an array, the entries of a map or the fields of a struct of type t.
func Elements(t Type, packed string) iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		_, rest := CutShape(packed)
		for i := 0; rest != ""; i++ {
			var v Value
			if v, rest = CutElement(t.partAt(i), rest); !yield(i, v) {
				return
			}
		}
	}
}

// partAt returns the type of a nested value's i-th element or field.
func (t Type) partAt(i int) Type { return t.parts.fields[min(i, len(t.parts.fields)-1)].Type }

// dimensionsOf returns those of a packed array.
func dimensionsOf(t Type, packed string) []int {
	shape, _ := CutShape(packed)
	n := 0
	for range Elements(t, packed) {
		n++
	}
	return shape.Dimensions(nil, n)
}

// compareNested goes element by element, with NULL last, and then by length and shape.
func compareNested(t Type, a, b string) int {
	shapeA, a := CutShape(a)
	shapeB, b := CutShape(b)
	for i := 0; a != "" && b != ""; i++ {
		var x, y Value
		part := t.partAt(i)
		x, a = CutElement(part, a)
		y, b = CutElement(part, b)
		order := CompareBools(x.Null, y.Null)
		if !x.Null && !y.Null {
			order = Compare(part, x, y)
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(shapeA.Rank(), shapeB.Rank()))
}
