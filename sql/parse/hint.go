package parse

import (
	"strings"

	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// hints reads the /*+ */ comments after SELECT. They are comments to
// PostgreSQL, so nothing in them is an error.
func (r *reader) hints() (hints []ast.Hint) {
	for r.peek().Kind == lex.Hint {
		comment := r.next()
		lexer := &lex.Lexer{Source: r.source[:comment.End-len("*/")], At: comment.Start + len("/*+")}
		for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
			if t.Is(",") {
				continue
			}
			hint := ast.Hint{Pos: ast.Pos(t.Start), Name: t.Text}
			if t.Kind != lex.Word || !hintArguments(lexer, &hint) {
				hint.Name, hint.Args = strings.TrimSpace(lexer.Source[t.Start:]), nil
				lexer.At = len(lexer.Source)
			}
			hints = append(hints, hint)
		}
	}
	return hints
}

var literalKinds = map[lex.Kind]ast.LiteralKind{
	lex.Integer: ast.Integer, lex.Decimal: ast.Decimal, lex.String: ast.String,
}

// hintArguments reads an optional list, and reports whether it was well formed.
func hintArguments(lexer *lex.Lexer, hint *ast.Hint) bool {
	if afterName := lexer.At; !lexer.Next().Is("(") {
		lexer.At = afterName
		return true
	}
	for t := lexer.Next(); !t.Is(")"); {
		first := t
		t = lexer.Next()
		if kind, ok := literalKinds[first.Kind]; ok {
			hint.Args = append(hint.Args, &ast.Literal{Pos: ast.Pos(first.Start), Kind: kind, Text: first.Text})
		} else if first.Allows(0) {
			column := &ast.ColumnRef{Pos: ast.Pos(first.Start), Names: []string{first.Text}}
			for ; t.Is("."); t = lexer.Next() {
				column.Names = append(column.Names, lexer.Next().Text)
			}
			hint.Args = append(hint.Args, column)
		} else {
			return false
		}
		if t.Is(",") {
			t = lexer.Next()
		}
	}
	return true
}
