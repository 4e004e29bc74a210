package datetime

import (
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Analysts returns the functions of dates and times that PostgreSQL lacks, in DuckDB's spelling.
func Analysts() function.Family {
	return function.Family{Title: "Dates and times for exploring", Defs: []function.Def{
		{Name: "date_diff", Aliases: []string{"datediff"},
			Doc:     "Counts the starts of a unit that lie between two times, or for week the whole weeks.",
			Example: "date_diff('month', DATE '2024-01-31', DATE '2024-02-01')", Gives: "1",
			Forms: append(stamps("text, S, S -> int8", differencing),
				function.Of("text, time, time -> int8", differencing(nil)),
				function.Of("text, date, date -> int8", ofDates(differencing(nil), 1, 2)))},
		{Name: "time_bucket", Traits: function.IgnoresZone,
			Doc: "Rounds down to a whole number of widths, which may be months, from Monday 2000-01-03 in UTC or " +
				"from " +
				"that month's start. A third argument is another origin, an offset, or a time zone.",
			Example: "time_bucket('3 months', DATE '2024-05-17')", Gives: "2024-04-01",
			Forms: slices.Concat(
				stamps("interval, S -> S", anyZone(bucketing)),
				stamps("interval, S, S -> S", anyZone(bucketing)),
				stamps("interval, S, interval -> S", anyZone(bucketing)),
				function.Each(bucketing, "interval, timestamptz, text -> timestamptz"),
				function.Each(ofDates(bucketing, 1), "interval, date -> date", "interval, date, interval -> date"),
				function.Each(ofDates(bucketing, 1, 2), "interval, date, date -> date"))},
	}}
}

// ofDates runs a kernel of timestamps with dates for some arguments, and perhaps for its result.
func ofDates(maker function.Maker, dates ...int) function.Maker {
	return func(env *function.Env) function.Kernel {
		kernel, stamped := maker(env), make([]*vector.Vector, len(dates))
		for i := range stamped {
			stamped[i] = vector.NewIn(env.Allocator(), types.Of(types.Timestamp))
		}
		return func(out *vector.Vector, args []*vector.Vector) (err error) {
			args = slices.Clone(args)
			for i, arg := range dates {
				stamped[i].Reset(out.Len)
				for row, days := range args[arg].Ints()[:out.Len] {
					instant, fits := types.DateToTimestamp(days)
					if stamped[i].Ints()[row] = instant; !fits {
						return errTimestampRange
					}
				}
				args[arg] = stamped[i]
			}
			if err = kernel(out, args); out.Type.Kind == types.Date {
				for row, instant := range out.Ints() {
					out.Ints()[row] = types.TimestampToDate(instant)
				}
			}
			return err
		}
	}
}

func differencing(zone *time.Location) function.Maker {
	return function.PerTask(func(*function.Env) function.Maker {
		find := remember(unitFor(types.Timestamp))
		return function.Try3(func(name string, from, to int64) (int64, error) {
			unit, err := find(name)
			switch {
			case err != nil:
				return 0, err
			case !types.IsFiniteTimestamp(from) || !types.IsFiniteTimestamp(to):
				return 0, function.ErrNull
			case unit == types.Weeks:
				return (ordinal(to, types.Days, zone) - ordinal(from, types.Days, zone)) / 7, nil
			case unit >= types.Days:
				return ordinal(to, unit, zone) - ordinal(from, unit, zone), nil
			}
			first, _ := truncate(from, unit, zone)
			last, _ := truncate(to, unit, zone)
			if distance := types.Widen(last).Sub(types.Widen(first)); !distance.IsNarrow() {
				return 0, errIntervalRange
			}
			return (last - first) / unit.Size().Micros, nil
		})
	})
}

// ordinal numbers the day, or the unit of some months, that holds an instant.
func ordinal(instant int64, unit types.Unit, zone *time.Location) int64 {
	days, _ := local(instant, zone)
	if unit == types.Days {
		return days
	}
	year, month, _ := types.Civil(days)
	return floorDiv(12*year+month-1, int(unit.Size().Months))
}

var (
	firstMonday = types.DateOf(2000, 1, 3) * types.MicrosPerDay
	errWidth    = sqlerr.New(sqlerr.InvalidParameterValue,
		"the width of a bucket must be above zero, and be either months or else days and less")
)

var bucketing = function.PerTask(func(*function.Env) function.Maker {
	findZone := remember(types.LoadZone)
	return function.TryRows(func(args []*vector.Vector, row int) (int64, error) {
		width, instant := args[0].Intervals()[row], args[1].Ints()[row]
		switch {
		case !types.IsFiniteTimestamp(instant):
			return instant, nil
		case len(args) == 2:
			return bucketOf(width, instant, firstMonday)
		case args[2].Type.Kind == types.Interval:
			return offsetBucket(width, instant, args[2].Intervals()[row])
		case !args[2].Type.IsString():
			return bucketOf(width, instant, args[2].Ints()[row])
		}
		zone, err := findZone(args[2].Text(row))
		if err != nil {
			return 0, err
		} else if width.Micros != 0 { // Hours keep their length when clocks change.
			return bucketOf(width, instant, types.FromLocal(firstMonday, zone))
		}
		start, err := bucketOf(width, types.ToLocal(instant, zone), firstMonday)
		return types.FromLocal(start, zone), err
	})
})

func bucketOf(width types.IntervalValue, instant, origin int64) (int64, error) {
	switch {
	case width.Months == 0 && width.Length().Sign() > 0:
		return bin(width, instant, origin)
	case width.Months <= 0 || width.Days != 0 || width.Micros != 0:
		return 0, errWidth
	case !types.IsFiniteTimestamp(origin):
		return 0, function.ErrNull
	}
	month := ordinal(instant, types.Months, nil)
	_, excess := types.FloorDiv(month-ordinal(origin, types.Months, nil), int64(width.Months))
	year, within := types.FloorDiv(month-excess, 12)
	return instantAt(types.DateOf(int(year), int(within)+1, 1), 0, nil)
}

func offsetBucket(width types.IntervalValue, instant int64, offset types.IntervalValue) (int64, error) {
	instant, err := move(instant, offset, -1, nil)
	if err == nil {
		instant, err = bucketOf(width, instant, firstMonday)
	}
	if err != nil {
		return 0, err
	}
	return move(instant, offset, 1, nil)
}
