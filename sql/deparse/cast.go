package deparse

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

// bare returns a type without its modifiers.
func bare(t types.Type) types.Type {
	switch {
	case t.Kind == types.Array && !t.Vector:
		return types.ArrayOf(bare(t.Element()))
	case t.IsNested(), t.Kind == types.Enum:
		return t
	}
	return types.Bare(t.Kind)
}

func (p Printer) typeName(t types.Type) string {
	switch {
	case t.Kind == types.Array && !t.Vector && !t.ShowsAsJSON():
		return p.typeName(t.Element()) + "[]"
	case t.Kind == types.Enum:
		return p.EnumName(t)
	case t == types.Of(types.Char):
		return "bpchar" // Without a length, "character" would mean a length of one.
	}
	return t.String()
}

func isUntyped(node ast.Expr) bool {
	literal, ok := node.(*ast.Literal)
	return ok && (literal.Kind == ast.String || literal.Kind == ast.Null)
}

// literal prints a constant. A string or NULL has the type to, if that is known.
func (p Printer) literal(node *ast.Literal, to types.Type) part {
	if !isUntyped(node) {
		to = bare(p.Own[node])
	}
	text := node.Text
	switch {
	case node.Kind == ast.Null:
		return part{text: "NULL" + either(to.Kind == types.Unknown, "", "::"+p.typeName(to))}
	case to.Kind == types.Unknown:
		return part{text: either(node.Kind == ast.String, parse.QuoteLiteral(text), text)}
	}
	// A word such as 'now' may mean another time whenever it is read.
	isWord := isDatetime(to) && strings.IndexFunc(strings.TrimSpace(text), unicode.IsLetter) == 0
	if value, err := types.Parse(bare(to), text, p.Locale); err == nil && !to.IsReg() && !isWord {
		if text = string(types.AppendText(nil, bare(to), value, p.Locale.Zone)); to.Kind == types.Bool {
			return part{text: either(value.Bool, "true", "false")}
		}
	}
	isPlain := text != "" && text[0] >= '0' && text[0] <= '9'
	if isPlain && (to.Kind == types.Int4 || to.Kind == types.Numeric && strings.Contains(text, ".")) {
		return part{text: text + either(to.Modifier() < 0, "", "::"+p.typeName(to))}
	}
	return part{text: parse.QuoteLiteral(text) + "::" + p.typeName(to)}
}

func (p Printer) cast(x part, to types.Type) part {
	return part{text: either(p.Pretty, x.unless(), "("+x.text+")") + "::" + p.typeName(to)}
}

func (p Printer) explicit(node *ast.Cast) part {
	to := p.Own[node]
	if node.Type.Fields != "" || node.Try || to.Kind == types.Unknown {
		panic(unprintable())
	}
	array, isArray := node.Operand.(*ast.Array)
	switch {
	case isUntyped(node.Operand):
		return p.literal(node.Operand.(*ast.Literal), to)
	case isArray && len(array.Elements) == 0:
		return part{text: "ARRAY[]::" + p.typeName(to)}
	case isArray && !slices.ContainsFunc(array.Elements, func(e ast.Expr) bool { return !isUntyped(e) }):
		return list("ARRAY[", each(array.Elements, func(e ast.Expr) part { return p.coerced(e, to.Element()) }), "]")
	case isArray:
		return p.cast(list("ARRAY[", each(array.Elements, p.expr), "]"), to)
	case p.typeName(p.Own[node.Operand]) == p.typeName(to):
		return p.expr(node.Operand)
	}
	return p.cast(p.expr(node.Operand), to)
}

// argument prints an expression with the cast that its place gives it.
func (p Printer) argument(node ast.Expr) part { return p.coerced(node, bare(p.Converted[node])) }

// operand is argument for an operator, of which PostgreSQL has none for varchar.
func (p Printer) operand(node ast.Expr) part {
	to, isConverted := p.Converted[node]
	if !isConverted {
		to = p.Own[node]
	}
	return p.coerced(node, either(to.Kind == types.Varchar, types.Of(types.Text), bare(to)))
}

// beside is operand for one that stands against another. We compare an integer with a numeric as it is.
func (p Printer) beside(node, other ast.Expr) part {
	if p.Own[node].IsInteger() && p.Own[other].Kind == types.Numeric {
		return p.coerced(node, types.BareNumeric())
	}
	return p.operand(node)
}

func (p Printer) coerced(node ast.Expr, to types.Type) part {
	if isUntyped(node) {
		return p.literal(node.(*ast.Literal), to)
	}
	if from := p.Own[node]; showsCast(from, to) {
		return p.cast(p.expr(node), to)
	}
	return p.expr(node)
}

func isDatetime(t types.Type) bool {
	return t.Kind >= types.Date && t.InMicros().Kind <= types.TimestampTZ
}

// showsCast leaves out the conversions for which PostgreSQL has operators and functions of mixed types.
func showsCast(from, to types.Type) bool {
	switch {
	case from.Kind == to.Kind, from.Kind == types.Unknown, to.Kind == types.Unknown, from.IsNested(),
		from.IsInteger() && to.IsInteger(), from.IsFloat() && to.IsFloat(), isDatetime(from) && isDatetime(to):
		return false
	}
	return function.CanCoerce(from, to, function.Implicit)
}
