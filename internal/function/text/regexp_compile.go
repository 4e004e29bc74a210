package text

import (
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/vector"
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
	var brackets bracketDepth
	escaped, separators := false, 0
	for _, r := range pattern {
		switch {
		case escaped && r == '"' && brackets.depth == 0:
			if separators == len(similarSeparators) {
				return nil, sqlerr.New(sqlerr.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, escaped = append(dst, similarSeparators[separators]...), false
			separators++
		case escaped:
			dst, escaped, brackets.hasMember = utf8.AppendRune(append(dst, '\\'), r), false, true
		case r == mark:
			escaped = true
		case similarSpellings[r] != "" && (brackets.depth == 0 || r == '\\'):
			dst, brackets.hasMember = append(dst, similarSpellings[r]...), true
		default:
			dst = utf8.AppendRune(dst, r)
			brackets.pass(r)
		}
	}
	return append(dst, ")$"...), err
}

var similarSpellings = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}

// bracketDepth follows brackets, in which a closing one that comes first stands for itself.
type bracketDepth struct {
	depth                int
	isNegated, hasMember bool
}

func (b *bracketDepth) pass(r rune) {
	switch {
	case r == '[' && b.depth == 0:
		*b = bracketDepth{depth: 1}
	case b.depth == 0:
	case r == '^' && !b.isNegated:
		b.isNegated = true
	case r == ']' && b.hasMember:
		b.depth--
	default:
		b.depth, b.hasMember = b.depth+vector.Count(r == '['), true
	}
}
