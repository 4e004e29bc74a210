package cast

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func betweenTimes(f *function.Scalar) {
	from, to := f.Args[0], f.Result
	switch {
	case to.Kind == types.Interval:
		cheap(f, true, function.Map1(func(clock int64) types.IntervalValue {
			return types.IntervalValue{Micros: clock}
		}))
	case from.Kind == types.Interval:
		cheap(f, true, function.Map1(func(s types.IntervalValue) int64 { return timeOfDay(s.Micros) }))
	case from.Kind == types.TimeTZ:
		cheap(f, true, function.Map1(func(x int64) int64 {
			clock, _ := types.SplitTimeTZ(x)
			return clock
		}))
	case to.Kind == types.TimeTZ:
		f.New = function.PerTask(toZonedTime(from.Kind))
		if from.Kind == types.Time {
			f.Traits = function.Stable
		}
	case from.Kind == types.Timestamp && to.Kind == types.Date:
		cheap(f, true, function.Stateless(timestampsToDates))
	case from.Kind == types.Date && to.Kind == types.Timestamp:
		cheap(f, false, function.Try1(midnight))
	default:
		f.Infallible = to.Kind == types.Date || to.Kind == types.Time
		f.New = function.PerTask(func(env *function.Env) function.Maker {
			return function.Try1(func(x int64) (int64, error) { return viaLocalTime(x, from.Kind, to.Kind, env) })
		})
	}
}

// toZonedTime takes a time to be one of today in the session's zone.
func toZonedTime(from types.Kind) func(env *function.Env) function.Maker {
	return func(env *function.Env) function.Maker {
		today := types.TimestampToDate(types.ToLocal(env.Now.UnixMicro(), env.Zone)) * types.MicrosPerDay
		return function.Try1(func(x int64) (int64, error) {
			switch {
			case from == types.Time:
				return types.NewTimeTZ(x, today+x-types.FromLocal(today+x, env.Zone))
			case !types.IsFiniteTimestamp(x):
				return 0, function.ErrNull
			}
			offset := types.ZoneOffset(x, env.Zone)
			return types.NewTimeTZ(timeOfDay(x+offset), offset)
		})
	}
}

// Saturating returns a cast for comparing a date or a timestamp with one of a finer kind. What that kind cannot hold
// still lies between its finite values and its infinities.
func Saturating(from, to types.Type) (*function.Scalar, bool) {
	if from.Kind != types.Date && from.Kind != types.Timestamp || from.Kind == to.Kind ||
		to != types.Of(types.Timestamp) && to != types.Of(types.TimestampTZ) {
		return nil, false
	}
	f, found := Find(from, to, function.Implicit)
	f.Name = "align"
	cheap(f, true, function.PerTask(func(env *function.Env) function.Maker {
		return function.Map1(func(x int64) int64 {
			if from.Kind == types.Date {
				var fits bool
				if x, fits = types.DateToTimestamp(x); !fits {
					return types.InfiniteTimestamp - 1
				}
			}
			if to.Kind == types.TimestampTZ {
				return types.FromLocal(x, env.Zone)
			}
			return x
		})
	}))
	return f, found
}

func timestampsToDates(out *vector.Vector, args []*vector.Vector) error {
	// From an origin before all timestamps, the division needs no sign.
	const originDays = 1 << 22
	dates := out.Ints()
	for row, micros := range args[0].Ints()[:len(dates)] {
		if types.IsFiniteTimestamp(micros) {
			dates[row] = int64((uint64(micros)+originDays*types.MicrosPerDay)/types.MicrosPerDay) - originDays
		} else {
			dates[row] = types.TimestampToDate(micros)
		}
	}
	return nil
}

// toCoarseTime converts with every digit, and then rounds.
func toCoarseTime(f *function.Scalar) {
	to := f.Result
	exact, _ := Find(f.Args[0], types.Of(to.Kind), function.Explicit)
	f.Traits = exact.Traits
	f.New = func(env *function.Env) function.Kernel {
		convert := exact.New(env)
		return func(out *vector.Vector, args []*vector.Vector) error {
			err := convert(out, args)
			for row := 0; row < out.Len && err == nil; row++ {
				if to.Kind == types.Interval {
					out.Intervals()[row].Micros, err = to.RoundSeconds(out.Intervals()[row].Micros)
				} else {
					out.Ints()[row], err = to.RoundSeconds(out.Ints()[row])
				}
			}
			return err
		}
	}
}

func timeOfDay(micros int64) int64 {
	_, clock := types.SplitTimestamp(micros)
	return clock
}

func midnight(days int64) (int64, error) {
	micros, ok := types.DateToTimestamp(days)
	if !ok {
		return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "date out of range for timestamp")
	}
	return micros, nil
}

// viaLocalTime converts x to what the session's clocks show, and that to the other kind.
func viaLocalTime(x int64, from, to types.Kind, env *function.Env) (_ int64, err error) {
	if from == types.Date {
		if x, err = midnight(x); err != nil {
			return 0, err
		}
	}
	finite := types.IsFiniteTimestamp(x)
	if from == types.TimestampTZ {
		x = types.ToLocal(x, env.Zone)
	}
	switch {
	case to == types.Date:
		return types.TimestampToDate(x), nil
	case to == types.Time && !finite:
		return 0, function.ErrNull
	case to == types.Time:
		return timeOfDay(x), nil
	case to == types.TimestampTZ:
		x = types.FromLocal(x, env.Zone)
	}
	if finite && !types.IsFiniteTimestamp(x) {
		return 0, types.OutOfRange(types.Of(to))
	}
	return x, nil
}

// withNanos converts the microseconds, and carries the nanoseconds over if both types have them.
func withNanos(f *function.Scalar) {
	from, to := f.Args[0], f.Result
	coarse, _ := Find(from.InMicros(), to.InMicros(), function.Explicit)
	f.Infallible = coarse.Infallible
	f.New = func(env *function.Env) function.Kernel {
		convert, before, after := coarse.New(env), vector.New(coarse.Args[0]), vector.New(coarse.Result)
		return func(out *vector.Vector, args []*vector.Vector) error {
			in := args[0]
			if from.HasNanos() {
				before.Reset(in.Len)
				for row := range in.Len {
					before.Ints()[row], _ = types.SplitNanos(in.Numeric(row))
				}
				args = []*vector.Vector{before}
			}
			if !to.HasNanos() {
				return convert(out, args)
			}
			after.Reset(in.Len)
			if err := convert(after, args); err != nil {
				return err
			}
			for row, micros := range after.Ints() {
				var nanos int64
				if from.HasNanos() {
					_, nanos = types.SplitNanos(in.Numeric(row))
				}
				out.SetNumeric(row, types.JoinNanos(micros, nanos))
			}
			return nil
		}
	}
}

// KeepNanos returns the function that gives a timestamp, which was computed from the microseconds
// of another, that one's nanoseconds.
func KeepNanos(computed, original types.Type) *function.Scalar {
	return &function.Scalar{
		Name: "keep_nanos", Args: []types.Type{computed, original}, Result: computed.InNanos(), Infallible: true,
		New: function.Map2(func(micros int64, original types.Int128) types.Int128 {
			_, nanos := types.SplitNanos(original)
			return types.JoinNanos(micros, nanos)
		}),
	}
}
