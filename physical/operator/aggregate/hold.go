package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/physical/plan"
)

// A call with DISTINCT or ORDER BY holds its rows back from the accumulator until it has seen them all.

// heldBack returns the tagged rows in memory, or nil for a call that holds none.
func (c *runningCall) heldBack() *vector.Batch {
	if c.seen != nil {
		return c.seen.Keys()
	}
	return c.held
}

// size returns the bytes of the rows that are held back, with those that finish will need.
func (c *runningCall) size() int64 {
	held := c.heldBack()
	if held == nil {
		return 0
	}
	bytes := held.Size()
	if c.seen != nil {
		bytes = c.seen.Size()
	}
	if c.Func.Collects {
		bytes += held.DataSize()
	}
	return bytes + c.sortBytes(held.Len)
}

func (c *runningCall) sortBytes(rows int) int64 {
	if c.runs == nil {
		return 0
	}
	return order.SortBytesPerRow * int64(rows)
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
		if err := c.held.MakeRoom(len(ids), c.task.Checkpoint); err != nil {
			return err
		}
		c.held.Append(&c.tagged)
		return plan.CheckRows(c.held.Len, "Aggregate")
	}
	c.ids = vector.Resize(c.ids, len(ids))
	c.seen.Insert(c.tagged.Columns, c.ids)
	return plan.CheckRows(c.seen.Len(), "Aggregate")
}

// finish gives the accumulator the rows that were held back. It calls freed if it moves those in memory to disk first.
func (c *runningCall) finish(groups int, freed func()) error {
	c.accumulator.Grow(groups)
	if c.spilled != nil {
		if err := c.finishSpilled(freed); err != nil {
			return err
		}
	}
	held := c.heldBack()
	if held == nil {
		return nil
	}
	if c.runs == nil {
		return c.passOn(held)
	}
	if _, selects := c.selectionKey(c.accumulator); selects && c.runs.IsEmpty() && order.Selectable(held.Columns[0]) {
		return c.selectHeld(groups)
	}
	if err := c.count(held); err != nil {
		return err
	}
	return c.runs.Finish(held, func() { c.forget(); freed() }, c.update)
}

// count shows tagged rows to an accumulator that wants to know their number ahead.
func (c *runningCall) count(tagged *vector.Batch) error {
	ranking, ok := c.accumulator.(function.Ranking)
	if !ok {
		return nil
	}
	return c.task.EmitRows(tagged, tagged.Rows(), func(batch *vector.Batch) error {
		return ranking.Count(c.untag(batch))
	})
}

func (c *runningCall) update(tagged *vector.Batch) error {
	return c.accumulator.Update(c.untag(tagged))
}

func (c *runningCall) untag(tagged *vector.Batch) (groups []int32, args []*vector.Vector) {
	c.ids = vector.Resize(c.ids, tagged.Len)
	for i, tag := range tagged.Columns[len(c.inputs)].Ints() {
		c.ids[i] = int32(tag)
	}
	return c.ids, c.args.complete(tagged.Columns[:len(c.varying())])
}

// varying returns the arguments without the constants at their end, such as a delimiter, if the call holds rows back.
func (c Call) varying() []expr.Expr {
	args := c.Args
	for len(args) > 1 && (c.Distinct || len(c.OrderBy) > 0) {
		if _, isConstant := args[len(args)-1].(*expr.Constant); !isConstant {
			break
		}
		args = args[:len(args)-1]
	}
	return args
}

// arguments puts back what varying leaves out.
type arguments struct {
	constants []expr.Expr
	all       []*vector.Vector
}

func newArguments(call Call) *arguments {
	return &arguments{constants: call.Args[len(call.varying()):], all: vector.NewBatch(expr.Types(call.Args)).Columns}
}

func (a *arguments) complete(varying []*vector.Vector) []*vector.Vector {
	for i, constant := range a.all[copy(a.all, varying):] {
		if rows := varying[0].Len; constant.Len != rows {
			constant.Fill(a.constants[i].(*expr.Constant).Value, rows)
		}
	}
	return a.all
}
