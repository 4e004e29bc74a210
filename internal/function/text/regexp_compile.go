package text

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"slices"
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

// newlineModes gives Go's flags for each of PostgreSQL's ways to treat a line break.
var newlineModes = map[rune]string{'s': "(?s)", 'n': "(?m)", 'm': "(?m)", 'p': "", 'w': "(?sm)"}

func compileExpression(pattern, flags string, meter *function.Meter) (compiled expression, err error) {
	if len(pattern) > maxPatternBytes {
		return compiled, sqlerr.New(sqlerr.ProgramLimitExceeded, "regular expression is longer than the limit of %d MB",
			maxPatternBytes>>20)
	}
	newlines, cases, literal := newlineModes['s'], "", false
	for _, flag := range flags {
		switch flag {
		case 'g':
			compiled.global = true
		case 'i':
			cases = "(?i)"
		case 'c':
			cases = ""
		case 's', 'n', 'm', 'p', 'w':
			newlines = newlineModes[flag]
		case 'q':
			literal = true
		case 't':
		case 'b', 'e', 'x':
			return compiled, sqlerr.Unsupported("regular expression option %q", string(flag))
		default:
			return compiled,
				sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
		}
	}
	if literal {
		pattern = regexp.QuoteMeta(pattern)
	}
	if compiled.Matcher, err = regex.Compile(newlines+cases+pattern, meter); err != nil {
		return compiled, invalidExpression(err)
	}
	return compiled, nil
}

func invalidExpression(err error) error {
	fault, isSyntax := errors.AsType[*syntax.Error](err)
	if !isSyntax {
		return err
	}
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(fault.Expr, prefix) }
	switch {
	case fault.Code == syntax.ErrLarge:
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "regular expression is too complex")
	case slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!"}, hasPrefix):
		return sqlerr.Unsupported("lookahead or lookbehind in a regular expression")
	case fault.Code == syntax.ErrInvalidEscape && len(fault.Expr) == 2 && isDigit(fault.Expr[1]):
		return sqlerr.Unsupported("a back reference in a regular expression")
	}
	invalid := sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", fault.Code)
	if fault.Code == syntax.ErrNestingDepth || fault.Code == syntax.ErrInvalidRepeatSize {
		return invalid.WithDetail("A pattern nests at most 1000 deep, and repeats a part at most 1000 times.")
	}
	return invalid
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
		case r == '%' && brackets == 0 && separators == 0 && strings.Contains(pattern, escape+`"`):
			dst = append(dst, ".*?"...)
		case similarSpellings[r] != "" && (brackets == 0 || r == '\\'):
			dst = append(dst, similarSpellings[r]...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, ")$"...), err
}

var similarSpellings = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}
