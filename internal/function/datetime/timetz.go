package datetime

import (
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func moveZonedTime(sign int64) function.Maker {
	return function.Map2(func(x int64, s types.IntervalValue) int64 {
		clock, offset := types.SplitTimeTZ(x)
		return types.JoinTimeTZ(turnClock(clock, s, sign), offset)
	})
}

func dateAtZonedTime(days, x int64) (int64, error) {
	clock, offset := types.SplitTimeTZ(x)
	return dateAtTime(days, clock-offset)
}

func dateAtLocalTime(zone *time.Location) function.Maker {
	return function.Try2(func(days, clock int64) (int64, error) {
		local, err := dateAtTime(days, clock)
		if err != nil || !types.IsFiniteTimestamp(local) {
			return local, err
		}
		return inRange(types.FromLocal(local, zone))
	})
}

// withOffset returns the same instant of the day as other clocks show it.
func withOffset(x, offset int64) (int64, error) {
	clock, old := types.SplitTimeTZ(x)
	_, clock = types.SplitTimestamp(clock - old + offset)
	return types.NewTimeTZ(clock, offset)
}

// zonedTimeAtZone takes the offset that the zone has now.
func zonedTimeAtZone(env *function.Env) function.Maker {
	return byName(types.LoadZone, func(zone *time.Location, x int64) (int64, error) {
		return withOffset(x, types.ZoneOffset(env.Now.UnixMicro(), zone))
	})
}

func zonedTimeAtOffset(offset types.IntervalValue, x int64) (int64, error) {
	if err := checkOffset(offset); err != nil {
		return 0, err
	}
	return withOffset(x, offset.Truncate(types.Seconds).Micros)
}

func zonedNow(env *function.Env) function.Maker {
	return function.TryRows(func([]*vector.Vector, int) (int64, error) {
		now := env.Now.UnixMicro()
		_, clock := local(now, env.Zone)
		return types.NewTimeTZ(clock, types.ZoneOffset(now, env.Zone))
	})
}

// RangeEdge returns the function that moves a timetz by a window's offset without going round the clock. Its result is
// only to be compared.
func RangeEdge(sign int64) *function.Scalar {
	const far = 4 * types.MicrosPerDay
	zoned := types.Of(types.TimeTZ)
	return &function.Scalar{
		Name: map[int64]string{1: "later_by", -1: "earlier_by"}[sign], Infallible: true,
		Args: []types.Type{zoned, types.Of(types.Interval)}, Result: zoned,
		New: function.Map2(func(x int64, s types.IntervalValue) int64 {
			clock, offset := types.SplitTimeTZ(x)
			return types.JoinTimeTZ(clock+sign*min(max(s.Micros, -far), far), offset)
		}),
	}
}
