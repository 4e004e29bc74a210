package datetime

import (
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/number"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func series() []function.Def {
	complete := func(f *function.Generator) {
		f.New = func(env *function.Env) function.Cursor {
			if f.Results[0].Kind == types.TimestampTZ && env.Zone != time.UTC {
				return &stampSeries{zone: env.Zone, meter: function.Meter{Env: env}}
			}
			return &stampSeries{meter: function.Meter{Env: env}}
		}
	}
	return []function.Def{{
		Name:    "generate_series",
		Doc:     "Gives the timestamps from a start to a stop, adding a step to each to get the next.",
		Example: "generate_series(TIMESTAMP '2024-01-31', TIMESTAMP '2024-03-01', INTERVAL '1 month')",
		Gives:   "2024-01-31 00:00:00, 2024-02-29 00:00:00",
		Forms: forms(
			function.Generating("timestamp, timestamp, interval -> timestamp", complete),
			function.Generating("timestamptz, timestamptz, interval -> timestamptz", complete)),
	}}
}

// stampSeries jumps to any row if its steps are equally long. Steps of
// months, or of days in a zone, differ, and are taken one by one.
type stampSeries struct {
	zone   *time.Location
	isEven bool
	even   number.Progression

	meter    function.Meter
	step     types.IntervalValue
	next, at int64 // the value of row at
}

func (s *stampSeries) Start(args []*vector.Vector, row int) (int64, error) {
	if function.AnyNull(args, row) {
		return 0, nil
	}
	start, stop := args[0].Ints()[row], args[1].Ints()[row]
	s.step, s.next, s.at = args[2].Intervals()[row], start, 0
	if !types.IsFiniteTimestamp(start) {
		return 0, sqlerr.Unsupported("generate_series from an infinite timestamp")
	}
	stop = min(max(stop, types.MinTimestamp), types.MaxTimestamp)
	length := s.step.Length()
	if s.isEven = length.IsZero() || s.step.Months == 0 && (s.step.Days == 0 || s.zone == nil); s.isEven {
		return s.even.Begin(types.Widen(start), types.Widen(stop), length)
	}
	return s.count(start, stop, int64(length.Sign()))
}

func (s *stampSeries) after(x int64) (int64, error) {
	const stepWork = 16
	s.meter.Spend(stepWork)
	return move(x, s.step, 1, s.zone)
}

func (s *stampSeries) count(x, stop, sign int64) (rows int64, _ error) {
	for inside := true; inside && sign*x <= sign*stop; rows++ {
		next, err := s.after(x)
		if inside = err == nil; inside && sign*next <= sign*x {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "step size must move every value toward the stop")
		}
		x = next
	}
	return rows, nil
}

func (s *stampSeries) Append(out []*vector.Vector, first int64, n int) (err error) {
	if s.isEven {
		return s.even.Append(out, first, n)
	}
	out[0].Extend(n)
	results := out[0].Ints()[out[0].Len-n:]
	for i := range results {
		for ; s.at < first+int64(i) && err == nil; s.at++ {
			s.next, err = s.after(s.next)
		}
		results[i] = s.next
	}
	return err
}
