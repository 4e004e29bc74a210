package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// joinSubqueries replaces the subqueries in a node's expressions by lateral joins under it.
//
//	Filter EXISTS (S) AND x > (T)        Filter x > t
//	  R                            =>      Join single lateral
//	                                         Join semi lateral (R, S)
//	                                         T
func joinSubqueries(n logical.Node) logical.Node {
	if values, ok := n.(*logical.Values); ok {
		return splitValues(values)
	}
	if !slices.ContainsFunc(logical.Expressions(n), hasSubquery) {
		return n
	}
	switch n := n.(type) {
	case *logical.Filter:
		return sortedLike(n.Input, filter(n.Input, n.Conditions))
	case *logical.Join:
		return joinConditions(n)
	}
	a := attacher{input: logical.Inputs(n)[0]}
	n = logical.MapExpressions(n, func(e expr.Expr) expr.Expr { return a.replace(e, nil) })
	return logical.WithInputs(n, sortedLike(logical.Inputs(n)[0], a.input))
}

// sortedLike restores after joins the order that their input had, if it still gives the sort's keys.
func sortedLike(input, joined logical.Node) logical.Node {
	for n := input; ; n = logical.Inputs(n)[0] {
		switch n := n.(type) {
		case *logical.Project, *logical.Filter, *logical.Limit:
			continue
		case *logical.Sort:
			given := logical.SetOf(joined.Columns()...)
			if !slices.ContainsFunc(n.Keys, func(key expr.SortKey) bool { return !given[key.Column] }) {
				return &logical.Sort{Input: joined, Keys: n.Keys}
			}
		}
		return joined
	}
}

func hasSubquery(e expr.Expr) bool {
	return expr.Any(e, func(e expr.Expr) bool {
		_, ok := e.(*logical.Subquery)
		return ok
	})
}

// filter applies the plain conditions first, so that subqueries are answered for fewer rows.
func filter(input logical.Node, conditions []expr.Expr) logical.Node {
	var first, later []expr.Expr
	for _, condition := range expr.Conjuncts(expr.Conjoin(conditions)) {
		if hasSubquery(condition) || len(later) > 0 && simplify.Hazardous(condition) {
			later = append(later, condition)
		} else {
			first = append(first, condition)
		}
	}
	a := attacher{input: logical.Where(input, first...)}
	for _, condition := range later {
		if !a.restrict(condition) {
			condition = a.replaceFor(itsTruth, condition, nil)
			a.input = logical.Where(a.input, condition)
		}
	}
	return a.input
}

// attacher joins subqueries to an input, one after another.
type attacher struct {
	input logical.Node
	joins int
}

// restrict applies a condition as a semi or anti join, if it is one.
func (a *attacher) restrict(condition expr.Expr) bool {
	kind := logical.SemiJoin
	if not, ok := condition.(*expr.Not); ok {
		kind, condition = logical.AntiJoin, not.Arg
	}
	s, ok := condition.(*logical.Subquery)
	if !ok || s.Kind == logical.ScalarSubquery || kind == logical.AntiJoin && !a.twoValued(s) {
		return false
	}
	join, _ := a.join(kind, s, nil)
	dropUnknown(join)
	return true
}

// dropUnknown makes a join's test its condition, which only a true result meets.
func dropUnknown(join *logical.Join) {
	if join.Test != nil {
		join.On, join.Test = expr.Conjuncts(join.Test), nil
	}
}

// twoValued reports whether a subquery's test is never NULL.
func (a *attacher) twoValued(s *logical.Subquery) bool {
	known := func(e expr.Expr) bool { return logical.NeverNull(a.input, e) || logical.NeverNull(s.Plan, e) }
	c, ok := s.Test.(*expr.Compare)
	return s.Test == nil || ok && known(c.Left) && known(c.Right)
}

// join joins a copy of a subquery's plan, since one subquery may stand in several places.
// It returns the join, which the caller completes, and the copy of the subquery's Value.
func (a *attacher) join(kind logical.JoinKind, s *logical.Subquery, guards *guard) (*logical.Join, expr.Expr) {
	if a.joins++; a.joins > logical.MaxSubqueries {
		sqlerr.Raise(logical.ErrTooManySubqueries)
	}
	plan, renamed := logical.Copy(s.Plan)
	test := renamed.Apply(s.Test)
	if test != nil {
		test = a.replaceInTest(test, logical.SetOf(plan.Columns()...), guards)
	}
	if hidden := a.hide(plan, test, guards); hidden != nil {
		plan, test = substitute(plan, hidden), hidden.Apply(test)
	}
	join := &logical.Join{Kind: kind, Left: a.input, Right: plan, Lateral: true, Test: test}
	a.input = join
	if s.Value == nil {
		return join, nil
	}
	return join, renamed.Apply(s.Value)
}

// replaceInTest replaces the subqueries on the left of IN or ANY. They are joined
// first, so nothing that reads the right side's columns can guard them.
func (a *attacher) replaceInTest(e expr.Expr, right logical.ColumnSet, guards *guard) expr.Expr {
	if !right.Touches(e) || !hasSubquery(e) {
		return a.replace(e, guards)
	}
	operands := slices.Clone(e.Children())
	for i, operand := range operands {
		operands[i] = a.replaceInTest(operand, right, guards)
	}
	return e.WithChildren(operands)
}

// hide protects a subquery's hazardous expressions from the rows that do not need it: it gives
// them copies of the input's columns that are NULL in those rows.
func (a *attacher) hide(plan logical.Node, test expr.Expr, guards *guard) logical.Substitution {
	if guards == nil {
		return nil
	}
	var exprs []expr.Expr
	if test != nil {
		exprs = append(exprs, test)
	}
	logical.Walk(plan, func(n logical.Node) { exprs = append(exprs, logical.Expressions(n)...) })
	if !slices.ContainsFunc(exprs, simplify.Hazardous) {
		return nil
	}
	read, needed := logical.ColumnSet{}, expr.Conjoin(guards.conditions())
	read.Add(exprs...)
	hidden := logical.Substitution{}
	var copies []expr.Assignment
	for _, column := range a.input.Columns() {
		if read[column] {
			item := expr.Assignment{Column: logical.Fresh(column), Expr: when(needed, column)}
			hidden[column], copies = item.Column, append(copies, item)
		}
	}
	a.input = logical.Extend(a.input, copies...)
	return hidden
}

func hazardous(n logical.Node) bool {
	return slices.ContainsFunc(logical.Expressions(n), simplify.Hazardous)
}

// splitValues moves the rows of VALUES that read columns or have subqueries into projections.
func splitValues(values *logical.Values) logical.Node {
	computed := func(row []expr.Expr) bool {
		return slices.ContainsFunc(row, func(e expr.Expr) bool { return hasSubquery(e) || !expr.ReadsOnly(e, nil) })
	}
	project := func(output []*expr.Column, row []expr.Expr) logical.Node {
		items := make([]expr.Assignment, len(row))
		for i, e := range row {
			items[i] = expr.Assignment{Column: output[i], Expr: e}
		}
		return joinSubqueries(&logical.Project{Input: &logical.Values{Rows: [][]expr.Expr{nil}}, Items: items})
	}
	switch {
	case !slices.ContainsFunc(values.Rows, computed):
		return values
	case len(values.Rows) == 1:
		return project(values.Output, values.Rows[0])
	}
	union := &logical.UnionAll{Output: values.Output}
	for rows := values.Rows; len(rows) > 0; {
		output := logical.FreshColumns(values.Output)
		plain := slices.IndexFunc(rows, computed)
		if plain < 0 {
			plain = len(rows)
		}
		var input logical.Node = &logical.Values{Output: output, Rows: rows[:plain]}
		if plain == 0 {
			input = project(output, rows[0])
		}
		union.Inputs, union.From, rows = append(union.Inputs, input), append(union.From, output), rows[max(plain, 1):]
	}
	return union
}
