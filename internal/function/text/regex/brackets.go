package regex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	badBrackets = "brackets [] not balanced"
	badRange    = "invalid character range"
)

func (p *parser) literal(char rune) *node { return newChars(p.span(nil, char, char).normalized()) }

// span adds a range of characters to a set, with their other cases if case does not count.
func (p *parser) span(set charSet, low, high rune) charSet {
	if set = append(set, low, high); !p.AnyCase {
		return set
	}
	add := func(char rune) {
		for _, other := range [...]rune{unicode.ToLower(char), unicode.ToUpper(char)} {
			if other < low || other > high {
				set = append(set, other, other)
			}
		}
	}
	if low == high {
		add(low)
		return set
	}
	for _, cased := range unicode.CaseRanges {
		for char := max(low, rune(cased.Lo)); char <= min(high, rune(cased.Hi)); char++ {
			add(char)
			p.bounds++
		}
	}
	return set
}

// negated returns the characters that a dot or [^...] matches.
func (p *parser) negated(set charSet) charSet {
	if p.StopsAtLines {
		set = append(set, '\n', '\n')
	}
	return set.normalized().complement()
}

// brackets reads what follows an opening bracket.
func (p *parser) brackets() charSet {
	isNegated := p.accept("^")
	var set charSet
	for isFirst := true; isFirst || !p.accept("]"); isFirst = false {
		before := len(set)
		set = p.member(set, isFirst)
		p.bounds += len(set) - before
		limit(p.bounds/2, maxBounds/2, "ranges of characters")
	}
	if isNegated {
		return p.negated(set)
	}
	return set.normalized()
}

func (p *parser) seesRangeMark() bool { return p.sees("-") && !p.sees("-]") }

func (p *parser) member(set charSet, isFirst bool) charSet {
	if !isFirst && p.seesRangeMark() {
		fail(badRange)
	}
	if p.accept("[=") {
		char := collatingElement(p.bracketedName("=]"))
		return p.span(set, char, char)
	}
	if class := p.bracketedClass(); class != nil {
		return append(set, class...)
	}
	low := p.bracketedChar()
	if !p.seesRangeMark() {
		return p.span(set, low, low)
	}
	if p.next(); p.sees("[=") || p.bracketedClass() != nil {
		fail(badRange)
	}
	high := p.bracketedChar()
	if high < low {
		fail(badRange)
	}
	return p.span(set, low, high)
}

func (p *parser) bracketedName(end string) (name string) {
	var found bool
	if name, p.rest, found = strings.Cut(p.rest, end); !found {
		fail(badBrackets)
	}
	return name
}

// bracketedClass reads [:name:] or a class's escape, if one comes next.
func (p *parser) bracketedClass() charSet {
	if p.accept("[:") {
		name := p.bracketedName(":]")
		if p.AnyCase && (name == "lower" || name == "upper") {
			name = "alpha"
		}
		if namedClasses()[name] == nil || name[0] == '^' {
			fail("invalid character class")
		}
		return namedClasses()[name]
	}
	start := p.rest
	if p.Flavor == Advanced && p.accept(`\`) {
		if class := p.classEscape(); class != nil {
			return class
		}
	}
	p.rest = start
	return nil
}

func (p *parser) bracketedChar() rune {
	switch {
	case p.rest == "":
		fail(badBrackets)
	case p.accept("[."):
		return collatingElement(p.bracketedName(".]"))
	case p.Flavor == Advanced && p.accept(`\`):
		if p.referenceNumber() > 0 {
			fail(badEscape)
		}
		return p.charEscape()
	}
	return p.next()
}

// charNames are POSIX's, for runs of characters from a first one on. A slash parts the names of one character.
var charNames = map[rune]string{
	0: `NUL SOH STX ETX EOT ENQ ACK BEL/alert BS/backspace HT/tab LF/newline VT/vertical-tab FF/form-feed
		CR/carriage-return SO SI DLE DC1 DC2 DC3 DC4 NAK SYN ETB CAN EM SUB ESC IS4/FS IS3/GS IS2/RS IS1/US space
		exclamation-mark quotation-mark number-sign dollar-sign percent-sign ampersand apostrophe left-parenthesis
		right-parenthesis asterisk plus-sign comma hyphen/hyphen-minus period/full-stop slash/solidus zero one two three
		four five six seven eight nine colon semicolon less-than-sign equals-sign greater-than-sign question-mark
		commercial-at`,
	'[': `left-square-bracket backslash/reverse-solidus right-square-bracket circumflex/circumflex-accent
		underscore/low-line grave-accent`,
	'{': `left-brace/left-curly-bracket vertical-line right-brace/right-curly-bracket tilde DEL`,
}

// collatingElement returns the character that stands in [.c.] or [=c=], itself or by name.
func collatingElement(name string) rune {
	if char, size := utf8.DecodeRuneInString(name); size == len(name) && size > 0 {
		return char
	}
	for first, run := range charNames {
		for i, names := range strings.Fields(run) {
			if slices.Contains(strings.Split(names, "/"), name) {
				return first + rune(i)
			}
		}
	}
	fail("invalid collating element")
	return 0
}
