package aggregate

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
)

// quantile gives the value at a fraction of the way through sorted rows.
type quantile func(c *collector, rows []int32, fraction float64) (types.Value, error)

func (q quantile) complete(f *function.Aggregate) { collection{finish: q.finish}.complete(f) }

// finish takes one fraction or an array of them.
func (q quantile) finish(c *collector, rows []int32) (types.Value, error) {
	fractions := c.value(1, rows[0])
	if fractions.Null || c.args.Columns[1].Type.Kind != types.Array {
		return q.at(c, rows, fractions)
	}
	var e types.Elements
	c.buffer = c.buffer[:0]
	for e.Reset(types.Of(types.Float8), c.args.Columns[1].Bytes(int(rows[0]))); e.Next(); {
		x, err := q.at(c, rows, e.Value())
		if err != nil {
			return types.Null, err
		}
		c.buffer = types.AppendElement(c.buffer, c.result.Element(), x)
	}
	return types.Value{Bytes: types.Borrow(c.buffer)}, function.CheckSize(int64(len(c.buffer)))
}

func (q quantile) at(c *collector, rows []int32, fraction types.Value) (types.Value, error) {
	switch x := fraction.Float; {
	case fraction.Null:
		return types.Null, nil
	case x >= 0 && x <= 1:
		return q(c, rows, x)
	default:
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", x)
	}
}

func discrete(c *collector, rows []int32, fraction float64) (types.Value, error) {
	return c.value(0, rows[max(int(math.Ceil(fraction*float64(len(rows))))-1, 0)]), nil
}

func continuous(c *collector, rows []int32, fraction float64) (types.Value, error) {
	whole, part := math.Modf(fraction * float64(len(rows)-1))
	low := c.value(0, rows[int(whole)])
	if part == 0 {
		return low, nil
	}
	high := c.value(0, rows[int(whole)+1])
	if c.args.Columns[0].Type.Kind == types.Interval {
		span, err := spanBetween(low.Span, high.Span, part)
		return types.Value{Span: span}, err
	}
	return types.Value{Float: low.Float + float64(part*(high.Float-low.Float))}, nil
}

// median sorts for itself, so that it needs no ORDER BY and can serve a window.
func (c *collector) median(rows []int32) (types.Value, error) {
	if v := c.args.Columns[0]; v.Layout() == types.Floats {
		sortRows(c, rows, v.Floats(), types.CompareFloats)
	} else {
		sortRows(c, rows, v.Spans(), types.Span.Compare)
	}
	return continuous(c, rows, 0.5)
}

// sortRows leaves the rows in any order if the task stops.
func sortRows[T any](c *collector, rows []int32, values []T, compare func(a, b T) int) {
	slices.SortFunc(rows, func(a, b int32) int {
		if !c.goesOn() {
			return 0
		}
		return compare(values[a], values[b])
	})
}

// mode gives the first of the longest runs in sorted rows.
func (c *collector) mode(rows []int32) (best types.Value, _ error) {
	longest := 0
	for start, end := 0, 0; start < len(rows) && c.stopped == nil; start = end {
		x := c.value(0, rows[start])
		for end < len(rows) && c.goesOn() && types.Compare(c.result, x, c.value(0, rows[end])) == 0 {
			end++
		}
		if end-start > longest {
			best, longest = x, end-start
		}
	}
	return best, nil
}
