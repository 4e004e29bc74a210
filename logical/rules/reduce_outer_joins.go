package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// reduceOuterJoins stops a join from padding rows that a condition above it would remove, and
// makes an anti join of one whose padded rows are the only ones kept.
//
//	Filter r.x > 0                  Filter r.x > 0
//	  Join left on l.k = r.k   =>     Join inner on l.k = r.k
func reduceOuterJoins(p *plan) {
	p.eachTree(func(root logical.Node) logical.Node { return reduceJoins(root, nil) })
}

// reduceJoins rewrites a node whose rows matter only if they pass the conditions.
func reduceJoins(n logical.Node, conditions []expr.Expr) logical.Node {
	switch node := n.(type) {
	case *logical.Join:
		return reduceJoin(*node, conditions)
	case *logical.Filter:
		conditions = slices.Concat(node.Conditions, conditions)
	case *logical.Project:
		definitions := logical.Definitions(node.Items)
		conditions = keep(definitions.All(conditions), func(e expr.Expr) bool { return !isLarge(e) })
	case *logical.Sort, *logical.JoinHint, *logical.Repartition, *logical.Generate:
	default:
		conditions = nil
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return reduceJoins(input, conditions) })
}

func rejectNull(conditions []expr.Expr, columns logical.ColumnSet) bool {
	matches := func(condition expr.Expr) bool { return simplify.RejectsNull(condition, columns) }
	return slices.ContainsFunc(conditions, matches)
}

func reduceJoin(join logical.Join, conditions []expr.Expr) logical.Node {
	if join.Kind == logical.FullJoin {
		if rejectNull(conditions, columnsOf(join.Right)) {
			join.Kind, join.Left, join.Right = logical.LeftJoin, join.Right, join.Left
		} else if rejectNull(conditions, columnsOf(join.Left)) {
			join.Kind = logical.LeftJoin
		}
	}
	var padding []*expr.Column
	if join.Kind == logical.LeftJoin {
		if right := columnsOf(join.Right); rejectNull(conditions, right) {
			join.Kind = logical.InnerJoin
		} else if keepOnlyPadding(conditions, join.On, right) {
			join.Kind, padding = logical.AntiJoin, join.Right.Columns()
			var renamed logical.Substitution
			join.Right, renamed = logical.Copy(join.Right)
			join.On = renamed.All(join.On)
		}
	}
	var left, right []expr.Expr
	switch join.Kind {
	case logical.FullJoin:
	case logical.InnerJoin, logical.SemiJoin:
		left = slices.Concat(join.On, conditions)
		right = left
	default:
		left, right = conditions, join.On
	}
	join.Left, join.Right = reduceJoins(join.Left, left), reduceJoins(join.Right, right)
	return logical.PadWithNulls(&join, padding)
}

// keepOnlyPadding reports whether a condition asks for NULL in a right column that is not NULL in any match.
func keepOnlyPadding(conditions, on []expr.Expr, right logical.ColumnSet) bool {
	return slices.ContainsFunc(conditions, func(condition expr.Expr) bool {
		test, ok := condition.(*expr.IsNull)
		if !ok {
			return false
		}
		column, ok := test.Arg.(*expr.Column)
		return ok && right[column] && rejectNull(on, logical.SetOf(column))
	})
}
