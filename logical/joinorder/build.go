package joinorder

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// build turns a tree into joins, each inner one with its smaller input on the right.
func (g *graph) build(t *tree) logical.Node {
	if t.left == nil {
		node := g.relations[t.relations.first()].node
		for _, p := range g.predicates {
			if p.reads == t.relations && t.dependent == nil {
				node = filtered(node, p.condition)
			}
		}
		return node
	}
	left, right := t.left, t.right
	var conditions []expr.Expr
	for i := range g.predicates {
		if g.predicates[i].applies(left, right) {
			conditions = append(conditions, g.predicates[i].condition)
		}
	}
	if right.dependent != nil {
		return logical.Where(logical.WithInputs(right.dependent.join, g.build(left), g.build(right)), conditions...)
	}
	if left.rows < right.rows {
		left, right = right, left
	}
	var on []expr.Expr
	rightKeys := g.keys(right, left)
	for i, key := range g.keys(left, right) {
		on = append(on, equal(key.column, rightKeys[i].column))
	}
	return &logical.Join{Left: g.build(left), Right: g.build(right), On: append(on, conditions...)}
}

func equal(left, right *expr.Column) expr.Expr {
	return &expr.Compare{Op: expr.Eq, Left: left, Right: right}
}

// filtered adds a condition to a relation, under its hint and within its scan.
func filtered(n logical.Node, condition expr.Expr) logical.Node {
	switch n := n.(type) {
	case *logical.JoinHint:
		return logical.WithInputs(n, filtered(n.Input, condition))
	case *logical.Scan:
		scan := *n
		scan.Filters = append(slices.Clip(n.Filters), condition)
		return &scan
	}
	return logical.Where(n, condition)
}
