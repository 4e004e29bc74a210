package types

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// fault is what is wrong with the text of a date, a time or an interval. The first that is found counts.
type fault uint8

const (
	noFault fault = iota
	badSyntax
	fieldOverflow
	offsetOverflow
	unknownZone
)

func (f fault) in(kind Kind, text string) error {
	switch {
	case f == noFault:
		return nil
	case f == badSyntax:
		return invalidInput(kind, text)
	case f == offsetOverflow:
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: \"%s\"", text)
	case kind == Interval:
		return sqlerr.New(sqlerr.IntervalFieldOverflow, "interval field value out of range: \"%s\"", text)
	}
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: \"%s\"", text)
}

// unless returns a fault if a condition does not hold.
func (f fault) unless(holds bool) fault {
	if holds {
		return noFault
	}
	return f
}

// timeField is one field of a date, a time or an interval, in lower case.
type timeField struct {
	text string
	form fieldForm
	// sign is the + or - before the text, or 0.
	sign byte
}

type fieldForm uint8

const (
	numberField fieldForm = iota // 12, 20240229 or 1.5
	clockField                   // 12:30:15.5
	dateField                    // 2024-02-29 or 29-feb-24, but also europe/oslo, utc+3 and 123015-08
	signedField                  // -08:00
	wordField                    // feb or -infinity
)

const maxTimeFields = 25

// splitTimeFields cuts a text in lower case as PostgreSQL does. Punctuation that belongs to no field parts them.
func splitTimeFields(fields []timeField, s string) ([]timeField, fault) {
	for s != "" {
		var f timeField
		n := 0
		if c := s[0]; c == '+' || c == '-' {
			f.sign, s = c, strings.TrimLeft(s[1:], blanks)
		}
		switch {
		case s == "", len(fields) == maxTimeFields && !isBlank(s[0]):
			return nil, badSyntax
		case f.sign != 0 && isDigit(s[0]):
			f.form, n = signedField, runOf(s, 0, isDigit, ":.-")
		case f.sign != 0 && isLetter(s[0]):
			f.form, n = wordField, runOf(s, 0, isLetter, "")
		case f.sign != 0, s[0] >= 0x7f, s[0] < ' ' && !isBlank(s[0]):
			return nil, badSyntax
		case isDigit(s[0]):
			f.form, n = measureNumeral(s)
		case isLetter(s[0]):
			f.form, n = measureWord(s)
		case s[0] == '.':
			n = runOf(s, 1, isDigit, "")
		default:
			s = s[1:]
			continue
		}
		f.text, s = s[:n], s[n:]
		fields = append(fields, f)
	}
	return fields, noFault
}

func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }

// runOf returns the end of the bytes, from an offset on, that are of a class or among some marks.
func runOf(s string, at int, is func(byte) bool, marks string) int {
	for at < len(s) && (is(s[at]) || strings.IndexByte(marks, s[at]) >= 0) {
		at++
	}
	return at
}

func measureNumeral(s string) (fieldForm, int) {
	n := runOf(s, 0, isDigit, "")
	if n == len(s) || strings.IndexByte(":-/.", s[n]) < 0 {
		return numberField, n
	}
	mark := s[n : n+1]
	switch end := runOf(s, n+1, isDigit, ""); {
	case mark == ":":
		return clockField, runOf(s, n, isDigit, ":.")
	case end == n+1:
		return dateField, runOf(s, n, isAlphanumeric, mark)
	case strings.HasPrefix(s[end:], mark):
		return dateField, runOf(s, end, isDigit, mark)
	case mark == ".":
		return numberField, end
	default:
		return dateField, end
	}
}

func measureWord(s string) (fieldForm, int) {
	n := runOf(s, 0, isLetter, "")
	if n < len(s) && (strings.IndexByte("-/.", s[n]) >= 0 ||
		(s[n] == '+' || isDigit(s[n])) && timeWords[s[:n]].role == noRole) {
		return dateField, runOf(s, n, isAlphanumeric, "+-/_.:")
	}
	return wordField, n
}

// smallNumber returns the value of some digits, or a number too large for any field.
func smallNumber(digits string) int {
	n := 0
	for i := range len(digits) {
		n = min(n*10+int(digits[i]-'0'), math.MaxInt32+1)
	}
	return n
}

// cutInt reads any digits as a number of 32 bits.
func cutInt(s string) (n int, rest string, _ fault) {
	digits, rest := cutDigits(s)
	n = smallNumber(digits)
	return n, rest, fieldOverflow.unless(n <= math.MaxInt32)
}

// fractionOf reads nothing at all, or a point and any digits.
func fractionOf(s string) (float64, fault) {
	digits, rest := cutDigits(strings.TrimPrefix(s, "."))
	switch {
	case rest != "" || len(digits) == len(s) && s != "":
		return 0, badSyntax
	case len(digits) < 10:
		return float64(smallNumber(digits)) / math.Pow10(len(digits)), noFault
	}
	fraction, _ := strconv.ParseFloat(s, 64)
	return fraction, noFault
}

func roundToEven(x float64) int64 { return int64(math.RoundToEven(x)) }

// clockParts is a time of day, or a length of time.
type clockParts struct {
	hour           int64
	minute, second int
	micros         int64
}

// readClock reads h:m, h:m:s[.f] or m:s.f. If it lacks hours, two parts alone are m:s too.
func readClock(s string, lacksHours bool) (c clockParts, _ fault) {
	hours, s := cutDigits(s)
	hour, err := strconv.ParseInt(cmp.Or(hours, "0"), 10, 64)
	s, hasColon := strings.CutPrefix(s, ":")
	minute, s, failed := cutInt(s)
	failed = cmp.Or(fieldOverflow.unless(err == nil), badSyntax.unless(hasColon), failed)
	c = clockParts{hour: hour, minute: minute}
	if seconds, hasSeconds := strings.CutPrefix(s, ":"); hasSeconds {
		var ofSeconds fault
		c.second, s, ofSeconds = cutInt(seconds)
		failed = cmp.Or(failed, ofSeconds)
	} else if s != "" || lacksHours {
		c = clockParts{minute: int(min(hour, math.MaxInt32)), second: minute}
	}
	fraction, ofFraction := fractionOf(s)
	c.micros = roundToEven(fraction * MicrosPerSecond)
	return c, cmp.Or(failed, ofFraction, fieldOverflow.unless(c.minute < 60 && c.second <= 60))
}

func (c clockParts) length() Int128 {
	return Product(c.hour, MicrosPerHour).Add(Widen(int64(c.minute*60+c.second)*MicrosPerSecond + c.micros))
}

func (c clockParts) isTimeOfDay() bool {
	return c.hour <= 24 && c.minute < 60 && c.second <= 60 && c.length().Lo <= MicrosPerDay
}

// maxOffsetHours bounds a zone's offset in a text.
const maxOffsetHours = 15

// readOffset reads what follows the sign in +h, +hhmm, +h:m or +h:m:s, as microseconds.
func readOffset(sign byte, text string) (int64, fault) {
	var parts [3]int
	s, found := text, true
	for i := 0; i < len(parts) && found; i++ {
		if parts[i], s, _ = cutInt(s); i == 0 && s == "" && len(text) > 2 {
			parts[0], parts[1] = parts[0]/100, parts[0]%100
		}
		if i < len(parts)-1 {
			s, found = strings.CutPrefix(s, ":")
		}
	}
	offset := int64((parts[0]*60+parts[1])*60+parts[2]) * MicrosPerSecond
	if sign == '-' {
		offset = -offset
	}
	return offset, cmp.Or(offsetOverflow.unless(parts[0] <= maxOffsetHours && parts[1] < 60 && parts[2] < 60),
		badSyntax.unless(s == ""))
}

// role is what a word means in a date or a time.
type role uint8

const (
	noRole role = iota
	fillerRole
	monthRole
	weekdayRole
	meridiemRole
	eraRole
	summerRole
	// A label says what the next number is.
	labelRole
	relativeDayRole
	nowRole
	midnightRole
	// A special word stands for the whole value.
	specialRole
)

type timeWord struct {
	role  role
	value int
}

// The labels.
const (
	noLabel = iota
	yearLabel
	monthLabel
	dayLabel
	hourLabel
	minuteLabel
	secondLabel
	julianLabel
	clockLabel
	uselessLabel
)

// The special words, beside -infinity.
const (
	infinityWord = 1
	epochWord    = 2
)

var timeWords = func() map[string]timeWord {
	words := map[string]timeWord{
		"at": {fillerRole, 0}, "on": {fillerRole, 0}, "am": {meridiemRole, 0}, "pm": {meridiemRole, 12},
		"ad": {eraRole, 0}, "bc": {eraRole, 1}, "dst": {summerRole, 0}, "sept": {monthRole, 9},
		"tues": {weekdayRole, 0}, "weds": {weekdayRole, 0}, "thur": {weekdayRole, 0}, "thurs": {weekdayRole, 0},
		"yesterday": {relativeDayRole, -1}, "today": {relativeDayRole, 0}, "tomorrow": {relativeDayRole, 1},
		"now": {nowRole, 0}, "allballs": {midnightRole, 0},
		"infinity": {specialRole, infinityWord}, "epoch": {specialRole, epochWord},
	}
	for label, names := range [...]string{
		yearLabel: "y", monthLabel: "m", dayLabel: "d", hourLabel: "h", minuteLabel: "mm", secondLabel: "s",
		julianLabel: "j jd julian", clockLabel: "t", uselessLabel: "dow doy isodow isoyear",
	} {
		for name := range strings.FieldsSeq(names) {
			words[name] = timeWord{labelRole, label}
		}
	}
	for role, names := range map[role][]string{monthRole: MonthNames, weekdayRole: DayNames} {
		for i, name := range names {
			name = strings.ToLower(name)
			words[name], words[name[:3]] = timeWord{role, i + 1}, timeWord{role, i + 1}
		}
	}
	return words
}()
