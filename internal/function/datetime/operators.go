package datetime

import (
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func operators() []function.Def {
	return []function.Def{
		{Name: "+", Traits: function.FailsRarely,
			Doc: "Adds days to a date, a time to a date, or an interval to anything. A shorter month gives its " +
				"last day.",
			Example: "DATE '2024-01-31' + INTERVAL '1 month'", Gives: "2024-02-29 00:00:00", Forms: slices.Concat(
				moves(1),
				forms(
					function.Of("int4, date -> date", swapped(moveDate(1))).With(function.NullsIgnored),
					function.Of("interval, date -> timestamp", swapped(moveMidnight(1))),
					function.Of("interval, time -> time", swapped(moveTime(1))).Infallible(),
					function.Of("interval, timetz -> timetz", swapped(moveZonedTime(1))).Infallible(),
					function.Of("date, timetz -> timestamptz", function.Try2(dateAtZonedTime)),
					function.Of("timetz, date -> timestamptz", swapped(function.Try2(dateAtZonedTime))),
					function.Of("date, time -> timestamp", function.Try2(dateAtTime)),
					function.Of("time, date -> timestamp", swapped(function.Try2(dateAtTime)))),
				stamps("interval, S -> S",
					func(zone *time.Location) function.Maker { return swapped(moveStamp(1, zone)) }))},
		{Name: "-", Traits: function.FailsRarely,
			Doc:     "Subtracts days or an interval, gives the distance between two moments, or negates an interval.",
			Example: "DATE '2024-03-01' - DATE '2024-02-01'", Gives: "29", Forms: slices.Concat(
				moves(-1),
				forms(
					function.Of("date, date -> int4", function.Stateless(subtractDates)).With(function.NullsIgnored),
					function.Of("time, time -> interval", function.Map2(func(a,
						b int64) types.IntervalValue {
						return types.IntervalValue{Micros: a - b}
					})).Infallible(),
					function.Of("interval -> interval",
						function.Try1(func(s types.IntervalValue) (types.IntervalValue, error) {
							return addSpans(types.IntervalValue{}, s, -1)
						}))),
				stamps("S, S -> interval", anyZone(function.Try2(subtractStamps))))},
		{Name: "*", Traits: function.FailsRarely, Doc: "Multiplies an interval.", Example: "INTERVAL '1 hour' * 2.5",
			Gives: "02:30:00", Forms: forms(
				function.Of("interval, float8 -> interval", function.Try2(multiplySpan)),
				function.Of("float8, interval -> interval", swapped(function.Try2(multiplySpan))))},
		{Name: "/", Traits: function.FailsByLaterArgs, Doc: "Divides an interval.", Example: "INTERVAL '1 day' / 4",
			Gives: "06:00:00",
			Forms: forms(function.Of("interval, float8 -> interval", function.Try2(DivideSpan)))},
		{Name: "overlaps", Doc: "Tells whether two periods, each a start and an end or a length, share a moment.",
			Example: "(TIME '09:00', TIME '12:00') OVERLAPS (TIME '11:00', INTERVAL '2 hours')", Gives: "t",
			Forms: overlapForms()},
	}
}

// moves declares the forms that + and - share.
func moves(sign int64) []function.Form {
	return append(stamps("S, interval -> S", func(zone *time.Location) function.Maker { return moveStamp(sign, zone) }),
		function.Of("date, int4 -> date", moveDate(sign)).With(function.NullsIgnored),
		function.Of("date, interval -> timestamp", moveMidnight(sign)),
		function.Of("time, interval -> time", moveTime(sign)).Infallible(),
		function.Of("timetz, interval -> timetz", moveZonedTime(sign)).Infallible(),
		function.Of("interval, interval -> interval",
			function.Try2(func(a, b types.IntervalValue) (types.IntervalValue, error) { return addSpans(a, b, sign) })))
}

func swapped(maker function.Maker) function.Maker {
	return func(env *function.Env) function.Kernel {
		kernel, pair := maker(env), make([]*vector.Vector, 2)
		return func(out *vector.Vector, args []*vector.Vector) error {
			pair[0], pair[1] = args[1], args[0]
			return kernel(out, pair)
		}
	}
}

func moveDate(sign int64) function.Maker {
	return function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
		results, counts := out.Ints(), args[1].Ints()
		for row, days := range args[0].Ints() {
			if types.IsFiniteDate(days) {
				if days += sign * counts[row]; !types.IsFiniteDate(days) {
					return errDateRange
				}
			}
			results[row] = days
		}
		return nil
	})
}

func subtractDates(out *vector.Vector, args []*vector.Vector) error {
	results, earlier := out.Ints(), args[1].Ints()
	for row, days := range args[0].Ints() {
		if !types.IsFiniteDate(days) || !types.IsFiniteDate(earlier[row]) {
			return sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
		}
		results[row] = days - earlier[row]
	}
	return nil
}

func dateAtTime(days, clock int64) (int64, error) {
	return moveFromMidnight(days, types.IntervalValue{Micros: clock}, 1)
}

func moveFromMidnight(days int64, s types.IntervalValue, sign int64) (int64, error) {
	midnight, ok := types.DateToTimestamp(days)
	if !ok {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return move(midnight, s, sign, nil)
}

func moveMidnight(sign int64) function.Maker {
	return function.Try2(func(days int64, s types.IntervalValue) (int64, error) {
		return moveFromMidnight(days, s, sign)
	})
}

func moveStamp(sign int64, zone *time.Location) function.Maker {
	byCalendar := function.Try2(func(instant int64, s types.IntervalValue) (int64, error) {
		return move(instant, s, sign, zone)
	})
	if zone != nil && zone != time.UTC {
		return byCalendar
	}
	return func(env *function.Env) function.Kernel {
		general := byCalendar(env)
		return func(out *vector.Vector, args []*vector.Vector) error {
			results, spans := out.Ints(), args[1].Intervals()
			for row, instant := range args[0].Ints()[:len(results)] {
				micros, isPlain := plainMicros(spans[row])
				if results[row] = instant + sign*micros; !isPlain || !isOrdinary(instant) || !isOrdinary(results[row]) {
					return general(out, args)
				}
			}
			return nil
		}
	}
}

// isOrdinary reports whether an instant is so far from the limits that no sum of two overflows.
func isOrdinary(micros int64) bool { return uint64(micros+1<<57) < 1<<58 }

// plainMicros returns the length of an interval without months, unless it is huge.
func plainMicros(s types.IntervalValue) (_ int64, ok bool) {
	return int64(s.Days)*types.MicrosPerDay + s.Micros,
		s.Months == 0 && uint32(s.Days+1<<20) < 1<<21 && isOrdinary(s.Micros)
}

func moveTime(sign int64) function.Maker {
	return function.Map2(func(clock int64, s types.IntervalValue) int64 { return turnClock(clock, s, sign) })
}

func turnClock(clock int64, s types.IntervalValue, sign int64) int64 {
	_, clock = types.SplitTimestamp(clock + sign*(s.Micros%types.MicrosPerDay))
	return clock
}

// move adds or subtracts the months and then the days on a zone's calendar, and then the rest as elapsed time.
func move(instant int64, s types.IntervalValue, sign int64, zone *time.Location) (_ int64, err error) {
	if !types.IsFiniteTimestamp(instant) {
		return instant, nil
	}
	if s.Months != 0 {
		days, clock := local(instant, zone)
		year, month, day := types.Civil(days)
		years, months := types.FloorDiv(int64(month-1)+sign*int64(s.Months), 12)
		if year, month = year+int(years), int(months)+1; year < -maxYear || year > maxYear {
			return 0, errTimestampRange
		}
		instant, err = instantAt(types.DateOf(year, month, min(day, types.DaysInMonth(year, month))), clock, zone)
		if err != nil {
			return 0, err
		}
	}
	if s.Days != 0 {
		days, clock := local(instant, zone)
		if instant, err = instantAt(days+sign*int64(s.Days), clock, zone); err != nil {
			return 0, err
		}
	}
	sum := types.Widen(instant).Add(types.Product(s.Micros, sign))
	if !sum.IsNarrow() {
		return 0, errTimestampRange
	}
	return inRange(int64(sum.Lo))
}

func subtractStamps(a, b int64) (types.IntervalValue, error) {
	if isOrdinary(a) && isOrdinary(b) {
		return types.IntervalValue{Days: int32((a - b) / types.MicrosPerDay), Micros: (a - b) % types.MicrosPerDay}, nil
	}
	if !types.IsFiniteTimestamp(a) || !types.IsFiniteTimestamp(b) {
		return types.IntervalValue{}, sqlerr.New(sqlerr.DatetimeFieldOverflow, "cannot subtract infinite timestamps")
	}
	days, micros := types.Widen(a).Sub(types.Widen(b)).QuoRem(types.Widen(types.MicrosPerDay))
	return spanOf(0, int64(days.Lo), micros)
}

func overlapForms() []function.Form {
	list := function.SeeingNulls(function.Of("timetz, timetz, timetz, timetz -> bool", overlaps(nil)))
	for _, name := range []string{"timestamp", "timestamptz", "time"} {
		for _, first := range []string{name, "interval"} {
			for _, second := range []string{name, "interval"} {
				signature := name + ", " + first + ", " + name + ", " + second + " -> bool"
				list = append(list, function.Of(signature, zoned(overlaps)).With(function.NullsSeen))
			}
		}
	}
	return list
}

// period has a start, and an end that is no earlier, if it is known.
type period struct {
	start, end int64
	hasEnd     bool
}

// readPeriod gives [function.ErrNull] if neither end is known.
func readPeriod(from, to *vector.Vector, row int, zone *time.Location) (_ period, err error) {
	isLength := to.Type.Kind == types.Interval
	switch {
	case from.IsNull(row) && (to.IsNull(row) || isLength):
		return period{}, function.ErrNull
	case from.IsNull(row):
		return period{start: to.Ints()[row]}, nil
	case to.IsNull(row):
		return period{start: from.Ints()[row]}, nil
	}
	start, end := from.Ints()[row], int64(0)
	switch {
	case !isLength:
		end = to.Ints()[row]
	case from.Type.Kind == types.Time:
		end = turnClock(start, to.Intervals()[row], 1)
	case from.Type.Kind == types.Timestamp:
		end, err = move(start, to.Intervals()[row], 1, nil)
	default:
		end, err = move(start, to.Intervals()[row], 1, zone)
	}
	return period{start: min(start, end), end: max(start, end), hasEnd: true}, err
}

func overlaps(zone *time.Location) function.Maker {
	return function.TryRows(func(args []*vector.Vector, row int) (bool, error) {
		a, err := readPeriod(args[0], args[1], row, zone)
		if err != nil {
			return false, err
		}
		b, err := readPeriod(args[2], args[3], row, zone)
		if b.start < a.start {
			a, b = b, a
		}
		switch {
		case err != nil:
			return false, err
		case a.hasEnd && a.start < b.start && b.start < a.end:
			return true, nil
		case !a.hasEnd || !b.hasEnd:
			return false, function.ErrNull
		}
		return a.start == b.start, nil
	})
}
