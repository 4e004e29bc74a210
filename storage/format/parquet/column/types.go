package column

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Sizes of fixed-length values.
const (
	halfBytes     = 2
	intervalBytes = 12
	uuidBytes     = 16
	spanBytes     = 16
)

// width returns the size of a plain value, or 0 if sizes vary.
func (l *Leaf) width() int {
	return [...]int{
		meta.Boolean: 1, meta.Int32: 4, meta.Int64: 8, meta.Int96: 12,
		meta.Float: 4, meta.Double: 8, meta.ByteArray: 0, meta.FixedByteArray: int(l.Length),
	}[l.Physical]
}

// sqlType returns the type that holds a leaf's values exactly. An annotation
// that does not suit the physical type counts as none.
func (l *Leaf) sqlType() types.Type {
	isInteger := l.Physical == meta.Int32 || l.Physical == meta.Int64
	switch {
	case l.counts != nil:
		return types.Of(l.counts.kind)
	case l.Meaning == meta.Decimal && (isInteger || l.Physical >= meta.ByteArray):
		return l.decimalType()
	case l.Physical == meta.Int64 && l.Unsigned:
		return types.Decimal(20, 0)
	case l.hasNanos:
		return types.Of(types.TimestampNanos)
	case isInteger && l.Meaning == meta.Timestamp && l.Unit == meta.Nanos:
		return types.Of(l.integerKind()).InNanos()
	case isInteger:
		return types.Of(l.integerKind())
	case l.Physical >= meta.ByteArray:
		return types.Of(l.bytesKind())
	}
	return types.Of([...]types.Kind{
		meta.Boolean: types.Bool, meta.Int96: types.Timestamp, meta.Float: types.Float4, meta.Double: types.Float8,
	}[l.Physical])
}

func (l *Leaf) integerKind() types.Kind {
	hasUnit := l.Unit >= meta.Millis && l.Unit <= meta.Nanos
	switch {
	case l.Meaning == meta.Time && hasUnit:
		return types.Time
	case l.Meaning == meta.Timestamp && hasUnit && l.UTC:
		return types.TimestampTZ
	case l.Meaning == meta.Timestamp && hasUnit:
		return types.Timestamp
	case l.Physical == meta.Int64, l.Unsigned && l.Bits > 16:
		return types.Int8
	case l.Meaning == meta.Date:
		return types.Date
	case l.Bits == 8, l.Bits == 16 && !l.Unsigned:
		return types.Int2
	}
	return types.Int4
}

func (l *Leaf) bytesKind() types.Kind {
	switch width := l.width(); {
	case l.Meaning == meta.String, l.Meaning == meta.Enum:
		return types.Text
	case l.Meaning == meta.JSON:
		return types.JSON
	case l.Meaning == meta.UUID && width == uuidBytes:
		return types.UUID
	case l.Meaning == meta.Float16 && width == halfBytes:
		return types.Float4
	case l.Meaning == meta.Interval && width == intervalBytes:
		return types.Interval
	}
	return types.Bytea
}

// isSpan reports whether a leaf holds intervals as a [types.IntervalValue] lies in memory. Parquet's
// own intervals have no sign and no microseconds, so stored tables cannot use them.
func (l *Leaf) isSpan(to types.Type) bool {
	return to.Kind == types.Interval && l.Meaning == meta.Unannotated && l.width() == spanBytes
}

func (l *Leaf) canBe(to types.Type) bool {
	from := l.sqlType()
	switch {
	case from.Kind == to.Kind && to.Kind != types.Numeric, l.Meaning == meta.AlwaysNull, l.isSpan(to),
		l.holdsNumbers(to):
		return true
	case isTimestamp(from) && isTimestamp(to) && !to.HasNanos():
		return true // A lake table knows better than its files whether their instants are in UTC.
	case to.HasNanos():
		// A stored table keeps nanoseconds as decimals, which have the whole range.
		return isTimestamp(from) || from.Kind == types.Date ||
			from == types.Decimal(types.MaxPrecision, 0)
	case to.IsNetwork():
		return from.Kind == types.Bytea
	case from.Layout() == types.Bytes:
		return to.Layout() == types.Bytes && (to.Kind != types.UUID || l.width() == uuidBytes)
	case from.IsInteger():
		return to.IsNumber() && to.Kind != types.Float4 || to.Kind == types.Enum || to.Kind == types.TimeTZ
	case from.Kind == types.Numeric:
		return to.Kind == types.Float8 || to.Kind == types.Numeric && to.Scale >= from.Scale
	}
	return from.Kind == types.Float4 && to.Kind == types.Float8 || from.Kind == types.Date && to.Kind == types.Timestamp
}

func isTimestamp(t types.Type) bool {
	return t.InMicros().Kind == types.Timestamp || t.InMicros().Kind == types.TimestampTZ
}
