package spell

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/deparse"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Describer writes definitions as PostgreSQL's catalog shows them.
type Describer struct {
	Speller
	// Binder finds the names that Speller writes.
	Binder bind.Binder
	// Pretty leaves out parentheses that are not needed.
	Pretty bool
}

// Default returns a column's default or generation expression.
func (d Describer) Default(table *catalog.Definition, column *catalog.Column) string {
	return d.expression(d.SQL(column.Default, table), table, column.Type).text
}

// Condition returns that of a CHECK or of a partial index.
func (d Describer) Condition(table *catalog.Definition, sql catalog.SQL) string {
	return d.expression(d.SQL(sql, table), table, types.Of(types.Bool)).text
}

// Expressions writes a list of them again, which have commas between them.
func (d Describer) Expressions(table *catalog.Definition, list string) string {
	var texts []string
	lexer, start, depth := lex.Lexer{Source: list}, 0, 0
	for isOpen := true; isOpen; {
		switch token := lexer.Next(); {
		case token.Is("("), token.Is("["):
			depth++
		case token.Is(")"), token.Is("]"):
			depth--
		case token.Kind == lex.End, token.Is(",") && depth == 0:
			texts = append(texts, d.expression(strings.TrimSpace(list[start:token.Start]), table, types.Type{}).text)
			start, isOpen = token.End, token.Kind != lex.End
		}
	}
	return strings.Join(texts, ", ")
}

// described is an expression as the catalog shows it.
type described struct {
	text string
	// node is nil, and of is Unknown, if the text no longer binds.
	node ast.Expr
	of   types.Type
}

// expression leaves a text as it is unless what it prints in its place binds to the same type, since dumps are made
// of this.
func (d Describer) expression(text string, table *catalog.Definition, into types.Type) described {
	typed := func(text string) (ast.Expr, bind.Typing, error) {
		node, err := parse.ParseExpr(text)
		if err != nil {
			return nil, bind.Typing{}, err
		}
		typing, err := d.Binder.Typing(node, table.Name.Name, table.PlainColumns(), into)
		return node, typing, err
	}
	node, typing, err := typed(text)
	if err != nil {
		return described{text: text}
	}
	result := described{text, node, typing.Own[node]}
	printed, err := deparse.Printer{
		Typing: typing, Source: text, Locale: d.Binder.Env.Locale, EnumName: d.enumName, Pretty: d.Pretty,
	}.Print(node)
	if err != nil {
		return result
	}
	again, retyped, err := typed(printed)
	if err == nil && (result.of.Kind == types.Unknown || retyped.Own[again].Kind == result.of.Kind) {
		result.text = printed
	}
	return result
}

func (d Describer) enumName(t types.Type) string {
	if enum := d.Object(catalog.IDOf(t.OID())); enum != nil {
		return d.Name(enum)
	}
	return parse.QuoteIdent(t.Name())
}
