package types

import (
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ParseDate reads a date. A time of day after it is checked and dropped.
func ParseDate(text string, order DateOrder) (int64, error) {
	if days, ok := isoDate(text); ok && len(text) == isoDateLength {
		return days, nil
	}
	m := moment{kind: Date, text: text, order: order}
	if err := m.read(); err != nil || m.infinity != 0 {
		return m.infinity * InfiniteDate, err
	}
	if !IsFiniteDate(m.days) {
		return 0, m.outOfRange()
	}
	return m.days, nil
}

// ParseTime reads a time of day.
func ParseTime(text string, order DateOrder) (int64, error) {
	m := moment{kind: Time, text: text, order: order}
	err := m.read()
	return m.clock, err
}

// ParseTimestamp reads a timestamp. A zone in the text is checked and dropped.
func ParseTimestamp(text string, order DateOrder) (int64, error) {
	return parseTimestamp(Timestamp, text, Locale{DateOrder: order})
}

// ParseTimestampTZ reads an instant, which is in the locale's zone unless the text names one.
func ParseTimestampTZ(text string, locale Locale) (int64, error) {
	return parseTimestamp(TimestampTZ, text, locale)
}

func parseTimestamp(kind Kind, text string, locale Locale) (int64, error) {
	m := moment{kind: kind, text: text, zone: locale.Zone, order: locale.DateOrder}
	if err := m.read(); err != nil || m.infinity != 0 {
		return m.infinity * InfiniteTimestamp, err
	}
	micros, ok := JoinTimestamp(m.days, m.clock)
	if ok && kind == TimestampTZ {
		micros = FromLocal(micros, m.zone) - m.offset
	}
	if !ok || !IsFiniteTimestamp(micros) {
		return 0, m.outOfRange()
	}
	return micros, nil
}

const isoDateLength = len("2006-01-02")

// isoDate reads a valid YYYY-MM-DD at the start of s.
func isoDate(s string) (int64, bool) {
	if len(s) < isoDateLength || s[4] != '-' || s[7] != '-' ||
		max(s[0]-'0', s[1]-'0', s[2]-'0', s[3]-'0', s[5]-'0', s[6]-'0', s[8]-'0', s[9]-'0') > 9 {
		return 0, false
	}
	year, month, day := smallNumber(s[:4]), smallNumber(s[5:7]), smallNumber(s[8:10])
	return DateOf(year, month, day), year > 0 && IsCivil(year, month, day)
}

// smallNumber returns the value of some digits, or a number too large for any field.
func smallNumber(digits string) int {
	n := 0
	for i := range len(digits) {
		n = min(n*10+int(digits[i]-'0'), 1<<31)
	}
	return n
}

// moment gathers the fields of a date, time or timestamp, which may come in many orders.
type moment struct {
	kind       Kind
	text, rest string
	order      DateOrder

	// The results. The instant is days and clock in zone, less offset.
	days, clock, offset, infinity int64
	zone                          *time.Location

	numbers                    [3]string // the parts of the date that are in digits
	count                      int
	namedMonth                 int
	hasDays, hasClock, hasZone bool
	hasEra, beforeChrist       bool
	meridiem                   string
}

func (m *moment) invalid() error { return invalidInput(m.kind, m.text) }

func (m *moment) fieldOutOfRange() error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: \"%s\"", m.text)
}

func (m *moment) outOfRange() error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range: \"%s\"", m.kind.briefName(), m.text)
}

// once sets the flag of a field that may not be repeated.
func (m *moment) once(seen *bool) error {
	if *seen {
		return m.invalid()
	}
	*seen = true
	return nil
}

func (m *moment) read() error {
	m.rest = trimBlanks(m.text)
	if days, ok := isoDate(m.rest); ok && (len(m.rest) == isoDateLength || !isDigit(m.rest[isoDateLength])) {
		m.days, m.hasDays, m.rest = days, true, m.rest[isoDateLength:]
	} else if negative, word := cutSign(m.rest); m.kind != Time && strings.EqualFold(word, "infinity") {
		if m.infinity = 1; negative {
			m.infinity = -1
		}
		return nil
	}
	for m.rest != "" {
		if err := m.readField(); err != nil {
			return err
		}
	}
	if err := m.finishClock(); err != nil {
		return err
	}
	return m.finishDate()
}

func (m *moment) dateIsComplete() bool {
	return m.hasDays || m.count+min(m.namedMonth, 1) == len(m.numbers)
}

func (m *moment) readField() error {
	switch c := m.rest[0]; {
	case isDigit(c):
		return m.readNumber()
	case isLetter(c):
		return m.readWord()
	case c == '+' || c == '-' && (m.hasClock || m.dateIsComplete()):
		return m.readOffset()
	case isBlank(c) || c == ',' || c == '(' || c == ')' || strings.IndexByte("-/.", c) >= 0 && !m.dateIsComplete():
		m.rest = m.rest[1:]
		return nil
	}
	return m.invalid()
}

func (m *moment) readNumber() error {
	digits, rest := cutDigits(m.rest)
	n, first := len(digits), m.count == 0 && m.namedMonth == 0
	endsField := rest == "" || strings.IndexByte("-/.", rest[0]) < 0
	switch {
	case strings.HasPrefix(rest, ":"):
		return m.readClock()
	case (n == 4 || n == 6) && (m.dateIsComplete() || m.kind == Time && first && (endsField || n == 6)):
		micros, after := cutFraction(rest)
		m.rest = after
		return m.setClock(smallNumber(digits[:2]), smallNumber(digits[2:4]), smallNumber(digits[4:]), micros)
	case m.dateIsComplete():
		return m.invalid()
	case first && (n == 6 || n == 8) && endsField:
		m.numbers, m.count, m.order = [3]string{digits[:n-4], digits[n-4 : n-2], digits[n-2:]}, 3, YMD
	case m.count == 1 && n == 3 && len(m.numbers[0]) == 4 && m.namedMonth == 0:
		m.days, m.hasDays = DateOf(smallNumber(m.numbers[0]), 1, smallNumber(digits)), true
		if day := smallNumber(digits); day < 1 || day > 366 {
			return m.fieldOutOfRange()
		}
	default:
		m.numbers[m.count] = digits
		m.count++
	}
	m.rest = rest
	return nil
}

// cutFraction reads a point and digits, if s starts with them, as microseconds.
func cutFraction(s string) (micros int64, rest string) {
	if s == "" || s[0] != '.' {
		return 0, s
	}
	digits, rest := cutDigits(s[1:])
	if len(digits) <= 6 {
		return int64(smallNumber(digits)) * NarrowPow10(6-len(digits)), rest
	}
	fraction, _ := strconv.ParseFloat(s[:1+len(digits)], 64)
	return roundToEven(fraction * MicrosPerSecond), rest
}

// clockFields is h:m, h:m:s[.f] or m:s.f.
type clockFields struct {
	parts  [3]int
	count  int
	micros int64
}

func cutClock(s string) (c clockFields, rest string) {
	for {
		var digits string
		digits, s = cutDigits(s)
		c.parts[c.count] = smallNumber(digits)
		if c.count++; c.count == len(c.parts) || !strings.HasPrefix(s, ":") {
			break
		}
		s = s[1:]
	}
	if c.micros, rest = cutFraction(s); c.count == 2 && rest != s {
		c.parts, c.count = [3]int{0, c.parts[0], c.parts[1]}, 3
	}
	return c, rest
}

func (m *moment) readClock() error {
	var c clockFields
	c, m.rest = cutClock(m.rest)
	return m.setClock(c.parts[0], c.parts[1], c.parts[2], c.micros)
}

func (m *moment) setClock(hour, minute, second int, micros int64) error {
	m.clock = int64((hour*60+minute)*60+second)*MicrosPerSecond + micros
	if hour > 24 || minute > 59 || second > 60 || m.clock > MicrosPerDay {
		return m.fieldOutOfRange()
	}
	return m.once(&m.hasClock)
}

func (m *moment) readOffset() error {
	negative, s := cutSign(m.rest)
	s = strings.TrimLeft(s, blanks)
	digits, _ := cutDigits(s)
	c, rest := cutClock(s)
	if digits == "" || c.micros != 0 {
		return m.invalid()
	}
	if c.count == 1 && len(digits) > 2 {
		c.parts = [3]int{c.parts[0] / 100, c.parts[0] % 100}
	}
	if c.parts[0] > 15 || c.parts[1] > 59 || c.parts[2] > 59 {
		return sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: \"%s\"", m.text)
	}
	m.rest, m.zone = rest, nil
	if m.offset = int64((c.parts[0]*60+c.parts[1])*60+c.parts[2]) * MicrosPerSecond; negative {
		m.offset = -m.offset
	}
	return m.once(&m.hasZone)
}

// nameNumber finds a word, in full or in its usual short form, among names. It counts from 1.
func nameNumber(names []string, word string) int {
	for i, name := range names {
		short := len(word) == 3 || word == "sept" || word == "tues" || word == "thur" || word == "thurs"
		if strings.EqualFold(word, name) ||
			short && len(word) < len(name) && strings.EqualFold(word, name[:len(word)]) {
			return i + 1
		}
	}
	return 0
}

func (m *moment) readWord() error {
	start, n := m.rest, 1
	for n < len(start) && isLetter(start[n]) {
		n++
	}
	m.rest = start[n:]
	// The letters of ISO 8601 come first, since they are in every row of many files.
	switch {
	case n == 1 && start[0]|0x20 == 't' && m.rest != "":
		return nil
	case n == 1 && start[0]|0x20 == 'z':
		m.zone = nil
		return m.once(&m.hasZone)
	}
	switch word := strings.ToLower(start[:n]); word {
	case "am", "pm":
		if m.meridiem != "" {
			return m.invalid()
		}
		m.meridiem = word
	case "ad", "bc":
		m.beforeChrist = word == "bc"
		return m.once(&m.hasEra)
	case "allballs":
		return m.once(&m.hasClock)
	case "epoch", "now", "today", "tomorrow", "yesterday":
		return m.setRelative(word)
	case "at", "on":
	default:
		if month := nameNumber(MonthNames, word); month > 0 {
			if m.namedMonth > 0 || m.dateIsComplete() {
				return m.invalid()
			}
			m.namedMonth = month
		} else if nameNumber(DayNames, word) == 0 {
			return m.readZone(start)
		}
	}
	return nil
}

func (m *moment) setRelative(word string) error {
	if m.hasDays || m.count != 0 || m.namedMonth != 0 {
		return m.invalid()
	}
	days, clock := SplitTimestamp(ToLocal(time.Now().UnixMicro(), m.zone))
	switch word {
	case "epoch":
		days, m.zone = 0, nil
	case "now":
		m.clock, m.hasClock = clock, true
	case "tomorrow":
		days++
	case "yesterday":
		days--
	}
	m.days, m.hasDays = days, true
	return nil
}

func (m *moment) readZone(s string) error {
	// Looking for a zone is slow, and most text that is no date fails here.
	if !m.hasClock && !m.dateIsComplete() {
		return m.invalid()
	}
	end := strings.IndexAny(s, blanks+",()")
	if end < 0 {
		end = len(s)
	}
	zone, err := LoadZone(s[:end])
	switch {
	case err != nil && strings.Contains(s[:end], "/") && m.dateIsComplete():
		return err
	case err != nil:
		return m.invalid()
	}
	m.zone, m.rest = zone, s[end:]
	return m.once(&m.hasZone)
}

func (m *moment) finishClock() error {
	const noon = 12 * MicrosPerHour
	switch {
	case m.kind == Time && !m.hasClock:
		return m.invalid()
	case m.meridiem == "":
		return nil
	case m.clock >= noon+MicrosPerHour:
		return m.fieldOutOfRange()
	}
	if m.clock %= noon; m.meridiem == "pm" {
		m.clock += noon
	}
	return nil
}

// finishDate takes a long first number for the year, and otherwise goes by the order.
func (m *moment) finishDate() error {
	switch {
	case m.hasDays && !m.beforeChrist, m.kind == Time && m.count == 0 && m.namedMonth == 0:
		return nil
	case m.hasDays:
		year, month, day := Civil(m.days)
		return m.setDate(year, month, day)
	case !m.dateIsComplete():
		return m.invalid()
	}
	n, month := m.numbers, m.namedMonth
	var yearDigits, day string
	switch yearFirst := len(n[0]) > 2 || m.order == YMD && (month == 0 || len(n[1]) <= 2); {
	case month > 0 && yearFirst:
		yearDigits, day = n[0], n[1]
	case month > 0:
		day, yearDigits = n[0], n[1]
	case yearFirst:
		yearDigits, month, day = n[0], smallNumber(n[1]), n[2]
	case m.order == DMY:
		day, month, yearDigits = n[0], smallNumber(n[1]), n[2]
	default:
		month, day, yearDigits = smallNumber(n[0]), n[1], n[2]
	}
	year := smallNumber(yearDigits)
	if len(yearDigits) <= 2 && !m.beforeChrist {
		year = 1970 + (year+30)%100
	}
	return m.setDate(year, month, smallNumber(day))
}

func (m *moment) setDate(year, month, day int) error {
	valid := year > 0
	if m.beforeChrist {
		year = 1 - year
	}
	if !valid || !IsCivil(year, month, day) {
		return m.fieldOutOfRange()
	}
	m.days = DateOf(year, month, day)
	return nil
}
