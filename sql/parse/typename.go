package parse

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// keywordTypes gives PostgreSQL's name for each keyword that starts a type.
var keywordTypes = map[string]string{
	"boolean": "bool", "smallint": "int2", "int": "int4", "integer": "int4", "bigint": "int8",
	"real": "float4", "float": "float8", "double": "float8",
	"dec": "numeric", "decimal": "numeric", "numeric": "numeric",
	"char": "bpchar", "character": "bpchar", "nchar": "bpchar", "national": "bpchar", "varchar": "varchar",
	"bit": "bit", "time": "time", "timestamp": "timestamp", "interval": "interval",
}

// intervalRanges lists, for each field of an interval, those that may follow TO.
var intervalRanges = map[string][]string{
	"year": {"month"}, "month": nil, "day": {"hour", "minute", "second"},
	"hour": {"minute", "second"}, "minute": {"second"}, "second": nil,
}

func (r *reader) typeName() *ast.TypeName {
	r.refuse("SETOF")
	keyword := r.seesKeywordType()
	t := r.baseType()
	switch {
	case !keyword || t.Modifiers != nil:
	case t.Name == "bpchar" || t.Name == "bit":
		t.Modifiers = []int{1}
	case t.Name == "interval":
		r.intervalFields(t)
	}
	// PostgreSQL, too, ignores an array's declared bounds.
	if r.accept("array") && !r.sees("[") {
		t.Dimensions++
	}
	for r.accept("[") {
		t.Dimensions++
		if !r.sees("]") {
			r.integer()
		}
		r.expect("]")
	}
	return t
}

func (r *reader) seesKeywordType() bool {
	t := r.peek()
	return t.Kind == lex.Word && keywordTypes[t.Text] != "" && (t.Text != "double" || r.ahead(1).Is("precision"))
}

// baseType reads the part of a type that can stand before a string constant.
func (r *reader) baseType() *ast.TypeName {
	t := &ast.TypeName{Pos: r.pos()}
	if r.peek().isAny("struct", "map", "list") && r.ahead(1).Is("(") {
		t.Name = r.next().Text
		t.Names, t.Parts = r.typeList(t.Name == "struct")
		return t
	}
	if !r.seesKeywordType() {
		t.Name = r.take(r.peek().Allows(lex.AsFunction))
		if r.accept(".") {
			t.Schema, t.Name = t.Name, r.label()
		}
		t.Modifiers = r.typeModifiers()
		return t
	}
	keyword := r.next().Text
	t.Name = keywordTypes[keyword]
	switch keyword {
	case "double":
		r.expect("precision")
	case "float":
		t.Name = r.floatType()
	case "dec", "decimal", "numeric":
		t.Modifiers = r.typeModifiers()
	case "national":
		r.expectAny("char", "character")
		fallthrough
	case "char", "character", "nchar":
		if r.accept("varying") {
			t.Name = "varchar"
		}
		t.Modifiers = r.precision()
	case "bit":
		if r.accept("varying") {
			t.Name = "varbit"
		}
		t.Modifiers = r.precision()
	case "varchar", "interval":
		t.Modifiers = r.precision()
	case "time", "timestamp":
		t.Modifiers = r.precision()
		if r.accept("with", "time") {
			t.Name += "tz"
			r.expect("zone")
		} else if r.accept("without") {
			r.expect("time", "zone")
		}
	}
	return t
}

// typeList reads types in parentheses, each after a name if they have any.
func (r *reader) typeList(areNamed bool) (names []ast.Ident, list []*ast.TypeName) {
	r.expect("(")
	list = commaList(r, func() *ast.TypeName {
		if areNamed {
			names = append(names, ast.Ident{Pos: r.pos(), Name: r.label()})
		}
		return r.typeName()
	})
	r.expect(")")
	return names, list
}

func (r *reader) floatType() string {
	pos := r.ahead(1).pos()
	switch bits := r.precision(); {
	case bits == nil:
	case bits[0] < 1:
		failWith(sqlerr.InvalidParameterValue, pos, "precision for type float must be at least 1 bit")
	case bits[0] > 53:
		failWith(sqlerr.InvalidParameterValue, pos, "precision for type float must be less than 54 bits")
	case bits[0] <= 24:
		return "float4"
	}
	return "float8"
}

// precision reads an optional (n).
func (r *reader) precision() []int {
	if !r.accept("(") {
		return nil
	}
	n := r.integer()
	r.expect(")")
	return []int{n}
}

func (r *reader) typeModifiers() []int {
	if !r.accept("(") {
		return nil
	}
	modifiers := commaList(r, func() int {
		if r.accept("-") {
			return -r.integer()
		}
		return r.integer()
	})
	r.expect(")")
	return modifiers
}

func (r *reader) intervalFields(t *ast.TypeName) {
	ends, isField := intervalRanges[r.peek().Text]
	if !isField || r.peek().Kind != lex.Word {
		return
	}
	last := r.next().Text
	t.Fields = last
	if ends != nil && r.accept("to") {
		last = r.expectAny(ends...)
		t.Fields += " to " + last
	}
	if last == "second" {
		t.Modifiers = r.precision()
	}
}

// seesTypedLiteral reports whether a type name and then a string come next.
func (r *reader) seesTypedLiteral() bool {
	n := 1
	if r.ahead(n).Is(".") {
		n += 2
	}
	for {
		t := r.ahead(n)
		continuesType := t.Kind == lex.Word &&
			t.isAny("precision", "varying", "char", "character", "with", "without", "time", "zone") &&
			r.seesKeywordType()
		if !continuesType && !t.Is("(") {
			return t.Kind == lex.String
		}
		n = r.after(n)
	}
}

// seesCountedInterval recognizes DuckDB's INTERVAL 15 MINUTES.
func (r *reader) seesCountedInterval() bool {
	unit := strings.TrimSuffix(r.ahead(2).Text, "s")
	_, isField := intervalRanges[unit]
	return r.sees("interval") && r.ahead(1).Kind == lex.Integer && r.ahead(2).Kind == lex.Word &&
		(isField || slices.Contains([]string{"week", "millisecond", "microsecond"}, unit))
}

func (r *reader) typedLiteral() *ast.Cast {
	if r.seesCountedInterval() {
		t := r.baseType()
		value := &ast.Literal{Pos: r.pos(), Kind: ast.String, Text: r.next().Text + " " + r.next().Text}
		return &ast.Cast{Pos: t.Pos, Operand: value, Type: t}
	}
	interval := r.sees("interval")
	t := r.baseType()
	value := &ast.Literal{Pos: r.pos(), Kind: ast.String, Text: r.stringValue()}
	if interval && t.Modifiers == nil {
		r.intervalFields(t)
	}
	return &ast.Cast{Pos: t.Pos, Operand: value, Type: t}
}
