package aggregate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/hashtable"
	"github.com/stagecut/stagecut/internal/order"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/physical/plan"
)

// runningCall feeds one accumulator, through FILTER, DISTINCT and ORDER BY where the call has them.
type runningCall struct {
	Call
	task        *plan.Task
	accumulator function.Accumulator
	merges      bool

	// inputs are the states to merge, or the arguments followed by the ORDER BY keys.
	inputs []expr.Expr
	// first is where the inputs are among the grouper's values, unless there is a filter.
	first         int
	flat, decoded []*vector.Vector

	filter    *expr.Predicate
	evaluator *expr.Evaluator
	idOfRow   []int32

	// tagged rows are the inputs followed by their group's id. Seen holds the distinct
	// ones, and held those that wait to be sorted.
	tagged vector.Batch
	seen   *hashtable.Table
	held   *vector.Batch
	ids    []int32
	// spilled has the distinct rows that seen had no room for.
	spilled *plan.Split
}

func newRunningCall(call Call, accumulator function.Accumulator, merges bool, input []*expr.Column, task *plan.Task,
) *runningCall {
	c := &runningCall{Call: call, task: task, accumulator: accumulator, merges: merges}
	if slow, ok := accumulator.(function.Interruptible); ok {
		slow.SetCheckpoint(task.Checkpoint)
	}
	if c.inputs = expr.Refs(call.State); !merges {
		c.inputs = slices.Clone(call.Args)
		for _, key := range call.OrderBy {
			c.inputs = append(c.inputs, key.Column)
		}
	}
	inputTypes := expr.Types(c.inputs)
	c.flat, c.decoded = make([]*vector.Vector, len(c.inputs)), vector.NewBatch(inputTypes).Columns
	if call.Filter != nil && !merges {
		c.filter = expr.NewPredicate(expr.Conjuncts(call.Filter), input, task.Env)
		c.evaluator = expr.NewEvaluator(c.inputs, input, task.Env)
	}
	if !call.Distinct && len(call.OrderBy) == 0 {
		return c
	}
	taggedTypes := append(inputTypes, types.Of(types.Int4))
	c.tagged = *vector.NewBatch(taggedTypes)
	if call.Distinct {
		c.seen = hashtable.NewTable(taggedTypes)
	} else {
		c.held = vector.NewBatch(taggedTypes)
	}
	return c
}

// size returns the bytes of the rows that are held back.
func (c *runningCall) size() int64 {
	switch {
	case c.seen != nil:
		return c.seen.Size()
	case c.held != nil:
		return c.held.Size() + order.SortBytesPerRow*int64(c.held.Len)
	}
	return 0
}

// add takes a batch, the grouper's values for it, and its rows' groups, of which there are now so many.
func (c *runningCall) add(batch *vector.Batch, values []*vector.Vector, ids []int32, groups int) (err error) {
	c.accumulator.Grow(groups)
	if c.filter == nil {
		values = values[c.first : c.first+len(c.inputs)]
	} else if values, ids, err = c.applyFilter(batch, ids); err != nil || len(ids) == 0 {
		return err
	}
	if c.seen != nil || c.held != nil {
		return c.hold(values, ids)
	}
	for i, value := range values {
		c.flat[i] = value.Flat(c.decoded[i])
	}
	if c.merges {
		return c.accumulator.Merge(ids, c.flat)
	}
	return c.accumulator.Update(ids, c.flat)
}

func (c *runningCall) applyFilter(batch *vector.Batch, ids []int32) ([]*vector.Vector, []int32, error) {
	rows, err := c.filter.Select(batch)
	if err != nil || len(rows) == 0 {
		return nil, nil, err
	}
	c.idOfRow, c.ids = vector.Resize(c.idOfRow, batch.Len), vector.Resize(c.ids, len(rows))
	for i, row := range batch.Rows() {
		c.idOfRow[row] = ids[i]
	}
	for i, row := range rows {
		c.ids[i] = c.idOfRow[row]
	}
	values, err := c.evaluator.Eval(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows})
	return values, c.ids, err
}

// hold keeps rows until finish.
func (c *runningCall) hold(values []*vector.Vector, ids []int32) error {
	copy(c.tagged.Columns, values)
	tags := c.tagged.Columns[len(values)]
	tags.Reset(len(ids))
	for i, id := range ids {
		tags.Ints()[i] = int64(id)
	}
	if c.tagged.Len = len(ids); c.held != nil {
		c.held.Append(&c.tagged)
		return plan.CheckRows(c.held.Len, "Aggregate")
	}
	c.ids = vector.Resize(c.ids, len(ids))
	c.seen.Insert(c.tagged.Columns, c.ids)
	return plan.CheckRows(c.seen.Len(), "Aggregate")
}

// finish gives the accumulator the rows that were held back.
func (c *runningCall) finish(groups int) (err error) {
	c.accumulator.Grow(groups)
	if c.spilled != nil {
		return c.finishSpilled()
	}
	held := c.held
	if c.seen != nil {
		held = c.seen.Keys()
	}
	if held == nil {
		return nil
	}
	keys := make(order.Keys, len(c.OrderBy))
	for i, key := range c.OrderBy {
		keys[i] = order.Key{Column: len(c.Args) + i, Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	rows := held.Rows()
	if len(keys) > 0 {
		if rows, err = keys.Sort(held, c.task.Checkpoint); err != nil {
			return err
		}
	}
	return c.update(held, rows)
}

// update gives the accumulator some tagged rows.
func (c *runningCall) update(held *vector.Batch, rows []int32) error {
	return c.task.EmitRows(held, rows, func(batch *vector.Batch) error {
		c.ids = vector.Resize(c.ids, batch.Len)
		for i, tag := range batch.Columns[len(c.inputs)].Ints() {
			c.ids[i] = int32(tag)
		}
		return c.accumulator.Update(c.ids, batch.Columns[:len(c.Args)])
	})
}
