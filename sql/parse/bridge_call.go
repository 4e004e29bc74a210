package parse

import (
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// seesValueFunction reports whether a function that needs no parentheses comes next.
func (b *bridge) seesValueFunction() bool {
	return b.peek().isAny("current_date", "current_time", "current_timestamp", "localtime", "localtimestamp",
		"current_user", "current_role", "session_user", "user", "current_catalog") ||
		b.sees("current_schema") && !b.ahead(1).Is("(")
}

func (b *bridge) valueFunction() {
	call := &ast.Call{Pos: b.pos(), Name: b.next().Text}
	if strings.Contains(call.Name, "time") {
		for _, digits := range b.precision() {
			call.Args = append(call.Args, &ast.Literal{Pos: call.Pos, Kind: ast.Integer, Text: strconv.Itoa(digits)})
		}
	}
	b.emitNode(call)
}

// seesCall reports whether a name, perhaps with a schema, and a parenthesis come next.
func (b *bridge) seesCall() bool {
	return b.peek().Allows(0) && (b.ahead(1).Is("(") || b.ahead(1).Is(".") && b.ahead(3).Is("("))
}

func (b *bridge) call() {
	call := &ast.Call{Pos: b.pos()}
	m := &mark{node: call, list: &call.Args}
	switch {
	case b.ahead(1).Is("."):
		call.Schema = b.name()
		b.next()
		call.Name = b.label()
	case b.peek().Allows(lex.AsFunction):
		call.Name = b.next().Text
	default:
		b.keywordCall(m, call)
		return
	}
	windowed := b.seesOver()
	if windowed {
		b.emit("FIRST_VALUE(")
	}
	b.emitCall(m, func() {
		b.callArguments(m, call)
		b.aggregateClauses(m, call)
	})
	if windowed {
		b.emit(") OVER ")
		b.expect("over")
		call.Over = &ast.Window{Pos: b.pos()}
		b.over(call.Over)
	}
}

// seesOver looks past a call's arguments and clauses for OVER.
func (b *bridge) seesOver() bool {
	n := b.after(0)
	if b.seesNullTreatment(n) {
		n += 2
	}
	if b.ahead(n).Is("within") {
		n = b.after(n + 2)
	}
	if b.ahead(n).Is("filter") {
		n = b.after(n + 1)
	}
	return b.ahead(n).Is("over")
}

func (b *bridge) callArguments(m *mark, call *ast.Call) {
	b.expect("(")
	if call.Star = b.accept("*"); !call.Star && !b.sees(")") {
		call.Distinct = b.acceptAny("distinct", "all") == "distinct"
		b.copyList(func() {
			if call.Variadic {
				b.syntaxError(&b.tokens[b.at-1])
			}
			call.Variadic = b.accept("variadic")
			b.callArgument()
		})
		if b.accept("order") {
			b.emit(",")
			call.OrderBy = b.sortKeys(m)
		}
	}
	b.nullTreatment(call)
	b.expect(")")
	b.nullTreatment(call)
}

func (b *bridge) seesNullTreatment(n int) bool {
	return b.ahead(n).isAny("ignore", "respect") && b.ahead(n+1).Is("nulls")
}

func (b *bridge) nullTreatment(call *ast.Call) {
	if b.seesNullTreatment(0) {
		call.IgnoreNulls = b.next().Is("ignore")
		b.next()
	}
}

func (b *bridge) callArgument() {
	if !b.ahead(1).isAny("=>", ":=") {
		b.expr()
		return
	}
	named := &ast.NamedArg{Pos: b.pos(), Name: b.label()}
	b.next()
	b.emitCall(&mark{node: named, slots: []*ast.Expr{&named.Value}}, b.expr)
}

func (b *bridge) aggregateClauses(m *mark, call *ast.Call) {
	if pos := b.pos(); b.accept("within") {
		b.expect("group", "(", "order")
		if call.OrderBy != nil {
			fail(pos, "cannot use multiple ORDER BY clauses with WITHIN GROUP")
		}
		if call.Distinct {
			fail(pos, "cannot use DISTINCT with WITHIN GROUP")
		}
		b.separate()
		call.WithinGroup, call.OrderBy = true, b.sortKeys(m)
		b.expect(")")
	}
	if b.accept("filter") {
		b.expect("(", "where")
		b.argument(m, &call.Filter)
		b.expect(")")
	}
}

// keywordCall copies a function that has a syntax of its own.
func (b *bridge) keywordCall(m *mark, call *ast.Call) {
	call.Name = b.next().Text
	var arguments func()
	switch call.Name {
	case "coalesce", "greatest", "least", "grouping":
		arguments = b.exprList
	case "nullif":
		arguments = func() {
			b.expr()
			b.expect(",")
			b.emit(",")
			b.expr()
		}
	case "extract":
		arguments = b.extract
	case "position":
		arguments = func() { b.position(m, call) }
	case "substring":
		arguments = func() { b.substring(m, call) }
	case "overlay":
		arguments = b.overlay
	case "trim":
		arguments = func() { b.trim(m, call) }
	case "normalize":
		arguments = func() {
			if b.expr(); b.accept(",") {
				b.emit(",")
				b.emitNode(&ast.Literal{
					Pos: b.pos(), Kind: ast.String, Text: b.expectAny("nfc", "nfd", "nfkc", "nfkd"),
				})
			}
		}
	default:
		if call.Name == "treat" || strings.HasPrefix(call.Name, "xml") {
			unsupported(call.Pos, strings.ToUpper(call.Name))
		}
		b.unexpected()
	}
	b.emitCall(m, b.parenthesized(arguments))
}

// argumentAfter copies one more argument if the keyword introduces it.
func (b *bridge) argumentAfter(keyword string) bool {
	if !b.accept(keyword) {
		return false
	}
	b.emit(",")
	b.expr()
	return true
}

func (b *bridge) requireArgumentAfter(keyword string) {
	if !b.argumentAfter(keyword) {
		b.unexpected()
	}
}

func (b *bridge) extract() {
	t := b.peek()
	b.emitNode(&ast.Literal{Pos: t.pos(), Kind: ast.String, Text: b.take(t.Kind == lex.String || t.Allows(lex.AsName))})
	b.requireArgumentAfter("from")
}

func (b *bridge) position(m *mark, call *ast.Call) {
	b.exprIn(plainExpr)
	b.expect("in")
	b.emit(",")
	b.exprIn(plainExpr)
	reorder(m, call, 1, 0)
}

func (b *bridge) substring(m *mark, call *ast.Call) {
	b.exprIn(substringExpr)
	switch {
	case b.argumentAfter("from"):
		b.argumentAfter("for")
	case b.argumentAfter("for"):
		if !b.argumentAfter("from") {
			b.emit(",")
			b.emitNode(&ast.Literal{Pos: call.Pos, Kind: ast.Integer, Text: "1"})
		}
		reorder(m, call, 0, 2, 1)
	case b.accept("similar"):
		b.emit(",")
		b.exprIn(substringExpr)
		b.requireArgumentAfter("escape")
	default:
		b.moreArguments()
	}
}

func (b *bridge) overlay() {
	b.expr()
	if b.argumentAfter("placing") {
		b.requireArgumentAfter("from")
		b.argumentAfter("for")
	} else {
		b.moreArguments()
	}
}

var trimFunctions = map[string]string{"": "btrim", "both": "btrim", "leading": "ltrim", "trailing": "rtrim"}

func (b *bridge) trim(m *mark, call *ast.Call) {
	call.Name = trimFunctions[b.acceptAny("both", "leading", "trailing")]
	hasFrom := b.accept("from")
	b.expr()
	if !hasFrom && b.argumentAfter("from") {
		reorder(m, call, 1, 0)
	} else {
		b.moreArguments()
	}
}

func (b *bridge) moreArguments() {
	if b.accept(",") {
		b.emit(",")
		b.exprList()
	}
}

// reorder sends the arguments, in the order written, to these places in the call.
func reorder(m *mark, call *ast.Call, places ...int) {
	m.list, call.Args = nil, make([]ast.Expr, len(places))
	for _, place := range places {
		m.slot(&call.Args[place])
	}
}

// sortKeys copies what follows ORDER, and gives m a slot for each key.
func (b *bridge) sortKeys(m *mark) []ast.SortKey { return b.sortKeysOf(m, b.expr) }

func (b *bridge) sortKeysOf(m *mark, value func()) (keys []ast.SortKey) {
	b.expect("by")
	b.copyList(func() {
		value()
		var key ast.SortKey
		if pos := b.pos(); b.accept("using") {
			symbol := b.take(b.peek().Kind == lex.Operator)
			if symbol != "<" && symbol != ">" {
				failWith(sqlerr.WrongObjectType, pos, "operator %s is not a valid ordering operator", symbol)
			}
			key.Descending = symbol == ">"
		} else {
			key.Descending = b.acceptAny("asc", "desc") == "desc"
		}
		key.NullsFirst = b.accept("nulls", "first") || !b.accept("nulls", "last") && key.Descending
		keys = append(keys, key)
	})
	for i := range keys {
		m.slot(&keys[i].Expr)
	}
	return keys
}

// trailingKey copies, by way of write, an expression that MySQL allows only as
// a constant. It travels as one more sort key of m.
func (b *bridge) trailingKey(m *mark, place *ast.Expr, write func()) {
	if len(m.slots) == 0 {
		b.emit(" ORDER BY ")
	} else {
		b.emit(",")
	}
	m.slot(place)
	write()
}
