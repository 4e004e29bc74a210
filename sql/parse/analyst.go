package parse

import (
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// The words of analysts' SQL are not reserved in PostgreSQL, where any of them may be a name. Each is taken for a
// keyword only where the text would otherwise be invalid.

// endsItem reports whether the token n ahead is one that may follow a FROM item.
func (r *reader) endsItem(n int) bool {
	t := r.ahead(n)
	if t.isAny("left", "right") {
		return !r.ahead(n + 1).Is("(")
	}
	return t.Kind == lex.End || t.isAny(",", ")", ";", "where", "group", "having", "window", "order", "limit", "offset",
		"fetch", "for", "union", "intersect", "except", "join", "inner", "full", "cross", "natural", "on", "using",
		"tablesample", "returning", "with", "select")
}

// has reports whether a word stands directly within the parentheses that open n tokens ahead.
func (r *reader) has(n int, word string) bool {
	for at := n + 1; r.ahead(n).Is("(") && at < r.after(n); at = r.after(at) {
		if r.ahead(at).Is(word) {
			return true
		}
	}
	return false
}

// seesQualify tells the clause, n tokens ahead, from an alias or a column of that name.
func (r *reader) seesQualify(n int) bool {
	if !r.ahead(n).Is("qualify") || r.endsItem(n+1) {
		return false
	}
	if !r.ahead(n + 1).Is("(") {
		return r.ahead(n+1).Kind != lex.Operator
	}
	for at := n + 2; at < r.after(n+1)-1; at += 2 {
		if !r.ahead(at).Allows(lex.AsName) || !r.ahead(at+1).isAny(",", ")") {
			return true
		}
	}
	return !r.endsItem(r.after(n + 1))
}

func (r *reader) seesAsOf() bool {
	return r.sees("asof") && r.ahead(1).isAny("join", "inner", "left", "right", "full")
}

// isQualifier reports whether the text has columns such as table.x, which an alias asof would forbid, and no asof.x.
func (r *reader) isQualifier(table string) bool {
	if r.qualifiers == nil {
		r.qualifiers = map[string]bool{}
		for i := range r.tokens[1:] {
			if r.tokens[i+1].Is(".") {
				r.qualifiers[r.tokens[i].Text] = true
			}
		}
	}
	return r.qualifiers[table] && !r.qualifiers["asof"]
}

func (r *reader) seesTryCast() bool { return r.sees("try_cast") && r.has(1, "as") }

// starOptions reads any EXCLUDE, REPLACE and RENAME after a star.
func (r *reader) starOptions(star *ast.Star) *ast.Star {
	sees := func(word string) bool { return r.sees(word) && (r.ahead(1).Is("(") || r.ahead(1).Allows(lex.AsName)) }
	column := func() *ast.ColumnRef { return &ast.ColumnRef{Pos: r.pos(), Names: r.dottedName()} }
	named := func(e ast.Expr) ast.SelectItem {
		r.expect("as")
		return ast.SelectItem{Expr: e, Alias: r.label()}
	}
	if sees("exclude") && r.accept("exclude") {
		star.Exclude = oneOrSeveral(r, column)
	}
	if sees("replace") && r.accept("replace") {
		star.Replace = oneOrSeveral(r, func() ast.SelectItem { return named(r.anyExpr()) })
	}
	if sees("rename") && r.accept("rename") {
		star.Rename = oneOrSeveral(r, func() ast.SelectItem { return named(column()) })
	}
	return star
}

// oneOrSeveral reads an item, or a list of them in parentheses.
func oneOrSeveral[T any](r *reader, item func() T) []T {
	if r.sees("(") {
		return parenthesized(r, item)
	}
	return []T{item()}
}

// seesAnalystQuery is for a place where only a query can start.
func (r *reader) seesAnalystQuery() bool {
	return r.peek().isAny("describe", "desc", "summarize", "pivot", "unpivot")
}

// opensAnalystQuery looks into the parentheses that start at an index of the tokens, and have just been closed.
func (r *reader) opensAnalystQuery(open int) bool {
	first, second := r.ahead(open+1), r.ahead(open+2)
	if first.isAny("describe", "summarize") && open > 0 && r.tokens[open-1].isAny("from", "join", "as") {
		return second.isAny("select", "from", "with", "values", "table") || r.ahead(r.afterSource(open+2)).Is(")") &&
			(second.Kind == lex.String || second.Allows(lex.AsName))
	}
	return first.isAny("pivot", "unpivot") &&
		(second.Kind == lex.String || second.Allows(lex.AsName) || second.Is("(")) &&
		r.ahead(r.afterSource(open+2)).isAny("on", "using", "group")
}

// afterSource skips a name, a path, a call or a subquery that starts n tokens ahead, with any alias.
func (r *reader) afterSource(n int) int {
	n = r.after(n)
	for r.ahead(n).Is(".") {
		n += 2
	}
	if r.ahead(n).Is("(") {
		n = r.after(n)
	}
	if r.ahead(n).Is("as") {
		n++
	}
	if r.ahead(n).Allows(lex.AsName) {
		if n++; r.ahead(n).Is("(") {
			n = r.after(n)
		}
	}
	return n
}

// analystQuery reads one of the queries that stand for SELECT * FROM the item that it returns.
func (r *reader) analystQuery() ast.FromItem {
	switch first := r.next(); first.Text {
	case "pivot":
		return r.pivotQuery(first.pos())
	case "unpivot":
		return r.unpivotQuery(first.pos())
	default:
		describe := &ast.Describe{Pos: first.pos(), Summarizes: first.Is("summarize")}
		if r.seesQuery() && !r.seesAnalystQuery() {
			describe.Query = r.parseQuery()
		} else {
			describe.Query = &ast.Query{Pos: r.pos(), Body: ast.SelectAll(r.oneItem())}
		}
		return describe
	}
}

// oneItem reads a FROM item without joins.
func (r *reader) oneItem() ast.FromItem {
	a, tree := r.parseSelect(func(b *bridge) {
		b.emit("SELECT 1 FROM ")
		b.fromItem()
	})
	return a.fromList(tree.From.TableRefs)[0]
}

// showTables returns the query that lists the tables and views on the search path, or those of one schema.
func (r *reader) showTables() *ast.Query {
	where := "pg_catalog.pg_table_is_visible(c.oid) AND nspname NOT IN ('pg_catalog', 'information_schema')"
	if r.acceptAny("from", "in") != "" {
		where = "n.oid = " + QuoteLiteral(QuoteIdent(r.name())) + "::regnamespace"
	}
	return newReader("SELECT relname::text AS name FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n " +
		"ON n.oid = relnamespace WHERE relkind IN ('r', 'v', 'm') AND " + where + " ORDER BY 1").parseQuery()
}
