package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// A subquery that wants the nearest row on one side of the outer row's value would pair that row with all rows on that
// side, only to keep one. A FirstJoin finds it by binary search.
//
//	Join left lateral                       Join first on s.t <= r.t by s.t DESC
//	  R                                       R
//	  Limit 1                       =>        S
//	    Sort s.t DESC
//	      Filter s.t <= r.t
//	        S

// firstRow unnests a right side that is the first row in some order, or returns nil.
func (l *lateral) firstRow(limit *logical.Limit) logical.Node {
	if limit.Count != 1 || limit.Offset != 0 {
		return nil
	}
	items, below := expr.Keep(limit.Columns()), limit.Input
	if project, ok := below.(*logical.Project); ok {
		items, below = project.Items, project.Input
	}
	sort, ok := below.(*logical.Sort)
	if !ok {
		return nil
	}
	return l.joinFirst(sort.Input, sort.Keys, items, false)
}

// extreme unnests a right side that is one min or max, or returns nil.
func (l *lateral) extreme(a *logical.Aggregate) logical.Node {
	if len(a.Calls) != 1 {
		return nil
	}
	call := a.Calls[0]
	if !call.Func.Has(function.Least|function.Greatest) || call.Filter != nil || call.Column.Of != call.Args[0].Type() {
		return nil
	}
	value := logical.Fresh(call.Column)
	input := logical.Extend(a.Input, expr.Assignment{Column: value, Expr: call.Args[0]})
	if column, ok := call.Args[0].(*expr.Column); ok && !l.outer[column] {
		value, input = column, a.Input
	}
	order := []expr.SortKey{{Column: value, Descending: call.Func.Has(function.Greatest)}}
	return l.joinFirst(input, order, []expr.Assignment{{Column: call.Column, Expr: value}}, true)
}

// joinFirst joins the first of an input's rows, of which items make the right side. Without one, that is a row of NULLs
// if alwaysRow is set. It returns nil if the input cannot be lifted, or if equalities alone tie it to the left.
func (l *lateral) joinFirst(input logical.Node, order []expr.SortKey, items []expr.Assignment, alwaysRow bool,
) logical.Node {
	right, on, ok := l.lift(input)
	if !ok || logical.IsVolatile(input) || slices.ContainsFunc(expr.Sources(items), expr.IsVolatile) {
		return nil
	}
	inner := logical.SetOf(right.Columns()...)
	isKey := func(condition expr.Expr) bool {
		return !inner.Touches(condition) || simplify.Sides(condition, inner) != nil
	}
	if !slices.ContainsFunc(on, func(condition expr.Expr) bool { return !isKey(condition) }) ||
		slices.ContainsFunc(order, func(key expr.SortKey) bool { return !inner[key.Column] }) {
		return nil
	}
	// The items may assign the very columns that they read, so the rows get other names.
	right, renamed := rename(right, right.Columns())
	matched := expr.NewColumn("matched", expr.True.Of)
	join := &logical.Join{
		Kind: logical.FirstJoin, Left: l.Left, On: renamed.All(on), Order: slices.Clone(order),
		Right: logical.Extend(right, expr.Assignment{Column: matched, Expr: expr.True}),
	}
	for i, key := range order {
		join.Order[i].Column = renamed[key.Column].(*expr.Column)
	}
	padded := make([]expr.Assignment, len(items))
	for i, item := range items {
		padded[i] = expr.Assignment{Column: item.Column, Expr: renamed.Apply(item.Expr)}
		if column, ok := item.Expr.(*expr.Column); !ok || !inner[column] {
			padded[i].Expr = when(matched, padded[i].Expr)
		}
	}
	if !alwaysRow {
		l.On = slices.Insert(slices.Clone(l.On), 0, expr.Expr(&expr.Not{Arg: &expr.IsNull{Arg: matched}}))
	}
	return l.overOneRow(logical.Extend(join, padded...))
}
