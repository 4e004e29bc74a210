package expr

import (
	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// comparison is both a selector and a producer.
type comparison struct {
	op          Op
	left, right producer
	// inPlace says that both operands are there for every row, so none need be gathered.
	inPlace bool

	meter         function.Meter
	valid, passed []int32
	out           *vector.Vector
}

func (c compiler) comparison(op Op, left, right Expr) *comparison {
	if is[*Constant](left) {
		op, left, right = op.Swapped(), right, left
	}
	return &comparison{
		op: op, left: c.producer(left), right: c.producer(right),
		inPlace: is[*Column](left) && (is[*Column](right) || is[*Constant](right)),
		out:     c.vector(boolean), meter: function.Meter{Env: c.env},
	}
}

func (c *comparison) operands(batch *vector.Batch, rows []int32) (left, right *vector.Vector, err error) {
	if left, err = c.left.produce(batch, rows); err != nil {
		return nil, nil, err
	}
	right, err = c.right.produce(batch, rows)
	return left, right, err
}

func (c *comparison) pick(batch *vector.Batch, rows []int32) ([]int32, error) {
	computed, tested := rows, vector.Sequence(len(rows))
	if c.inPlace {
		computed, tested = vector.Sequence(batch.Len), rows
	}
	left, right, err := c.operands(batch, computed)
	if err != nil {
		return nil, err
	}
	passed := c.test(left, right, tested)
	if len(computed) < batch.Len {
		rowsAt(passed, rows)
	}
	return passed, nil
}

func (c *comparison) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	left, right, err := c.operands(batch, rows)
	if err != nil {
		return nil, err
	}
	c.out.Reset(len(rows))
	c.out.Zero()
	results := c.out.Bools()
	for _, i := range c.test(left, right, vector.Sequence(len(rows))) {
		results[i] = true
	}
	if c.op < Distinct {
		c.out.AddNulls(left)
		c.out.AddNulls(right)
	}
	return c.out, nil
}

// test returns those of rows for which the comparison is true.
func (c *comparison) test(left, right *vector.Vector, rows []int32) []int32 {
	c.passed = vector.Resize(c.passed, len(rows))
	// A comparison reads no more than the shorter operand, and a constant is on the right.
	if right.Dict != nil || !c.meter.Begin(right) {
		return c.testInto(c.passed, left, right, rows)
	}
	n := 0
	for i, row := range rows {
		c.meter.Row(int(row))
		n += len(c.testInto(c.passed[n:n+1], left, right, rows[i:i+1]))
	}
	return c.passed[:n]
}

func (c *comparison) testInto(passed []int32, left, right *vector.Vector, rows []int32) []int32 {
	if c.op >= Distinct {
		return selectDistinct(passed, left, right, rows, c.op == Distinct)
	}
	if left.Valid != nil || right.Valid != nil {
		c.valid = vector.SelectValid(vector.Resize(c.valid, len(rows)), left, rows)
		rows = vector.SelectValid(c.valid, right, c.valid)
	}
	switch layout := left.Layout(); {
	case len(rows) == 0:
		return passed[:0]
	case layout == types.Ints && right.Layout() == types.Ints:
		return simd.SelectCompared(passed, rows, left.Ints(), right.Ints(), orders[c.op])
	case layout == types.Floats:
		return selectFloats(passed, c.op, left.Floats(), right.Floats(), rows)
	case layout == types.Bytes && c.op <= Ne && !left.NeedsKey():
		return selectEqualStrings(passed, left, right, rows, c.op == Eq)
	}
	accepted, n := c.op.accepted(), 0
	for _, row := range rows {
		passed[n] = row
		n += accepted[vector.CompareRows(left, int(row), right, int(row))+1]
	}
	return passed[:n]
}

// accepted has a 1 for each of less, equal and greater that makes op true.
func (op Op) accepted() [3]int {
	return [...][3]int{Eq: {0, 1, 0}, Ne: {1, 0, 1}, Lt: {1, 0, 0}, Le: {1, 1, 0}, Gt: {0, 0, 1}, Ge: {0, 1, 1}}[op]
}

var orders = [...]simd.Order{
	Eq: simd.Equal, Ne: simd.Less | simd.Greater, Lt: simd.Less, Le: simd.Less | simd.Equal, Gt: simd.Greater,
	Ge: simd.Greater | simd.Equal,
}

func selectFloats(out []int32, op Op, left, right []float64, rows []int32) []int32 {
	accepted, n := op.accepted(), 0
	for _, row := range rows {
		a, b := left[row], right[row]
		order := vector.Count(a > b) - vector.Count(a < b)
		if order == 0 && a != b {
			order = types.CompareFloats(a, b)
		}
		out[n] = row
		n += accepted[order+1]
	}
	return out[:n]
}

func selectEqualStrings(out []int32, left, right *vector.Vector, rows []int32, wanted bool) []int32 {
	n := 0
	if left.Dict == nil && right.Dict == nil {
		xs, ys := left.Views(), right.Views()
		for _, row := range rows {
			x, y := &xs[row], &ys[row]
			out[n] = row
			n += vector.Count((x.Head == y.Head && vector.EqualViews(left, x, right, y)) == wanted)
		}
		return out[:n]
	}
	for _, row := range rows {
		a, i := left.Entry(int(row))
		b, j := right.Entry(int(row))
		x, y := &a.Views()[i], &b.Views()[j]
		out[n] = row
		n += vector.Count((x.Head == y.Head && vector.EqualViews(a, x, b, y)) == wanted)
	}
	return out[:n]
}

func selectDistinct(out []int32, left, right *vector.Vector, rows []int32, wanted bool) []int32 {
	n := 0
	for _, row := range rows {
		out[n] = row
		n += vector.Count(vector.SameKey(left, int(row), right, int(row)) != wanted)
	}
	return out[:n]
}
