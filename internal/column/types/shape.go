package types

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// MaxDimensions is the most that an array can have.
const MaxDimensions = 6

// Shape says how an array's elements, which lie in one row, divide into dimensions. It holds the lengths of
// all but the first as varints, then a zero, and then how far each dimension's first subscript is from 1, as signed
// varints. So it is 0 for an ordinary array.
type Shape uint64

// ShapeOf returns the shape of arrays with some dimensions, which start at 1 unless their first subscripts are given.
// It raises an error for too many.
func ShapeOf(dimensions []int, firsts ...int) Shape {
	if len(dimensions) > MaxDimensions {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(dimensions), MaxDimensions))
	}
	if len(dimensions) == 0 || slices.Contains(dimensions, 0) {
		return 0
	}
	var space [32]byte
	packed := space[:0]
	for _, length := range dimensions[1:] {
		packed = binary.AppendUvarint(packed, uint64(length))
	}
	packed = append(packed, 0)
	for i, first := range firsts[:min(len(firsts), len(dimensions))] {
		if packed = binary.AppendVarint(packed, int64(first)-1); first+dimensions[i] > math.MaxInt32 {
			sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "array lower bound is too large: %d", first))
		}
	}
	var word [8]byte
	if copy(word[:], packed) < len(bytes.TrimRight(packed, "\x00")) {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed"))
	}
	return Shape(binary.LittleEndian.Uint64(word[:]))
}

// Firsts returns the first subscript of each dimension.
func (s Shape) Firsts() [MaxDimensions]int {
	firsts := [MaxDimensions]int{1, 1, 1, 1, 1, 1}
	if s == 0 {
		return firsts
	}
	var word [8]byte
	binary.LittleEndian.PutUint64(word[:], uint64(s))
	_, rest, _ := bytes.Cut(word[:], []byte{0})
	for i := range firsts {
		distance, size := binary.Varint(rest)
		firsts[i], rest = 1+int(distance), rest[max(size, 0):]
	}
	return firsts
}

// AppendBounds writes the first and the last subscript of each dimension.
func AppendBounds(dst []byte, dimensions []int, firsts [MaxDimensions]int) []byte {
	for i, length := range dimensions {
		dst = fmt.Appendf(dst, "[%d:%d]", firsts[i], firsts[i]+length-1)
	}
	return dst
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
var ErrSeveralDimensions = sqlerr.Unsupported(
	"an array of several dimensions, or one that does not start at 1, outside PostgreSQL's forms").
	WithHint("Cast it to a list of lists, such as list(integer[]).")

// Rank orders the shapes of arrays with equal elements: fewer dimensions first, and then a shorter first one.
func (s Shape) Rank() uint64 {
	if s == 0 {
		return 0
	}
	if !s.HasRows() {
		return uint64(s.Firsts()[0] + 1<<32)
	}
	var space [MaxDimensions]int
	inner, rowLength := s.Dimensions(space[:0], 1)[1:], 1
	for _, length := range inner {
		rowLength *= length
	}
	return uint64(len(inner))<<60 | uint64(^uint32(rowLength))<<28 | uint64(s)%(1<<28-57)
}

// HasRows reports whether there are several dimensions.
func (s Shape) HasRows() bool { return byte(s) != 0 }

// Stacked returns the shape of an array whose rows have shape s and some dimensions.
func (s Shape) Stacked(rows int, dimensions []int) Shape {
	firsts := s.Firsts()
	return ShapeOf(append([]int{rows}, dimensions...), append([]int{1}, firsts[:]...)...)
}
