package array

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// The subscripts that stand for a bound that a slice leaves out.
const (
	NoLowerBound = math.MinInt32
	NoUpperBound = math.MaxInt32
)

// Assign returns the function that replaces an element or a slice. It takes the array, the new value, and one
// subscript or a pair of them for each dimension.
func Assign(args []types.Type, isSlice bool) *function.Scalar {
	name := map[bool]string{false: "array_set", true: "array_set_slice"}[isSlice]
	return &function.Scalar{
		Name: name, Args: args, Result: args[0], Nulls: function.NullsSeen,
		New: maker(func(c *call) error { return c.assign(isSlice) }),
	}
}

// span is the subscripts from first to last.
type span struct{ first, last int }

func subscriptError(message string) error {
	return sqlerr.New(sqlerr.ArraySubscriptError, "%s", message)
}

func (c *call) assign(isSlice bool) error {
	var spans []span
	for arg := 2; arg < len(c.args); arg += 1 + vector.Count(isSlice) {
		last := arg + vector.Count(isSlice)
		if c.isNull(arg) || c.isNull(last) {
			return sqlerr.New(sqlerr.NullValueNotAllowed, "array subscript in assignment must not be null")
		}
		spans = append(spans, span{int(c.integer(arg)), int(c.integer(last))})
	}
	source, given := c.args[1], vector.Range{First: int32(c.row), Len: 1}
	old, held := c.list(0)
	if isSlice && c.isNull(1) {
		if c.isNull(0) {
			return function.ErrNull
		}
		c.add(old, held)
		c.made.Shape = held.Shape
		return nil
	} else if isSlice {
		source, given = c.list(1)
	}
	dimensions, spans, err := extended(c.dimensions(new(lengths), 0), spans, isSlice)
	if err != nil {
		return err
	}
	total, null := 1, vector.New(c.out.Type.Element())
	for _, length := range dimensions {
		if total *= length; total > function.MaxValueBytes/8 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)",
				function.MaxValueBytes/8)
		}
	}
	null.Fill(types.Null, 1)
	for at := range total {
		switch isAssigned := covers(spans, dimensions, at); {
		case isAssigned && given.Len == 0:
			return subscriptError("source array too small")
		case isAssigned:
			c.add(source, vector.Range{First: given.First, Len: 1})
			given.First, given.Len = given.First+1, given.Len-1
		case at < int(held.Len):
			c.add(old, vector.Range{First: held.First + int32(at), Len: 1})
		default:
			c.add(null, vector.Range{Len: 1})
		}
	}
	c.made.Shape = types.ShapeOf(dimensions)
	return nil
}

// extended returns an array's dimensions after an assignment, and a whole span for each. Only an empty array, or one of
// one dimension, can grow.
func extended(old []int, spans []span, isSlice bool) (dimensions []int, _ []span, _ error) {
	if len(old) > 0 && (len(spans) > len(old) || len(spans) < len(old) && !isSlice) {
		return nil, nil, subscriptError("wrong number of array subscripts")
	}
	for len(spans) < len(old) {
		spans = append(spans, span{NoLowerBound, NoUpperBound})
	}
	for i := range spans {
		s, length := &spans[i], 0
		if len(old) > 0 {
			length = old[i]
		}
		if isOpen := s.first == NoLowerBound || s.last == NoUpperBound; isSlice && isOpen {
			if length == 0 {
				return nil, nil, subscriptError("array slice subscript must provide both boundaries")
			}
			s.close(length)
		}
		switch {
		case s.first > s.last:
			return nil, nil, subscriptError("upper bound cannot be less than lower bound")
		case len(old) > 1 && (s.first < 1 || s.last > length):
			return nil, nil, subscriptError("array subscript out of range")
		case s.first < 1 || length == 0 && s.first > 1:
			return nil, nil, sqlerr.Unsupported("an array with explicit bounds").
				WithDetail("The assignment would make an array whose first subscript is %d.", s.first)
		}
		dimensions = append(dimensions, max(length, s.last))
	}
	return dimensions, spans, nil
}

// close gives a span the bounds that it lacks.
func (s *span) close(length int) {
	if s.first == NoLowerBound {
		s.first = 1
	}
	if s.last == NoUpperBound {
		s.last = length
	}
}

// covers reports whether spans hold the element at some place, counted from 0 through all dimensions.
func covers(spans []span, dimensions []int, at int) bool {
	for i, s := range slices.Backward(spans) {
		if subscript := at%dimensions[i] + 1; subscript < s.first || subscript > s.last {
			return false
		}
		at /= dimensions[i]
	}
	return true
}
