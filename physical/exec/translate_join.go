package exec

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/plan"
)

// joinBuilder sorts a join's conditions into keys, branches, bounds and the rest.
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
			Kind: n.Kind, Mark: n.Mark, Test: n.Test, Order: n.Order,
			Hints: [2]logical.JoinStrategy{hintOn(n.Left), hintOn(n.Right)},
		},
		inputs:  [2]logical.Node{n.Left, n.Right},
		columns: [2][]*expr.Column{n.Left.Columns(), n.Right.Columns()},
	}
	for _, condition := range n.On {
		if key, ok := b.key(condition); ok {
			b.op.Keys = append(b.op.Keys, key)
		} else {
			b.op.Residual = append(b.op.Residual, condition)
		}
	}
	if len(n.On) == 0 {
		if key, ok := b.key(n.Test); ok {
			b.op.Keys, b.op.Test, b.op.NullAware = []join.Key{key}, nil, !key.NullSafe
		}
	}
	if i := slices.IndexFunc(b.op.Residual, b.addBranches); i >= 0 {
		b.op.Residual = slices.Delete(b.op.Residual, i, i+1)
	} else {
		b.op.Residual = slices.DeleteFunc(b.op.Residual, b.addBound)
	}
	output := among(n.Columns(), needed)
	used := slices.Concat(output, b.op.Reads())
	return t.node(n, b.op, output, b.input(join.Left, used), b.input(join.Right, used))
}

// sides returns a comparison with the operand of the left input first, or nil if it has not one on each side.
func (b *joinBuilder) sides(condition expr.Expr) *expr.Compare {
	c, ok := condition.(*expr.Compare)
	switch {
	case !ok || expr.IsVolatile(c):
	case b.separates(c.Left, c.Right):
		return c
	case b.separates(c.Right, c.Left):
		return &expr.Compare{Op: c.Op.Swapped(), Left: c.Right, Right: c.Left}
	}
	return nil
}

// separates reports whether each operand can be computed on its own side. A constant
// would be a poor key, except for IN, which has no other.
func (b *joinBuilder) separates(left, right expr.Expr) bool {
	for side, operand := range [2]expr.Expr{left, right} {
		if !expr.ReadsOnly(operand, b.columns[side]) || b.op.Test == nil && len(expr.Columns(operand)) == 0 {
			return false
		}
	}
	return true
}

// column returns a column of a side that has an operand's value.
func (b *joinBuilder) column(side join.Side, operand expr.Expr) *expr.Column {
	if column, ok := operand.(*expr.Column); ok {
		return column
	}
	for _, item := range b.computed[side] {
		if expr.Equal(item.Expr, operand) {
			return item.Column
		}
	}
	column := expr.NewColumn(operand.String(), operand.Type())
	b.computed[side] = append(b.computed[side], expr.Assignment{Column: column, Expr: operand})
	return column
}

func (b *joinBuilder) isKey(condition expr.Expr) bool {
	c := b.sides(condition)
	return c != nil && (c.Op == expr.Eq || c.Op == expr.NotDistinct)
}

// key makes a key of a condition that equates the two sides.
func (b *joinBuilder) key(condition expr.Expr) (key join.Key, ok bool) {
	if !b.isKey(condition) {
		return key, false
	}
	c := b.sides(condition)
	key.NullSafe = c.Op == expr.NotDistinct
	for side, operand := range [2]expr.Expr{c.Left, c.Right} {
		key.Columns[side] = b.column(join.Side(side), operand)
		key.Distinct[side] = b.estimates.Profile(b.inputs[side], operand).Distinct
	}
	return key, true
}

// addBound makes a bound of an inequality between the sides. Its operands are then computed for rows that match
// nothing too, so they must not fail for those.
func (b *joinBuilder) addBound(condition expr.Expr) bool {
	c := b.sides(condition)
	if c == nil || c.Op < expr.Lt || c.Op > expr.Ge || simplify.Hazardous(c) {
		return false
	}
	columns := [2]*expr.Column{b.column(join.Left, c.Left), b.column(join.Right, c.Right)}
	b.op.Bounds = append(b.op.Bounds, join.Bound{Columns: columns, Op: c.Op})
	return true
}

// listSide returns the side of the array in x = ANY(array), if x is of the other side.
func (b *joinBuilder) listSide(condition expr.Expr) (_ join.Side, ok bool) {
	call, ok := condition.(*expr.Call)
	if !ok || !call.Func.Has(function.FindsElement) || call.Args[0].Type() != call.Args[1].Type().Element() {
		return 0, false
	}
	if b.separates(call.Args[0], call.Args[1]) {
		return join.Right, true
	}
	return join.Left, b.separates(call.Args[1], call.Args[0])
}

// mostBranches bounds the indexes of one join, and the terms that each branch must rule out.
const mostBranches = 8

// addBranches takes an OR, or a single term, of which every term equates the sides or finds one in the other's array.
func (b *joinBuilder) addBranches(condition expr.Expr) bool {
	terms := []expr.Expr{condition}
	if or, ok := condition.(*expr.Or); ok {
		terms = or.Terms
	}
	isElement := func(e expr.Expr) bool {
		_, ok := b.listSide(e)
		return ok
	}
	hasNoIndex := func(term expr.Expr) bool {
		return !slices.ContainsFunc(expr.Conjuncts(term), func(e expr.Expr) bool { return b.isKey(e) || isElement(e) })
	}
	if b.op.Kind == logical.FirstJoin || len(terms) > mostBranches || slices.ContainsFunc(terms, hasNoIndex) ||
		simplify.Hazardous(condition) || expr.IsVolatile(condition) {
		return false
	}
	for _, term := range terms {
		var branch join.Branch
		for _, e := range expr.Conjuncts(term) {
			if key, ok := b.key(e); ok {
				branch.Keys = append(branch.Keys, key)
			} else if side, ok := b.listSide(e); ok && branch.Element == nil {
				args := e.Children()
				branch.Lists, branch.Element = side,
					e.WithChildren([]expr.Expr{b.column(side.Other(), args[0]), b.column(side, args[1])}).(*expr.Call)
			} else {
				branch.Rest = append(branch.Rest, e)
			}
		}
		b.op.Branches = append(b.op.Branches, branch)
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
