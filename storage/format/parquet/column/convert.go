package column

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/kernel"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// converter turns a leaf's plain values into values of a SQL type.
type converter struct {
	leaf *Leaf
	// Values are read as from, and then widened if to is held differently.
	from, to types.Type
	narrow   vector.Vector
	// trusted is [Source.Trusted].
	trusted bool
}

func newConverter(leaf *Leaf, to types.Type) converter {
	from := leaf.sqlType()
	sameNumbers := from.IsInteger() && (to.IsInteger() || to.Kind == types.Enum || to.Kind == types.TimeTZ) ||
		from.IsFloat() && to.IsFloat() ||
		from.Kind == types.Numeric && to.IsFixedPoint() && from.Scale == to.Scale && from.Wide == to.Wide
	sameInstants := isTimestamp(from) && isTimestamp(to) && (from.HasNanos() || !to.HasNanos())
	if sameNumbers || sameInstants || from.Kind == to.Kind && to.Rounded > 0 ||
		from.Layout() == types.Bytes && to.Layout() == types.Bytes || leaf.isSpan(to) || leaf.holdsNumbers(to) {
		from = to
	}
	return converter{leaf: leaf, from: from, to: to}
}

// convert makes out the picked values of src.
func (c *converter) convert(out *vector.Vector, src *plain, at picks) error {
	if c.leaf.Meaning == meta.AlwaysNull && c.from != c.to {
		return errors.New("column is marked as always NULL but has values")
	}
	if err := src.locate(at.first + at.reach()); err != nil {
		return err
	}
	if c.from == c.to {
		return c.read(out, src, at)
	}
	c.narrow.Type = c.from
	if err := c.read(&c.narrow, src, at); err != nil {
		return err
	}
	return widen(out, &c.narrow)
}

func (c *converter) read(out *vector.Vector, src *plain, at picks) error {
	out.Reset(len(at.offsets))
	if c.leaf.counts != nil {
		return c.readCounts(out, src, at)
	}
	switch c.leaf.Physical {
	case meta.Boolean:
		pick(vector.Values[byte](out), src.data, at)
	case meta.Int32:
		if c.leaf.Unsigned {
			pickAs(out.Ints(), recast[uint32](src.data), at)
		} else {
			pickAs(out.Ints(), recast[int32](src.data), at)
		}
		return c.finishIntegers(out)
	case meta.Int64:
		pick(out.Ints(), recast[int64](src.data), at)
		return c.finishIntegers(out)
	case meta.Float:
		pickAs(out.Floats(), recast[float32](src.data), at)
	case meta.Double:
		pick(out.Floats(), recast[float64](src.data), at)
	default:
		if c.from.Layout() == types.Bytes {
			return c.checkStrings(out, src, at, readStrings(out, src, at))
		}
		return c.readFromBytes(out, src, at)
	}
	return nil
}

func pick[T any](dst, src []T, at picks) {
	if src = src[at.first:]; at.dense {
		copy(dst, src)
		return
	}
	kernel.Pick(dst, src, at.offsets, 0)
}

func pickAs[To, From number](dst []To, src []From, at picks) {
	if src = src[at.first:]; at.dense {
		for i, x := range src[:len(dst)] {
			dst[i] = To(x)
		}
		return
	}
	for i, offset := range at.offsets[:len(dst)] {
		dst[i] = To(src[offset])
	}
}

// readCounts reads the integers whose meaning the writer's metadata gives.
func (c *converter) readCounts(out *vector.Vector, src *plain, at picks) error {
	for i, offset := range at.offsets {
		b := src.bytes(at.first + int(offset))
		x := int64(int32(binary.LittleEndian.Uint32(b)))
		if c.leaf.Physical == meta.Int64 {
			x = int64(binary.LittleEndian.Uint64(b))
		}
		x, err := c.leaf.counts.decode(x)
		switch kind := c.from.Kind; {
		case err != nil:
			return err
		case c.from.HasNanos():
			out.SetNumeric(i, types.NanosFromFile(x))
		case kind == types.Bool:
			out.Bools()[i] = x != 0
		case kind == types.Interval:
			out.Intervals()[i] = types.IntervalValue{Micros: x}
		case kind == types.Date && !types.IsFiniteDate(x), !types.IsFiniteTimestamp(x):
			return types.OutOfRange(c.from)
		default:
			out.Ints()[i] = x
		}
	}
	return nil
}

// finishIntegers applies the unit and checks the range, on which kernels rely.
func (c *converter) finishIntegers(out *vector.Vector) error {
	values := out.Ints()
	isUint64 := c.leaf.Unsigned && c.leaf.Physical == meta.Int64
	var ok bool
	switch c.from.Kind {
	case types.Int2, types.Int4:
		most := int64(1)<<(c.from.Kind.Bits()-1) - 1
		ok = c.from.Kind == types.Int4 && c.leaf.Physical == meta.Int32 && !c.leaf.Unsigned ||
			within(values, -most-1, most, 0)
	case types.Date:
		return c.finishMoments(values, types.MinDate, types.MaxDate, types.InfiniteDate)
	case types.Time:
		ok = toMicros(values, c.leaf.Unit) && within(values, 0, types.MicrosPerDay, 0)
	case types.Timestamp, types.TimestampTZ:
		if ok = toMicros(values, c.leaf.Unit); ok {
			return c.finishTimestamps(values)
		}
	case types.TimestampNanos, types.TimestampTZNanos:
		if ok = true; !kernel.Within(values, 1-math.MaxInt64, math.MaxInt64-1) {
			out.Widen()
			for i, x := range out.Wides() {
				out.Wides()[i] = types.NanosFromFile(int64(x.Lo))
			}
		}
	case types.Numeric:
		if isUint64 && !within(values, 0, math.MaxInt64, 0) {
			out.Widen()
			for i := range out.Wides() {
				out.Wides()[i].Hi = 0
			}
		}
		return c.finishDecimals(out)
	default:
		ok = true
	}
	if !ok {
		return types.OutOfRange(c.from)
	}
	return nil
}

func (c *converter) finishTimestamps(values []int64) error {
	return c.finishMoments(values, types.MinTimestamp, types.MaxTimestamp, types.InfiniteTimestamp)
}

// finishMoments puts dates or timestamps in SQL's calendar, and checks their range.
func (c *converter) finishMoments(values []int64, low, high, infinity int64) error {
	if c.leaf.hybrid != nil {
		if err := c.leaf.hybrid.rebase(values, c.from.Kind); err != nil {
			return err
		}
	}
	if !within(values, low, high, infinity) {
		return types.OutOfRange(c.from)
	}
	return nil
}

// within reports whether every value is from low to high, or is an infinity.
func within(values []int64, low, high, infinity int64) bool {
	return kernel.Within(values, low, high) ||
		!slices.ContainsFunc(values, func(x int64) bool {
			return (x < low || x > high) && x != infinity && x != -infinity
		})
}

// toMicros converts from a unit, rounding down, and reports whether nothing overflowed.
func toMicros(values []int64, unit meta.Unit) bool {
	if unit == meta.Micros {
		return true
	}
	for i, x := range values {
		switch {
		case x == types.InfiniteTimestamp || x == -types.InfiniteTimestamp:
		case unit == meta.Nanos:
			values[i], _ = types.FloorDiv(x, 1000)
		case x > math.MaxInt64/1000 || x < math.MinInt64/1000:
			return false
		default:
			values[i] = x * 1000
		}
	}
	return true
}

// readFromBytes reads the values that Parquet keeps in byte strings though they are none.
func (c *converter) readFromBytes(out *vector.Vector, src *plain, at picks) error {
	if c.from.IsFixedPoint() && c.leaf.Physical != meta.Int96 {
		return c.readDecimals(out, src, at)
	}
	for i, offset := range at.offsets {
		b, ok := src.bytes(at.first+int(offset)), true
		switch c.from.Kind {
		case types.TimestampNanos, types.TimestampTZNanos:
			var micros int64
			micros, ok = int96(b)
			_, nanos := types.FloorDiv(int64(binary.LittleEndian.Uint64(b)), types.NanosPerMicro)
			out.SetNumeric(i, types.JoinNanos(micros, nanos))
		case types.Timestamp, types.TimestampTZ:
			out.Ints()[i], ok = int96(b)
		case types.Interval:
			out.Intervals()[i] = span(b)
		default:
			out.Floats()[i] = types.Float16(binary.LittleEndian.Uint16(b))
		}
		if !ok {
			return types.OutOfRange(c.from)
		}
	}
	if c.from.Kind == types.Timestamp || c.from.Kind == types.TimestampTZ {
		return c.finishTimestamps(out.Ints())
	}
	return nil
}

// bigEndian reads a two's complement integer of any length from padded memory, and reports whether it fits.
func bigEndian(b []byte) (types.Int128, bool) {
	for len(b) > 16 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	switch n := len(b); {
	case n == 0 || n > 16:
		return types.Int128{}, n == 0
	case n <= 8:
		return types.Widen(int64(binary.BigEndian.Uint64(b[:8])) >> (64 - 8*n)), true
	default:
		return types.Int128{
			Lo: binary.BigEndian.Uint64(b[n-8:]), Hi: int64(binary.BigEndian.Uint64(b)) >> (128 - 8*n),
		}, true
	}
}

// int96 reads nanoseconds of a Julian day.
func int96(b []byte) (micros int64, ok bool) {
	clock, _ := types.FloorDiv(int64(binary.LittleEndian.Uint64(b)), 1000)
	julian := int64(int32(binary.LittleEndian.Uint32(b[8:])))
	if julian >= 0 {
		return types.JoinTimestamp(julian+types.MinDate, clock)
	}
	// Spark lets the latest timestamps wrap around on their way to a Julian day, so they wrap back.
	micros = (julian+types.MinDate)*types.MicrosPerDay + clock
	return micros, types.IsFiniteTimestamp(micros)
}

// span reads months, days, and then Parquet's milliseconds or a stored table's microseconds.
func span(b []byte) types.IntervalValue {
	s := types.IntervalValue{
		Months: int32(binary.LittleEndian.Uint32(b)), Days: int32(binary.LittleEndian.Uint32(b[4:])),
	}
	if len(b) == spanBytes {
		s.Micros = int64(binary.LittleEndian.Uint64(b[8:]))
	} else {
		s.Micros = 1000 * int64(binary.LittleEndian.Uint32(b[8:]))
	}
	return s
}
