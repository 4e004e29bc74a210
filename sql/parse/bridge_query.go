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
		for b.body(); b.peek().isAny("union", "intersect", "except"); weight += nestedWeight {
			b.setOperation()
		}
		if b.accept("order") {
			b.emit(" ORDER BY ")
			q.OrderBy = b.sortKeysOf(m, b.keyOrAll)
		}
		b.rowLocks(q)
		b.limits(m, q)
		b.rowLocks(q)
		return weight
	})
	b.emit(" LIMIT ")
	b.emitIndex(m)
}

// setOperation copies an operator and its right side.
func (b *bridge) setOperation() {
	isUnion := b.sees("union")
	b.copyKeyword(b.peek().Text)
	if b.acceptAny("all", "distinct") == "all" {
		b.emit("ALL ")
	}
	byName, head := isUnion && b.accept("by", "name"), len(b.marks)
	b.body()
	b.marks[head].byName = byName
}

// keyOrAll copies a key of a query's ORDER BY.
func (b *bridge) keyOrAll() {
	if pos := b.pos(); b.tokens[b.at-1].Is("by") && !b.ahead(1).Is(",") && b.accept("all") {
		b.emitNode(&ast.All{Pos: pos})
	} else {
		b.expr()
	}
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
		cte.Search, cte.Cycle = b.searchClause(), b.cycleClause()
	})
	return with
}

func (r *reader) searchClause() *ast.Search {
	if !r.sees("search") {
		return nil
	}
	search := &ast.Search{Pos: r.next().pos(), IsBreadthFirst: r.expectAny("depth", "breadth") == "breadth"}
	r.expect("first", "by")
	search.By = commaList(r, r.ident)
	r.expect("set")
	search.Set = r.ident()
	return search
}

func (r *reader) cycleClause() *ast.Cycle {
	if !r.sees("cycle") {
		return nil
	}
	cycle := &ast.Cycle{Pos: r.next().pos(), Columns: commaList(r, r.ident)}
	r.expect("set")
	cycle.Mark = r.ident()
	cycle.To = &ast.Literal{Pos: cycle.Pos, Kind: ast.Bool, Text: "true"}
	cycle.Default = &ast.Literal{Pos: cycle.Pos, Kind: ast.Bool, Text: "false"}
	if r.accept("to") {
		cycle.To = r.parseExpr(plainExpr)
		r.expect("default")
		cycle.Default = r.parseExpr(plainExpr)
	}
	r.expect("using")
	cycle.Path = r.ident()
	return cycle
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
		b.emitNode(ast.SelectAll(&ast.TableRef{TableName: b.relation()}))
	case b.accept("from"):
		b.fromFirst(pos)
	case b.seesAnalystQuery():
		b.emitNode(ast.SelectAll(b.analystQuery()))
	default:
		b.expect("select")
		s := &ast.Select{Pos: pos, Hints: b.hints()}
		b.selectList(s)
		b.selectClauses(s)
	}
}

// fromFirst copies a query that starts with FROM, and may lack a select list.
func (b *bridge) fromFirst(pos ast.Pos) {
	s := &ast.Select{Pos: pos, From: b.parseFrom()}
	if b.accept("select") {
		s.Hints = b.hints()
		b.selectList(s)
	} else {
		s.Items = make([]ast.SelectItem, 1)
		b.emitNode(s)
		b.emit(",")
		b.emitNode(&ast.Star{Pos: pos})
	}
	b.selectClauses(s)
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
		b.emitNode(b.starOptions(&ast.Star{Pos: pos}))
		return ""
	}
	b.exprIn(labelledExpr)
	isClause := b.seesQualify(0) && !b.ahead(1).isAny("from", "into")
	if b.accept("as") || !isClause && b.peek().Allows(lex.AsBareLabel) {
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
	if s.From == nil && b.accept("from") {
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
			b.groupBy(s)
		case s.Qualify == nil && b.accept("qualify"):
			s.Qualify = b.parseExpr(anyExpr)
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

func (b *bridge) groupBy(s *ast.Select) {
	// In PostgreSQL the word only says that repeated grouping sets are kept.
	if b.sees("all") && (b.endsItem(1) || b.seesQualify(1)) {
		b.emitNode(&ast.All{Pos: b.next().pos()})
		return
	}
	s.GroupDistinct = b.acceptAny("distinct", "all") == "distinct"
	b.copyList(b.groupItem)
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
