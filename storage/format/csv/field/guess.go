package field

import (
	"math/bits"
	"strings"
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
	// Of dates such as 24/01/15, firsts and lasts have a bit for each first and last number.
	firsts, lasts uint32
	notYearFirst  bool
}

// NewGuess returns the guess for a column without values.
func NewGuess(conventions *Conventions) Guess {
	g := Guess{conventions: conventions}
	g.point.impossible, g.comma.impossible = conventions.Notation.Decimal == ',', conventions.Notation.Decimal == '.'
	return g
}

// Classify returns the class of one value, or 0 if it is blank or a placeholder.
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
	if strings.EqualFold(text, "nan") {
		// Among numbers it is one, and elsewhere a placeholder.
		g.hasNonFinite = true
		return 0
	}
	if !isDigit(text[len(text)-1]) && IsPlaceholder(text) {
		return 0
	}
	if class := g.addNumber(text); class != 0 {
		return class
	}
	if value, isLetter, ok := scanBool(text); ok {
		g.hasTrue, g.hasFalse = g.hasTrue || value || !isLetter, g.hasFalse || !value || !isLetter
		return Boolean
	}
	// Unless they have slashes or two digits each, three short numbers are as likely a version.
	if m.scan(text) && (!m.shortYear || !m.needsOrder || strings.Contains(text, "/") || isPadded(text)) {
		return g.addMoment(&m)
	}
	return Text
}

// isPadded reports whether a short date begins with two digits for both day and month.
func isPadded(date string) bool { return !isDigit(date[2]) && !isDigit(date[5]) && isDigit(date[1]) }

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
			seen.add(&n, len(text))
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
	if m.shortYear {
		g.firsts, g.lasts = g.firsts|1<<m.day, g.lasts|1<<m.year
		g.notYearFirst = g.notYearFirst || m.month > 12 || m.year == 0 || m.year > 31
	}
	return Date
}

// mayBeYearFirst reports whether the dates can be read as YY/MM/DD, and their last numbers vary as days would.
func (g *Guess) mayBeYearFirst() bool {
	return !g.notYearFirst && bits.OnesCount32(g.lasts) > bits.OnesCount32(g.firsts)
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
