package field

import (
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/types"
)

// Class is a set of broad kinds of value.
type Class uint8

// The classes.
const (
	Boolean Class = 1 << iota
	Number
	Date // with or without a time of day
	Clock
	// Code is digits that must stay text, such as 007.
	Code
	Text
)

// Guess gathers what the values of a column have in common.
type Guess struct {
	conventions *Conventions
	classes     Class

	// hasTrue and hasFalse are both set by any whole word. One letter alone is no sign of a boolean.
	hasTrue, hasFalse bool

	// point and comma describe the numbers as read with either decimal separator.
	point, comma            numbers
	hasFinite, hasNonFinite bool

	hasClock, hasZone, hasLocal bool
	notDayFirst, notMonthFirst  bool
}

// numbers describes a column's numbers in one notation.
type numbers struct {
	impossible                         bool
	hasDecimal, hasGroup, hasSureGroup bool
	hasExponent, overflows, needsExact bool
	wholeDigits, digits                int
	// The fewest and the most digits after the point. leastScale counts from one, so that 0 means unset.
	leastScale, scale int
}

// NewGuess returns the guess for a column without values.
func NewGuess(conventions *Conventions) Guess {
	g := Guess{conventions: conventions}
	g.point.impossible, g.comma.impossible = conventions.Notation.Decimal == ',', conventions.Notation.Decimal == '.'
	return g
}

// Classify returns the class of one value, or 0 if it is blank.
func Classify(conventions *Conventions, text string) Class {
	g := NewGuess(conventions)
	g.Add(text)
	if g.classes == Number && !g.hasFinite {
		return 0
	}
	return g.classes
}

// Add takes in a value that is not NULL.
func (g *Guess) Add(text string) {
	if g.classes&(Text|Code) != 0 {
		return
	}
	if text = Trim(text); text != "" {
		g.classes |= g.classify(text)
	}
}

func (g *Guess) classify(text string) Class {
	var m moment
	if g.classes&^Date == 0 && g.conventions.scanDeclared(text, &m) {
		return g.addMoment(&m)
	}
	if class := g.addNumber(text); class != 0 {
		return class
	}
	if value, isLetter, ok := scanBool(text); ok {
		g.hasTrue, g.hasFalse = g.hasTrue || value || !isLetter, g.hasFalse || !value || !isLetter
		return Boolean
	}
	// With another separator than the slash, three short numbers are as likely a version or a code.
	if m.scan(text) && (!m.shortYear || !m.needsOrder || strings.Contains(text, "/")) {
		return g.addMoment(&m)
	}
	return Text
}

func (g *Guess) addNumber(text string) Class {
	if isNonFinite(text) {
		g.hasNonFinite = true
		return Number
	}
	var n number
	var isNumber, isCode bool
	for i, seen := range [...]*numbers{&g.point, &g.comma} {
		if seen.impossible = seen.impossible || !n.scan(text, ".,"[i]); !seen.impossible {
			isNumber, isCode = true, isCode || n.isCode
			seen.add(&n)
		}
	}
	switch {
	case isCode:
		return Code
	case isNumber:
		g.hasFinite = true
		return Number
	}
	return 0
}

func (s *numbers) add(n *number) {
	s.hasDecimal, s.hasExponent = s.hasDecimal || n.hasDecimal, s.hasExponent || n.exponent != ""
	s.hasGroup, s.hasSureGroup = s.hasGroup || n.group != "", s.hasSureGroup || !strings.Contains(". ", n.group)
	scale := len(n.fraction)
	s.wholeDigits, s.digits = max(s.wholeDigits, n.wholeDigits), max(s.digits, n.wholeDigits+scale)
	if s.scale = max(s.scale, scale); s.leastScale == 0 || scale < s.leastScale {
		s.leastScale = scale + 1
	}
	s.needsExact = s.needsExact || !n.fitsFloat()
	if n.wholeDigits > types.NarrowPrecision && !s.overflows {
		_, err := strconv.ParseInt(string(n.appendPlain(nil)), 10, 64)
		s.overflows = err != nil
	}
}

func (g *Guess) addMoment(m *moment) Class {
	if !m.hasDate {
		return Clock
	}
	_, isDayFirst := m.days(DayFirst)
	_, isMonthFirst := m.days(MonthFirst)
	if !isDayFirst && !isMonthFirst {
		return Text
	}
	g.notDayFirst, g.notMonthFirst = g.notDayFirst || !isDayFirst, g.notMonthFirst || !isMonthFirst
	g.hasClock, g.hasZone, g.hasLocal = g.hasClock || m.hasClock, g.hasZone || m.hasZone, g.hasLocal || !m.hasZone
	return Date
}

// Class returns the one class of all values so far, Text if they have none in common, or 0 if there are none.
func (g *Guess) Class() Class {
	switch {
	case g.classes&(g.classes-1) != 0,
		g.classes == Boolean && (!g.hasTrue || !g.hasFalse),
		g.classes == Number && !g.hasFinite,
		g.classes == Date && g.hasZone && g.hasLocal:
		return Text
	}
	return g.classes
}
