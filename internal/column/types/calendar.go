package types

import "math"

// More lengths of time.
const (
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
)

// The finite dates and timestamps. Both begin on 4714-11-24 BC. Dates end with the year
// 5874897, and timestamps with 294246, the last whole one that an int64 reaches.
const (
	MinDate      = -2_440_588
	MaxDate      = 2_145_042_905
	MinTimestamp = MinDate * MicrosPerDay
	MaxTimestamp = 106_751_982*MicrosPerDay - 1
)

// The values of 'infinity'. Their negations are '-infinity'.
const (
	InfiniteDate      = math.MaxInt32
	InfiniteTimestamp = math.MaxInt64
)

// IsFiniteDate reports whether days is within the range of dates.
func IsFiniteDate(days int64) bool { return uint64(days-MinDate) <= MaxDate-MinDate }

// IsFiniteTimestamp reports whether micros is within the range of timestamps.
func IsFiniteTimestamp(micros int64) bool {
	return uint64(micros-MinTimestamp) <= MaxTimestamp-MinTimestamp
}

// The Gregorian calendar repeats every 400 years. Counting from the first of March, many
// such eras before 1970, puts leap days last and keeps every number positive.
const (
	daysPerEra = 146_097
	erasBefore = 1 << 15
	epochDay   = erasBefore*daysPerEra + 719_468
)

// marchYear returns the year, taken to begin in March, that a date is in, and its day from 0.
func marchYear(days int64) (year int, day uint32) {
	quarters := 4*uint64(days+epochDay) + 3
	century := quarters / daysPerEra
	rest := uint32(quarters-century*daysPerEra) | 3
	years := rest / 1461
	return int(century*100) + int(years) - erasBefore*400, (rest - years*1461) / 4
}

// Year returns a date's year. Here and below, year 0 is 1 BC.
func Year(days int64) int {
	year, day := marchYear(days)
	const january = 306
	return year + int((day+512-january)>>9)
}

// Civil returns the year, month and day of a date.
func Civil(days int64) (year, month, day int) {
	year, ofYear := marchYear(days)
	months := (5*ofYear + 2) / 153
	month, day = int(months)+3, int(ofYear-(153*months+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// DateOf returns the date of a year, a month from 1 to 12 and a day, which may run past the month.
func DateOf(year, month, day int) int64 {
	if month < 3 {
		year, month = year-1, month+12
	}
	y := int64(year) + erasBefore*400
	return y*365 + y/4 - y/100 + y/400 + int64((153*(month-3)+2)/5+day-1) - epochDay
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// IsCivil reports whether the calendar has such a day.
func IsCivil(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= DaysInMonth(year, month)
}

// Weekday returns a date's day of the week, Sunday being 0.
func Weekday(days int64) int { return int(uint64(days+epochDay+3) % 7) }

// MonthNames and DayNames are in English, from January and from Sunday.
var (
	MonthNames = []string{
		"January", "February", "March", "April", "May", "June",
		"July", "August", "September", "October", "November", "December",
	}
	DayNames = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)

// FloorDiv returns x / y rounded down and the remainder, for a positive y.
func FloorDiv(x, y int64) (quotient, remainder int64) {
	quotient, remainder = x/y, x%y
	negative := remainder >> 63
	return quotient + negative, remainder + y&negative
}

// SplitTimestamp returns a finite timestamp's date and time of day.
func SplitTimestamp(micros int64) (days, clock int64) { return FloorDiv(micros, MicrosPerDay) }

// JoinTimestamp returns the timestamp clock microseconds after a date begins, and whether it is in range.
func JoinTimestamp(days, clock int64) (int64, bool) {
	micros := Product(days, MicrosPerDay).Add(Widen(clock))
	return int64(micros.Lo), micros.IsNarrow() && IsFiniteTimestamp(int64(micros.Lo))
}

// DateToTimestamp returns a date's midnight, and whether it is in range. Infinities carry over.
func DateToTimestamp(days int64) (int64, bool) {
	if !IsFiniteDate(days) {
		return days / InfiniteDate * InfiniteTimestamp, days == InfiniteDate || days == -InfiniteDate
	}
	return days * MicrosPerDay, days <= MaxTimestamp/MicrosPerDay
}

// TimestampToDate returns a timestamp's date. Infinities carry over.
func TimestampToDate(micros int64) int64 {
	if micros == InfiniteTimestamp || micros == -InfiniteTimestamp {
		return micros / InfiniteTimestamp * InfiniteDate
	}
	days, _ := SplitTimestamp(micros)
	return days
}
