package regex

import (
	"math"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	charEscapes = map[rune]rune{
		'a': '\a', 'b': '\b', 'B': '\\', 'e': '\x1b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v',
	}
	classEscapes     = map[rune]string{'d': "digit", 's': "space", 'w': "word"}
	assertionEscapes = map[rune]*syntax.Regexp{
		'A': {Op: syntax.OpBeginText}, 'Z': textEnd, 'm': wordStart, 'M': wordEnd,
		'y': {Op: syntax.OpWordBoundary}, 'Y': {Op: syntax.OpNoWordBoundary},
	}
)

// escaped reads the character after a backslash.
func (p *parser) escaped() rune {
	if p.rest == "" {
		fail(badEscape)
	}
	return p.next()
}

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() *node {
	if class := p.classEscape(); class != nil {
		return newChars(class)
	}
	if number := p.referenceNumber(); number > 0 {
		return p.reference(number)
	}
	if letter, _ := firstChar(p.rest); assertionEscapes[letter] != nil {
		return newAssertion(assertionEscapes[p.next()])
	}
	return p.literal(p.charEscape())
}

// classEscape reads the letter of a class, if one comes next. A capital stands for the complement.
func (p *parser) classEscape() charSet {
	letter, _ := firstChar(p.rest)
	switch name := classEscapes[letter|0x20]; {
	case name == "":
		return nil
	case p.next() < 'a':
		return namedClasses()["^"+name]
	default:
		return namedClasses()[name]
	}
}

// referenceNumber reads the number of a back reference, or returns 0. Several digits are one only if so many groups
// have begun, and are otherwise octal.
func (p *parser) referenceNumber() int {
	if !p.seesDigit() || p.sees("0") {
		return 0
	}
	start := p.rest
	number := int(p.digits(10, 1, math.MaxInt))
	if len(start)-len(p.rest) == 1 || number <= len(p.groups) {
		return number
	}
	p.rest = start
	return 0
}

// charEscape reads an escape that stands for one character.
func (p *parser) charEscape() rune {
	if start := p.rest; p.seesDigit() {
		if code := p.digits(8, 1, 3); code <= math.MaxUint8 {
			return code
		}
		p.rest = start
		return p.digits(8, 1, 2)
	}
	switch char := p.escaped(); {
	case charEscapes[char] != 0:
		return charEscapes[char]
	case char == 'c':
		return p.escaped() & 0x1f
	case char == 'u':
		return p.code(4, 4)
	case char == 'U':
		return p.code(8, 8)
	case char == 'x':
		return p.code(1, math.MaxInt)
	default:
		if char < utf8.RuneSelf && unicode.IsLetter(char) {
			fail(badEscape)
		}
		return char
	}
}

func (p *parser) code(least, most int) rune {
	code := p.digits(16, least, most)
	if code == math.MaxInt32 {
		fail(badEscape)
	}
	return code
}

// digits reads a number, which stops growing at the largest rune.
func (p *parser) digits(base, least, most int) rune {
	value, n := 0, 0
	for ; n < most && p.rest != ""; n++ {
		digit := strings.IndexRune("0123456789abcdef"[:base], unicode.ToLower(rune(p.rest[0])))
		if digit < 0 {
			break
		}
		value, p.rest = min(value*base+digit, math.MaxInt32), p.rest[1:]
	}
	if n < least {
		fail(badEscape)
	}
	return rune(value)
}
