package field

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/types"
)

// Sample is what was seen of one file.
type Sample struct {
	Columns   []Guess
	Delimiter byte
	// Partial says that the file has more rows than were seen.
	Partial bool
}

// spareScale is added to the scale of numbers whose scale varies, for those that the sample missed.
const spareScale = 4

// Readings returns how to read each column. A column settles what it can by itself,
// and the rest by what the other columns show. One without values has the kind Unknown.
func (s *Sample) Readings() []Reading {
	var showsPoint, showsComma, showsDayFirst, showsMonthFirst bool
	for i := range s.Columns {
		g := &s.Columns[i]
		isNumber := g.Class() == Number
		showsPoint = showsPoint || isNumber && g.comma.impossible && g.point.hasDecimal
		showsComma = showsComma || isNumber && g.point.impossible && g.comma.hasDecimal
		showsDayFirst = showsDayFirst || g.Class() == Date && g.notMonthFirst
		showsMonthFirst = showsMonthFirst || g.Class() == Date && g.notDayFirst
	}
	readings := make([]Reading, len(s.Columns))
	for i := range s.Columns {
		g, r := &s.Columns[i], &readings[i]
		*r = Reading{Conventions: g.conventions, Type: types.Of(types.Text), Numbers: g.conventions.Notation}
		r.Order = cmp.Or(r.DateLayout.order, r.TimestampLayout.order,
			onlyOrder(g.notMonthFirst, g.notDayFirst), onlyOrder(showsDayFirst, showsMonthFirst))
		if r.Numbers.Decimal == 0 {
			r.Numbers.Decimal = s.decimalSeparator(g, showsPoint, showsComma)
		}
		switch g.Class() {
		case 0:
			r.Type = types.Of(types.Unknown)
		case Boolean:
			r.Type = types.Of(types.Bool)
		case Clock:
			r.Type = types.Of(types.Time)
		case Date:
			r.Type = types.Of(g.dateKind())
		case Number:
			s.readNumbers(g, r, showsComma)
		}
	}
	return readings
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

func (s *Sample) readNumbers(g *Guess, r *Reading, showsComma bool) {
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
	varies := seen.leastScale-1 != seen.scale
	needsFloat := g.hasNonFinite || seen.hasExponent
	switch digits := seen.wholeDigits + seen.scale; {
	case !seen.needsExact && (needsFloat || varies && seen.digits > floatDigits || digits > types.MaxPrecision):
		r.Type = types.Of(types.Float8)
	case needsFloat || digits > types.MaxPrecision:
	case seen.scale == 0 && !seen.overflows:
		r.Type = types.Of(types.Int8)
	case varies:
		if r.Type = types.Decimal(0, seen.scale); s.Partial && digits+spareScale <= types.NarrowPrecision {
			r.Type.Scale += spareScale
		}
		r.Type.Trimmed = true
	case digits <= floatDigits:
		r.Type = types.Decimal(types.NarrowPrecision, seen.scale)
	default:
		r.Type = types.Decimal(0, seen.scale)
	}
}

// Widen returns the type for a column that was inferred as a in one file and as b in another.
func Widen(a, b types.Type) types.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a == b || a.Kind == types.Unknown, a.Kind == types.Date && b.Kind == types.Timestamp:
		return b
	case !a.IsNumber() || !b.IsNumber():
		return types.Of(types.Text)
	case a.IsFloat() || b.IsFloat():
		return types.Of(types.Float8)
	}
	wide := types.Decimal(0, int(max(a.Scale, b.Scale)))
	wide.Trimmed = a.Trimmed || b.Trimmed || a.Scale != b.Scale
	return wide
}
