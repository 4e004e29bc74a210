package types

import "github.com/stagecut/stagecut/internal/sqlerr"

// A timetz is its time of day in UTC, which may lie outside the day, above the bits of its zone's seconds to the west.
// So values sort and are equal as in PostgreSQL: by instant, and then by zone.
const zoneBits = 21

// JoinTimeTZ returns the timetz of a time of day in a zone that is so many microseconds ahead of UTC.
func JoinTimeTZ(clock, offset int64) int64 { return (clock-offset)<<zoneBits - offset/MicrosPerSecond }

// NewTimeTZ is JoinTimeTZ for any offset. It refuses one whose text would not read back.
func NewTimeTZ(clock, offset int64) (int64, error) {
	if limit := int64((maxOffsetHours + 1) * MicrosPerHour); offset <= -limit || offset >= limit {
		return 0, sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range")
	}
	return JoinTimeTZ(clock, offset), nil
}

// SplitTimeTZ is the inverse of JoinTimeTZ.
func SplitTimeTZ(x int64) (clock, offset int64) {
	west := x << (64 - zoneBits) >> (64 - zoneBits)
	return (x-west)>>zoneBits - west*MicrosPerSecond, -west * MicrosPerSecond
}

func appendTimeTZ(dst []byte, x int64) []byte {
	clock, offset := SplitTimeTZ(x)
	return AppendOffset(AppendTime(dst, clock), offset)
}
