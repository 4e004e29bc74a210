package types

import (
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ParseDate reads a date. A time of day after it is checked and dropped.
func ParseDate(text string, order DateOrder) (int64, error) {
	if days, ok := isoDate(text); ok && len(text) == isoDateLength {
		return days, nil
	}
	m, err := readMoment(Date, text, Locale{DateOrder: order})
	switch {
	case err != nil || m.infinity != 0:
		return m.infinity * InfiniteDate, err
	case !IsFiniteDate(m.days):
		return 0, beyondRange(Date, text)
	}
	return m.days, nil
}

// ParseTime reads a time of day.
func ParseTime(text string, order DateOrder) (int64, error) {
	m, err := readMoment(Time, text, Locale{DateOrder: order})
	return m.clock, err
}

func parseTimeTZ(text string, locale Locale) (int64, error) {
	m, err := readMoment(TimeTZ, text, locale)
	if err != nil {
		return 0, err
	}
	if local, ok := JoinTimestamp(m.days, m.clock); ok {
		m.offset += local - FromLocal(local, m.zone)
	}
	return NewTimeTZ(m.clock, m.offset)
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
	m, err := readMoment(kind, text, locale)
	if err != nil || m.infinity != 0 {
		return m.infinity * InfiniteTimestamp, err
	}
	// A zone's clocks can show a time that is a little out of range.
	micros := m.days*MicrosPerDay + m.clock
	if m.days < MinDate-1 || m.days > MaxTimestamp/MicrosPerDay+1 {
		return 0, beyondRange(kind, text)
	}
	if kind == TimestampTZ {
		micros = FromLocal(micros, m.zone) - m.offset
	}
	if !IsFiniteTimestamp(micros) {
		return 0, beyondRange(kind, text)
	}
	return micros, nil
}

func beyondRange(kind Kind, text string) error {
	return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%s out of range: \"%s\"", kind.briefName(), text)
}

// moment is the instant at which a zone's clocks show days and clock, less offset. Or else it is infinite.
type moment struct {
	days, clock, offset, infinity int64
	zone                          *time.Location
}

func readMoment(kind Kind, text string, locale Locale) (moment, error) {
	if m, ok := isoMoment(kind, text, locale.Zone); ok {
		return m, nil
	}
	r := momentReader{
		moment: moment{zone: locale.Zone}, order: locale.DateOrder, isTime: kind == Time || kind == TimeTZ,
	}
	switch failed := r.read(text); failed {
	case noFault:
		return r.moment, nil
	case unknownZone:
		return moment{}, errUnknownZone(r.zoneName)
	default:
		return moment{}, failed.in(kind, text)
	}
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

// isoMoment reads the forms that are in every row of many files.
func isoMoment(kind Kind, s string, zone *time.Location) (m moment, ok bool) {
	if m.zone = zone; kind != Time && kind != TimeTZ {
		if m.days, ok = isoDate(s); !ok || len(s) == isoDateLength {
			return m, ok
		}
		if s[isoDateLength] != ' ' && s[isoDateLength] != 'T' {
			return m, false
		}
		s = s[isoDateLength+1:]
	}
	switch m.clock, s, ok = isoClock(s); {
	case !ok || s == "":
		return m, ok && kind != TimeTZ
	case s == "Z":
		m.zone = nil
		return m, true
	case len(s) > 1 && (s[0] == '+' || s[0] == '-') && isDigit(s[1]):
		offset, failed := readOffset(s[0], s[1:])
		m.zone, m.offset = nil, offset
		return m, failed == noFault
	}
	return m, false
}

// isoClock reads HH:MM, with any seconds and decimals.
func isoClock(s string) (clock int64, rest string, ok bool) {
	pair := func(at int) int64 { return int64(s[at]-'0')*10 + int64(s[at+1]-'0') }
	if len(s) < 5 || s[2] != ':' || max(s[0]-'0', s[1]-'0', s[4]-'0') > 9 || s[3]-'0' > 5 || pair(0) > 23 {
		return 0, s, false
	}
	if clock = pair(0)*MicrosPerHour + pair(3)*MicrosPerMinute; len(s) < 8 || s[5] != ':' {
		return clock, s[5:], true
	}
	if s[6]-'0' > 5 || !isDigit(s[7]) {
		return 0, s, false
	}
	clock += pair(6) * MicrosPerSecond
	rest, hasPoint := strings.CutPrefix(s[8:], ".")
	if !hasPoint {
		return clock, rest, true
	}
	digits, rest := cutDigits(rest)
	if len(digits) > MaxSecondDecimals {
		fraction, _ := fractionOf(s[8 : 9+len(digits)])
		return clock + roundToEven(fraction*MicrosPerSecond), rest, true
	}
	return clock + int64(smallNumber(digits))*NarrowPow10(MaxSecondDecimals-len(digits)), rest, true
}
