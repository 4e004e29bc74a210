package parse

import (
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
	if !b.peek().isAny("join", "inner", "left", "right", "full", "cross", "natural") {
		return nil
	}
	join := &ast.Join{Pos: b.pos(), Natural: b.accept("natural")}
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
	lateral := b.accept("lateral")
	b.refuse("ROWS FROM")
	switch t := b.peek(); {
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
		b.emitNode(&ast.FileRef{Pos: t.pos(), Path: b.next().Text, Alias: b.alias()})
	default:
		b.emitNode(&ast.TableRef{TableName: b.relation(), Alias: b.alias()})
		b.refuse("TABLESAMPLE")
	}
	return false
}

func (b *bridge) functionRef(call func()) {
	ref := &ast.FunctionRef{Pos: b.pos()}
	b.emit("(SELECT ")
	call()
	b.emit(")")
	ref.Ordinality = b.accept("with", "ordinality")
	// Column definitions start as AS (name type or as [AS] alias (name type.
	n := 0
	if b.sees("as") {
		n++
	}
	if b.ahead(n).Allows(lex.AsName) {
		n++
	}
	if n > 0 && b.ahead(n).Is("(") && b.ahead(n+1).Allows(lex.AsName) && b.ahead(n+2).Allows(0) {
		ref.Alias.Pos = b.pos()
		if b.accept("as"); !b.sees("(") {
			ref.Alias.Name = b.name()
		}
		ref.Alias.Columns, ref.Types = b.typeList(true)
	} else {
		ref.Alias = b.alias()
	}
	b.emitNode(ref)
}

func (r *reader) alias() ast.Alias {
	if !r.accept("as") && !r.peek().Allows(lex.AsName) {
		return ast.Alias{}
	}
	return ast.Alias{Pos: r.pos(), Name: r.name(), Columns: r.columnNames()}
}
