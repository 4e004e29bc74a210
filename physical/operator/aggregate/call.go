package aggregate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/physical/operator/sort"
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
	// runs is nil if the rows need no order.
	runs *sort.Runs
	// args adds to rows that were held back the constants that were not.
	args *arguments
}

func newRunningCall(call Call, accumulator function.Accumulator, merges bool, input []*expr.Column, task *plan.Task,
) *runningCall {
	c := &runningCall{Call: call, task: task, accumulator: accumulator, merges: merges}
	var keys order.Keys
	if c.inputs = expr.Refs(call.State); !merges {
		c.inputs, keys = call.sortedInputs()
	}
	inputTypes := expr.Types(c.inputs)
	c.flat, c.decoded = make([]*vector.Vector, len(c.inputs)), task.NewBatch(inputTypes).Columns
	if call.Filter != nil && !merges {
		c.filter = expr.NewPredicate(expr.Conjuncts(call.Filter), input, task.Env)
		c.evaluator = expr.NewEvaluator(c.inputs, input, task.Env)
	}
	if !call.Distinct && keys == nil {
		return c
	}
	taggedTypes := append(inputTypes, types.Of(types.Int4))
	c.args = newArguments(call)
	c.tagged = *vector.NewBatch(taggedTypes)
	if call.Distinct {
		c.seen = hashtable.NewTable(taggedTypes)
	} else {
		c.held = vector.NewBatch(taggedTypes)
	}
	if keys != nil {
		c.runs = sort.NewRuns(task, keys, taggedTypes, "Aggregate")
	}
	return c
}

// sortedInputs returns the arguments that vary followed by the other keys of the call's order, and that order.
func (c Call) sortedInputs() (inputs []expr.Expr, keys order.Keys) {
	if inputs = slices.Clone(c.varying()); c.Func.Ascending {
		return inputs, order.Keys{{}}
	}
	if c.Func.Has(function.Ranks) {
		return inputs, order.Keys{{Descending: c.OrderBy[0].Descending}}
	}
	for _, key := range c.OrderBy {
		at := slices.Index(inputs, expr.Expr(key.Column))
		if at < 0 {
			at, inputs = len(inputs), append(inputs, key.Column)
		}
		keys = append(keys, order.Key{Column: at, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return inputs, keys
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
