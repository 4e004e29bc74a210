package report

import (
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/sql/lex"
)

// token is text in one style.
type token struct{ Class, Text string }

// highlight marks the keywords and literals of SQL.
func highlight(text string) (spans []token) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.TrimSpace(text))
	lexer, done := lex.Lexer{Source: text}, 0
	for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
		if class := classOf(t, t.Start == 0); class != "" {
			spans = append(spans, token{Text: text[done:t.Start]}, token{class, text[t.Start:t.End]})
			done = t.End
		}
	}
	return append(spans, token{Text: text[done:]})
}

func classOf(t lex.Token, first bool) string {
	switch t.Kind {
	case lex.String, lex.Integer, lex.Decimal, lex.Param:
		return "literal"
	case lex.Word:
		if first || !t.Allows(lex.AsName) || t.Is("by") || t.Is("between") || t.Is("exists") || t.Is("over") {
			return "keyword"
		}
	}
	return ""
}

// excerpt returns the start of a statement, on one line.
func excerpt(text string) string {
	return history.Shorten(strings.Join(strings.Fields(history.Shorten(text, 2000)), " "), 300)
}
