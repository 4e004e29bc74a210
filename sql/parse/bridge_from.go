package parse

import (
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

func (b *bridge) fromList() {
	b.chain(func() int { return b.copyList(func() { b.joins() }) })
}

// joins copies a FROM item with its joins, and reports whether there were any.
//
// Every join becomes LEFT JOIN ... ON mark. That form must have its ON, so
// TiDB nests it as PostgreSQL does, and never reorders it as it does cross joins.
func (b *bridge) joins() (joined bool) {
	b.chain(func() (weight int) {
		joined = b.fromItem()
		var waiting []*ast.Join // for their ON or USING, innermost last
		for {
			if join := b.joinKeywords(); join != nil {
				joined = true
				weight += nestedWeight
				b.emit(" LEFT JOIN ")
				b.fromItem()
				if join.Natural || join.Kind == ast.CrossJoin {
					b.emit(" ON ")
					b.emitNode(join)
				} else {
					waiting = append(waiting, join)
				}
				continue
			}
			if len(waiting) == 0 {
				return weight
			}
			b.joinCondition(waiting[len(waiting)-1])
			waiting = waiting[:len(waiting)-1]
		}
	})
	return joined
}

var outerJoins = map[string]ast.JoinKind{"left": ast.LeftJoin, "right": ast.RightJoin, "full": ast.FullJoin}

func (b *bridge) joinKeywords() *ast.Join {
	if !b.seesAsOf() && !b.peek().isAny("join", "inner", "left", "right", "full", "cross", "natural") {
		return nil
	}
	followsAsOf := b.tokens[b.at-1].Is("asof") && !b.tokens[b.at-2].isAny("as", "from", "join", ".", ",", "(")
	join := &ast.Join{Pos: b.pos(), AsOf: b.accept("asof"), FollowsAsOf: followsAsOf, Natural: b.accept("natural")}
	if side := b.acceptAny("left", "right", "full"); side != "" {
		join.Kind = outerJoins[side]
		b.accept("outer")
	} else if !join.Natural && b.accept("cross") {
		join.Kind = ast.CrossJoin
	} else {
		b.accept("inner")
	}
	b.expect("join")
	return join
}

func (b *bridge) joinCondition(join *ast.Join) {
	b.emit(" ON ")
	if b.expectAny("on", "using") == "on" {
		b.emitCall(&mark{node: join, slots: []*ast.Expr{&join.On}}, b.expr)
		return
	}
	if join.Using = b.columnNames(); join.Using == nil {
		b.unexpected()
	}
	if b.accept("as") {
		join.UsingAlias = b.ident()
	}
	b.emitNode(join)
}

// fromItem copies one item, and reports whether it is a bare join in parentheses.
// What has parts to parse becomes a derived table whose alias is the mark.
func (b *bridge) fromItem() (bareJoin bool) {
	bareJoin = b.plainItem()
	for last := b.marks[len(b.marks)-1]; ; bareJoin = false {
		suffix := b.itemSuffix()
		if suffix == nil {
			return bareJoin
		}
		if last.suffixes = append(last.suffixes, suffix); len(last.suffixes) > maxNesting {
			tooComplex(b.peek().Start)
		}
	}
}

// itemSuffix reads TABLESAMPLE, PIVOT or UNPIVOT, or returns nil.
func (r *reader) itemSuffix() func(source ast.FromItem) ast.FromItem {
	switch {
	case r.sees("tablesample"):
		sample := &ast.Sample{Pos: r.next().pos(), Method: r.ident()}
		if sample.Args = parenthesized(r, r.anyExpr); r.accept("repeatable") {
			sample.Seed = r.parenthesizedExpr().Expr
		}
		return func(source ast.FromItem) ast.FromItem { sample.Source = source; return sample }
	case !r.seesPivotClause():
		return nil
	case r.sees("pivot"):
		pivot := r.pivotClause()
		return func(source ast.FromItem) ast.FromItem { pivot.Source = source; return pivot }
	}
	unpivot := r.unpivotClause()
	return func(source ast.FromItem) ast.FromItem { unpivot.Source = source; return unpivot }
}

func (b *bridge) plainItem() (bareJoin bool) {
	lateral := b.accept("lateral")
	switch t := b.peek(); {
	case b.sees("rows", "from"):
		b.emitNode(b.rowsFrom())
	case t.opensQuery:
		b.subquery()
		b.emitNode(&ast.SubqueryRef{Pos: t.pos(), Lateral: lateral, Alias: b.alias()})
	case b.seesValueFunction():
		b.functionRef(b.valueFunction)
	case b.seesCall() && !t.Is("only"):
		b.functionRef(b.call)
	case lateral:
		b.unexpected()
	case b.accept("("):
		b.emit("(SELECT 1 FROM ")
		if !b.joins() {
			b.unexpected()
		}
		b.expect(")")
		b.emit(")")
		alias := b.alias()
		b.emitNode(&alias)
		return alias.Name == ""
	case t.Kind == lex.String:
		b.emitNode(&ast.FileRef{Pos: t.pos(), Path: b.next().Text, Alias: b.aliasUnless(b.seesAsOf())})
	default:
		name := b.relation()
		b.emitNode(&ast.TableRef{TableName: name, Alias: b.aliasUnless(b.seesAsOf() && b.isQualifier(name.Name))})
	}
	return false
}

func (b *bridge) functionRef(call func()) {
	ref, readsFiles := &ast.FunctionRef{Pos: b.pos()}, strings.HasPrefix(b.peek().Text, "read_")
	b.emit("(SELECT ")
	call()
	b.emit(")")
	if ref.Ordinality = b.accept("with", "ordinality"); !b.columnDefinitions(ref) {
		ref.Alias = b.aliasUnless(readsFiles && b.seesAsOf())
	}
	b.emitNode(ref)
}

// columnDefinitions reads any, which start as AS (name type or as [AS] alias (name type.
func (r *reader) columnDefinitions(ref *ast.FunctionRef) (found bool) {
	n := 0
	if r.sees("as") {
		n++
	}
	if r.ahead(n).Allows(lex.AsName) {
		n++
	}
	if n == 0 || !r.ahead(n).Is("(") || !r.ahead(n+1).Allows(lex.AsName) || !r.ahead(n+2).Allows(0) ||
		r.seesPivotClause() {
		return false
	}
	ref.Alias.Pos = r.pos()
	if r.accept("as"); !r.sees("(") {
		ref.Alias.Name = r.name()
	}
	ref.Alias.Columns, ref.Types = r.typeList(true)
	return true
}

func (r *reader) rowsFrom() *ast.RowsFrom {
	rows := &ast.RowsFrom{Pos: r.next().pos()}
	r.next()
	rows.Functions = parenthesized(r, func() *ast.FunctionRef {
		first := r.peek()
		call, isCall := r.anyExpr().(*ast.Call)
		if !isCall {
			r.syntaxError(first)
		}
		ref := &ast.FunctionRef{Pos: first.pos(), Call: call}
		if r.sees("as", "(") {
			r.columnDefinitions(ref)
		}
		return ref
	})
	rows.Ordinality = r.accept("with", "ordinality")
	rows.Alias = r.alias()
	return rows
}

func (r *reader) alias() ast.Alias { return r.aliasUnless(false) }

// aliasUnless reads any alias, unless the next word is known to start something else.
func (r *reader) aliasUnless(isKeyword bool) ast.Alias {
	if isKeyword || r.seesQualify(0) || r.seesPivotClause() || !r.accept("as") && !r.peek().Allows(lex.AsName) {
		return ast.Alias{}
	}
	return ast.Alias{Pos: r.pos(), Name: r.name(), Columns: r.columnNames()}
}
