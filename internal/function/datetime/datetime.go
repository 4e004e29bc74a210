// Package datetime declares the operators and functions of dates, times and intervals.
// It is an engine part, not supported API.
package datetime

import (
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

var (
	errDateRange      = types.OutOfRange(types.Of(types.Date))
	errTimestampRange = types.OutOfRange(types.Of(types.Timestamp))
	errIntervalRange  = types.OutOfRange(types.Of(types.Interval))
)

// Family returns the operators and functions of dates, times and intervals.
func Family() function.Family {
	return function.Family{
		Title: "Dates and times",
		Defs: slices.Concat(operators(), extraction(), truncation(), intervals(), constructors(), clocks(),
			series(), formatting()),
	}
}

func forms(list ...function.Form) []function.Form { return list }

// stamps declares a form for timestamp and one for timestamptz, which stand for S in the
// pattern. A timestamp's calendar is that of UTC, so its maker gets a nil zone.
func stamps(pattern string, maker func(zone *time.Location) function.Maker) []function.Form {
	return forms(
		function.Of(strings.ReplaceAll(pattern, "S", "timestamp"), maker(nil)),
		function.Of(strings.ReplaceAll(pattern, "S", "timestamptz"), zoned(maker)))
}

// zoned gives a maker the session's zone.
func zoned(maker func(zone *time.Location) function.Maker) function.Maker {
	return function.PerTask(func(env *function.Env) function.Maker { return maker(env.Zone) })
}

// anyZone is the maker for [stamps] of a function to which zones do not matter.
func anyZone(maker function.Maker) func(*time.Location) function.Maker {
	return func(*time.Location) function.Maker { return maker }
}

// remember wraps the lookup of a unit, zone or format for one task. Such an argument seldom
// changes from row to row, so only the last result is kept.
func remember[T any](lookup func(name string) (T, error)) func(name string) (T, error) {
	var last string
	var result T
	var err error
	filled := false
	return func(name string) (T, error) {
		if !filled || name != last {
			last, filled = strings.Clone(name), true
			result, err = lookup(last)
		}
		return result, err
	}
}

// byName makes a kernel whose first argument names something to look up.
func byName[T any, A, R function.Datum](lookup func(string) (T, error), compute func(T, A) (R, error)) function.Maker {
	return function.PerTask(func(*function.Env) function.Maker {
		find := remember(lookup)
		return function.Try2(func(name string, x A) (result R, _ error) {
			found, err := find(name)
			if err != nil {
				return result, err
			}
			return compute(found, x)
		})
	})
}

// local returns the date and time of day that a zone's clocks show at a finite instant.
func local(instant int64, zone *time.Location) (days, clock int64) {
	return types.SplitTimestamp(types.ToLocal(instant, zone))
}

// instantAt is the inverse of local.
func instantAt(days, clock int64, zone *time.Location) (int64, error) {
	micros, ok := types.JoinTimestamp(days, clock)
	if !ok {
		return 0, errTimestampRange
	}
	return inRange(types.FromLocal(micros, zone))
}

func inRange(micros int64) (int64, error) {
	if !types.IsFiniteTimestamp(micros) {
		return 0, errTimestampRange
	}
	return micros, nil
}

func spanOf(months, days int64, micros types.Int128) (types.IntervalValue, error) {
	span, fits := types.SpanOf(months, days, micros)
	if !fits {
		return span, errIntervalRange
	}
	return span, nil
}
