package datetime

import (
	"math"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func extraction() []function.Def {
	var exact, approximate []function.Form
	for _, name := range []string{"date", "time", "timetz", "timestamp", "timestamptz", "interval"} {
		exact = append(exact, function.Typed("text, "+name+" -> numeric", completeExtract))
		approximate = append(approximate, function.Typed("text, "+name+" -> float8", completeExtract))
	}
	return []function.Def{
		{Name: "extract",
			Traits:  function.FailsRarely | function.FewValues | function.TypedByValue | function.TakesField,
			Doc:     "Gives a field, such as year, quarter, week, dow, doy, hour or epoch.",
			Example: "extract(year FROM DATE '2024-02-29')", Gives: "2024", Forms: exact},
		{Name: "date_part", Traits: function.FailsRarely | function.FewValues | function.TakesField,
			Doc:     "Gives a field, as extract does, but as a float.",
			Example: "date_part('hour', TIMESTAMP '2024-01-01 13:00')", Gives: "13", Forms: approximate},
		{Name: "isfinite", Doc: "Tells whether a value is neither infinity nor -infinity.",
			Example: "isfinite(DATE 'infinity')", Gives: "f",
			Forms: append(stamps("S -> bool", anyZone(function.Map1(types.IsFiniteTimestamp))),
				function.Of("date -> bool", function.Map1(types.IsFiniteDate)),
				function.Of("interval -> bool", function.Map1(func(types.IntervalValue) bool { return true })))},
	}
}

// completeExtract serves extract and date_part. A constant field decides a numeric result's scale.
func completeExtract(f *function.Scalar, args []function.Arg) error {
	kind, isExact := f.Args[1].Kind, f.Result.Kind == types.Numeric
	find := func(name string) (*field, error) {
		found, err := findField(name, kind)
		if err != nil && kind == types.Date && !isExact {
			return findField(name, types.Timestamp)
		}
		return found, err
	}
	if isExact {
		f.Result = types.BareNumeric()
	}
	if name := args[0].Constant; name != nil && !name.Null {
		if found, err := find(name.Bytes); err == nil {
			f.Infallible = true
			if isExact {
				f.Result = types.Decimal(0, found.scale)
				f.Result.Trimmed = found.scale == types.DivisionScale
			}
		}
	}
	f.New = func(env *function.Env) function.Kernel {
		e := extractor{kind: kind, find: remember(find)}
		if kind == types.TimestampTZ {
			e.zone = env.Zone
		}
		return e.run
	}
	return nil
}

type extractor struct {
	kind types.Kind
	zone *time.Location
	find func(name string) (*field, error)
}

func (e *extractor) run(out *vector.Vector, args []*vector.Vector) error {
	var f *field
	for row := range out.Len {
		if row == 0 || !args[0].Const {
			var err error
			if f, err = e.find(args[0].Text(row)); err != nil {
				return err
			}
			if args[0].Const && e.wholeBatch(out, args[1], f) {
				return nil
			}
		}
		x, infinity := e.one(f, args[1], row)
		switch {
		case infinity != 0 && f.grows && out.Type.IsFloat():
			out.Floats()[row] = math.Inf(int(infinity))
		case infinity != 0 && f.grows:
			out.SetNumber(row, types.Infinity(int(infinity)))
		case infinity != 0:
			out.SetNull(row)
		case out.Type.IsFloat():
			out.Floats()[row] = types.NumericToFloat(x, f.scale)
		default:
			out.SetNumber(row, out.Type.FromDecimal(types.NumberOf(x, f.scale)))
		}
	}
	return nil
}

// wholeBatch computes a whole-numbered field of the calendar or the clock, unless it meets an infinity.
func (e *extractor) wholeBatch(out, v *vector.Vector, f *field) bool {
	isStamp := e.kind == types.Timestamp || e.kind == types.TimestampTZ
	switch {
	case f.isEpoch && !out.Type.IsFloat() && out.Type.Scale == 6 && !out.Type.Trimmed:
		return e.epochs(out.Ints(), v)
	case f.scale != 0 || out.Type != types.Decimal(0, 0) && !out.Type.IsFloat():
		return false
	case f.ofDate != nil && (isStamp || e.kind == types.Date), f.ofClock != nil && isStamp:
		if !e.wholeNumbers(out.Ints(), v.Ints(), f) {
			return false
		}
	default:
		return false
	}
	if out.Type.IsFloat() {
		floats := out.Floats()
		for row, x := range out.Ints() {
			floats[row] = float64(x)
		}
	}
	return true
}

func (e *extractor) wholeNumbers(results, values []int64, f *field) bool {
	results = results[:len(values)]
	if e.kind != types.Date {
		for row, instant := range values {
			if !types.IsFiniteTimestamp(instant) {
				return false
			}
			if e.zone != nil && e.zone != time.UTC {
				instant = types.ToLocal(instant, e.zone)
			}
			days, clock := types.SplitTimestamp(instant)
			if results[row] = days; f.ofDate == nil {
				results[row] = f.ofClock(clock)
			}
		}
		if f.ofDate == nil {
			return true
		}
		values = results
	}
	if f == calendarFields[types.Years] {
		return years(results, values)
	}
	for row, days := range values {
		if !types.IsFiniteDate(days) {
			return false
		}
		results[row] = f.ofDate(days)
	}
	return true
}

// epochs gives the microseconds of timestamps and of intervals without months, which at scale 6 are their seconds.
func (e *extractor) epochs(results []int64, v *vector.Vector) bool {
	switch e.kind {
	case types.Timestamp, types.TimestampTZ:
		copy(results, v.Ints())
		return !slices.ContainsFunc(results, func(micros int64) bool { return !isOrdinary(micros) })
	case types.Interval:
		for row, span := range v.Intervals() {
			var isPlain bool
			if results[row], isPlain = plainMicros(span); !isPlain {
				return false
			}
		}
		return true
	}
	return false
}

// years has a loop of its own, since so many queries group by year.
func years(results, dates []int64) bool {
	results = results[:len(dates)]
	for row, days := range dates {
		if !types.IsFiniteDate(days) {
			return false
		}
		results[row] = skipZero(types.Year(days))
	}
	return true
}

// one returns a row's field, or the sign of its value if that is infinite.
func (e *extractor) one(f *field, v *vector.Vector, row int) (_ types.Int128, infinity int64) {
	var days, clock, offset int64
	switch e.kind {
	case types.Interval:
		if f.ofSpan != nil {
			return f.ofSpan(v.Intervals()[row]), 0
		}
		clock = v.Intervals()[row].Micros
	case types.Time:
		clock = v.Ints()[row]
	case types.TimeTZ:
		clock, offset = types.SplitTimeTZ(v.Ints()[row])
	case types.Date:
		if days = v.Ints()[row]; !types.IsFiniteDate(days) {
			return types.Int128{}, days>>63 | 1
		}
	default:
		instant := v.Ints()[row]
		if !types.IsFiniteTimestamp(instant) {
			return types.Int128{}, instant>>63 | 1
		}
		offset = types.ZoneOffset(instant, e.zone)
		days, clock = types.SplitTimestamp(instant + offset)
	}
	switch {
	case f.ofDate != nil:
		return types.Widen(f.ofDate(days)), 0
	case f.ofClock != nil:
		return types.Widen(f.ofClock(clock)), 0
	case f.ofOffset != nil:
		return types.Widen(f.ofOffset(offset / types.MicrosPerSecond)), 0
	}
	return f.ofMoment(days, clock, offset), 0
}
