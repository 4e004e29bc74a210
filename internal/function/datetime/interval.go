package datetime

import (
	"math"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func intervals() []function.Def {
	justify := func(compute func(types.IntervalValue) (types.IntervalValue, error)) []function.Form {
		return forms(function.Of("interval -> interval", function.Try1(compute)))
	}
	return []function.Def{
		{Name: "justify_hours", Doc: "Turns each 24 hours into a day.",
			Example: "justify_hours(INTERVAL '27 hours')", Gives: "1 day 03:00:00", Forms: justify(justifyHours)},
		{Name: "justify_days", Doc: "Turns each 30 days into a month.",
			Example: "justify_days(INTERVAL '35 days')", Gives: "1 mon 5 days", Forms: justify(justifyDays)},
		{Name: "justify_interval", Doc: "Turns hours into days and days into months, and gives all parts one sign.",
			Example: "justify_interval(INTERVAL '1 month -1 hour')", Gives: "29 days 23:00:00",
			Forms: justify(justifyInterval)},
		{Name: "age", Traits: function.Stable,
			Doc:     "Subtracts timestamps in years, months and days; given one, subtracts it from today.",
			Example: "age(TIMESTAMP '2024-04-10', TIMESTAMP '2020-06-13')", Gives: "3 years 9 mons 27 days",
			Forms: append(stamps("S, S -> interval", func(zone *time.Location) function.Maker {
				return function.Try2(func(a, b int64) (types.IntervalValue, error) { return age(a, b, zone) })
			}), function.Of("timestamp -> interval", ageToday(false)),
				function.Of("timestamptz -> interval", ageToday(true)))},
	}
}

func addSpans(a, b types.IntervalValue, sign int64) (types.IntervalValue, error) {
	return spanOf(int64(a.Months)+sign*int64(b.Months), int64(a.Days)+sign*int64(b.Days),
		types.Widen(a.Micros).Add(types.Product(b.Micros, sign)))
}

func multiplySpan(s types.IntervalValue, factor float64) (types.IntervalValue, error) {
	return cascade(float64(s.Months)*factor, float64(s.Days)*factor, float64(s.Micros)*factor)
}

// DivideSpan is the operator interval / float8.
func DivideSpan(s types.IntervalValue, divisor float64) (types.IntervalValue, error) {
	if divisor == 0 {
		return s, sqlerr.New(sqlerr.DivisionByZero, "division by zero")
	}
	return cascade(float64(s.Months)/divisor, float64(s.Days)/divisor, float64(s.Micros)/divisor)
}

// cascade hands fractions of months down to days, and those of days down to
// microseconds. Like PostgreSQL, it rounds each to six places on the way.
func cascade(months, days, micros float64) (types.IntervalValue, error) {
	const secondsPerDay = types.MicrosPerDay / types.MicrosPerSecond
	sixPlaces := func(x float64) float64 { return math.RoundToEven(x*1e6) / 1e6 }
	months, monthPart := math.Modf(months)
	days, dayPart := math.Modf(days)
	extraDays, extraPart := math.Modf(sixPlaces(monthPart * types.DaysPerMonth))
	seconds := sixPlaces((dayPart + extraPart) * secondsPerDay)
	carried := math.Trunc(seconds / secondsPerDay)
	days += extraDays + carried
	micros = math.RoundToEven(micros + (seconds-carried*secondsPerDay)*types.MicrosPerSecond)
	if math.Abs(months) < 1<<32 && math.Abs(days) < 1<<32 && math.Abs(micros) < 1<<63 {
		return spanOf(int64(months), int64(days), types.Widen(int64(micros)))
	}
	return types.IntervalValue{}, errIntervalRange
}

// carry moves whole large units out of small, and leaves the two without opposite signs.
func carry(large, small, size int64) (int64, int64) {
	large, small = large+small/size, small%size
	switch {
	case large > 0 && small < 0:
		return large - 1, small + size
	case large < 0 && small > 0:
		return large + 1, small - size
	}
	return large, small
}

func justifyHours(s types.IntervalValue) (types.IntervalValue, error) {
	days, micros := carry(int64(s.Days), s.Micros, types.MicrosPerDay)
	return spanOf(int64(s.Months), days, types.Widen(micros))
}

func justifyDays(s types.IntervalValue) (types.IntervalValue, error) {
	months, days := carry(int64(s.Months), int64(s.Days), types.DaysPerMonth)
	return spanOf(months, days, types.Widen(s.Micros))
}

func justifyInterval(s types.IntervalValue) (types.IntervalValue, error) {
	days, micros := carry(int64(s.Months)*types.DaysPerMonth+int64(s.Days), s.Micros, types.MicrosPerDay)
	return spanOf(days/types.DaysPerMonth, days%types.DaysPerMonth, types.Widen(micros))
}

// age subtracts field by field. A borrowed month is as long as the earlier timestamp's.
func age(later, earlier int64, zone *time.Location) (types.IntervalValue, error) {
	if !types.IsFiniteTimestamp(later) || !types.IsFiniteTimestamp(earlier) {
		return types.IntervalValue{}, errTimestampRange
	}
	sign := int64(1)
	if later < earlier {
		later, earlier, sign = earlier, later, -1
	}
	toDays, toClock := local(later, zone)
	fromDays, fromClock := local(earlier, zone)
	toYear, toMonth, toDay := types.Civil(toDays)
	year, month, day := types.Civil(fromDays)
	borrowedDays, micros := types.SplitTimestamp(toClock - fromClock)
	months, days := (toYear-year)*12+toMonth-month, toDay-day+int(borrowedDays)
	if days < 0 {
		months, days = months-1, days+types.DaysInMonth(year, month)
	}
	return spanOf(sign*int64(months), sign*int64(days), types.Widen(sign*micros))
}

func ageToday(hasZone bool) function.Maker {
	return function.PerTask(func(env *function.Env) function.Maker {
		var zone *time.Location
		if hasZone {
			zone = env.Zone
		}
		midnight := types.FromLocal(today(env)*types.MicrosPerDay, zone)
		return function.Try1(func(x int64) (types.IntervalValue, error) { return age(midnight, x, zone) })
	})
}
