// Package lex cuts text into tokens by PostgreSQL's lexical rules.
//
// It is an engine part, not supported API.
package lex

import (
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token.
const (
	End         Kind = iota
	Word             // a keyword or an unquoted name, case-folded
	QuotedName       // without its quotes
	String           // with quotes and escapes resolved
	Integer          // digits only
	Decimal          // with a point or an exponent
	Param            // the digits of $1
	Operator         // with != spelled <>
	Punctuation      // also ::, := and =>, and any stray character
	Hint             // the inside of a /*+ */ comment that follows SELECT
	Invalid          // see Lexer.Err
)

// Token is the source from Start to End. Text is what it means.
type Token struct {
	Kind       Kind
	Text       string
	Start, End int
}

// Is reports whether the token is the given keyword or symbol.
func (t Token) Is(text string) bool {
	return t.Text == text && (t.Kind == Word || t.Kind == Punctuation || t.Kind == Operator)
}

// Lexer reads Source from the offset At. It can go on after an Invalid token.
type Lexer struct {
	Source string
	At     int
	// Err explains the latest Invalid token.
	Err *sqlerr.Error

	start       int
	afterSelect bool
}

// Next returns the next token, and End tokens once there is none.
func (l *Lexer) Next() Token {
	kind, text := l.scan()
	l.afterSelect = kind == Hint || kind == Word && text == "select"
	return Token{Kind: kind, Text: text, Start: l.start, End: l.At}
}

func (l *Lexer) scan() (Kind, string) {
	for {
		l.At = l.skipSpace(l.At)
		l.start = l.At
		if !strings.HasPrefix(l.Source[l.At:], "/*") {
			break
		}
		if !l.blockComment() {
			return l.invalid("unterminated /* comment")
		}
		if l.afterSelect && l.Source[l.start+2] == '+' {
			return Hint, l.Source[l.start+3 : l.At-2]
		}
	}
	c, next := l.byteAt(l.At), l.byteAt(l.At+1)
	switch {
	case l.At == len(l.Source):
		return End, ""
	case isLetter(c):
		return l.word()
	case isDigit(c), c == '.' && isDigit(next):
		return l.number()
	case c == '\'':
		return l.quotedString(false)
	case c == '"':
		return l.quotedName()
	case c == '$':
		return l.dollar()
	case isOperatorChar(c):
		return l.operator()
	case c == ':' && (next == ':' || next == '='):
		l.At++
	}
	l.At++
	return Punctuation, l.text()
}

// skipSpace returns the offset after any white space and line comments at i.
func (l *Lexer) skipSpace(i int) int {
	for {
		switch c := l.byteAt(i); {
		case c == ' ', c == '\n', c == '\t', c == '\r', c == '\f':
			i++
		case c == '-' && l.byteAt(i+1) == '-':
			length := strings.IndexAny(l.Source[i:], "\r\n")
			if length < 0 {
				return len(l.Source)
			}
			i += length
		default:
			return i
		}
	}
}

// blockComment skips a comment, which may nest, and reports whether it ended.
func (l *Lexer) blockComment() bool {
	for depth := 0; l.At < len(l.Source); l.At++ {
		switch rest := l.Source[l.At:]; {
		case strings.HasPrefix(rest, "/*"):
			depth++
			l.At++
		case strings.HasPrefix(rest, "*/"):
			l.At++
			if depth--; depth == 0 {
				l.At++
				return true
			}
		}
	}
	return false
}

func (l *Lexer) word() (Kind, string) {
	l.skipWhile(isNameChar)
	word := foldCase(l.text())
	switch c, next := l.byteAt(l.At), l.byteAt(l.At+1); {
	case c == '\'' && (word == "e" || word == "n"):
		return l.quotedString(word == "e")
	case c == '\'' && (word == "b" || word == "x"):
		l.quotedString(false)
		return l.fail(sqlerr.Unsupported("a bit-string constant"))
	case word == "u" && c == '&' && (next == '\'' || next == '"'):
		l.At++
		return l.unicodeQuoted()
	}
	return Word, word
}

// foldCase lowers ASCII letters only, as PostgreSQL does in UTF-8.
func foldCase(word string) string {
	var folded []byte
	for i := range len(word) {
		if c := word[i]; 'A' <= c && c <= 'Z' {
			if folded == nil {
				folded = []byte(word)
			}
			folded[i] = c + 'a' - 'A'
		}
	}
	if folded == nil {
		return word
	}
	return string(folded)
}

func (l *Lexer) number() (Kind, string) {
	kind := Integer
	l.skipWhile(isDigit)
	if l.byteAt(l.At) == '.' && l.byteAt(l.At+1) != '.' {
		kind = Decimal
		l.At++
		l.skipWhile(isDigit)
	}
	if c := l.byteAt(l.At); c == 'e' || c == 'E' {
		digits := l.At + 1
		if sign := l.byteAt(digits); sign == '+' || sign == '-' {
			digits++
		}
		if isDigit(l.byteAt(digits)) {
			kind, l.At = Decimal, digits
			l.skipWhile(isDigit)
		}
	}
	if isLetter(l.byteAt(l.At)) {
		l.skipWhile(isNameChar)
		return l.invalid("trailing junk after numeric literal")
	}
	return kind, l.text()
}

// dollar reads $1 or $tag$ ... $tag$.
func (l *Lexer) dollar() (Kind, string) {
	l.At++
	if isDigit(l.byteAt(l.At)) {
		l.skipWhile(isDigit)
		if isLetter(l.byteAt(l.At)) {
			l.skipWhile(isNameChar)
			return l.invalid("trailing junk after parameter")
		}
		return Param, l.text()[1:]
	}
	l.skipWhile(func(c byte) bool { return isLetter(c) || isDigit(c) })
	if l.byteAt(l.At) != '$' {
		l.At = l.start + 1
		return Punctuation, "$"
	}
	l.At++
	tag := l.text()
	body, _, closed := strings.Cut(l.Source[l.At:], tag)
	l.At += len(body)
	if !closed {
		return l.invalid("unterminated dollar-quoted string")
	}
	l.At += len(tag)
	return String, body
}

const maxOperatorLength = 63

func (l *Lexer) operator() (Kind, string) {
	for l.At++; isOperatorChar(l.byteAt(l.At)) && l.At-l.start <= maxOperatorLength; l.At++ {
		if rest := l.Source[l.At:]; strings.HasPrefix(rest, "--") || strings.HasPrefix(rest, "/*") {
			break
		}
	}
	// So that 1<-2 is a comparison, only an unusual operator may end in a sign.
	if text := l.text(); len(text) > 1 && !strings.ContainsAny(text, "~!@#%^&|`?") {
		l.At = l.start + max(1, len(strings.TrimRight(text, "+-")))
	}
	switch text := l.text(); {
	case len(text) > maxOperatorLength:
		return l.invalid("operator too long")
	case text == "=>":
		return Punctuation, text
	case text == "!=":
		return Operator, "<>"
	default:
		return Operator, text
	}
}

func (l *Lexer) text() string { return l.Source[l.start:l.At] }

func (l *Lexer) byteAt(i int) byte {
	if i < len(l.Source) {
		return l.Source[i]
	}
	return 0
}

func (l *Lexer) skipWhile(matches func(byte) bool) {
	for matches(l.byteAt(l.At)) {
		l.At++
	}
}

func (l *Lexer) invalid(problem string) (Kind, string) {
	return l.fail(sqlerr.New(sqlerr.SyntaxError, `%s at or near "%.200s"`, problem, l.text()))
}

func (l *Lexer) fail(err *sqlerr.Error) (Kind, string) {
	l.Err = err.At(l.start)
	return Invalid, ""
}

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLetter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' || c == '_' || c >= 0x80 }
func isNameChar(c byte) bool     { return isLetter(c) || isDigit(c) || c == '$' }
func isOperatorChar(c byte) bool { return strings.IndexByte("+-*/<>=~!@#%^&|`?", c) >= 0 }
