package exec

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/plan"
)

func (t *translator) aggregate(n *logical.Aggregate) *plan.Node {
	op := aggregate.New(n.Keys, n.Calls)
	input := t.translate(n.Input, expr.Columns(logical.Expressions(n)...))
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

	op.Keys = append(op.Keys, expr.Assignment{Column: n.SetID, Expr: n.SetID})
	sets := t.node(n, nil, expr.Targets(op.Keys), input)
	if op.Mergeable() {
		states := (&aggregate.Aggregate{Calls: op.Calls, WritesStates: true}).Columns()
		sets.Op = &aggregate.Sets{Calls: op.Calls, Copies: setRows(n, expr.Targets(keys), states), Keys: len(keys)}
		sets.Columns, op.ReadsStates = append(sets.Columns, states...), true
	} else {
		sets.Op, sets.Rows = &rowwise.Expand{Copies: setRows(n, expr.Targets(keys), read)},
			input.Rows*float64(len(n.Sets))
		sets.Columns, op.Seeds = append(sets.Columns, read...), emptySets(n)
	}
	return t.node(n, op, op.Columns(), sets)
}

// setRows returns, for each grouping set, its keys with NULL for the others, its number, and the rest.
func setRows(n *logical.Aggregate, keys, rest []*expr.Column) (rows [][]expr.Expr) {
	for id, set := range n.Sets {
		row := make([]expr.Expr, len(keys))
		for i, key := range keys {
			if row[i] = key; !slices.Contains(set, i) {
				row[i] = expr.Null(key.Of)
			}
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
