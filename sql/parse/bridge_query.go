package parse

import (
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// query copies a whole query. Its mark comes last, as the number after LIMIT.
func (b *bridge) query() {
	q := &ast.Query{Pos: b.pos()}
	m := &mark{node: q}
	b.chain(func() (weight int) {
		if b.sees("with") {
			q.With = b.with()
		}
		for b.body(); b.peek().isAny("union", "intersect", "except"); b.body() {
			b.copyKeyword(b.peek().Text)
			if b.acceptAny("all", "distinct") == "all" {
				b.emit("ALL ")
			}
			weight += nestedWeight
		}
		if b.accept("order") {
			b.emit(" ORDER BY ")
			q.OrderBy = b.sortKeys(m)
		}
		b.rowLocks(q)
		b.limits(m, q)
		b.rowLocks(q)
		return weight
	})
	b.emit(" LIMIT ")
	b.emitIndex(m)
}

func (b *bridge) rowLocks(q *ast.Query) {
	for !b.accept("for", "read", "only") && b.sees("for") && b.ahead(1).isAny("update", "no", "share", "key") {
		lock := ast.RowLock{Pos: b.next().pos()}
		if !b.accept("no", "key", "update") {
			lock.IsShared = b.accept("key", "share") || b.expectAny("update", "share") == "share"
		}
		if b.accept("of") {
			lock.Of = commaList(b.reader, b.ident)
		}
		lock.NoWait = b.accept("nowait")
		lock.SkipLocked = !lock.NoWait && b.accept("skip", "locked")
		q.Locks = append(q.Locks, lock)
	}
}

func (b *bridge) subquery() {
	b.expect("(")
	b.emit("(")
	b.query()
	b.expect(")")
	b.emit(")")
}

func (b *bridge) with() *ast.With {
	with := &ast.With{Pos: b.next().pos()}
	with.Recursive = !b.ahead(1).isAny("as", "(") && b.accept("recursive")
	b.emit("WITH ")
	b.copyList(func() {
		cte := &ast.CTE{Pos: b.pos(), Name: b.name(), Columns: b.columnNames()}
		with.CTEs = append(with.CTEs, cte)
		b.expect("as")
		cte.Materialized = b.accept("materialized")
		cte.NotMaterialized = !cte.Materialized && b.accept("not", "materialized")
		b.emitNode(cte)
		if b.emit(" AS "); b.seesChangeInParentheses() {
			b.next()
			into := b.into
			cte.Change, b.into = b.queryOrChange().(ast.Changing), into
			b.expect(")")
			b.emit("(SELECT 1)")
			return
		}
		b.subquery()
		b.refuse("SEARCH", "CYCLE")
	})
	return with
}

func (b *bridge) limits(m *mark, q *ast.Query) {
	var limited, skipped bool
	for {
		switch pos := b.pos(); {
		case !limited && b.accept("limit"):
			limited = true
			if b.accept("all") {
				q.Limit = &ast.Literal{Pos: pos, Kind: ast.Null}
			} else {
				b.trailingKey(m, &q.Limit, b.expr)
			}
			if b.sees(",") {
				fail(pos, "LIMIT #,# syntax is not supported")
			}
		case !limited && b.accept("fetch"):
			limited = true
			b.fetch(m, q)
		case !skipped && b.accept("offset"):
			skipped = true
			b.trailingKey(m, &q.Skip, b.expr)
			b.acceptAny("row", "rows")
		default:
			return
		}
	}
}

func (b *bridge) fetch(m *mark, q *ast.Query) {
	b.expectAny("first", "next")
	if b.peek().isAny("row", "rows") {
		q.Limit = &ast.Literal{Pos: b.pos(), Kind: ast.Integer, Text: "1"}
	} else {
		b.trailingKey(m, &q.Limit, b.expr)
	}
	b.expectAny("row", "rows")
	if q.WithTies = b.expectAny("only", "with") == "with"; q.WithTies {
		b.expect("ties")
	}
}

// body copies one operand of a set operation. Each kind becomes a SELECT whose
// first column is a mark, since TiDB loses clauses around parenthesized ones.
func (b *bridge) body() {
	b.emit("SELECT ")
	switch pos := b.pos(); {
	case b.sees("("):
		nested := &ast.Subquery{Pos: pos}
		b.emitCall(&mark{node: nested, query: &nested.Query}, b.subquery)
	case b.accept("values"):
		b.emitCall(&mark{node: &ast.Values{Pos: pos}}, func() {
			b.copyList(func() { b.row(b.pos(), b.exprList) })
		})
	case b.accept("table"):
		b.emitNode(&ast.Select{
			Pos:   pos,
			Items: []ast.SelectItem{{Expr: &ast.Star{Pos: pos}}},
			From:  []ast.FromItem{&ast.TableRef{TableName: b.relation()}},
		})
	default:
		b.expect("select")
		s := &ast.Select{Pos: pos, Hints: b.hints()}
		b.selectList(s)
		b.selectClauses(s)
	}
}

func (b *bridge) selectList(s *ast.Select) {
	s.Distinct = b.acceptAny("distinct", "all") == "distinct"
	if s.Distinct && b.accept("on") {
		b.emitCall(&mark{node: s, list: &s.DistinctOn}, b.parenthesized(b.exprList))
	} else {
		b.emitNode(s)
	}
	empty := b.atStatementEnd() || b.peek().isAny(")", "from", "into", "where", "group", "having", "window",
		"union", "intersect", "except", "order", "limit", "offset", "fetch", "for", "on", "returning")
	if empty && !s.Distinct {
		return
	}
	b.emit(",")
	b.copyList(func() { s.Items = append(s.Items, ast.SelectItem{Alias: b.selectItem()}) })
}

// selectItem copies an output column and returns its label.
func (b *bridge) selectItem() string {
	if pos := b.pos(); b.accept("*") {
		b.emitNode(&ast.Star{Pos: pos})
		return ""
	}
	b.exprIn(labelledExpr)
	if b.accept("as") || b.peek().Allows(lex.AsBareLabel) {
		return b.label()
	}
	return ""
}

// selectClauses copies FROM and what follows it. TiDB checks their order.
func (b *bridge) selectClauses(s *ast.Select) {
	if b.accept("into") {
		b.intoClause()
	}
	b.emit(" FROM ")
	if b.accept("from") {
		b.fromList()
	} else {
		b.emitNode(nil) // MySQL allows HAVING and WINDOW only after a table
	}
	for {
		switch {
		case b.sees("where"), b.sees("having"):
			b.copyKeyword(b.peek().Text)
			b.expr()
		case b.sees("group"):
			b.copyKeyword("GROUP BY")
			b.expect("by")
			s.GroupDistinct = b.acceptAny("distinct", "all") == "distinct"
			b.copyList(b.groupItem)
		case b.sees("window"):
			b.copyKeyword("WINDOW")
			b.copyList(func() {
				w := &ast.Window{Pos: b.pos(), Name: b.name()}
				s.Windows = append(s.Windows, w)
				b.expect("as")
				b.emit("`w` AS ")
				b.window(w)
			})
		default:
			return
		}
	}
}

func (b *bridge) intoClause() {
	table := b.into
	if table == nil || b.nesting > 1 {
		fail(b.pos(), "SELECT ... INTO is not allowed here")
	}
	b.into, table.Pos = nil, b.pos()
	b.persistence(&table.Create)
	b.accept("table")
	table.Name = b.tableName()
}

func (b *bridge) groupItem() {
	switch pos := b.pos(); {
	case b.accept("(", ")"):
		b.emitNode(&ast.Row{Pos: pos})
	case b.sees("rollup", "("):
		b.groupingSet(ast.Rollup, b.expr)
	case b.sees("cube", "("):
		b.groupingSet(ast.Cube, b.expr)
	case b.sees("grouping", "sets"):
		b.groupingSet(ast.Sets, b.groupItem)
	default:
		b.expr()
	}
}

func (b *bridge) groupingSet(kind ast.GroupingKind, item func()) {
	set := &ast.GroupingSet{Pos: b.next().pos(), Kind: kind}
	b.accept("sets")
	b.emitCall(&mark{node: set, list: &set.Items}, b.parenthesized(func() { b.copyList(item) }))
}
