package text

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// likePattern is a LIKE pattern cut at its percent signs. The first segment must begin the string
// and the last must end it. Each one between is taken where it first occurs, since that leaves the
// most room for the rest: nothing is ever tried twice.
type likePattern struct {
	segments []segment
	// literals holds the segments' bytes, unescaped, with anyChar for an underscore.
	literals []byte
	meter    function.Meter
}

// anyChar cannot occur in text.
const anyChar = 0

type segment struct {
	text       string
	hasAnyChar bool
}

// compile reuses p's memory, for patterns that change from row to row.
func (p *likePattern) compile(pattern string) error {
	p.segments, p.literals = p.segments[:0], vector.Resize(p.literals, len(pattern))[:0]
	start, hasAnyChar := 0, false
	for i := 0; i <= len(pattern); i++ {
		switch {
		case i == len(pattern) || pattern[i] == '%':
			p.segments = append(p.segments, segment{types.Borrow(p.literals[start:]), hasAnyChar})
			start, hasAnyChar = len(p.literals), false
		case pattern[i] == '_':
			p.literals, hasAnyChar = append(p.literals, anyChar), true
		case pattern[i] != '\\':
			p.literals = append(p.literals, pattern[i])
		case i+1 == len(pattern):
			return sqlerr.New(sqlerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		default:
			i++
			p.literals = append(p.literals, pattern[i])
		}
	}
	return nil
}

func (p *likePattern) matches(s string) bool {
	last := len(p.segments) - 1
	s, found := p.segments[0].cutPrefix(s)
	if !found || last == 0 {
		return found && s == ""
	}
	for _, middle := range p.segments[1:last] {
		if s, found = middle.cutThrough(s, &p.meter); !found {
			return false
		}
	}
	return p.segments[last].ends(s)
}

func (g segment) cutPrefix(s string) (rest string, found bool) {
	if !g.hasAnyChar {
		return strings.CutPrefix(s, g.text)
	}
	for i := range len(g.text) {
		switch {
		case s == "":
			return "", false
		case g.text[i] == anyChar:
			s = s[skipChars(s, 1):]
		case g.text[i] == s[0]:
			s = s[1:]
		default:
			return "", false
		}
	}
	return s, true
}

// cutThrough returns what follows the segment's first occurrence.
func (g segment) cutThrough(s string, meter *function.Meter) (rest string, found bool) {
	if !g.hasAnyChar {
		at := simd.Index(s, g.text)
		if at < 0 {
			return "", false
		}
		return s[at+len(g.text):], true
	}
	lead := g.text[:strings.IndexByte(g.text, anyChar)]
	for len(s) >= len(g.text) {
		at := simd.Index(s, lead)
		if at < 0 {
			break
		}
		meter.Spend(len(g.text))
		if rest, found = g.cutPrefix(s[at:]); found {
			return rest, true
		}
		s = s[at+skipChars(s[at:], 1):]
	}
	return "", false
}

func (g segment) ends(s string) bool {
	if !g.hasAnyChar {
		return strings.HasSuffix(s, g.text)
	}
	rest, found := g.cutPrefix(lastChars(s, countChars(g.text)))
	return found && rest == ""
}

// matchAll has a loop of its own for each common shape of pattern.
func (p *likePattern) matchAll(results []bool, v *vector.Vector) {
	views, segments := v.Views()[:len(results)], p.segments
	isPlain := !strings.Contains(types.Borrow(p.literals), string(rune(anyChar)))
	switch {
	case isPlain && len(segments) == 2 && segments[1].text == "":
		for row, prefix := 0, segments[0].text; row < len(views); row++ {
			results[row] = strings.HasPrefix(types.Borrow(v.Deref(&views[row])), prefix)
		}
	case isPlain && len(segments) > 2 && segments[0].text == "" && segments[1].text != "":
		// Few strings get past the first search.
		markContaining(results, v, segments[1].text)
		if len(segments) == 3 && segments[2].text == "" {
			return
		}
		for row, contains := range results {
			results[row] = contains && p.matches(v.Text(row))
		}
	default:
		for row := range views {
			results[row] = p.matches(types.Borrow(v.Deref(&views[row])))
		}
	}
}

// like is the kernel of the four LIKE operators.
type like struct {
	negated, folded bool

	pattern  likePattern
	source   []byte // of the pattern, if it is compiled
	compiled bool

	lowered, padded []byte
}

func (l like) form() function.Form {
	return function.Typed("text, text -> bool", func(f *function.Scalar, args []function.Arg) error {
		if constant := args[1].Constant; constant != nil {
			f.Infallible = new(likePattern).compile(constant.Bytes) == nil
		}
		subject := f.Args[0]
		f.New = func(env *function.Env) function.Kernel {
			state := l
			state.pattern.meter.Env = env
			return func(out *vector.Vector, args []*vector.Vector) error {
				return state.run(out.Bools(), subject, args)
			}
		}
		return nil
	}).With(function.NullsIgnored)
}

func (l *like) fold(s string) string {
	if !l.folded {
		return s
	}
	l.lowered, _ = appendLower(l.lowered[:0], s)
	return types.Borrow(l.lowered)
}

func (l *like) use(pattern string) error {
	if l.compiled && pattern == types.Borrow(l.source) {
		return nil
	}
	err := l.pattern.compile(l.fold(pattern))
	l.source, l.compiled = append(l.source[:0], pattern...), err == nil
	return err
}

func (l *like) run(results []bool, subject types.Type, args []*vector.Vector) error {
	texts, patterns := args[0], args[1]
	isLarge := l.pattern.meter.Begin(args...)
	for row := range results {
		l.pattern.meter.Row(row)
		if row == 0 || !patterns.Const {
			if err := l.use(patterns.Text(row)); err != nil {
				return err
			}
		}
		if patterns.Const && !isLarge && !l.folded && subject.Kind != types.Char {
			l.pattern.matchAll(results, texts)
			break
		}
		results[row] = l.pattern.matches(l.fold(withPadding(&l.padded, subject, texts.Text(row))))
	}
	if l.negated {
		for row, result := range results {
			results[row] = !result
		}
	}
	return nil
}

// escapeChar reads the operand of ESCAPE. It returns -1 if there is no escape character.
func escapeChar(escape string) (rune, error) {
	r, size := utf8.DecodeRuneInString(escape)
	switch {
	case escape == "":
		return -1, nil
	case size < len(escape):
		return 0, sqlerr.New(sqlerr.InvalidEscapeSequence, "invalid escape string").
			WithHint("Escape string must be empty or one character.")
	}
	return r, nil
}

// likeEscape rewrites a pattern to use the backslash as its escape character.
func likeEscape(dst []byte, pattern, escape string) ([]byte, error) {
	mark, err := escapeChar(escape)
	escaped := false
	for _, r := range pattern {
		switch {
		case escaped:
			escaped = false
		case r == mark:
			r, escaped = '\\', true
		case r == '\\':
			dst = append(dst, '\\')
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, err
}

// appendAsChars appends a character for each byte, so that bytes can be matched as text. Zero becomes U+0100.
func appendAsChars(dst []byte, s string) []byte {
	for _, c := range bytesOf(s) {
		dst = utf8.AppendRune(dst, cmp.Or(rune(c), 1<<8))
	}
	return dst
}

func likeBytes(wanted bool) function.Form {
	return function.Of("bytea, bytea -> bool", function.PerTask(func(env *function.Env) function.Maker {
		l := like{pattern: likePattern{meter: function.Meter{Env: env}}}
		var chars []byte
		return function.Try2(func(s, pattern string) (bool, error) {
			chars = appendAsChars(chars[:0], pattern)
			if err := l.use(types.Borrow(chars)); err != nil {
				return false, err
			}
			chars = appendAsChars(chars[:0], s)
			return l.pattern.matches(types.Borrow(chars)) == wanted, nil
		})
	}))
}

func likeEscapeBytes(dst []byte, pattern, escape string) ([]byte, error) {
	chars, err := likeEscape(nil, string(appendAsChars(nil, pattern)), string(appendAsChars(nil, escape)))
	for _, char := range types.Borrow(chars) {
		dst = append(dst, byte(char))
	}
	return dst, err
}
