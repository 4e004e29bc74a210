package regex

import (
	"fmt"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// maxTranslatedBytes bounds a pattern whose named classes have been spelled out.
const maxTranslatedBytes = 16 << 20

// Parse reads a pattern in Go's syntax, with PostgreSQL's escapes and its meaning of named classes.
// The tree may contain [WordFollows] and [WordPrecedes].
func Parse(pattern string) (*syntax.Regexp, error) {
	t := translator{rest: pattern}
	for t.rest != "" {
		if t.inBrackets {
			t.member()
		} else {
			t.atom()
		}
		if t.err != nil {
			return nil, t.err
		}
		if t.out.Len() > maxTranslatedBytes {
			return nil, &syntax.Error{Code: syntax.ErrLarge}
		}
	}
	return syntax.Parse(t.out.String(), syntax.Perl)
}

// translator rewrites what Go lacks or would misread, and leaves most errors to Go's parser.
type translator struct {
	rest       string
	out        strings.Builder
	inBrackets bool
	err        error
}

var (
	wordStart = fmt.Sprintf(`(?:\b\x{%x})`, WordFollows)
	wordEnd   = fmt.Sprintf(`(?:\b\x{%x})`, WordPrecedes)

	anchors = [][2]string{
		{`\y`, `\b`}, {`\Y`, `\B`}, {`\Z`, `\z`},
		{`\m`, wordStart}, {`[[:<:]]`, wordStart}, {`\M`, wordEnd}, {`[[:>:]]`, wordEnd},
	}
	classEscapes = map[string]string{`\w`: "word", `\s`: "space", `\W`: "^word", `\S`: "^space"}
)

func (t *translator) sees(prefix string) bool { return strings.HasPrefix(t.rest, prefix) }

// replace writes text in place of the next n bytes.
func (t *translator) replace(n int, text string) {
	t.out.WriteString(text)
	t.rest = t.rest[n:]
}

func (t *translator) copy(n int) { t.replace(n, t.rest[:n]) }

// next returns the next byte, and the one after it if the first is a backslash.
func (t *translator) next() string {
	if t.rest[0] == '\\' && len(t.rest) > 1 {
		return t.rest[:2]
	}
	return t.rest[:1]
}

// atom translates what stands outside brackets.
func (t *translator) atom() {
	if plain := strings.IndexAny(t.rest, `\[`); plain != 0 {
		if plain < 0 {
			plain = len(t.rest)
		}
		t.copy(plain)
		return
	}
	for _, anchor := range anchors {
		if t.sees(anchor[0]) {
			t.replace(len(anchor[0]), anchor[1])
			return
		}
	}
	switch next := t.next(); {
	case classEscapes[next] != "":
		t.replace(len(next), classAtoms()[next])
	case next == `\Q`:
		_, after, _ := strings.Cut(t.rest, `\E`)
		t.copy(len(t.rest) - len(after))
	case next == "[":
		t.copy(1)
		for _, leading := range []string{"^", "]"} {
			if t.sees(leading) {
				t.copy(1)
			}
		}
		t.inBrackets = true
	default:
		t.char()
	}
}

// member translates what stands inside brackets.
func (t *translator) member() {
	const longestClass = len("[:^xdigit:]")
	next := t.next()
	name, _, isClass := strings.Cut(t.rest[:min(len(t.rest), longestClass)], ":]")
	switch {
	case isClass && strings.HasPrefix(name, "[:"):
		t.class(len(name)+len(":]"), name[len("[:"):])
	case t.sees("[=") || t.sees("[."):
		t.collatingElement()
	case classEscapes[next] != "":
		t.class(len(next), classEscapes[next])
	case next == `\b`:
		t.replace(len(next), `\x08`)
	default:
		t.inBrackets = next != "]"
		t.char()
	}
}

// collatingElement translates [.c.] or [=c=], which stand for c. Names of characters are not known.
func (t *translator) collatingElement() {
	const open = len("[.")
	char, size := utf8.DecodeRuneInString(t.rest[open:])
	if end := t.rest[1:open] + "]"; strings.HasPrefix(t.rest[open+size:], end) {
		t.replace(open+size+len(end), fmt.Sprintf(`\x{%x}`, char))
	} else if strings.Contains(t.rest[open:min(len(t.rest), longestCollatingElement)], end) {
		t.err = &syntax.Error{Code: "unknown collating element"}
	} else {
		t.copy(1)
	}
}

const longestCollatingElement = len("[.right-square-bracket.]")

// class translates the next n bytes, which name a class or, after a caret, its complement.
func (t *translator) class(n int, name string) {
	name, negated := strings.CutPrefix(name, "^")
	switch class, found := namedClasses()[name]; {
	case !found:
		t.copy(n)
	case negated:
		t.replace(n, complement(class))
	default:
		t.replace(n, class)
	}
}

// codeEscapes gives the length of each escape that spells a code point in hexadecimal.
var codeEscapes = map[string]int{`\u`: len(`\u00e9`), `\U`: len(`\U0001f600`)}

func (t *translator) char() {
	next := t.next()
	if n := codeEscapes[next]; n > 0 && n <= len(t.rest) {
		t.replace(n, `\x{`+t.rest[len(next):n]+"}")
	} else {
		t.copy(len(next))
	}
}
