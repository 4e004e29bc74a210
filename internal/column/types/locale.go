package types

import (
	"bytes"
	"strconv"
	"time"
)

// Locale is the settings on which the meaning of text depends. The zero value is UTC, with ISO dates in output and
// the month first in input.
type Locale struct {
	// Zone is the TimeZone setting.
	Zone          *time.Location
	DateOrder     DateOrder
	DateFormat    DateFormat
	IntervalStyle IntervalStyle
}

// DateOrder says how a date such as 01/02/03 is read.
type DateOrder uint8

// The orders of the DateStyle setting.
const (
	MDY DateOrder = iota
	DMY
	YMD
)

func (o DateOrder) String() string { return [...]string{"MDY", "DMY", "YMD"}[o] }

// DateFormat says how dates and timestamps are written.
type DateFormat uint8

// The formats of the DateStyle setting.
const (
	ISODates      DateFormat = iota // 1997-12-17 07:37:16-08
	SQLDates                        // 12/17/1997 07:37:16 PST
	PostgresDates                   // Wed Dec 17 07:37:16 1997 PST
	GermanDates                     // 17.12.1997 07:37:16 PST
)

func (f DateFormat) String() string { return [...]string{"ISO", "SQL", "Postgres", "German"}[f] }

// IntervalStyle says how intervals are written.
type IntervalStyle uint8

// The values of the IntervalStyle setting.
const (
	PostgresIntervals IntervalStyle = iota // 1 year 2 mons -3 days +04:05:06
	VerboseIntervals                       // @ 1 year 2 mons -3 days 4 hours 5 mins 6 secs
	SQLIntervals                           // +1-2 -3 +4:05:06
	ISOIntervals                           // P1Y2M-3DT4H5M6S
)

// IntervalStyles names them, in order.
var IntervalStyles = []string{"postgres", "postgres_verbose", "sql_standard", "iso_8601"}

// HasOwnStyle reports whether the locale writes values of a type that is not nested otherwise than the zero one does,
// zones aside.
func (l Locale) HasOwnStyle(t Type) bool {
	switch t.InMicros().Kind {
	case Date, Timestamp, TimestampTZ:
		return l.DateFormat != ISODates
	case Interval:
		return l.IntervalStyle != PostgresIntervals
	}
	return false
}

// appendMoment appends a date, a timestamp or an instant in a format other than ISO's.
func (l Locale) appendMoment(dst []byte, kind Kind, x int64) []byte {
	if kind == Date && !IsFiniteDate(x) || kind != Date && !IsFiniteTimestamp(x) {
		return appendInfinity(dst, x)
	}
	days, clock, zone := x, int64(0), ""
	if kind == TimestampTZ {
		zone = " " + ZoneAbbreviation(x, l.Zone)
		x = ToLocal(x, l.Zone)
	}
	if kind != Date {
		days, clock = SplitTimestamp(x)
	}
	year, month, day := Civil(days)
	era := ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	if l.DateFormat == PostgresDates && kind != Date {
		dst = append(dst, DayNames[Weekday(days)][:3]...)
		if l.DateOrder == DMY {
			dst = append(append(appendPair(dst, ' ', day), ' '), MonthNames[month-1][:3]...)
		} else {
			dst = appendPair(append(append(dst, ' '), MonthNames[month-1][:3]...), ' ', day)
		}
		dst = AppendPadded(append(AppendTime(append(dst, ' '), clock), ' '), uint64(year), 4)
		return append(append(dst, zone...), era...)
	}
	if l.DateOrder == DMY || l.DateFormat == GermanDates {
		month, day = day, month
	}
	mark := [...]byte{SQLDates: '/', PostgresDates: '-', GermanDates: '.'}[l.DateFormat]
	dst = AppendPadded(append(appendPair(AppendPadded(dst, uint64(month), 2), mark, day), mark), uint64(year), 4)
	if kind != Date {
		dst = AppendTime(append(dst, ' '), clock)
	}
	return append(append(dst, zone...), era...)
}

// spanParts are an interval's years, months, days, hours, minutes and microseconds.
type spanParts [6]int64

const secondsPart = 5

func (l Locale) appendSpan(dst []byte, s IntervalValue) []byte {
	parts := spanParts{
		int64(s.Months / 12), int64(s.Months % 12), int64(s.Days),
		s.Micros / MicrosPerHour, s.Micros / MicrosPerMinute % 60, s.Micros % MicrosPerMinute,
	}
	switch l.IntervalStyle {
	case VerboseIntervals:
		return parts.appendVerbose(dst)
	case SQLIntervals:
		return appendSQLSpan(dst, s)
	case ISOIntervals:
		return parts.appendISO(dst)
	}
	return AppendInterval(dst, s)
}

// appendPart appends the number n of the i-th part.
func appendPart(dst []byte, i int, n int64) []byte {
	if i != secondsPart {
		return strconv.AppendInt(dst, n, 10)
	}
	return bytes.TrimSuffix(bytes.TrimRight(AppendNumeric(dst, Widen(n), MaxSecondDecimals), "0"), []byte("."))
}

// appendVerbose takes the sign of the first part for that of the whole.
func (p spanParts) appendVerbose(dst []byte) []byte {
	dst = append(dst, '@')
	sign := int64(0)
	for i, n := range p {
		if n == 0 {
			continue
		}
		if sign == 0 {
			sign = n>>63 | 1
		}
		dst = appendPart(append(dst, ' '), i, n*sign)
		dst = append(dst, [...]string{" year", " mon", " day", " hour", " min", " sec"}[i]...)
		if i == secondsPart && max(n, -n) != MicrosPerSecond || i != secondsPart && n*sign != 1 {
			dst = append(dst, 's')
		}
	}
	return append(dst, [...]string{" ago", " 0", ""}[sign+1]...)
}

func (p spanParts) appendISO(dst []byte) []byte {
	if p == (spanParts{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for i, n := range p {
		if i == 3 && p[3]|p[4]|p[5] != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(appendPart(dst, i, n), "YMDHMS"[i])
		}
	}
	return dst
}

// appendSQLSpan writes what the standard has no form for as three parts, each with a sign.
func appendSQLSpan(dst []byte, s IntervalValue) []byte {
	months, days := int64(s.Months), int64(s.Days)
	isNegative, isPositive := min(months, days, s.Micros) < 0, max(months, days, s.Micros) > 0
	isMixed := isNegative && isPositive || months != 0 && days|s.Micros != 0
	start := len(dst)
	begin := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if n < 0 && (isMixed || len(dst) == start) {
			dst = append(dst, '-')
		} else if isMixed {
			dst = append(dst, '+')
		}
	}
	if s == (IntervalValue{}) {
		return append(dst, '0')
	}
	if isMixed || months != 0 {
		begin(months)
		size := max(months, -months)
		dst = strconv.AppendInt(append(strconv.AppendInt(dst, size/12, 10), '-'), size%12, 10)
	}
	if isMixed || days != 0 {
		begin(days)
		dst = strconv.AppendInt(dst, max(days, -days), 10)
	}
	if isMixed || months == 0 {
		begin(s.Micros)
		var space [32]byte
		dst = append(dst, bytes.TrimPrefix(AppendTime(space[:0], s.Micros), []byte("0"))...)
	}
	return dst
}
