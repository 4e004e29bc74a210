package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// scope knows which nodes depend on the left side of one lateral join.
type scope struct {
	outer logical.ColumnSet
	// tables are the work tables that differ from one outer row to the next.
	tables map[*logical.WorkTable]bool
	known  map[logical.Node]bool
}

func newScope(outer logical.ColumnSet) *scope {
	return &scope{outer: outer, tables: map[*logical.WorkTable]bool{}, known: map[logical.Node]bool{}}
}

// readsOuter reports whether a node's own expressions read an outer column.
func (s *scope) readsOuter(n logical.Node) bool {
	return slices.ContainsFunc(logical.Expressions(n), s.outer.Touches)
}

// correlated reports whether a node or any below it depends on the outer row.
func (s *scope) correlated(n logical.Node) bool {
	if read, ok := n.(*logical.WorkTableRead); ok {
		return s.tables[read.Table]
	}
	result, known := s.known[n]
	if !known {
		result = s.readsOuter(n) || slices.ContainsFunc(logical.Inputs(n), s.correlated)
		s.known[n] = result
	}
	return result
}

// lift splits a plan into one without outer references, and conditions to apply above it.
//
//	Aggregate sum(x)                  conditions: k = outer.k
//	  Filter k = outer.k      =>      Aggregate sum(x) by k
//	    S                               S
func (s *scope) lift(n logical.Node) (lifted logical.Node, conditions []expr.Expr, ok bool) {
	if !s.correlated(n) {
		return n, nil, true
	}
	switch n := n.(type) {
	case *logical.Filter:
		input, conditions, ok := s.lift(n.Input)
		stay, conditions := s.split(n.Conditions, conditions)
		return logical.Where(input, stay...), conditions, ok
	case *logical.Project:
		input, conditions, ok := s.lift(n.Input)
		if !ok || s.readsOuter(n) || hazardous(n) {
			return nil, nil, false
		}
		given, available := logical.SetOf(n.Columns()...), logical.SetOf(input.Columns()...)
		extra := slices.DeleteFunc(expr.Columns(conditions...), func(c *expr.Column) bool {
			return given[c] || !available[c]
		})
		return &logical.Project{Input: input, Items: slices.Concat(n.Items, expr.Keep(extra))}, conditions, true
	case *logical.Aggregate:
		if len(n.Keys) > 0 && n.Sets == nil {
			return s.liftGroups(n)
		}
	case *logical.Join:
		return s.liftJoin(n)
	}
	return nil, nil, false
}

// split adds to lifted the conditions that read outer columns, and those that they may guard.
func (s *scope) split(conditions, lifted []expr.Expr) (stay, allLifted []expr.Expr) {
	for _, condition := range expr.Conjuncts(expr.Conjoin(conditions)) {
		if s.outer.Touches(condition) || len(lifted) > 0 && simplify.Hazardous(condition) {
			lifted = append(lifted, condition)
		} else {
			stay = append(stay, condition)
		}
	}
	return stay, lifted
}

func (s *scope) liftJoin(n *logical.Join) (logical.Node, []expr.Expr, bool) {
	inner := n.Kind == logical.InnerJoin
	if n.Lateral || n.Kind == logical.FullJoin || n.Kind == logical.SingleJoin ||
		!inner && (s.correlated(n.Right) || s.readsOuter(n)) {
		return nil, nil, false
	}
	left, fromLeft, leftOK := s.lift(n.Left)
	right, fromRight, rightOK := s.lift(n.Right)
	result, conditions := *n, slices.Concat(fromLeft, fromRight)
	result.Left, result.Right = left, right
	if inner {
		result.On, conditions = s.split(n.On, conditions)
	}
	return &result, conditions, leftOK && rightOK
}

// liftGroups lifts equalities out of an aggregate by grouping on their inner sides. An
// aggregate without keys then lacks the row that it gives for no input.
func (s *scope) liftGroups(n *logical.Aggregate) (logical.Node, []expr.Expr, bool) {
	input, conditions, ok := s.lift(n.Input)
	if !ok || s.readsOuter(n) || hazardous(n) {
		return nil, nil, false
	}
	result := &logical.Aggregate{Input: input, Keys: slices.Clone(n.Keys), Calls: n.Calls}
	inner := logical.SetOf(input.Columns()...)
	for i, condition := range conditions {
		if !inner.Touches(condition) {
			continue
		}
		equality := simplify.Sides(condition, inner)
		if equality == nil {
			return nil, nil, false
		}
		key := expr.NewColumn(equality.Left.String(), equality.Left.Type())
		result.Keys = append(result.Keys, expr.Assignment{Column: key, Expr: equality.Left})
		conditions[i] = &expr.Compare{Op: equality.Op, Left: equality.Right, Right: key}
	}
	return result, conditions, true
}
