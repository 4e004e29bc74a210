package datetime

import (
	"cmp"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// field is something that extract can take from a value. Exactly one way to compute it is set.
type field struct {
	isEpoch bool
	scale   int
	// grows marks the fields that are infinite for an infinite value. The others are NULL.
	grows bool

	ofDate   func(days int64) int64
	ofClock  func(micros int64) int64
	ofOffset func(seconds int64) int64
	ofMoment func(days, clock, offset int64) types.Int128
	ofSpan   func(s types.IntervalValue) types.Int128
}

// julianEpoch is the Julian day of 1970-01-01.
const julianEpoch = -types.MinDate

var clockFields = map[types.Unit]*field{
	types.Microseconds: {ofClock: microsOfMinute},
	types.Milliseconds: {ofClock: microsOfMinute, scale: 3},
	types.Seconds:      {ofClock: microsOfMinute, scale: 6},
	types.Minutes:      {ofClock: func(micros int64) int64 { return micros / types.MicrosPerMinute % 60 }},
	types.Hours:        {ofClock: func(micros int64) int64 { return micros / types.MicrosPerHour }},
}

var calendarFields = map[types.Unit]*field{
	types.Days:      {ofDate: dayOfMonth},
	types.Weeks:     {ofDate: isoWeek},
	types.Months:    {ofDate: monthOfYear},
	types.Quarters:  {ofDate: quarter},
	types.Years:     {ofDate: func(days int64) int64 { return skipZero(types.Year(days)) }, grows: true},
	types.Decades:   {ofDate: func(days int64) int64 { return floorDiv(types.Year(days), 10) }, grows: true},
	types.Centuries: {ofDate: century, grows: true},
	types.Millennia: {
		ofDate: func(days int64) int64 { return skipZero(int(floorDiv(types.Year(days)+999, 1000))) }, grows: true,
	},
}

// namedFields are those of timestamps that are not units.
var namedFields = map[string]*field{
	"dow":             {ofDate: func(days int64) int64 { return int64(types.Weekday(days)) }},
	"isodow":          {ofDate: isoWeekday},
	"doy":             {ofDate: dayOfYear},
	"isoyear":         {ofDate: func(days int64) int64 { return skipZero(isoYear(days)) }, grows: true},
	"timezone":        {ofOffset: func(seconds int64) int64 { return seconds }},
	"timezone_hour":   {ofOffset: func(seconds int64) int64 { return seconds / 3600 }},
	"timezone_minute": {ofOffset: func(seconds int64) int64 { return seconds / 60 % 60 }},
	"epoch": {scale: 6, grows: true, isEpoch: true, ofMoment: func(days, clock, offset int64) types.Int128 {
		return types.Widen(days*types.MicrosPerDay + clock - offset)
	}},
	"julian": {scale: types.DivisionScale, grows: true, ofMoment: func(days, clock, _ int64) types.Int128 {
		micros := types.Product(days+julianEpoch, types.MicrosPerDay).Add(types.Widen(clock))
		day, _ := types.Divide(micros, types.Widen(types.MicrosPerDay), types.DivisionScale)
		return day
	}},
}

var fieldAliases = map[string]string{
	"timezone_h": "timezone_hour", "timezone_m": "timezone_minute", "j": "julian", "jd": "julian",
}

// wholeDayFields replace those that have no fraction in a date.
var wholeDayFields = map[string]*field{
	"epoch": {grows: true, ofDate: func(days int64) int64 {
		return days * (types.MicrosPerDay / types.MicrosPerSecond)
	}},
	"julian": {grows: true, ofDate: func(days int64) int64 { return days + julianEpoch }},
}

// findField returns the field with a name, as it applies to a kind.
func findField(name string, kind types.Kind) (*field, error) {
	name = strings.ToLower(name)
	unit, written := types.UnitNamed(name), name
	name = cmp.Or(fieldAliases[name[:min(len(name), types.UnitNameBytes)]], name)
	switch {
	case unit == types.NoUnit && namedFields[name] == nil:
		return nil, unknownUnit(written, kind)
	case kind == types.Date && wholeDayFields[name] != nil:
		return wholeDayFields[name], nil
	case kind != types.Date && clockFields[unit] != nil:
		return clockFields[unit], nil
	}
	f := calendarFields[unit]
	if f == nil {
		f = namedFields[name]
	}
	switch {
	case kind == types.Interval:
		f = spanField(name, unit)
	case (kind == types.Time || kind == types.TimeTZ) && name != "epoch" && f.ofOffset == nil:
		f = nil
	}
	if f == nil || f.ofOffset != nil && kind != types.TimestampTZ && kind != types.TimeTZ {
		return nil, unsupportedUnit(written, kind)
	}
	return f, nil
}

func unknownUnit(name string, kind types.Kind) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "unit \"%s\" not recognized for type %s", name, kind)
}

func unsupportedUnit(name string, kind types.Kind) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "unit \"%s\" not supported for type %s", name, kind)
}

func spanField(name string, unit types.Unit) *field {
	whole := func(of func(s types.IntervalValue) int32) *field {
		return &field{ofSpan: func(s types.IntervalValue) types.Int128 { return types.Widen(int64(of(s))) }}
	}
	switch months := unit.Size().Months; {
	case unit == types.Days:
		return whole(func(s types.IntervalValue) int32 { return s.Days })
	case unit == types.Months:
		return whole(func(s types.IntervalValue) int32 { return s.Months % 12 })
	case unit == types.Quarters:
		return whole(func(s types.IntervalValue) int32 { return s.Months%12/3 + 1 })
	case unit >= types.Years:
		return whole(func(s types.IntervalValue) int32 { return s.Months / months })
	case name == "epoch":
		// A year is 365.25 days, which is more than twelve months of 30.
		const yearExcess = (365.25 - 12*types.DaysPerMonth) * types.MicrosPerDay
		return &field{scale: 6, isEpoch: true, ofSpan: func(s types.IntervalValue) types.Int128 {
			return s.Length().Add(types.Product(int64(s.Months/12), yearExcess))
		}}
	}
	return nil
}

func microsOfMinute(micros int64) int64 { return micros % types.MicrosPerMinute }

func floorDiv(x, y int) int64 {
	quotient, _ := types.FloorDiv(int64(x), int64(y))
	return quotient
}

// skipZero renumbers years or centuries so that -1 comes before 1.
func skipZero(n int) int64 { return int64(n + (n-1)>>63) }

func century(days int64) int64 { return skipZero(int(floorDiv(types.Year(days)+99, 100))) }

func dayOfMonth(days int64) int64 {
	_, _, day := types.Civil(days)
	return int64(day)
}

func monthOfYear(days int64) int64 {
	_, month, _ := types.Civil(days)
	return int64(month)
}

func quarter(days int64) int64 { return (monthOfYear(days) + 2) / 3 }

func dayOfYear(days int64) int64 { return days - types.DateOf(types.Year(days), 1, 0) }

func isoWeekday(days int64) int64 { return int64(types.Weekday(days-1)) + 1 }

// An ISO week belongs to the year of its Thursday.
func thursday(days int64) int64 { return days - isoWeekday(days) + 4 }

func isoYear(days int64) int { return types.Year(thursday(days)) }

func isoWeek(days int64) int64 { return (dayOfYear(thursday(days)) + 6) / 7 }

// isoYearStart returns the Monday of a year's first week.
func isoYearStart(year int) int64 { return thursday(types.DateOf(year, 1, 4)) - 3 }
