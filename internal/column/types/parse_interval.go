package types

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ParseInterval reads an interval in PostgreSQL's own, SQL's or ISO 8601's form.
func ParseInterval(text string) (IntervalValue, error) {
	return ParseIntervalFields(text, NoUnit, NoUnit, PostgresIntervals)
}

// ParseIntervalFields reads the text of INTERVAL 'text' first TO last. With one
// field, as in INTERVAL '90' DAY, first and last are the same.
func ParseIntervalFields(text string, first, last Unit, style IntervalStyle) (IntervalValue, error) {
	r := intervalReader{unit: max(last, Seconds), lacksHours: first == Minutes && last == Seconds}
	if r.readFields(text, style); r.failed == badSyntax && len(text) > 1 && text[0] == 'P' {
		r = intervalReader{}
		r.readISO(text[1:])
	}
	span, fits := SpanOf(r.years*12+r.months, r.days, r.micros)
	switch {
	case r.failed != noFault:
		return IntervalValue{}, r.failed.in(Interval, text)
	case !fits:
		return IntervalValue{}, OutOfRange(Of(Interval))
	case last > Seconds:
		span = span.Truncate(last)
	}
	return span, nil
}

type intervalReader struct {
	years, months, days int64
	micros              Int128
	failed              fault

	// unit is that of the number to the left.
	unit                      Unit
	seen                      uint16 // a bit for each Unit
	lacksHours, isAllNegative bool
}

func (r *intervalReader) note(failed fault) { r.failed = cmp.Or(r.failed, failed) }

func (r *intervalReader) checkRange() {
	r.note(fieldOverflow.unless(Int4.Holds(r.years) && Int4.Holds(r.months) && Int4.Holds(r.days) &&
		r.micros.IsNarrow()))
}

func (r *intervalReader) mark(units uint16) {
	r.note(badSyntax.unless(r.seen&units == 0))
	r.seen |= units
}

// readFields goes from right to left, since a unit follows its number.
func (r *intervalReader) readFields(text string, style IntervalStyle) {
	var space [maxTimeFields]timeField
	var fields []timeField
	fields, r.failed = splitTimeFields(space[:0], strings.ToLower(text))
	// In SQL's style a lone sign at the start is that of the whole.
	r.isAllNegative = style == SQLIntervals && len(fields) > 0 && fields[0].sign == '-' &&
		!slices.ContainsFunc(fields[1:], func(f timeField) bool { return f.sign != 0 })
	isAgo := false
	for _, f := range slices.Backward(fields) {
		switch {
		case f.form == clockField, f.form == signedField && strings.Contains(f.text, ":"):
			r.readClock(f)
		case f.form != wordField:
			r.readAmount(f)
		default:
			r.unit, isAgo = UnitNamed(f.text), isAgo || f.text == "ago"
			r.note(badSyntax.unless(f.sign == 0 && (r.unit != NoUnit || f.text == "ago")))
		}
	}
	if r.note(badSyntax.unless(r.seen != 0)); isAgo {
		r.years, r.months, r.days, r.micros = -r.years, -r.months, -r.days, r.micros.Neg()
		r.checkRange()
	}
}

const allSeconds = 1<<Microseconds | 1<<Milliseconds | 1<<Seconds

func (r *intervalReader) readClock(f timeField) {
	clock, failed := readClock(f.text, r.lacksHours)
	if failed = cmp.Or(failed, fieldOverflow.unless(clock.length().IsNarrow())); failed != noFault && f.sign != 0 {
		failed = badSyntax
	}
	r.note(failed)
	// As in PostgreSQL, it takes the place of any fraction of a day to its right.
	r.micros, r.unit = clock.length().negateIf(f.sign == '-' || r.isAllNegative), Days
	r.mark(allSeconds | 1<<Minutes | 1<<Hours)
}

func (r *intervalReader) readAmount(f timeField) {
	digits, rest := cutDigits(f.text)
	size, err := strconv.ParseUint(cmp.Or(digits, "0"), 10, 64)
	isNegative := f.sign == '-' || r.isAllNegative
	whole := Int128{Lo: size}
	r.note(fieldOverflow.unless(err == nil && whole.negateIf(f.sign == '-').IsNarrow()))
	if after, isYearsAndMonths := strings.CutPrefix(rest, "-"); isYearsAndMonths {
		months, after, _ := cutInt(after)
		r.note(cmp.Or(fieldOverflow.unless(months < 12), badSyntax.unless(after == "")))
		whole, r.unit, rest = whole.Mul(Widen(12)).Add(Widen(int64(months))), Months, ""
	}
	fraction, failed := fractionOf(rest)
	if r.note(cmp.Or(failed, badSyntax.unless(r.unit != NoUnit && r.unit != Quarters))); isNegative {
		whole, fraction = whole.Neg(), -fraction
	}
	r.note(fieldOverflow.unless(whole.IsNarrow()))
	if r.add(int64(whole.Lo), fraction, r.unit); r.unit == Seconds && fraction != 0 {
		r.mark(allSeconds)
	} else {
		r.mark(1 << r.unit)
	}
	if r.unit == Hours {
		r.unit = Days
	}
}

// add adds an amount. A fraction of years becomes whole months; any other flows down to microseconds.
func (r *intervalReader) add(whole int64, fraction float64, unit Unit) {
	size := unit.Size()
	switch inUnits := whole * int64(max(size.Months/12, size.Days, 1)); {
	case size.Micros != 0:
		r.note(fieldOverflow.unless(Product(whole, size.Micros).IsNarrow()))
		r.micros = r.micros.Add(Product(whole, size.Micros))
		r.addMicros(fraction * float64(size.Micros))
	case !Int4.Holds(whole) || !Int4.Holds(inUnits):
		r.note(fieldOverflow)
	case unit >= Years:
		r.years += inUnits
		r.months += roundToEven(fraction * float64(size.Months/12) * 12)
	default:
		days, part := math.Modf(fraction * float64(size.Months*DaysPerMonth+size.Days))
		r.months += whole * int64(size.Months)
		r.days += whole*int64(size.Days) + int64(days)
		r.addMicros(part * MicrosPerDay)
	}
	r.checkRange()
}

// addMicros rounds a half toward zero.
func (r *intervalReader) addMicros(micros float64) {
	whole, part := math.Modf(micros)
	r.micros = r.micros.Add(Widen(int64(whole) + int64(CompareBools(part > 0.5, part < -0.5))))
}

// readISO reads what follows the P.
func (r *intervalReader) readISO(s string) {
	date, clocks, _ := strings.Cut(s, "T")
	r.readISOPart(date, "YMWD", []Unit{Years, Months, Weeks, Days}, "-", []Unit{Years, Months, Days})
	for clock := range strings.SplitSeq(clocks, "T") {
		// Numbers without letters end the text.
		r.note(badSyntax.unless(clock == "" || strings.ContainsAny(clock, "HMS") || strings.HasSuffix(s, "T"+clock)))
		units := []Unit{Hours, Minutes, Seconds}
		r.readISOPart(clock, "HMS", units, ":", units)
	}
}

// readISOPart reads numbers that each have a letter for their unit, or else stand in order: between marks, or run
// together.
func (r *intervalReader) readISOPart(s, letters string, lettered []Unit, mark string, inOrder []Unit) {
	if s == "" {
		return
	}
	digits, _ := cutDigits(strings.TrimPrefix(s, "-"))
	whole, fraction, rest := r.cutISONumber(s)
	switch {
	case rest == "" && (len(digits) == 8 && mark == "-" || len(digits) == 6 && mark == ":"):
		r.add(whole/10000, 0, inOrder[0])
		r.add(whole/100%100, 0, inOrder[1])
		r.add(whole%100, fraction, inOrder[2])
	case rest == "" || rest[:1] == mark:
		for i, unit := range inOrder {
			if r.add(whole, fraction, unit); rest == "" {
				return
			}
			r.note(badSyntax.unless(rest[:1] == mark && i < len(inOrder)-1))
			whole, fraction, rest = r.cutISONumber(rest[1:])
		}
	default:
		for rest != "" && strings.IndexByte(letters, rest[0]) >= 0 {
			if r.add(whole, fraction, lettered[strings.IndexByte(letters, rest[0])]); len(rest) == 1 {
				return
			}
			whole, fraction, rest = r.cutISONumber(rest[1:])
		}
		r.note(badSyntax)
	}
}

func (r *intervalReader) cutISONumber(s string) (whole int64, fraction float64, rest string) {
	_, rest = cutDigits(strings.TrimPrefix(s, "-"))
	if strings.HasPrefix(rest, ".") {
		_, rest = cutDigits(rest[1:])
	}
	if rest != "" && rest[0]|0x20 == 'e' {
		_, exponent := cutSign(rest[1:])
		_, rest = cutDigits(exponent)
	}
	const exact = 1e15
	x, err := strconv.ParseFloat(s[:len(s)-len(rest)], 64)
	r.note(cmp.Or(badSyntax.unless(err == nil), fieldOverflow.unless(math.Abs(x) <= exact)))
	x, fraction = math.Modf(x)
	return int64(x), fraction, rest
}
