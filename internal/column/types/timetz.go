package types

// A timetz is its time of day in UTC, which may lie outside the day, above the bits of its zone's seconds to the west.
// So values sort and are equal as in PostgreSQL: by instant, and then by zone.
const zoneBits = 21

// MaxOffset bounds the offset of a timetz, and is more than that of any zone.
const MaxOffset = 1 << (zoneBits - 1) * MicrosPerSecond

// JoinTimeTZ returns the timetz of a time of day in a zone that is so many microseconds ahead of UTC.
func JoinTimeTZ(clock, offset int64) int64 {
	return (clock-offset)<<zoneBits - offset/MicrosPerSecond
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
