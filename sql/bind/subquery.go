package bind

import (
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// innerQuery binds a query inside an expression.
func (s *scope) innerQuery(query *ast.Query, at ast.Node) result {
	if s.block.clause.isStored {
		panic(errorAt(at, sqlerr.FeatureNotSupported, "cannot use subquery in %s",
			strings.TrimSuffix(s.block.clause.name, "s")))
	}
	s.step(at)
	start := s.mark()
	r := s.query(query)
	s.refuseRecursion(start, "within a subquery")
	return r
}

func (s *scope) subquery(node *ast.Subquery) expr.Expr {
	r := s.innerQuery(node.Query, node)
	if node.Kind == ast.ExistsSubquery {
		return &logical.Subquery{Kind: logical.ExistsSubquery, Plan: r.node}
	}
	if len(r.fields) != 1 {
		panic(errorAt(node, sqlerr.SyntaxError, "subquery must return only one column"))
	}
	value := r.fields[0].column
	if node.Kind == ast.ScalarSubquery {
		s.subqueryNames[node] = r.fields[0].name
		return &logical.Subquery{Plan: r.node, Value: value}
	}
	return s.collected(node, r)
}

// collected makes an array of a query's one column.
func (s *scope) collected(at ast.Node, r result) expr.Expr {
	terms := []term{{r.fields[0].column, at}}
	f := s.resolve(at, "array_agg", terms).Aggregate
	call := logical.AggregateCall{
		Column: expr.NewColumn("array", f.Result), Func: f, Args: s.arguments(terms, f.Args), OrderBy: r.order,
	}
	collected := &logical.Subquery{
		Plan: &logical.Aggregate{Input: r.node, Calls: []logical.AggregateCall{call}}, Value: call.Column,
	}
	return &expr.Coalesce{Args: []expr.Expr{collected, &expr.Constant{Of: f.Result}}}
}

// againstRows compares a row or a value with each row of a query.
func (s *scope) againstRows(
	operator string, at ast.Node, written ast.Expr, query *ast.Query,
) (logical.Node, expr.Expr) {
	r := s.innerQuery(query, at)
	// The left side meets many rows, but is computed once.
	left := s.row(written, s.block.clause.prelude != nil || isRow(written) && isOrdering(operator))
	switch {
	case len(r.fields) > len(left):
		panic(errorAt(at, sqlerr.SyntaxError, "subquery has too many columns"))
	case len(r.fields) < len(left):
		panic(errorAt(at, sqlerr.SyntaxError, "subquery has too few columns"))
	}
	right := mapped(r.fields, func(f field) func() term { return func() term { return term{f.column, at} } })
	return r.node, s.compareRows(operator, at, left, right)
}

func (s *scope) quantified(node *ast.Quantified) expr.Expr {
	if node.Query == nil {
		return s.quantifiedArray(node)
	}
	plan, test := s.againstRows(node.Op, node, node.Left, node.Query)
	if node.All {
		test = opposite(test)
	}
	return negatedIf(node.All, &logical.Subquery{Kind: logical.AnySubquery, Plan: plan, Test: test})
}

// opposite negates a test so that <> ALL becomes the equalities of NOT IN.
func opposite(test expr.Expr) expr.Expr {
	switch test := test.(type) {
	case *expr.Compare:
		return &expr.Compare{Op: test.Op.Negated(), Left: test.Left, Right: test.Right}
	case *expr.Or:
		return &expr.And{Terms: mapped(test.Terms, opposite)}
	}
	return &expr.Not{Arg: test}
}

// rowSubquery binds (a, b) = (SELECT ...), whose query gives at most one row.
func (s *scope) rowSubquery(node *ast.Binary, subquery *ast.Subquery) expr.Expr {
	plan, test := s.againstRows(node.Op, node, node.Left, subquery.Query)
	item := assign("?column?", test)
	return &logical.Subquery{Plan: &logical.Project{Input: plan, Items: []expr.Assignment{item}}, Value: item.Column}
}
