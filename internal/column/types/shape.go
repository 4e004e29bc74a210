package types

import (
	"encoding/binary"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// MaxDimensions is the most that an array can have.
const MaxDimensions = 6

// Shape says how an array's elements, which lie in one row, divide into dimensions. It holds the lengths of
// all but the first as varints, so it is 0 for one dimension.
type Shape uint64

// ShapeOf returns the shape of arrays with some dimensions. It raises an error for too many.
func ShapeOf(dimensions []int) Shape {
	if len(dimensions) > MaxDimensions {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(dimensions), MaxDimensions))
	}
	var packed []byte
	for i, length := range dimensions {
		if length == 0 {
			return 0
		}
		if i > 0 {
			packed = binary.AppendUvarint(packed, uint64(length))
		}
	}
	var word [8]byte
	if copy(word[:], packed) < len(packed) {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed"))
	}
	return Shape(binary.LittleEndian.Uint64(word[:]))
}

// Dimensions appends the lengths of an array of n elements. An empty one has none.
func (s Shape) Dimensions(dst []int, n int) []int {
	if n == 0 {
		return dst
	}
	first := len(dst)
	dst = append(dst, n)
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(s))
	for rest := word[:]; len(rest) > 0 && rest[0] != 0; {
		length, size := binary.Uvarint(rest)
		if size <= 0 || length == 0 {
			break
		}
		dst, rest = append(dst, int(length)), rest[size:]
		dst[first] /= int(length)
	}
	return dst
}

// ErrRaggedArray refuses an array whose rows differ in length.
var ErrRaggedArray = sqlerr.New(sqlerr.ArraySubscriptError,
	"multidimensional arrays must have array expressions with matching dimensions")

// ErrSeveralDimensions refuses an array for a format that has no such thing.
var ErrSeveralDimensions = sqlerr.Unsupported("an array of several dimensions outside PostgreSQL's forms").
	WithHint("Cast it to a list of lists, such as list(integer[]).")

// Rank orders the shapes of arrays with equal elements: fewer dimensions first, and then a shorter first one.
func (s Shape) Rank() uint64 {
	if s == 0 {
		return 0
	}
	var space [MaxDimensions]int
	inner, rowLength := s.Dimensions(space[:0], 1)[1:], 1
	for _, length := range inner {
		rowLength *= length
	}
	return uint64(len(inner))<<60 | uint64(^uint32(rowLength))<<28 | uint64(s)%(1<<28-57)
}
