package report

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/sql/lex"
)

// token is text in one style.
type token struct{ Class, Text string }

// highlight marks the keywords and literals of SQL.
func highlight(text string) (spans []token) {
	text = harmless(strings.TrimSpace(text))
	lexer, done := lex.Lexer{Source: text}, 0
	for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
		if class := classOf(t, t.Start == 0); class != "" {
			spans = append(spans, token{Text: text[done:t.Start]}, token{class, text[t.Start:t.End]})
			done = t.End
		}
	}
	return append(spans, token{Text: text[done:]})
}

// harmless replaces the characters that would hide or reorder others.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !unicode.IsSpace(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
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

// oneLine returns the start of a text, on one line.
func oneLine(text string) string {
	return harmless(history.Shorten(strings.Join(strings.Fields(history.Shorten(text, 2000)), " "), 300))
}

// excerpt returns, on one line, what best tells a statement from others. Programs begin theirs with the same comment
// and a long list of columns, so it leaves out the one and shortens the other.
func excerpt(text string) string {
	const listBytes = 40
	var line []byte
	lexer, depth, listAt := lex.Lexer{Source: history.Shorten(text, 8<<10)}, 0, -1
	for before, t := (lex.Token{}), lexer.Next(); t.Kind != lex.End; before, t = t, lexer.Next() {
		switch {
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		case t.Is("select") && depth == 0:
			listAt = len(line)
		case t.Is("from") && depth == 0 && listAt >= 0 && !before.Is("distinct"):
			if len(line)-listAt > 2*listBytes {
				line = append(line[:listAt], history.Shorten(string(line[listAt:]), listBytes)...)
			}
			listAt = -1
		}
		if len(line) > 0 && t.Start > before.End {
			line = append(line, ' ')
		}
		if line = append(line, lexer.Source[t.Start:t.End]...); len(line) > 400 && listAt < 0 {
			break
		}
	}
	return oneLine(cmp.Or(string(line), text))
}

// place is where in a statement an error points.
type place struct {
	Line, Column      int
	Before, At, After string
}

// placeOf returns nil if the error points nowhere.
func placeOf(e *history.Entry) *place {
	const context = 60
	if e.Position == 0 {
		return nil
	}
	earlier, rest := e.Text[:e.Position-1], e.Text[e.Position-1:]
	before := []rune(earlier[strings.LastIndexByte(earlier, '\n')+1:])
	p := &place{Line: strings.Count(earlier, "\n") + 1, Column: len(before) + 1, Before: string(before), At: " "}
	if len(before) > context {
		p.Before = "…" + string(before[len(before)-context:])
	}
	rest, _, _ = strings.Cut(rest, "\n")
	if t := new(lex.Lexer{Source: rest}).Next(); t.Kind != lex.End {
		p.At, p.After = history.Shorten(rest[:t.End], context), history.Shorten(rest[t.End:], context)
	}
	p.Before, p.At, p.After = harmless(p.Before), harmless(p.At), harmless(p.After)
	return p
}

// isSameQuery reports whether two texts differ only in their constants, comments, hints, layout and EXPLAIN.
func isSameQuery(a, b string) bool {
	left, right := afterExplain(a), afterExplain(b)
	for {
		x, y := nextOfShape(&left), nextOfShape(&right)
		if x.Kind != y.Kind || x.Text != y.Text {
			return false
		} else if x.Kind == lex.End {
			return true
		}
	}
}

// nextOfShape returns the next token that matters, with all constants alike.
func nextOfShape(lexer *lex.Lexer) lex.Token {
	t := lexer.Next()
	for t.Kind == lex.Hint || t.Is(";") {
		t = lexer.Next()
	}
	if classOf(t, false) == "literal" {
		return lex.Token{Kind: lex.Param}
	}
	return t
}

// afterExplain returns a lexer that has passed any EXPLAIN and its options.
func afterExplain(text string) lex.Lexer {
	lexer := lex.Lexer{Source: text}
	if ahead := lexer; !ahead.Next().Is("explain") {
		return lexer
	}
	for lexer.Next(); ; {
		ahead := lexer
		switch t := ahead.Next(); {
		case t.Is("("):
			for t.Kind != lex.End && !t.Is(")") {
				t = ahead.Next()
			}
			return ahead
		case !t.Is("analyze") && !t.Is("analyse") && !t.Is("verbose"):
			return lexer
		}
		lexer = ahead
	}
}
