package datetime

import (
	"math"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// maxYear is past every date, and well within what the calendar can compute.
const maxYear = 6_000_000

func constructors() []function.Def {
	const stampFields = "int4, int4, int4, int4, int4, float8"
	var intervalForms []function.Form
	fields := strings.Split("int4 int4 int4 int4 int4 int4 float8", " ")
	for n := range len(fields) + 1 {
		intervalForms = append(intervalForms,
			function.Of(strings.Join(fields[:n], ", ")+"-> interval", function.TryRows(makeInterval)))
	}
	return []function.Def{
		{Name: "make_date", Doc: "Makes a date of a year, a month and a day.", Example: "make_date(2024, 2, 29)",
			Gives: "2024-02-29",
			Forms: forms(function.Of("int4, int4, int4 -> date", function.Try3(makeDate)))},
		{Name: "make_time", Doc: "Makes a time of hours, minutes and seconds.", Example: "make_time(8, 15, 23.5)",
			Gives: "08:15:23.5",
			Forms: forms(function.Of("int4, int4, float8 -> time", function.Try3(makeTime)))},
		{Name: "make_timestamp", Doc: "Makes a timestamp of its fields, from year to seconds.",
			Example: "make_timestamp(2024, 2, 29, 8, 15, 0)", Gives: "2024-02-29 08:15:00",
			Forms: forms(function.Of(stampFields+" -> timestamp", makeStamp(nil)))},
		{Name: "make_timestamptz", Doc: "Makes an instant of its fields, in the session's time zone or a given one.",
			Example: "make_timestamptz(2024, 2, 29, 8, 15, 0, 'Asia/Tokyo')",
			Gives:   "2024-02-28 23:15:00+00", Forms: forms(
				function.Of(stampFields+" -> timestamptz", zoned(makeStamp)),
				function.Of(stampFields+", text -> timestamptz", zoned(makeStamp)))},
		{Name: "make_interval",
			Doc:     "Makes an interval of years, months, weeks, days, hours, mins and secs, each 0 by default.",
			Example: "make_interval(0, 1, 2)", Gives: "1 mon 14 days", Forms: intervalForms},
		{Name: "timestamp", Example: `"timestamp"(DATE '2024-02-29', TIME '08:15')`, Gives: "2024-02-29 08:15:00",
			Forms: forms(function.Of("date, time -> timestamp", function.Try2(dateAtTime)))},
		{Name: "timestamptz", Doc: "Makes an instant of a date and a time.",
			Example: "timestamptz(DATE '2024-02-29', TIMETZ '08:15+01')", Gives: "2024-02-29 07:15:00+00", Forms: forms(
				function.Of("date, time -> timestamptz", zoned(dateAtLocalTime)),
				function.Of("date, timetz -> timestamptz", function.Try2(dateAtZonedTime)))},
		{Name: "to_timestamp", Doc: "Gives the instant a number of seconds after 1970 began.",
			Example: "to_timestamp(86400)", Gives: "1970-01-02 00:00:00+00",
			Forms: forms(function.Of("float8 -> timestamptz", function.Try1(fromEpoch)))},
	}
}

func makeDate(year, month, day int64) (int64, error) {
	counted := int(year) + vector.Count(year < 0)
	if year == 0 || !types.IsCivil(counted, int(month), int(day)) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow,
			"date field value out of range: %d-%02d-%02d", year, month, day)
	}
	days := types.DateOf(counted, int(month), int(day))
	if !types.IsFiniteDate(days) {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range: %d-%02d-%02d", year, month, day)
	}
	return days, nil
}

func makeTime(hour, minute int64, seconds float64) (int64, error) {
	if hour >= 0 && hour <= 24 && minute >= 0 && minute < 60 && seconds >= 0 && seconds <= 60 {
		clock := (hour*60+minute)*types.MicrosPerMinute + int64(math.RoundToEven(seconds*types.MicrosPerSecond))
		if clock <= types.MicrosPerDay {
			return clock, nil
		}
	}
	return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "time field value out of range: %d:%02d:%02g",
		hour, minute, seconds)
}

func makeStamp(sessionZone *time.Location) function.Maker {
	return function.PerTask(func(*function.Env) function.Maker {
		findZone := remember(isoZone)
		return function.TryRows(func(args []*vector.Vector, row int) (int64, error) {
			days, err := makeDate(args[0].Ints()[row], args[1].Ints()[row], args[2].Ints()[row])
			if err != nil {
				return 0, err
			}
			clock, err := makeTime(args[3].Ints()[row], args[4].Ints()[row], args[5].Floats()[row])
			zone := sessionZone
			if err == nil && len(args) > 6 {
				zone, err = findZone(args[6].Text(row))
			}
			if err != nil {
				return 0, err
			}
			return instantAt(days, clock, zone)
		})
	})
}

// isoZone finds a zone as a timestamp's text would name it, so that +02 is east of Greenwich.
func isoZone(name string) (*time.Location, error) {
	if name != "" && isDigit(name[0]) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid input syntax for type numeric time zone: \"%s\"",
			name).WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	}
	if !strings.HasPrefix(name, "+") && !strings.HasPrefix(name, "-") {
		return types.LoadZone(name)
	}
	epoch, err := types.ParseTimestampTZ("1970-01-01 00:00"+name, types.Locale{})
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "time zone \"%s\" not recognized", name)
	}
	return time.FixedZone(name, int(-epoch/types.MicrosPerSecond)), nil
}

func makeInterval(args []*vector.Vector, row int) (types.IntervalValue, error) {
	var months, days int64
	var micros types.Int128
	for i, unit := range []types.Unit{types.Years, types.Months, types.Weeks, types.Days, types.Hours, types.Minutes,
		types.Seconds}[:len(args)] {
		if unit == types.Seconds {
			extra := math.RoundToEven(args[i].Floats()[row] * types.MicrosPerSecond)
			if math.IsNaN(extra) || math.Abs(extra) >= 1<<63 {
				return types.IntervalValue{}, errIntervalRange
			}
			micros = micros.Add(types.Widen(int64(extra)))
			break
		}
		n, size := args[i].Ints()[row], unit.Size()
		months, days, micros = months+n*int64(size.Months), days+n*int64(size.Days),
			micros.Add(types.Product(n, size.Micros))
	}
	return spanOf(months, days, micros)
}

func fromEpoch(seconds float64) (int64, error) {
	// PostgreSQL counts from 2000, and rounds there.
	const year2000 = 946_684_800
	switch {
	case math.IsNaN(seconds):
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp cannot be NaN")
	case math.IsInf(seconds, 0):
		return int64(math.Copysign(1, seconds)) * types.InfiniteTimestamp, nil
	case math.Abs(seconds) > types.MaxTimestamp/types.MicrosPerSecond:
		return 0, errTimestampRange
	}
	return inRange(int64(math.RoundToEven((seconds-year2000)*types.MicrosPerSecond)) + year2000*types.MicrosPerSecond)
}
