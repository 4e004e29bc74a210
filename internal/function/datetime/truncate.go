package datetime

import (
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func truncation() []function.Def {
	return []function.Def{
		{Name: "date_trunc", Traits: function.FailsRarely | function.Coarsens,
			Doc:     "Rounds down to the start of a unit, such as hour, week or month, optionally in a time zone.",
			Example: "date_trunc('month', TIMESTAMP '2024-02-29 13:00')", Gives: "2024-02-01 00:00:00", Forms: forms(
				function.Of("text, timestamp -> timestamp", truncateIn(types.Timestamp, nil)),
				function.Of("text, timestamptz -> timestamptz", zoned(func(zone *time.Location) function.Maker {
					return truncateIn(types.TimestampTZ, zone)
				})),
				function.Of("text, timestamptz, text -> timestamptz", function.PerTask(truncateInNamedZone)),
				function.Of("text, interval -> interval", byName(unitFor(types.Interval),
					func(unit types.Unit, s types.IntervalValue) (types.IntervalValue, error) {
						return s.Truncate(unit), nil
					})))},
		{Name: "date_bin", Doc: "Rounds down to a whole number of strides from an origin.",
			Example: "date_bin('15 minutes', TIMESTAMP '2024-02-11 15:44', TIMESTAMP '2001-01-01')",
			Gives:   "2024-02-11 15:30:00", Traits: function.IgnoresZone,
			Forms: stamps("interval, S, S -> S", anyZone(function.Try3(bin)))},
	}
}

func unitFor(kind types.Kind) func(name string) (types.Unit, error) {
	return func(name string) (types.Unit, error) {
		name = strings.ToLower(name)
		switch unit := types.UnitNamed(name); {
		case unit == types.NoUnit:
			return unit, unknownUnit(name, kind)
		case unit == types.Weeks && kind == types.Interval:
			return unit, unsupportedUnit(name, kind)
		default:
			return unit, nil
		}
	}
}

func truncateIn(kind types.Kind, zone *time.Location) function.Maker {
	byRow := byName(unitFor(kind), func(unit types.Unit, instant int64) (int64, error) {
		return truncate(instant, unit, zone)
	})
	if zone != nil && zone != time.UTC {
		return byRow
	}
	return func(env *function.Env) function.Kernel {
		general, find := byRow(env), remember(unitFor(kind))
		return func(out *vector.Vector, args []*vector.Vector) error {
			if !args[0].Const || out.Len == 0 {
				return general(out, args)
			}
			unit, err := find(args[0].Text(0))
			if err != nil {
				return err
			}
			return truncateAll(out.Ints(), args[1].Ints(), unit)
		}
	}
}

// truncateAll works in UTC, where the instants of one day, or of one smaller unit, share a result.
// Neighbouring rows often lie in the same one.
func truncateAll(results, instants []int64, unit types.Unit) (err error) {
	step := int64(types.MicrosPerDay)
	if unit < types.Days {
		step = unit.Size().Micros
	}
	var start, length, result int64
	for row, instant := range instants[:len(results)] {
		switch {
		case uint64(instant-start) < uint64(length):
		case !types.IsFiniteTimestamp(instant):
			length, result = 0, instant
		default:
			_, excess := types.FloorDiv(instant, step)
			start, length, result = instant-excess, step, instant-excess
			if unit > types.Days {
				if result, err = truncate(start, unit, nil); err != nil {
					return err
				}
			}
		}
		results[row] = result
	}
	return nil
}

func truncateInNamedZone(*function.Env) function.Maker {
	findUnit, findZone := remember(unitFor(types.TimestampTZ)), remember(types.LoadZone)
	return function.Try3(func(unitName string, instant int64, zoneName string) (int64, error) {
		unit, err := findUnit(unitName)
		if err != nil {
			return 0, err
		}
		zone, err := findZone(zoneName)
		if err != nil {
			return 0, err
		}
		return truncate(instant, unit, zone)
	})
}

func truncate(instant int64, unit types.Unit, zone *time.Location) (int64, error) {
	if !types.IsFiniteTimestamp(instant) {
		return instant, nil
	}
	days, clock := local(instant, zone)
	if unit < types.Days {
		// The offset stays, so that a repeated hour remains two hours.
		return inRange(instant - clock%unit.Size().Micros)
	}
	return instantAt(firstDay(days, unit), 0, zone)
}

// firstDay returns the date on which the unit that holds a date begins.
func firstDay(days int64, unit types.Unit) int64 {
	switch unit {
	case types.Days:
		return days
	case types.Weeks:
		return days - isoWeekday(days) + 1
	}
	year, month, _ := types.Civil(days)
	months := int(unit.Size().Months)
	switch {
	case unit <= types.Years:
		return types.DateOf(year, month-(month-1)%months, 1)
	case unit == types.Decades:
		return types.DateOf(int(floorDiv(year, 10))*10, 1, 1)
	}
	// Centuries and millennia begin with a year that ends in 1.
	return types.DateOf(int(floorDiv(year-1, months/12))*(months/12)+1, 1, 1)
}

func bin(stride types.IntervalValue, instant, origin int64) (int64, error) {
	length, distance := stride.Length(), types.Widen(instant).Sub(types.Widen(origin))
	switch {
	case !types.IsFiniteTimestamp(instant):
		return instant, nil
	case !types.IsFiniteTimestamp(origin):
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "origin out of range")
	case stride.Months != 0:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported,
			"timestamps cannot be binned into intervals containing months or years")
	case !length.IsNarrow() || !distance.IsNarrow():
		return 0, errIntervalRange
	case length.Sign() <= 0:
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	_, excess := types.FloorDiv(int64(distance.Lo), int64(length.Lo))
	return inRange(instant - excess)
}
