package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// hypothetical binds rank(1) WITHIN GROUP (ORDER BY x) and its kin, as counts of the rows that would come first.
func (s *scope) hypothetical(call *ast.Call) expr.Expr {
	mark := len(s.references)
	direct := mapped(call.Args, s.expr)
	if !slices.Contains([]string{"rank", "dense_rank", "percent_rank", "cume_dist"}, call.Name) {
		panic(errorAt(call, sqlerr.WrongObjectType, "window function %s cannot have WITHIN GROUP", call.Name))
	}
	if len(direct) != len(call.OrderBy) {
		panic(undefinedFunction(call, direct))
	}
	if s.block.setID != nil && len(s.references) > mark {
		panic(unsupported(call, "a grouped column as a direct argument of %s under grouping sets", call.Name))
	}
	at := call.Pos
	var ties, before []ast.Expr
	for i, key := range call.OrderBy {
		checkCollations(call.Args[i], key.Expr)
		s.commonType("WITHIN GROUP", []term{s.onTrial(key.Expr), direct[i]})
		before = append(before, allOf(at, append(slices.Clone(ties), precedes(key, call.Args[i]))...))
		ties = append(ties, notDistinct(key.Expr, call.Args[i]))
	}
	all, one := countAll(at), integerOf(at, 1)
	all.Filter = call.Filter
	earlier := withFilter(all, anyOf(at, before...))
	// This is always true. By naming the keys it counts the rows of their query, which may be an enclosing one.
	all = withFilter(all, anyOf(at, notDistinct(one, one), allOf(at, ties...)))
	var result ast.Expr
	switch call.Name {
	case "dense_rank":
		keys := mapped(call.OrderBy, func(key ast.SortKey) ast.Expr { return key.Expr })
		earlier.Star, earlier.Distinct, earlier.Args = false, true, []ast.Expr{&ast.Row{Pos: at, Fields: keys}}
		fallthrough
	case "rank":
		result = infixOf(earlier, "+", one)
	case "percent_rank":
		result = infixOf(castOf(earlier, "float8"), "/", callOf(at, "greatest", all, one))
	default:
		upTo := withFilter(all, anyOf(at, append(before, allOf(at, ties...))...))
		result = infixOf(castOf(infixOf(upTo, "+", one), "float8"), "/", infixOf(all, "+", one))
	}
	return again(s.binder, func() expr.Expr { return s.expr(result).e })
}

// precedes is true where a row's key comes strictly before a value.
func precedes(key ast.SortKey, value ast.Expr) ast.Expr {
	at, operator, null, other := ast.Pos(value.Offset()), "<", value, key.Expr
	if key.Descending {
		operator = ">"
	}
	if key.NullsFirst {
		null, other = other, null
	}
	return anyOf(at, infixOf(key.Expr, operator, value),
		allOf(at, notDistinct(null, nullOf(at)), &ast.Not{Pos: at, Operand: notDistinct(other, nullOf(at))}))
}
