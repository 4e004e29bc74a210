package exec

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/plan"
)

// joinBuilder sorts a join's conditions into keys and the rest.
type joinBuilder struct {
	*translator
	op      *join.Join
	inputs  [2]logical.Node
	columns [2][]*expr.Column
	// computed are the keys that each side must work out before the join.
	computed [2][]expr.Assignment
}

func (t *translator) join(n *logical.Join, needed []*expr.Column) *plan.Node {
	b := joinBuilder{
		translator: t,
		op: &join.Join{
			Kind: n.Kind, Mark: n.Mark, Test: n.Test, Hints: [2]logical.JoinStrategy{hintOn(n.Left), hintOn(n.Right)},
		},
		inputs:  [2]logical.Node{n.Left, n.Right},
		columns: [2][]*expr.Column{n.Left.Columns(), n.Right.Columns()},
	}
	for _, condition := range n.On {
		if !b.addKey(condition) {
			b.op.Residual = append(b.op.Residual, condition)
		}
	}
	if len(n.On) == 0 && b.addKey(n.Test) {
		b.op.Test, b.op.NullAware = nil, !b.op.Keys[0].NullSafe
	}
	output := among(n.Columns(), needed)
	used := with(output, b.op.Conditions()...)
	for _, key := range b.op.Keys {
		used = append(used, key.Columns[:]...)
	}
	return t.node(n, b.op, output, b.input(join.Left, used), b.input(join.Right, used))
}

// addKey makes a key of a condition that equates the two sides.
func (b *joinBuilder) addKey(condition expr.Expr) bool {
	compare, ok := condition.(*expr.Compare)
	if !ok || compare.Op != expr.Eq && compare.Op != expr.NotDistinct || expr.IsVolatile(compare) {
		return false
	}
	operands := [2]expr.Expr{compare.Left, compare.Right}
	if !b.separates(operands) {
		if operands = [2]expr.Expr{compare.Right, compare.Left}; !b.separates(operands) {
			return false
		}
	}
	key := join.Key{NullSafe: compare.Op == expr.NotDistinct}
	for side, operand := range operands {
		column, ok := operand.(*expr.Column)
		if !ok {
			column = expr.NewColumn(operand.String(), operand.Type())
			b.computed[side] = append(b.computed[side], expr.Assignment{Column: column, Expr: operand})
		}
		key.Columns[side], key.Distinct[side] = column, b.estimates.Profile(b.inputs[side], operand).Distinct
	}
	b.op.Keys = append(b.op.Keys, key)
	return true
}

// separates reports whether each operand can be computed on its own side. A constant
// would be a poor key, except for IN, which has no other.
func (b *joinBuilder) separates(operands [2]expr.Expr) bool {
	for side, operand := range operands {
		if !expr.ReadsOnly(operand, b.columns[side]) || b.op.Test == nil && len(expr.Columns(operand)) == 0 {
			return false
		}
	}
	return true
}

func (b *joinBuilder) input(side join.Side, used []*expr.Column) *plan.Node {
	input := b.translate(b.inputs[side], with(used, expr.Sources(b.computed[side])...))
	return project(input, slices.Concat(expr.Keep(among(input.Columns, used)), b.computed[side]))
}

func hintOn(n logical.Node) logical.JoinStrategy {
	switch n := n.(type) {
	case *logical.JoinHint:
		return n.Strategy
	case *logical.Filter:
		return hintOn(n.Input)
	case *logical.Project:
		return hintOn(n.Input)
	}
	return logical.AnyStrategy
}

// picksColumns reports whether a node's operator can give its columns in any order, or fewer of them.
func picksColumns(n *plan.Node) bool {
	switch n.Op.(type) {
	case *rowwise.Filter, *rowwise.Project, *join.Join:
		return true
	}
	return false
}
