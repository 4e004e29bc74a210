package parse

import (
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// pivotQuery reads what follows PIVOT in PIVOT t ON k USING sum(v) GROUP BY g.
func (r *reader) pivotQuery(pos ast.Pos) *ast.Pivot {
	pivot := &ast.Pivot{Pos: pos, Source: r.oneItem()}
	if r.accept("on") {
		pivot.On = commaList(r, r.pivotKey)
	}
	if r.accept("using") {
		pivot.Using = commaList(r, r.labelled)
	}
	if r.accept("group", "by") {
		pivot.GroupBy = commaList(r, r.anyExpr)
	}
	return pivot
}

// seesPivotClause tells the standard's forms from an alias with column names, which have no FOR among them.
func (r *reader) seesPivotClause() bool {
	return r.peek().isAny("pivot", "unpivot") && r.has(1, "for") ||
		r.sees("unpivot") && r.ahead(1).isAny("include", "exclude")
}

// pivotClause reads PIVOT (sum(v) FOR k IN (1, 2) GROUP BY g).
func (r *reader) pivotClause() *ast.Pivot {
	pivot := &ast.Pivot{Pos: r.next().pos()}
	r.expect("(")
	pivot.Using = commaList(r, r.labelled)
	r.expect("for")
	for pivot.On == nil || !r.peek().isAny("group", ")") {
		pivot.On = append(pivot.On, r.pivotKey())
	}
	if r.accept("group", "by") {
		pivot.GroupBy = commaList(r, r.anyExpr)
	}
	r.expect(")")
	pivot.Alias = r.alias()
	return pivot
}

func (r *reader) pivotKey() ast.PivotKey {
	key := ast.PivotKey{Expr: r.parseExpr(plainExpr)}
	switch {
	case !r.accept("in"):
	case r.peek().opensQuery:
		r.next()
		key.Query = r.parseQuery()
		r.expect(")")
	default:
		key.Values = parenthesized(r, r.labelled)
	}
	return key
}

// labelled reads an expression with any alias, which may also be a string.
func (r *reader) labelled() ast.SelectItem {
	item := ast.SelectItem{Expr: r.anyExpr()}
	if r.accept("as") || r.peek().Allows(lex.AsName) {
		item.Alias = r.take(r.peek().Allows(0) || r.peek().Kind == lex.String)
	}
	return item
}

// unpivotQuery reads what follows UNPIVOT in UNPIVOT t ON a, b INTO NAME n VALUE v.
func (r *reader) unpivotQuery(pos ast.Pos) *ast.Unpivot {
	unpivot := &ast.Unpivot{Pos: pos, Source: r.oneItem(), Name: "name", Values: []ast.Ident{{Pos: pos, Name: "value"}}}
	r.expect("on")
	if unpivot.On = commaList(r, r.unpivoted); r.accept("into") {
		r.expect("name")
		unpivot.Name = r.name()
		r.expectAny("value", "values")
		unpivot.Values = commaList(r, r.ident)
	}
	return unpivot
}

// unpivotClause reads UNPIVOT (v FOR n IN (a, b)).
func (r *reader) unpivotClause() *ast.Unpivot {
	unpivot := &ast.Unpivot{Pos: r.next().pos()}
	unpivot.IncludeNulls = !r.accept("exclude", "nulls") && r.accept("include", "nulls")
	r.expect("(")
	unpivot.Values = oneOrSeveral(r, r.ident)
	r.expect("for")
	unpivot.Name = r.name()
	r.expect("in")
	unpivot.On = parenthesized(r, r.unpivoted)
	r.expect(")")
	unpivot.Alias = r.alias()
	return unpivot
}

func (r *reader) unpivoted() ast.SelectItem {
	isEnclosed := r.sees("columns", "(", "*") && r.accept("columns", "(")
	if !r.sees("*") {
		return r.labelled()
	}
	star := r.starOptions(&ast.Star{Pos: r.next().pos()})
	if isEnclosed {
		r.expect(")")
	}
	return ast.SelectItem{Expr: star}
}
