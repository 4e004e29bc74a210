package exec

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/plan"
)

func (t *translator) aggregate(n *logical.Aggregate) *plan.Node {
	op := aggregate.New(n.Keys, n.Calls)
	t.noteTops(n.Input, extremes(n)...)
	input := t.translate(n.Input, expr.Columns(logical.Expressions(n)...))
	if len(n.Keys) == 0 && n.Sets == nil && t.isWorthSharing(input.Rows) {
		op, input = t.withPercentiles(op, input)
	}
	if n.Sets == nil && op.Mergeable() {
		return t.node(n, op, op.Columns(), input)
	}

	// The keys must be columns, since an Exchange or the grouping sets come before the grouping.
	keys := slices.Clone(n.Keys)
	if n.Sets != nil {
		for i, key := range keys {
			keys[i].Column = logical.Fresh(key.Column)
		}
	}
	read := expr.Columns(logical.Expressions(&logical.Aggregate{Calls: n.Calls})...)
	read = slices.DeleteFunc(read, func(c *expr.Column) bool { return slices.Contains(expr.Targets(keys), c) })
	input = project(input, slices.Concat(keys, expr.Keep(read)))
	op.Keys = expr.Keep(expr.Targets(n.Keys))
	if n.Sets == nil {
		return t.node(n, op, op.Columns(), input)
	}

	if op.Mergeable() {
		return t.groupingSets(n, op, expr.Targets(keys), input)
	}
	op.Keys, op.Seeds = append(op.Keys, expr.Assignment{Column: n.SetID, Expr: n.SetID}), emptySets(n)
	expand := &rowwise.Expand{Copies: setRows(n, expr.Targets(keys), ownSlots(n), read)}
	sets := t.node(n, expand, slices.Concat(expr.Targets(op.Keys), read), input)
	sets.Rows = input.Rows * float64(len(n.Sets))
	return t.node(n, op, op.Columns(), sets)
}

// groupingSets merges partial results of each set. The input has the keys as columns.
func (t *translator) groupingSets(n *logical.Aggregate, op *aggregate.Aggregate, keys []*expr.Column, input *plan.Node,
) *plan.Node {
	slots := sharedSlots(n)
	items := expr.Keep(n.Columns())
	op.Keys, op.ReadsStates = nil, true
	for i, key := range n.Keys {
		if slots[i] == len(op.Keys) {
			op.Keys = append(op.Keys, expr.Assignment{Column: key.Column, Expr: key.Column})
		}
		items[i].Expr = op.Keys[slots[i]].Column
	}
	states := (&aggregate.Aggregate{Calls: op.Calls, WritesStates: true}).Columns()
	partial := &aggregate.Sets{
		Calls: op.Calls, Copies: setRows(n, keys, slots, states), Keys: len(op.Keys), Valued: n.Valued,
	}
	op.Keys = append(op.Keys, expr.Assignment{Column: n.SetID, Expr: n.SetID})
	sets := t.node(n, partial, slices.Concat(expr.Targets(op.Keys), states), input)
	return project(t.node(n, op, op.Columns(), sets), items)
}

// ownSlots gives each key a column of its own in the rows of grouping sets.
func ownSlots(n *logical.Aggregate) []int {
	slots := make([]int, len(n.Keys))
	for i := range slots {
		slots[i] = i
	}
	return slots
}

// sharedSlots lets keys of one type share a column if each is read only in its own sets, and no set has both. So
// many DISTINCT aggregates do not make wide rows.
func sharedSlots(n *logical.Aggregate) []int {
	if n.Valued == nil {
		return ownSlots(n)
	}
	setsOf := make([][]int, len(n.Keys))
	for id, set := range n.Sets {
		for _, key := range set {
			setsOf[key] = append(setsOf[key], id)
		}
	}
	type slot struct {
		of   types.Type
		sets []int
	}
	var made []slot
	slots := make([]int, len(n.Keys))
	for i, key := range n.Keys {
		own := slot{key.Column.Of, setsOf[i]}
		if slices.ContainsFunc(own.sets, func(id int) bool { return n.Valued[id] }) || own.sets == nil {
			own.of = types.Type{} // It shares with none.
		}
		slots[i] = slices.IndexFunc(made, func(other slot) bool {
			return own.of == key.Column.Of && other.of == own.of &&
				!slices.ContainsFunc(own.sets, func(id int) bool { return slices.Contains(other.sets, id) })
		})
		if slots[i] < 0 {
			slots[i], made = len(made), append(made, slot{of: own.of})
		}
		made[slots[i]].sets = append(made[slots[i]].sets, own.sets...)
	}
	return slots
}

// setRows returns, for each grouping set, its keys in their slots with NULL in the others, its number, and the rest.
func setRows(n *logical.Aggregate, keys []*expr.Column, slots []int, rest []*expr.Column) (rows [][]expr.Expr) {
	var nulls []expr.Expr
	for i, key := range keys {
		if slots[i] == len(nulls) {
			nulls = append(nulls, expr.Null(key.Of))
		}
	}
	for id, set := range n.Sets {
		row := slices.Clone(nulls)
		for _, key := range set {
			row[slots[key]] = keys[key]
		}
		row = append(row, &expr.Constant{Value: types.Value{Int: int64(id)}, Of: n.SetID.Of})
		rows = append(rows, append(row, expr.Refs(rest)...))
	}
	return rows
}

// emptySets returns the keys and the number of each grouping set that has no keys of its own.
func emptySets(n *logical.Aggregate) (groups [][]types.Value) {
	for id, set := range n.Sets {
		if len(set) == 0 {
			groups = append(groups,
				append(slices.Repeat([]types.Value{types.Null}, len(n.Keys)), types.Value{Int: int64(id)}))
		}
	}
	return groups
}

// withPercentiles has all tasks find the percentiles of an aggregation without groups, if its other calls can be
// merged. The aggregation then only takes each result from any row.
func (t *translator) withPercentiles(op *aggregate.Aggregate, input *plan.Node) (*aggregate.Aggregate, *plan.Node) {
	var rest []logical.AggregateCall
	var values []expr.Assignment
	var results []*expr.Column
	percentiles := &aggregate.Percentiles{}
	for _, call := range op.Calls {
		if !call.IsPercentile(t.env) {
			rest = append(rest, call.AggregateCall)
			continue
		}
		value := call.Args[0]
		if call.Filter != nil {
			when := expr.When{Condition: call.Filter, Result: value}
			value = &expr.Case{Whens: []expr.When{when}, Else: expr.Null(value.Type())}
		}
		at := slices.IndexFunc(values, func(item expr.Assignment) bool { return expr.Equal(item.Expr, value) })
		if at < 0 {
			column := expr.NewColumn(value.String(), value.Type())
			at, values = len(values), append(values, expr.Assignment{Column: column, Expr: value})
		}
		final := call.Column
		call.Column, call.Filter, call.OrderBy = logical.Fresh(final), nil, slices.Clone(call.OrderBy)
		call.Args = slices.Concat([]expr.Expr{values[at].Column}, call.Args[1:])
		for i := range call.OrderBy {
			call.OrderBy[i].Column = values[at].Column
		}
		anyValue, err := builtin.Registry().Resolve("any_value", function.ArgsOf(final.Of)...)
		if err != nil {
			return op, input
		}
		percentiles.Calls, results = append(percentiles.Calls, call), append(results, call.Column)
		rest = append(rest,
			logical.AggregateCall{Column: final, Func: anyValue.Aggregate, Args: []expr.Expr{call.Column}})
	}
	merged := aggregate.New(nil, rest)
	if results == nil || !merged.Mergeable() {
		return op, input
	}
	read := among(input.Columns, expr.Columns(logical.Expressions(&logical.Aggregate{Calls: rest})...))
	selecting := above(project(input, slices.Concat(expr.Keep(read), values)), percentiles)
	selecting.Columns = slices.Concat(selecting.Columns, results)
	return merged, selecting
}
