package field

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Sample is what was seen of one file.
type Sample struct {
	Columns   []Guess
	Delimiter byte
	// Partial says that the file has more rows than were seen.
	Partial bool
}

// Readings returns how to read each column, and what it shows of its type. A column settles
// what it can by itself, and the rest by what the other columns show.
func (s *Sample) Readings() ([]Reading, []Inference) {
	var showsPoint, showsComma, showsDayFirst, showsMonthFirst bool
	for i := range s.Columns {
		g := &s.Columns[i]
		isNumber := g.Class() == Number
		showsPoint = showsPoint || isNumber && g.comma.impossible && g.point.hasDecimal
		showsComma = showsComma || isNumber && g.point.impossible && g.comma.hasDecimal
		showsDayFirst = showsDayFirst || g.Class() == Date && g.notMonthFirst
		showsMonthFirst = showsMonthFirst || g.Class() == Date && g.notDayFirst
	}
	readings, inferences := make([]Reading, len(s.Columns)), make([]Inference, len(s.Columns))
	for i := range s.Columns {
		g, r, n := &s.Columns[i], &readings[i], &inferences[i]
		*r = Reading{Conventions: g.conventions, Numbers: g.conventions.Notation, mayBeYearFirst: g.mayBeYearFirst()}
		*n = Inference{kind: types.Text, hasNonFinite: g.hasNonFinite, partial: s.Partial}
		r.Order = cmp.Or(r.DateLayout.order, r.TimestampLayout.order,
			onlyOrder(g.notMonthFirst, g.notDayFirst), onlyOrder(showsDayFirst, showsMonthFirst))
		if r.Numbers.Decimal == 0 {
			r.Numbers.Decimal = s.decimalSeparator(g, showsPoint, showsComma)
		}
		switch g.Class() {
		case 0:
			n.kind = types.Unknown
		case Boolean:
			n.kind = types.Bool
		case Clock:
			n.kind = types.Time
		case Date:
			n.kind = g.dateKind()
		case Number:
			g.readNumbers(r, n, showsComma)
		}
	}
	return readings, inferences
}

func onlyOrder(dayFirst, monthFirst bool) Order {
	switch {
	case dayFirst == monthFirst:
		return UnknownOrder
	case dayFirst:
		return DayFirst
	}
	return MonthFirst
}

func (g *Guess) dateKind() types.Kind {
	switch {
	case g.hasZone:
		return types.TimestampTZ
	case g.hasClock:
		return types.Timestamp
	}
	return types.Date
}

// decimalSeparator returns 0 if the column's numbers can be read in two ways.
func (s *Sample) decimalSeparator(g *Guess, showsPoint, showsComma bool) byte {
	switch {
	case g.Class() != Number || g.comma.impossible:
		return '.'
	case g.point.impossible && s.Delimiter == ',' && !g.comma.hasGroup:
		// Between commas, "1,2" is as likely a list.
		return 0
	case g.point.impossible:
		return ','
	case showsPoint != showsComma && !g.point.hasDecimal:
		if showsComma {
			return ','
		}
		return '.'
	// What is left has only numbers such as 1, 1,234 and 1.234.
	case g.comma.hasDecimal, showsComma, g.point.hasDecimal && s.Delimiter == ';' && !showsPoint:
		return 0
	}
	return '.'
}

func (g *Guess) readNumbers(r *Reading, n *Inference, showsComma bool) {
	seen := &g.point
	if r.Numbers.Decimal == ',' || g.point.impossible {
		seen = &g.comma
	}
	// By themselves, 555 123 456 and 192.168.100.200 are no numbers.
	isDeclared := r.Notation.Decimal != 0
	if seen.hasGroup && !seen.hasDecimal && !seen.hasSureGroup && !showsComma && !isDeclared {
		return
	}
	r.Numbers.Grouped = r.Numbers.Grouped || seen.hasGroup
	n.kind, n.numbers = types.Numeric, *seen
}
