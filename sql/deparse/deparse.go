// Package deparse prints a stored expression as PostgreSQL's catalog does: with its implicit casts written out, its
// literals typed, and IN and BETWEEN expanded. Schema tools compare that text with what they expect. It is an engine
// part, not supported API.
//
//	written   price > 0 AND kind IN ('a', 'b')
//	plain     ((price > (0)::numeric) AND (kind = ANY (ARRAY['a'::text, 'b'::text])))
//	pretty    price > 0::numeric AND (kind = ANY (ARRAY['a'::text, 'b'::text]))
package deparse

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

// Printer prints the expression that was parsed from Source.
type Printer struct {
	bind.Typing
	Source string
	Locale types.Locale
	// EnumName writes the name of an enum type.
	EnumName func(types.Type) string
	// Pretty leaves out the parentheses that are plainly not needed.
	Pretty bool

	// indent is that of the lines of a CASE.
	indent string
}

// Print fails for a form that it has no spelling of.
func (p Printer) Print(node ast.Expr) (text string, err error) {
	if p.IsPartial {
		return "", unprintable()
	}
	defer sqlerr.Catch(&err)
	return p.expr(node).text, nil
}

// shape says where a printed part needs parentheses.
type shape uint8

const (
	atom shape = iota
	product
	sum
	operation
	negation
	conjunction
	disjunction
	quantified
)

type part struct {
	text string
	shape
}

// compound makes a part that has an operator. Only the pretty form leaves its parentheses to the part around it.
func (p Printer) compound(s shape, words ...string) part {
	text := strings.Join(words, " ")
	return either(p.Pretty, part{text, s}, part{text: "(" + text + ")"})
}

// unless puts a part in parentheses, unless it is an atom or has one of some shapes.
func (x part) unless(shapes ...shape) string {
	if x.shape == atom || slices.Contains(shapes, x.shape) {
		return x.text
	}
	return "(" + x.text + ")"
}

func (p Printer) expr(node ast.Expr) part {
	switch node := node.(type) {
	case *ast.Literal:
		return p.literal(node, bare(p.Converted[node]))
	case *ast.ColumnRef:
		return p.column(node)
	case *ast.Unary:
		return p.compound(operation, node.Op, p.operand(node.Operand).unless())
	case *ast.Binary:
		return p.infix(node.Left, node.Op, node.Right)
	case *ast.Logical:
		return p.connect(node.Or, each(node.Operands, p.expr)...)
	case *ast.Not:
		return p.not(p.expr(node.Operand))
	case *ast.Is:
		test := [...]string{ast.IsNull: "NULL", ast.IsTrue: "TRUE", ast.IsFalse: "FALSE", ast.IsUnknown: "UNKNOWN"}
		return p.compound(operation, p.expr(node.Operand).unless(), either(node.Not, "IS NOT", "IS"), test[node.Test])
	case *ast.DistinctFrom:
		distinct := p.infix(node.Left, "IS DISTINCT FROM", node.Right)
		return either(node.Not, p.not(distinct), distinct)
	case *ast.Between:
		return p.between(node)
	case *ast.In:
		return p.in(node)
	case *ast.Quantified:
		return p.quantify(p.operand(node.Left), node.Op, node.All, p.operand(node.Array))
	case *ast.Case:
		return p.caseExpr(node)
	case *ast.Cast:
		return p.explicit(node)
	case *ast.Call:
		return p.call(node)
	case *ast.Array:
		return list("ARRAY[", each(node.Elements, p.argument), "]")
	case *ast.Row:
		return list("ROW(", each(node.Fields, p.expr), ")")
	case *ast.Subscript:
		return p.subscript(node)
	case *ast.Collate:
		return p.compound(operation, p.expr(node.Operand).unless(), "COLLATE", parse.QuoteIdent(node.Collation))
	}
	panic(unprintable())
}

func unprintable() *sqlerr.Error { return sqlerr.Unsupported("printing this expression") }

func (p Printer) column(node *ast.ColumnRef) part {
	if len(node.Names) > 1 {
		panic(unprintable()) // It is a struct's field, since a stored column has lost its table's name.
	}
	return part{text: parse.QuoteIdent(node.Names[0])}
}

func (p Printer) infix(x ast.Expr, op string, y ast.Expr) part {
	left, right := p.beside(x, y), p.beside(y, x)
	switch op {
	case "+", "-":
		return p.compound(sum, left.unless(sum, product), op, right.unless(product))
	case "*", "/", "%":
		return p.compound(product, left.unless(product), op, right.unless())
	}
	return p.compound(operation, left.unless(), op, right.unless())
}

func (p Printer) connect(isOr bool, terms ...part) part {
	own := either(isOr, disjunction, conjunction)
	texts := each(terms, func(x part) string { return x.unless(operation, negation, conjunction, own) })
	return p.compound(own, strings.Join(texts, either(isOr, " OR ", " AND ")))
}

func (p Printer) not(x part) part { return p.compound(negation, "NOT", x.unless(operation)) }

func (p Printer) between(node *ast.Between) part {
	within := func(low, high ast.Expr) part {
		return p.connect(node.Not, p.infix(node.Operand, either(node.Not, "<", ">="), low),
			p.infix(node.Operand, either(node.Not, ">", "<="), high))
	}
	if node.Symmetric {
		return p.connect(!node.Not, within(node.Low, node.High), within(node.High, node.Low))
	}
	return within(node.Low, node.High)
}

func (p Printer) in(node *ast.In) part {
	x, op, own := p.operand(node.Operand), either(node.Not, "<>", "="), p.Own[node.Operand]
	readsColumn := false
	for _, item := range node.List {
		ast.Inspect(item, func(inner ast.Node) bool {
			_, isColumn := inner.(*ast.ColumnRef)
			readsColumn = readsColumn || isColumn
			return true
		})
	}
	switch {
	case len(node.List) == 1:
		return p.infix(node.Operand, op, node.List[0])
	case readsColumn || own.IsNested() || own.Kind == types.Unknown:
		return p.connect(!node.Not, each(node.List, func(e ast.Expr) part { return p.infix(node.Operand, op, e) })...)
	case own.Kind == types.Varchar:
		items := each(node.List, func(item ast.Expr) part { return p.coerced(item, bare(own)) })
		return p.quantify(x, op, node.Not, p.cast(list("ARRAY[", items, "]"), types.ArrayOf(types.Of(types.Text))))
	}
	items := each(node.List, func(item ast.Expr) part { return p.beside(item, node.Operand) })
	return p.quantify(x, op, node.Not, list("ARRAY[", items, "]"))
}

func (p Printer) quantify(x part, op string, isAll bool, array part) part {
	return p.compound(quantified, x.unless(), op, either(isAll, "ALL", "ANY"), "("+array.unless()+")")
}

func (p Printer) caseExpr(node *ast.Case) part {
	line, inner := "\n"+p.indent, p
	inner.indent += "    "
	text := line + "CASE"
	if node.Operand != nil {
		text += " " + inner.expr(node.Operand).text
	}
	add := func(word string, x part) {
		text += word + either(strings.HasPrefix(x.text, "\n"), "", " ") + x.text
	}
	for _, when := range node.Whens {
		add(line+"    WHEN", inner.expr(when.Condition))
		add(" THEN", inner.argument(when.Result))
	}
	if node.Else != nil {
		add(line+"    ELSE", inner.argument(node.Else))
	} else {
		add(line+"    ELSE", part{text: "NULL::" + p.typeName(bare(p.Own[node]))})
	}
	return part{text: text + line + "END"}
}

func (p Printer) subscript(node *ast.Subscript) part {
	text := p.expr(node.Operand).text
	inner, _ := node.Operand.(*ast.Subscript)
	if _, isColumn := node.Operand.(*ast.ColumnRef); !isColumn && (inner == nil || !inner.Continued) {
		text = "(" + text + ")"
	}
	bound := func(e ast.Expr) string {
		if e == nil {
			return ""
		}
		return p.expr(e).text
	}
	return part{text: text + "[" + bound(node.Low) + either(node.Slice, ":", "") + bound(node.High) + "]"}
}

func list(open string, items []part, end string) part {
	return part{text: open + strings.Join(each(items, func(x part) string { return x.text }), ", ") + end}
}

func each[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}

func either[T any](condition bool, then, otherwise T) T {
	if condition {
		return then
	}
	return otherwise
}
