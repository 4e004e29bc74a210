package parse

import (
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// operand copies one operand, and reports whether a subscript may follow it.
func (b *bridge) operand() (subscriptable bool) {
	t := b.peek()
	if number, length := b.number(0); length > 0 {
		number.Pos = t.pos()
		b.at += length
		b.emitNode(number)
		return false
	}
	switch {
	case t.Kind == lex.String:
		b.emitNode(&ast.Literal{Pos: t.pos(), Kind: ast.String, Text: b.next().Text})
	case t.Kind == lex.Param:
		b.param()
		return true
	case t.opensQuery:
		b.subqueryExpr(t.pos(), ast.ScalarSubquery)
		return true
	case b.seesOverlaps():
		b.overlaps()
	case b.accept("("):
		b.emit("(")
		fields := b.copyList(b.expr)
		b.expect(")")
		b.emit(")")
		return fields == 1
	case t.Kind == lex.Word && b.keywordOperand():
	case !t.Allows(lex.AsName) && !t.Allows(lex.AsFunction):
		b.unexpected()
	case b.seesTypedLiteral(), b.seesCountedInterval():
		b.emitNode(b.typedLiteral())
	case b.seesCall():
		b.call()
		return b.sees("[") || b.sees(".")
	case t.Allows(lex.AsName):
		return b.column()
	default: // a word such as LEFT, which can only name a function
		b.refuse("COLLATION FOR")
		b.syntaxError(b.ahead(1))
	}
	return false
}

// number recognizes a numeric constant n tokens ahead and returns its length in
// tokens, or 0. A minus is part of it, even across parentheses, unless a cast
// binds first: that makes -2147483648 an integer, as it is in PostgreSQL.
func (r *reader) number(n int) (*ast.Literal, int) {
	const lookAhead = 16
	switch t := r.ahead(n); {
	case t.Kind == lex.Integer:
		return &ast.Literal{Kind: ast.Integer, Text: t.Text}, 1
	case t.Kind == lex.Decimal:
		return &ast.Literal{Kind: ast.Decimal, Text: t.Text}, 1
	case n > lookAhead:
	case n > 0 && t.Is("("):
		if inner, length := r.number(n + 1); length > 0 && r.ahead(n+1+length).Is(")") {
			return inner, length + 2
		}
	case t.Is("-"):
		if inner, length := r.number(n + 1); length > 0 && !r.ahead(n+1+length).isAny("::", "[", ".") {
			inner.Text = strings.TrimPrefix("-"+inner.Text, "--")
			return inner, length + 1
		}
	}
	return nil, 0
}

// maxParams is the most that the wire protocol can bind.
const maxParams = 65535

func (b *bridge) param() {
	t := b.next()
	number, err := strconv.Atoi(t.Text)
	if err != nil || number < 1 || number > maxParams {
		panic(sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%s", t.Text).
			WithDetail("Parameters are numbered from 1 to %d.", maxParams).At(t.Start))
	}
	b.emitNode(&ast.Param{Pos: t.pos(), Number: number})
}

// column copies a dotted name, and reports false if it ends in a star.
func (b *bridge) column() bool {
	pos := b.pos()
	names := []string{b.name()}
	for b.accept(".") {
		if b.accept("*") {
			b.emitNode(b.starOptions(&ast.Star{Pos: pos, Qualifier: names}))
			return false
		}
		names = append(names, b.label())
	}
	b.emitNode(&ast.ColumnRef{Pos: pos, Names: names})
	return true
}

// keywordOperand copies an operand that starts with a keyword, if one comes next.
func (b *bridge) keywordOperand() bool {
	pos := b.pos()
	switch word := b.peek().Text; {
	case b.accept("null"):
		b.emitNode(&ast.Literal{Pos: pos, Kind: ast.Null})
	case b.accept("true"), b.accept("false"):
		b.emitNode(&ast.Literal{Pos: pos, Kind: ast.Bool, Text: word})
	case b.accept("default"):
		b.emitNode(&ast.Default{Pos: pos})
	case word == "case":
		b.caseExpr()
	case word == "cast", b.seesTryCast():
		node := &ast.Cast{Pos: pos, Try: b.next().Is("try_cast")}
		b.emitCall(&mark{node: node, slots: []*ast.Expr{&node.Operand}}, b.parenthesized(func() {
			b.expr()
			b.expect("as")
			node.Type = b.typeName()
		}))
	case b.accept("array"):
		if b.sees("[") {
			b.array(pos)
		} else {
			b.subqueryExpr(pos, ast.ArraySubquery)
		}
	case b.sees("exists", "("):
		b.next()
		b.subqueryExpr(pos, ast.ExistsSubquery)
	case b.sees("row", "("):
		b.next()
		b.row(pos, b.optionalExprList)
	case b.seesValueFunction():
		b.valueFunction()
	default:
		return false
	}
	return true
}

func (b *bridge) subqueryExpr(pos ast.Pos, kind ast.SubqueryKind) {
	node := &ast.Subquery{Pos: pos, Kind: kind}
	b.emitCall(&mark{node: node, query: &node.Query}, b.subquery)
}

// caseExpr puts its mark where MySQL has the value to compare.
func (b *bridge) caseExpr() {
	node := &ast.Case{Pos: b.pos()}
	b.copyKeyword("CASE")
	m := &mark{node: node}
	b.emitCall(m, func() {
		if !b.sees("when") {
			b.argument(m, &node.Operand)
		}
	})
	for b.peek().isAny("when", "then", "else") {
		b.copyKeyword(b.peek().Text)
		b.expr()
	}
	if !b.sees("end") {
		b.unexpected()
	}
	b.copyKeyword("END")
}

func (b *bridge) array(pos ast.Pos) {
	node := &ast.Array{Pos: pos}
	b.emitCall(&mark{node: node, list: &node.Elements}, func() {
		b.expect("[")
		if b.sees("[") {
			b.copyList(func() { b.array(b.pos()) })
		} else if !b.sees("]") {
			b.exprList()
		}
		b.expect("]")
	})
}

func (b *bridge) row(pos ast.Pos, fields func()) {
	node := &ast.Row{Pos: pos}
	b.emitCall(&mark{node: node, list: &node.Fields}, b.parenthesized(fields))
}

func (b *bridge) seesOverlaps() bool {
	return b.sees("(") && b.ahead(b.after(0)).Is("overlaps") || b.sees("row", "(") && b.ahead(b.after(1)).Is("overlaps")
}

func (b *bridge) overlaps() {
	node := &ast.Call{Pos: b.pos(), Name: "overlaps"}
	period := func(side string) {
		pos := b.pos()
		b.accept("row")
		b.expect("(")
		if b.copyList(b.expr) != 2 {
			fail(pos, "wrong number of parameters on %s side of OVERLAPS expression", side)
		}
		b.expect(")")
	}
	b.emitCall(&mark{node: node, list: &node.Args}, func() {
		period("left")
		b.expect("overlaps")
		b.emit(",")
		period("right")
	})
}

func (b *bridge) exprList() { b.copyList(b.expr) }

func (b *bridge) optionalExprList() {
	if !b.sees(")") {
		b.exprList()
	}
}

// argument copies an expression as the next argument of m, bound for place.
func (b *bridge) argument(m *mark, place *ast.Expr) {
	b.separate()
	m.slot(place)
	b.expr()
}

// parenthesized wraps inside so that it consumes the user's parentheses.
func (b *bridge) parenthesized(inside func()) func() {
	return func() {
		b.expect("(")
		inside()
		b.expect(")")
	}
}
