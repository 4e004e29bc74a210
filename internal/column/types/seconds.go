package types

import "math"

// MaxSecondDecimals is the p of a time, timestamp or interval that declares none.
const MaxSecondDecimals = 6

// SecondDecimals returns the p of time(p), timestamp(p), timestamptz(p) or interval(p).
func (t Type) SecondDecimals() int { return MaxSecondDecimals - int(t.Rounded) }

func (t Type) withSecondDecimals(p int) Type {
	t.Rounded = uint8(MaxSecondDecimals - min(p, MaxSecondDecimals))
	return t
}

// RoundSeconds rounds the microseconds of a value of type t to its precision. As in PostgreSQL
// a half goes away from zero, which for a timestamp is the start of the year 2000.
func (t Type) RoundSeconds(micros int64) (int64, error) {
	const year2000 = 10_957 * MicrosPerDay
	isStamp := t.Kind == Timestamp || t.Kind == TimestampTZ
	if t.Rounded == 0 || isStamp && !IsFiniteTimestamp(micros) {
		return micros, nil
	}
	if t.Kind == TimeTZ {
		clock, offset := SplitTimeTZ(micros)
		clock, err := Type{Kind: Time, Rounded: t.Rounded}.RoundSeconds(clock)
		return JoinTimeTZ(clock, offset), err
	}
	unit := int64(math.Pow10(int(t.Rounded)))
	half, origin := unit/2, int64(0)
	if isStamp {
		origin = year2000
	}
	if micros < origin {
		half = -half
	}
	distance := micros - origin + half
	rounded := distance - distance%unit + origin
	if (distance < 0) != (half < 0) || isStamp && !IsFiniteTimestamp(rounded) {
		return 0, OutOfRange(Of(t.Kind))
	}
	return rounded, nil
}

// RoundValue is RoundSeconds for a value of any type.
func (t Type) RoundValue(v Value) (_ Value, err error) {
	if t.Kind == Interval {
		v.Interval.Micros, err = t.RoundSeconds(v.Interval.Micros)
	} else {
		v.Int, err = t.RoundSeconds(v.Int)
	}
	return v, err
}
