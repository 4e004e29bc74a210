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
	var bounds []span
	origins := c.firsts(0)
	for i, length := range c.dimensions(new(lengths), 0) {
		bounds = append(bounds, span{origins[i], origins[i] + length - 1})
	}
	bounds, spans, err := extended(bounds, spans, isSlice)
	if err != nil {
		return err
	}
	total, null := 1, vector.New(c.out.Type.Element())
	var dimensions, firsts []int
	for _, s := range bounds {
		dimensions, firsts = append(dimensions, s.length()), append(firsts, s.first)
		if total *= s.length(); total > function.MaxValueBytes/8 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)",
				function.MaxValueBytes/8)
		}
	}
	null.Fill(types.Null, 1)
	before := origins[0] - firsts[0] // how many elements are added in front
	for at := range total {
		switch isAssigned := covers(spans, bounds, at); {
		case isAssigned && given.Len == 0:
			return subscriptError("source array too small")
		case isAssigned:
			c.add(source, vector.Range{First: given.First, Len: 1})
			given.First, given.Len = given.First+1, given.Len-1
		case at >= before && at-before < int(held.Len):
			c.add(old, vector.Range{First: held.First + int32(at-before), Len: 1})
		default:
			c.add(null, vector.Range{Len: 1})
		}
	}
	c.made.Shape = types.ShapeOf(dimensions, firsts...)
	return nil
}

func (s span) length() int { return s.last - s.first + 1 }

// extended returns an array's bounds after an assignment, and a whole span for each dimension. Only an empty array, or
// one of one dimension, can grow.
func extended(old, spans []span, isSlice bool) (bounds, _ []span, _ error) {
	if len(old) > 0 && (len(spans) > len(old) || len(spans) < len(old) && !isSlice) {
		return nil, nil, subscriptError("wrong number of array subscripts")
	}
	spans = append(spans, old[min(len(spans), len(old)):]...)
	for i := range spans {
		s, held := &spans[i], spans[i]
		if len(old) > 0 {
			held = old[i]
		}
		if isOpen := s.first == NoLowerBound || s.last == NoUpperBound; isSlice && isOpen {
			if len(old) == 0 {
				return nil, nil, subscriptError("array slice subscript must provide both boundaries")
			}
			s.close(held)
		}
		whole := span{min(held.first, s.first), max(held.last, s.last)}
		switch {
		case s.first > s.last:
			return nil, nil, subscriptError("upper bound cannot be less than lower bound")
		case len(old) > 1 && whole != held:
			return nil, nil, subscriptError("array subscript out of range")
		}
		bounds = append(bounds, whole)
	}
	return bounds, spans, nil
}

// close gives a span the bounds that it lacks.
func (s *span) close(held span) {
	if s.first == NoLowerBound {
		s.first = held.first
	}
	if s.last == NoUpperBound {
		s.last = held.last
	}
}

// covers reports whether spans hold the element at some place, counted from 0 through all dimensions.
func covers(spans, bounds []span, at int) bool {
	for i, s := range slices.Backward(spans) {
		if subscript := at%bounds[i].length() + bounds[i].first; subscript < s.first || subscript > s.last {
			return false
		}
		at /= bounds[i].length()
	}
	return true
}
