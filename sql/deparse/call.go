package deparse

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

var (
	// keywordValues are written without parentheses, and keywordCalls with them.
	keywordValues = []string{
		"current_date", "current_time", "current_timestamp", "localtime", "localtimestamp", "current_user",
		"current_role", "session_user", "user", "current_catalog",
	}
	keywordCalls = []string{"coalesce", "nullif", "greatest", "least"}
	trimmedSides = map[string]string{"btrim": "BOTH", "ltrim": "LEADING", "rtrim": "TRAILING"}
)

// call goes back to the special syntax, if any, that the parser has made a call of.
func (p Printer) call(node *ast.Call) part {
	if node.Variadic {
		panic(unprintable())
	}
	// Only what takes any type takes a varchar as it is.
	takesAny := slices.Contains(keywordCalls, node.Name) || p.Own[node].IsNested() ||
		strings.HasPrefix(node.Name, "concat") || strings.Contains(node.Name, "json")
	written := (&lex.Lexer{Source: p.Source, At: node.Offset()}).Next()
	args := each(node.Args, func(arg ast.Expr) part {
		if (written.Is("trim") || written.Is("position")) && !isUntyped(arg) {
			return p.expr(arg)
		}
		return either(takesAny, p.argument, p.operand)(arg)
	})
	switch name := node.Name; {
	case slices.Contains(keywordValues, name) && len(args) == 0:
		return part{text: strings.ToUpper(name)}
	case slices.Contains(keywordValues, name), slices.Contains(keywordCalls, name):
		return list(strings.ToUpper(name)+"(", args, ")")
	case written.Is("extract"):
		field := node.Args[0].(*ast.Literal).Text
		return part{text: "EXTRACT(" + parse.QuoteIdent(field) + " FROM " + args[1].text + ")"}
	case written.Is("at"):
		return part{text: "(" + args[1].unless() + " AT TIME ZONE " + args[0].unless() + ")"}
	case written.Is("position"):
		return part{text: "POSITION((" + args[1].text + ") IN (" + args[0].text + "))"}
	case written.Is("trim") && len(args) == 1:
		return part{text: "TRIM(" + trimmedSides[name] + " FROM " + args[0].text + ")"}
	case written.Is("trim") && len(args) == 2:
		return part{text: "TRIM(" + trimmedSides[name] + " " + args[1].text + " FROM " + args[0].text + ")"}
	}
	return list(parse.QuoteIdent(node.Name)+"(", args, ")")
}
