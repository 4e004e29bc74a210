package field

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Order says which comes first in a date such as 01/02/2024.
type Order uint8

// The orders. With UnknownOrder, such a date is an error.
const (
	UnknownOrder Order = iota
	DayFirst
	MonthFirst
)

// moment is the parts of a date, a time of day or both, in one of the forms that are inferred.
type moment struct {
	hasDate, hasClock, hasZone bool
	// needsOrder says that day and month are as written, first and second, and may be the other way round.
	needsOrder bool
	// shortYear says that the year has two digits.
	shortYear        bool
	year, month, day int
	clock, offset    int64
}

// Spreadsheets take years of two digits to be in the last century from 30 on, and POSIX from 69 on.
const (
	firstDisputedYear = 30
	firstPastYear     = 69
)

// cutNumber reads from least to most digits.
func cutNumber(s string, least, most int) (x int, rest string, ok bool) {
	digits, rest := cutDigits(s)
	if len(digits) < least || len(digits) > most {
		return 0, s, false
	}
	for i := range len(digits) {
		x = x*10 + int(digits[i]-'0')
	}
	return x, rest, true
}

// cutMonthName reads an English month's name or its first three letters, and returns 0 if there is none.
func cutMonthName(s string) (month int, rest string) {
	n := 0
	for n < len(s) && s[n]|0x20-'a' < 26 {
		n++
	}
	for i := 0; n >= 3 && i < len(types.MonthNames); i++ {
		if name := types.MonthNames[i]; strings.EqualFold(s[:n], name) || strings.EqualFold(s[:n], name[:3]) {
			return i + 1, s[n:]
		}
	}
	return 0, s
}

// scan reads text, which is not empty. It does not check that the calendar has the day.
func (m *moment) scan(text string) bool {
	*m = moment{}
	rest, ok := m.scanDate(text)
	switch {
	case !ok:
		*m = moment{}
		rest, ok = m.scanClock(text)
		return ok && rest == ""
	case rest == "":
		return true
	case rest[0] != ' ' && rest[0] != 'T':
		return false
	}
	rest, ok = m.scanClock(rest[1:])
	return ok && (rest == "" || m.scanZone(strings.TrimPrefix(rest, " ")))
}

func (m *moment) scanDate(text string) (rest string, ok bool) {
	m.hasDate = true
	if m.month, rest = cutMonthName(text); m.month != 0 {
		var hasDay bool
		m.day, rest, hasDay = cutNumber(strings.TrimPrefix(rest, " "), 1, 2)
		m.year, rest, ok = cutNumber(strings.TrimLeft(rest, ", "), 4, 4)
		return rest, ok && hasDay
	}
	first, rest, ok := cutNumber(text, 1, 4)
	if !ok || rest == "" || strings.IndexByte("-/. ", rest[0]) < 0 {
		return "", false
	}
	digits, separator := len(text)-len(rest), rest[0]
	m.month, rest = cutMonthName(rest[1:])
	isNamed := m.month != 0
	if !isNamed {
		m.month, rest, ok = cutNumber(rest, 1, 2)
	}
	if !ok || digits == 3 || rest == "" || rest[0] != separator || separator == ' ' && !isNamed {
		return "", false
	}
	if digits == 4 {
		m.year = first
		m.day, rest, ok = cutNumber(rest[1:], 1, 2)
		return rest, ok
	}
	m.day, m.needsOrder = first, !isNamed
	if m.year, rest, ok = cutNumber(rest[1:], 4, 4); !ok {
		m.year, rest, ok = cutNumber(rest, 2, 2)
		m.shortYear = true
	}
	return rest, ok
}

func (m *moment) scanClock(text string) (rest string, ok bool) {
	hour, rest, ok := cutNumber(text, 1, 2)
	if !ok || !strings.HasPrefix(rest, ":") {
		return "", false
	}
	var second int
	var micros int64
	minute, rest, ok := cutNumber(rest[1:], 2, 2)
	if ok && strings.HasPrefix(rest, ":") {
		if second, rest, ok = cutNumber(rest[1:], 2, 2); ok && strings.HasPrefix(rest, ".") {
			micros, rest, ok = cutMicros(rest[1:])
		}
	}
	if half := strings.TrimPrefix(rest, " "); strings.EqualFold(half, "am") || strings.EqualFold(half, "pm") {
		ok = ok && hour >= 1 && hour <= 12
		if hour, rest = hour%12, ""; half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	m.hasClock, m.clock = true, int64((hour*60+minute)*60+second)*types.MicrosPerSecond+micros
	return rest, ok && hour < 24 && minute < 60 && second < 60
}

// cutMicros reads the fraction of a second, unless it would have to be rounded.
func cutMicros(s string) (micros int64, rest string, ok bool) {
	const places = 6
	digits, rest := cutDigits(s)
	kept := strings.TrimRight(digits, "0")
	x, _, ok := cutNumber(kept, 0, places)
	if !ok || digits == "" {
		return 0, "", false
	}
	return int64(x) * types.NarrowPow10(places-len(kept)), rest, true
}

func (m *moment) scanZone(s string) bool {
	if m.hasZone = true; s == "" || s[0] != '+' && s[0] != '-' {
		return s == "Z" || s == "UTC" || s == "GMT"
	}
	hours, rest, ok := cutNumber(s[1:], 2, 4)
	minutes := 0
	if digits := len(s) - len(rest) - 1; digits > 2 {
		hours, minutes, ok = hours/100, hours%100, digits == 4
	} else if ok && strings.HasPrefix(rest, ":") {
		minutes, rest, ok = cutNumber(rest[1:], 2, 2)
	}
	if m.offset = int64(hours*60+minutes) * types.MicrosPerMinute; s[0] == '-' {
		m.offset = -m.offset
	}
	return ok && rest == "" && hours < 16 && minutes < 60
}

// days returns the date, if there is such a day when it is read in the given order.
func (m *moment) days(order Order) (int64, bool) {
	year, month, day := m.year, m.month, m.day
	if m.needsOrder && order == MonthFirst {
		month, day = day, month
	}
	if m.shortYear && year >= firstPastYear {
		year += 1900
	} else if m.shortYear {
		year += 2000
	}
	if year == 0 || !types.IsCivil(year, month, day) {
		return 0, false
	}
	return types.DateOf(year, month, day), true
}
