package physical

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/aggregate"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/physical/rowwise"
)

func (t *translator) aggregate(n *logical.Aggregate) *plan.Node {
	op := aggregate.New(n.Keys, n.Calls)
	input := t.translate(n.Input, expr.Columns(logical.Expressions(n)...))
	if n.Sets == nil && op.Mergeable() {
		return t.node(n, op, op.Columns(), input)
	}

	// The keys must be columns, since an Exchange or an Expand comes before the grouping.
	keys := slices.Clone(n.Keys)
	if n.Sets != nil {
		for i, key := range keys {
			keys[i].Column = expr.NewColumn(key.Column.Name, key.Column.Of)
		}
	}
	if op.Mergeable() {
		first := &aggregate.Aggregate{Keys: keys, Calls: op.Calls, WritesStates: true}
		input, op.ReadsStates = t.node(n, first, first.Columns(), input), true
	} else {
		read := expr.Columns(logical.Expressions(&logical.Aggregate{Calls: n.Calls})...)
		read = slices.DeleteFunc(read, func(c *expr.Column) bool { return slices.Contains(expr.Targets(keys), c) })
		input = project(input, slices.Concat(keys, expr.Keep(read)))
	}
	op.Keys = expr.Keep(expr.Targets(n.Keys))
	if n.Sets != nil {
		expanded, seeds := expand(n, input)
		if op.ReadsStates {
			expanded.Op = &aggregate.Sets{Calls: op.Calls, Copies: expanded.Op.(*rowwise.Expand).Copies, Keys: len(keys)}
			expanded.Rows = input.Rows
		} else {
			op.Seeds = seeds
		}
		input = expanded
		op.Keys = expr.Keep(input.Columns[:len(keys)+1])
	}
	return t.node(n, op, op.Columns(), input)
}

// expand copies each row of input, whose first columns are n's keys, once for each grouping
// set. It also returns the keys of the empty sets.
func expand(n *logical.Aggregate, input *plan.Node) (expanded *plan.Node, seeds [][]types.Value) {
	keys, rest := input.Columns[:len(n.Keys)], input.Columns[len(n.Keys):]
	op := &rowwise.Expand{}
	for id, set := range n.Sets {
		row := make([]expr.Expr, len(keys))
		for i, key := range keys {
			if row[i] = key; !slices.Contains(set, i) {
				row[i] = expr.Null(key.Of)
			}
		}
		setID := types.Value{Int: int64(id)}
		op.Copies = append(op.Copies, slices.Concat(row, []expr.Expr{&expr.Constant{Value: setID, Of: n.SetID.Of}}, expr.Refs(rest)))
		if len(set) == 0 {
			seeds = append(seeds, append(slices.Repeat([]types.Value{types.Null}, len(keys)), setID))
		}
	}
	return &plan.Node{
		Op: op, Inputs: []*plan.Node{input}, Rows: input.Rows * float64(len(n.Sets)),
		Columns: slices.Concat(expr.Targets(n.Keys), []*expr.Column{n.SetID}, rest),
	}, seeds
}
