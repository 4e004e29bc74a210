package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// joinConditions removes the subqueries from the ON clause of an inner, left or full join.
func joinConditions(join *logical.Join) logical.Node {
	var plain, nested []expr.Expr
	for _, condition := range expr.Conjuncts(expr.Conjoin(join.On)) {
		if hasSubquery(condition) {
			nested = append(nested, condition)
		} else {
			plain = append(plain, condition)
		}
	}
	result := *join
	result.On = plain
	if join.Kind == logical.InnerJoin {
		return filter(&result, nested)
	}
	// A subquery that reads one side only is joined to that side.
	left, right := attacher{input: join.Left}, attacher{input: join.Right}
	leftColumns, rightColumns := logical.SetOf(join.Left.Columns()...), logical.SetOf(join.Right.Columns()...)
	for _, condition := range nested {
		switch {
		case !subqueriesRead(condition, leftColumns):
			result.On = append(result.On, right.replace(condition, nil))
		case !subqueriesRead(condition, rightColumns):
			result.On = append(result.On, left.replace(condition, nil))
		case join.Kind == logical.FullJoin:
			return splitFullJoin(join)
		default:
			return filterRight(join)
		}
	}
	result.Left, result.Right = left.input, right.input
	return &result
}

// subqueriesRead reports whether a subquery in e, or a condition that may guard one, reads any of the columns.
func subqueriesRead(e expr.Expr, columns logical.ColumnSet) bool {
	switch e := e.(type) {
	case *logical.Subquery:
		inPlan := newScope(columns).correlated(e.Plan)
		return inPlan || e.Test != nil && (columns.Touches(e.Test) || subqueriesRead(e.Test, columns))
	case *expr.Case, *expr.Coalesce, *expr.And, *expr.Or:
		if hasSubquery(e) && columns.Touches(e) {
			return true
		}
	}
	return slices.ContainsFunc(e.Children(), func(operand expr.Expr) bool { return subqueriesRead(operand, columns) })
}

// filterRight turns a join's conditions into a filter of its right side, which then reads the left.
func filterRight(join *logical.Join) logical.Node {
	return &logical.Join{Kind: join.Kind, Left: join.Left, Right: filter(join.Right, join.On), Lateral: true}
}

// splitFullJoin computes a full join as the left join, and the right rows that match nothing.
func splitFullJoin(join *logical.Join) logical.Node {
	union := &logical.UnionAll{Output: join.Columns()}
	for _, kind := range []logical.JoinKind{logical.LeftJoin, logical.AntiJoin} {
		copied, renamed := logical.Copy(join)
		part := *copied.(*logical.Join)
		part.Kind = kind
		var padding []*expr.Column
		if kind == logical.AntiJoin {
			part.Left, part.Right = part.Right, part.Left
			padding = logical.FreshColumns(join.Left.Columns())
		}
		from := renamed.Columns(union.Output)
		copy(from, padding)
		union.Inputs, union.From = append(union.Inputs, logical.PadWithNulls(filterRight(&part), padding)),
			append(union.From, from)
	}
	return union
}
