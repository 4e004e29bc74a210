package datetime

import (
	"cmp"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func clocks() []function.Def {
	return []function.Def{
		{Name: "now", Traits: function.Stable, Aliases: []string{"current_timestamp", "transaction_timestamp"},
			Doc:     "Gives the instant at which the transaction began.",
			Example: "now()",
			Forms:   forms(reading("timestamptz", func(env *function.Env) int64 { return env.Now.UnixMicro() }))},
		{Name: "current_date", Traits: function.Stable, Doc: "Gives the date on which the transaction began.",
			Example: "current_date", Forms: forms(reading("date", today))},
		{Name: "localtimestamp", Traits: function.Stable,
			Doc:     "Gives the local date and time at which the transaction began.",
			Example: "localtimestamp", Forms: forms(reading("timestamp", localNow))},
		{Name: "localtime", Traits: function.Stable, Doc: "Gives the local time at which the transaction began.",
			Example: "localtime",
			Forms: forms(reading("time", func(env *function.Env) int64 {
				_, clock := types.SplitTimestamp(localNow(env))
				return clock
			}))},
		{Name: "current_time", Traits: function.Stable, Doc: "Gives that time with its zone's offset.",
			Example: "current_time", Forms: forms(function.Of("-> timetz", function.PerTask(zonedNow)))},
		{Name: "statement_timestamp", Traits: function.Stable, Doc: "Gives the instant at which the statement began.",
			Example: "statement_timestamp()",
			Forms:   forms(reading("timestamptz", func(env *function.Env) int64 { return env.Began.UnixMicro() }))},
		{Name: "clock_timestamp", Doc: "Gives the present instant, which changes during a statement.",
			Example: "clock_timestamp()",
			Forms: forms(reading("timestamptz",
				func(*function.Env) int64 { return time.Now().UnixMicro() }).Volatile())},
		{Name: "timeofday", Doc: "Gives that instant as text.", Example: "timeofday()",
			Forms: forms(function.Of("-> text", zoned(timeOfDay)).Volatile())},
		{Name: "timezone", Doc: "Converts an instant to a zone's local time, or back; it is also written AT TIME ZONE.",
			Example: "TIMESTAMPTZ '2024-07-01 12:00+00' AT TIME ZONE 'Europe/Oslo'",
			Gives:   "2024-07-01 14:00:00", Traits: function.IgnoresZone, Forms: forms(
				function.Of("text, timestamptz -> timestamp", atNamedZone(types.ToLocal)),
				function.Of("text, timestamp -> timestamptz", atNamedZone(types.FromLocal)),
				function.Of("interval, timestamptz -> timestamp", atOffset(1)),
				function.Of("interval, timestamp -> timestamptz", atOffset(-1)),
				function.Of("interval, timetz -> timetz", function.Try2(zonedTimeAtOffset)))},
		{Name: "timezone", Traits: function.Stable, Doc: "Converts a time to the offset that a zone has now.",
			Example: "TIMETZ '12:00+00' AT TIME ZONE 'Asia/Tokyo'", Gives: "21:00:00+09",
			Forms: forms(function.Of("text, timetz -> timetz", function.PerTask(zonedTimeAtZone)))},
	}
}

func reading(result string, read func(env *function.Env) int64) function.Form {
	return function.Of("-> "+result, function.PerTask(func(env *function.Env) function.Maker {
		return function.TryRows(func([]*vector.Vector, int) (int64, error) { return read(env), nil })
	})).Infallible()
}

func timeOfDay(zone *time.Location) function.Maker {
	return function.BuildRows(func(dst []byte, _ []*vector.Vector, _ int) ([]byte, error) {
		return time.Now().In(cmp.Or(zone, time.UTC)).AppendFormat(dst, "Mon Jan 02 15:04:05.000000 2006 MST"), nil
	})
}

func localNow(env *function.Env) int64 { return types.ToLocal(env.Now.UnixMicro(), env.Zone) }

func today(env *function.Env) int64 { return types.TimestampToDate(localNow(env)) }

func atNamedZone(convert func(int64, *time.Location) int64) function.Maker {
	return byName(types.LoadZone, func(zone *time.Location, x int64) (int64, error) {
		if !types.IsFiniteTimestamp(x) {
			return x, nil
		}
		return inRange(convert(x, zone))
	})
}

func atOffset(sign int64) function.Maker {
	return function.Try2(func(offset types.IntervalValue, x int64) (int64, error) {
		if err := checkOffset(offset); err != nil {
			return 0, err
		}
		return move(x, offset.Truncate(types.Seconds), sign, nil)
	})
}

func checkOffset(offset types.IntervalValue) error {
	if offset.Months != 0 || offset.Days != 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue,
			"interval time zone \"%s\" must not include months or days", types.AppendInterval(nil, offset))
	}
	return nil
}
