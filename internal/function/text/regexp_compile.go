package text

import (
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/text/regex"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// expression is a compiled regular expression with the flag g.
type expression struct {
	*regex.Matcher
	global bool
}

// maxCachedExpressions bounds the memory of a task whose patterns come from a column.
const maxCachedExpressions = 32

// maxPatternBytes bounds the time that compiling takes, which nothing can cancel.
const maxPatternBytes = 2 << 20

type expressionSource struct{ pattern, flags string }

// expressionCache serves one call in one task.
type expressionCache struct {
	meter      function.Meter
	last       expression
	lastSource expressionSource
	others     map[expressionSource]expression
}

func (c *expressionCache) get(pattern, flags string) (expression, error) {
	if c.last.Matcher != nil && c.lastSource == (expressionSource{pattern, flags}) {
		return c.last, nil
	}
	source := expressionSource{strings.Clone(pattern), strings.Clone(flags)}
	compiled, cached := c.others[source]
	if !cached {
		var err error
		if compiled, err = compileExpression(source.pattern, source.flags, &c.meter); err != nil {
			return compiled, err
		}
		if c.others == nil || len(c.others) == maxCachedExpressions {
			c.others = map[expressionSource]expression{}
		}
		c.others[source] = compiled
	}
	c.last, c.lastSource = compiled, source
	return compiled, nil
}

func compileExpression(pattern, flags string, meter *function.Meter) (compiled expression, err error) {
	if len(pattern) > maxPatternBytes {
		return compiled, sqlerr.New(sqlerr.ProgramLimitExceeded, "regular expression is longer than the limit of %d MB",
			maxPatternBytes>>20)
	}
	var options regex.Options
	for _, flag := range flags {
		switch flag {
		case 'g':
			compiled.global = true
		case 'e':
			// PostgreSQL's functions take this flag for b, though (?e) in a pattern does as its manual says.
			options.Flavor = regex.Basic
		default:
			if !options.Set(flag) {
				return compiled,
					sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
			}
		}
	}
	compiled.Matcher, err = regex.Compile(pattern, options, meter)
	return compiled, err
}

func isDigit(c byte) bool { return c-'0' < 10 }

// The escape character and a double quote mark the part of a SIMILAR TO pattern that substring
// gives. What precedes that part matches as little as it can.
var similarSeparators = [...]string{"){1,1}?(", "){1,1}(?:"}

// similarToEscape translates a SIMILAR TO pattern to a regular expression.
func similarToEscape(dst []byte, pattern, escape string) ([]byte, error) {
	mark, err := escapeChar(escape)
	dst = append(dst, "^(?:"...)
	escaped, brackets, separators := false, 0, 0
	for _, r := range pattern {
		switch {
		case escaped && r == '"' && brackets == 0:
			if separators == len(similarSeparators) {
				return nil, sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, escaped = append(dst, similarSeparators[separators]...), false
			separators++
		case escaped && r >= utf8.RuneSelf:
			dst, escaped = utf8.AppendRune(dst, r), false
		case escaped:
			dst, escaped = append(dst, '\\', byte(r)), false
		case r == mark:
			escaped = true
		case r == '[':
			dst, brackets = append(dst, '['), brackets+1
		case r == ']' && brackets > 0:
			dst, brackets = append(dst, ']'), brackets-1
		case similarSpellings[r] != "" && (brackets == 0 || r == '\\'):
			dst = append(dst, similarSpellings[r]...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, ")$"...), err
}

var similarSpellings = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}
