package parse

import (
	"iter"
	"strings"

	"github.com/stagecut/stagecut/sql/lex"
)

// StatementText is one statement of a script, without its semicolon.
type StatementText struct {
	Text string
	// Offset is where Text starts in the script, and End is just past the semicolon.
	Offset, End int
}

// Split yields a script's statements one at a time, without parsing them. An
// unclosed quote or comment makes the rest one span, for the parser to report.
func Split(script string) iter.Seq[StatementText] {
	return func(yield func(StatementText) bool) {
		lexer := lex.Lexer{Source: script}
		for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
			start, end := t.Start, t.Start
			for body := (atomicBody{}); t.Kind != lex.End && (body.open > 0 || !t.Is(";")); t = lexer.Next() {
				body.pass(t)
				end = t.End
			}
			if end > start && !yield(StatementText{Text: script[start:end], Offset: start, End: t.End}) {
				return
			}
		}
	}
}

// atomicBody follows a function's BEGIN ATOMIC ... END, within which a semicolon ends no statement.
type atomicBody struct {
	// open counts the ENDs that are owed.
	open                     int
	isFunction, followsBegin bool
}

func (b *atomicBody) pass(t lex.Token) {
	switch {
	case b.followsBegin && t.Is("atomic"), b.open > 0 && t.Is("case"):
		b.open++
	case b.open > 0 && t.Is("end"):
		b.open--
	}
	b.followsBegin = b.isFunction && t.Is("begin")
	b.isFunction = b.isFunction || t.Is("function")
}

// Substitute replaces psql's :name, :'name' and :"name" outside strings and
// comments. As in psql, a name that variables lacks is left alone.
func Substitute(text string, variables map[string]string) string {
	var out strings.Builder
	copied := 0
	lexer := lex.Lexer{Source: text}
	for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
		if !t.Is(":") {
			continue
		}
		if value, length := expand(text[t.End:], variables); length > 0 {
			out.WriteString(text[copied:t.Start])
			out.WriteString(value)
			lexer.At += length
			copied = lexer.At
		}
	}
	return out.String() + text[copied:]
}

// expand returns the SQL for the variable that starts text, and how many bytes it replaces.
func expand(text string, variables map[string]string) (sql string, length int) {
	quote := ""
	if strings.HasPrefix(text, `'`) || strings.HasPrefix(text, `"`) {
		quote, text = text[:1], text[1:]
	}
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || r >= 0x80 || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	})
	name := text[:len(text)-len(rest)]
	value, known := variables[name]
	if !known || !strings.HasPrefix(rest, quote) {
		return "", 0
	}
	if quote != "" {
		value = enclose(value, quote)
	}
	return value, len(name) + 2*len(quote)
}

// QuoteIdent returns name as SQL, in quotes if it needs them.
func QuoteIdent(name string) string {
	plain := name != "" && name[0] > '9' && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz_0123456789") == ""
	if plain && (lex.Token{Kind: lex.Word, Text: name}).Allows(lex.AsName|lex.AsFunction) {
		return name
	}
	return enclose(name, `"`)
}

// QuoteLiteral returns value as a SQL string constant.
func QuoteLiteral(value string) string { return enclose(value, "'") }

func enclose(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

// NameEnd returns where a name of so many parts, or a string, ends that starts at an offset of a text.
func NameEnd(text string, start, parts int) (end int) {
	lexer := lex.Lexer{Source: text, At: start}
	for range 2*parts - 1 {
		end = lexer.Next().End
	}
	return end
}
