package lex

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// quoted reads from the quote at l.At to its partner. It undoubles quotes, and
// keeps backslash escapes as they stand.
func (l *Lexer) quoted(backslashes bool) (body string, closed bool) {
	quote := l.Source[l.At]
	var earlier []byte
	l.At++
	for from := l.At; l.At < len(l.Source); {
		c := l.Source[l.At]
		l.At++
		switch {
		case c == '\\' && backslashes:
			l.At = min(l.At+1, len(l.Source))
		case c != quote:
		case l.byteAt(l.At) == quote:
			earlier = append(earlier, l.Source[from:l.At]...)
			l.At++
			from = l.At
		default:
			last := l.Source[from : l.At-1]
			// Two strings with a line break between them are one.
			next := l.skipSpace(l.At)
			if quote != '\'' || l.byteAt(next) != quote || !strings.ContainsAny(l.Source[l.At:next], "\r\n") {
				return string(earlier) + last, true
			}
			earlier = append(earlier, last...)
			l.At, from = next+1, next+1
		}
	}
	return "", false
}

func (l *Lexer) quotedName() (Kind, string) {
	name, closed := l.quoted(false)
	switch {
	case !closed:
		return l.invalid("unterminated quoted identifier")
	case name == "":
		return l.invalid("zero-length delimited identifier")
	}
	return QuotedName, name
}

func (l *Lexer) quotedString(backslashes bool) (Kind, string) {
	body, closed := l.quoted(backslashes)
	switch {
	case !closed:
		return l.invalid("unterminated quoted string")
	case backslashes:
		return l.unescape(String, body, `\`, (*unescaper).backslash)
	}
	return String, body
}

// unicodeQuoted reads what follows U&, with its optional UESCAPE clause.
func (l *Lexer) unicodeQuoted() (Kind, string) {
	var kind Kind
	var body string
	if l.byteAt(l.At) == '"' {
		kind, body = l.quotedName()
	} else {
		kind, body = l.quotedString(false)
	}
	if kind == Invalid {
		return kind, body
	}
	const clause = "uescape"
	escape := `\`
	if at := l.skipSpace(l.At); strings.EqualFold(l.Source[at:min(at+len(clause), len(l.Source))], clause) {
		if l.At = l.skipSpace(at + len(clause)); l.byteAt(l.At) != '\'' {
			return l.invalid("UESCAPE must be followed by a simple string literal")
		}
		escape, _ = l.quoted(false)
		if len(escape) != 1 || strings.ContainsAny(escape, "0123456789abcdefABCDEF+'\" \t\r\n\f") {
			return l.invalid("invalid Unicode escape character")
		}
	}
	return l.unescape(kind, body, escape, (*unescaper).unicode)
}

// unescaper moves text from rest to out.
type unescaper struct {
	escape string
	rest   string
	out    []byte
	// high is the first half of a surrogate pair that awaits the second.
	high rune
	// isShort says that \u or \U lacks digits.
	isShort bool
}

// unescape calls resolve after each escape character in body.
func (l *Lexer) unescape(kind Kind, body, escape string, resolve func(*unescaper) bool) (Kind, string) {
	u := unescaper{escape: escape, rest: body}
	for u.rest != "" {
		plain, rest, found := strings.Cut(u.rest, escape)
		u.out, u.rest = append(u.out, plain...), rest
		high := u.high
		if found && (rest == "" || !resolve(&u)) {
			kind, text := l.invalid("invalid Unicode escape")
			if u.isShort {
				l.Err.Code = sqlerr.InvalidEscapeSequence
			}
			return kind, text
		}
		if high != 0 && (plain != "" || u.high != 0) {
			return l.invalid("invalid Unicode surrogate pair")
		}
	}
	if u.high != 0 {
		return l.invalid("invalid Unicode surrogate pair")
	}
	text := string(u.out)
	if _, err := CheckEncoding(text); err != nil {
		return l.fail(err)
	}
	return kind, text
}

const hexDigits = "0123456789abcdefABCDEF"

// backslash resolves an escape of an E'...' string.
func (u *unescaper) backslash() bool {
	c := u.rest[0]
	if value, digits := u.number("01234567", 8, 3); digits > 0 {
		u.out = append(u.out, byte(value))
		return true
	}
	u.rest = u.rest[1:]
	switch c {
	case 'u', 'U':
		width := 4 + 4*strings.IndexByte("uU", c)
		u.isShort = len(u.rest)-len(strings.TrimLeft(u.rest, hexDigits)) < width
		return u.codePoint(width)
	case 'x':
		if value, digits := u.number(hexDigits, 16, 2); digits > 0 {
			c = byte(value)
		}
	case 'b', 'f', 'n', 'r', 't':
		c = "\b\f\n\r\t"[strings.IndexByte("bfnrt", c)]
	}
	u.out = append(u.out, c)
	return true
}

// unicode resolves an escape of a U&'...' string.
func (u *unescaper) unicode() bool {
	switch u.rest[:1] {
	case u.escape:
		u.out, u.rest = append(u.out, u.escape...), u.rest[1:]
		return true
	case "+":
		u.rest = u.rest[1:]
		return u.codePoint(6)
	}
	return u.codePoint(4)
}

func (u *unescaper) codePoint(width int) bool {
	value, digits := u.number(hexDigits, 16, width)
	if digits != width || value == 0 || value > utf8.MaxRune {
		return false
	}
	r := rune(value)
	switch {
	case u.high != 0:
		r, u.high = utf16.DecodeRune(u.high, r), 0
		if r == utf8.RuneError {
			return false
		}
	case utf16.IsSurrogate(r):
		u.high = r
		return true
	}
	u.out = utf8.AppendRune(u.out, r)
	return true
}

// number consumes up to width digits.
func (u *unescaper) number(alphabet string, base, width int) (value uint64, digits int) {
	head := u.rest[:min(width, len(u.rest))]
	digits = len(head) - len(strings.TrimLeft(head, alphabet))
	value, _ = strconv.ParseUint(head[:digits], base, 32) // zero without digits
	u.rest = u.rest[digits:]
	return value, digits
}

// CheckEncoding finds the first byte that is NUL or not UTF-8.
func CheckEncoding(text string) (offset int, err *sqlerr.Error) {
	for i, r := range text {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i, sqlerr.New(sqlerr.CharacterNotInRepertoire,
				`invalid byte sequence for encoding "UTF8": 0x%02x`, text[i])
		}
	}
	return 0, nil
}
