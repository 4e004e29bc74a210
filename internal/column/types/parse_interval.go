package types

import (
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Unit is a unit of time. Larger units compare greater.
type Unit uint8

// The units.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia
)

var units = [...]struct {
	size  IntervalValue
	names string
}{
	Microseconds: {IntervalValue{Micros: 1}, "microsecond microseconds microsecon us usec usecs usecond useconds"},
	Milliseconds: {IntervalValue{Micros: 1000}, "millisecond milliseconds millisecon ms msec msecs msecond mseconds"},
	Seconds:      {IntervalValue{Micros: MicrosPerSecond}, "second seconds s sec secs"},
	Minutes:      {IntervalValue{Micros: MicrosPerMinute}, "minute minutes m min mins"},
	Hours:        {IntervalValue{Micros: MicrosPerHour}, "hour hours h hr hrs"},
	Days:         {IntervalValue{Days: 1}, "day days d"},
	Weeks:        {IntervalValue{Days: 7}, "week weeks w"},
	Months:       {IntervalValue{Months: 1}, "month months mon mons"},
	Quarters:     {IntervalValue{Months: 3}, "quarter qtr"},
	Years:        {IntervalValue{Months: 12}, "year years y yr yrs"},
	Decades:      {IntervalValue{Months: 120}, "decade decades dec decs"},
	Centuries:    {IntervalValue{Months: 1200}, "century centuries c cent"},
	Millennia:    {IntervalValue{Months: 12000}, "millennium millennia millenniums mil mils"},
}

var unitsByName = func() map[string]Unit {
	byName := map[string]Unit{}
	for unit, entry := range units {
		for name := range strings.FieldsSeq(entry.names) {
			byName[name] = Unit(unit)
		}
	}
	return byName
}()

// UnitNamed returns the unit with a name or abbreviation in any case, or NoUnit.
func UnitNamed(name string) Unit { return unitsByName[strings.ToLower(name)] }

// Size returns one of the unit. Only one of its fields is not 0.
func (u Unit) Size() IntervalValue { return units[u].size }

// Truncate drops the parts of s that are smaller than a unit other than Weeks.
func (s IntervalValue) Truncate(u Unit) IntervalValue {
	switch size := u.Size(); {
	case size.Months != 0:
		return IntervalValue{Months: s.Months - s.Months%size.Months}
	case size.Days != 0:
		s.Micros = 0
	default:
		s.Micros -= s.Micros % size.Micros
	}
	return s
}

// SpanOf returns the span with these fields, and whether they fit one.
func SpanOf(months, days int64, micros Int128) (IntervalValue, bool) {
	return IntervalValue{Months: int32(months), Days: int32(days), Micros: int64(micros.Lo)},
		Int4.Holds(months) && Int4.Holds(days) && micros.IsNarrow()
}

func roundToEven(x float64) int64 { return int64(math.RoundToEven(x)) }

// ParseInterval reads an interval in PostgreSQL's own, SQL's or ISO 8601's form.
func ParseInterval(text string) (IntervalValue, error) {
	return ParseIntervalFields(text, NoUnit, NoUnit)
}

// ParseIntervalFields reads the text of INTERVAL 'text' first TO last. With one
// field, as in INTERVAL '90' DAY, first and last are the same.
func ParseIntervalFields(text string, first, last Unit) (IntervalValue, error) {
	r := intervalReader{first: first, last: last}
	s := trimBlanks(text)
	if designators, isISO := strings.CutPrefix(s, "P"); isISO {
		r.readISO(designators)
	} else {
		r.readWords(s)
	}
	span, fits := SpanOf(r.months, r.days, r.micros)
	switch {
	case r.invalid || r.seen == 0:
		return IntervalValue{}, invalidInput(Interval, text)
	case r.overflow || !fits:
		return IntervalValue{},
			sqlerr.New(sqlerr.IntervalFieldOverflow, "interval field value out of range: \"%s\"", text)
	case last > Seconds:
		span = span.Truncate(last)
	}
	return span, nil
}

type intervalReader struct {
	first, last       Unit
	months, days      int64
	micros            Int128
	seen              uint16 // a bit for each Unit
	invalid, overflow bool
}

// cutNumber splits s after a signed number with an optional fraction.
func cutNumber(s string) (number, rest string) {
	_, rest = cutSign(s)
	if _, rest = cutDigits(rest); strings.HasPrefix(rest, ".") {
		_, rest = cutDigits(rest[1:])
	}
	return s[:len(s)-len(rest)], rest
}

func cutWord(s string) (word, rest string) {
	s = strings.TrimLeft(s, blanks)
	n := 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

func (r *intervalReader) readWords(s string) {
	for s = strings.TrimLeft(s, "@"+blanks); s != "" && !r.invalid; s = strings.TrimLeft(s, ","+blanks) {
		if strings.EqualFold(s, "ago") {
			r.months, r.days, r.micros = -r.months, -r.days, r.micros.Neg()
			return
		}
		if len(s) > 1 && (s[0] == '-' || s[0] == '+') && isBlank(s[1]) {
			s = s[:1] + strings.TrimLeft(s[1:], blanks)
		}
		number, rest := cutNumber(s)
		switch {
		case strings.HasPrefix(rest, ":"):
			s = r.readClock(s)
		case len(rest) > 1 && rest[0] == '-' && isDigit(rest[1]):
			var months string
			months, s = cutDigits(rest[1:])
			r.overflow = r.overflow || smallNumber(months) > 11
			r.add(number, Years)
			r.add(number[:strings.IndexAny(number+"0", "0123456789")]+months, Months)
		default:
			s = r.readAmount(number, rest)
		}
	}
}

// readAmount adds a number in the unit that follows it or that its place implies.
func (r *intervalReader) readAmount(number, s string) (rest string) {
	word, rest := cutWord(s)
	unit := UnitNamed(word)
	if word == "" || strings.EqualFold(word, "ago") {
		next, after := cutNumber(strings.TrimLeft(s, blanks))
		nextWord, _ := cutWord(after)
		switch {
		case next == "":
			unit = max(r.last, Seconds)
		case strings.HasPrefix(after, ":") || UnitNamed(nextWord) == Hours || r.last == Hours:
			unit = Days
		}
		rest = s
	}
	r.add(number, unit)
	return rest
}

func (r *intervalReader) readClock(s string) (rest string) {
	negative, s := cutSign(s)
	hours, _ := cutDigits(s)
	c, rest := cutClock(s)
	if c.count == 2 && r.first == Minutes && r.last == Seconds {
		c.parts = [3]int{0, c.parts[0], c.parts[1]}
	} else if len(hours) > 9 {
		c.parts[0], _ = strconv.Atoi(hours)
	}
	r.overflow = r.overflow || c.parts[1] > 59 || c.parts[2] > 60
	micros := Product(int64(c.parts[0]), MicrosPerHour).
		Add(Widen(int64(c.parts[1]*60+c.parts[2])*MicrosPerSecond + c.micros))
	r.micros = r.micros.Add(micros.negateIf(negative))
	r.mark(1<<Hours | 1<<Minutes | 1<<Seconds)
	return rest
}

func (r *intervalReader) readISO(s string) {
	letters, meanings := "YMWD", []Unit{Years, Months, Weeks, Days}
	for s != "" && !r.invalid {
		if s[0] == 'T' {
			letters, meanings, s = "HMS", []Unit{Hours, Minutes, Seconds}, s[1:]
			continue
		}
		number, rest := cutNumber(s)
		if rest == "" || strings.IndexByte(letters, rest[0]) < 0 {
			r.invalid = true
			return
		}
		r.add(number, meanings[strings.IndexByte(letters, rest[0])])
		s = rest[1:]
	}
}

func (r *intervalReader) mark(fields uint16) {
	r.invalid = r.invalid || r.seen&fields != 0
	r.seen |= fields
}

// add adds an amount. A fraction of years becomes whole months; any other flows down to microseconds.
func (r *intervalReader) add(number string, unit Unit) {
	d, ok := scanDecimal(number)
	if r.mark(1 << unit); !ok || unit == NoUnit || unit == Quarters {
		r.invalid = true
		return
	}
	size := unit.Size()
	whole, err := strconv.ParseInt("0"+d.whole, 10, 64)
	if err != nil || size.Micros == 0 && whole > 1<<31 {
		r.overflow = true
		return
	}
	fraction, _ := strconv.ParseFloat("0."+d.fraction, 64)
	if d.negative {
		whole, fraction = -whole, -fraction
	}
	r.months += whole * int64(size.Months)
	r.days += whole * int64(size.Days)
	r.micros = r.micros.Add(Product(whole, size.Micros))
	switch {
	case unit >= Years:
		r.months += roundToEven(fraction * float64(size.Months))
	case unit >= Days:
		days, part := math.Modf(fraction * float64(size.Months*DaysPerMonth+size.Days))
		r.days += int64(days)
		r.micros = r.micros.Add(Widen(roundToEven(part * MicrosPerDay)))
	default:
		r.micros = r.micros.Add(Widen(roundToEven(fraction * float64(size.Micros))))
	}
}
