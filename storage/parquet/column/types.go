package column

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/parquet/format"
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
		format.Boolean: 1, format.Int32: 4, format.Int64: 8, format.Int96: 12,
		format.Float: 4, format.Double: 8, format.ByteArray: 0, format.FixedByteArray: int(l.Length),
	}[l.Physical]
}

// sqlType returns the type that holds a leaf's values exactly. An annotation
// that does not suit the physical type counts as none.
func (l *Leaf) sqlType() types.Type {
	isInteger := l.Physical == format.Int32 || l.Physical == format.Int64
	switch {
	case l.counts != nil:
		return types.Of(l.counts.kind)
	case l.Meaning == format.Decimal && (isInteger || l.Physical >= format.ByteArray):
		return l.decimalType()
	case l.Physical == format.Int64 && l.Unsigned:
		return types.Decimal(20, 0)
	case isInteger:
		return types.Of(l.integerKind())
	case l.Physical >= format.ByteArray:
		return types.Of(l.bytesKind())
	}
	return types.Of([...]types.Kind{
		format.Boolean: types.Bool, format.Int96: types.Timestamp, format.Float: types.Float4, format.Double: types.Float8,
	}[l.Physical])
}

func (l *Leaf) integerKind() types.Kind {
	hasUnit := l.Unit >= format.Millis && l.Unit <= format.Nanos
	switch {
	case l.Meaning == format.Time && hasUnit:
		return types.Time
	case l.Meaning == format.Timestamp && hasUnit && l.UTC:
		return types.TimestampTZ
	case l.Meaning == format.Timestamp && hasUnit:
		return types.Timestamp
	case l.Physical == format.Int64, l.Unsigned && l.Bits > 16:
		return types.Int8
	case l.Meaning == format.Date:
		return types.Date
	case l.Bits == 8, l.Bits == 16 && !l.Unsigned:
		return types.Int2
	}
	return types.Int4
}

func (l *Leaf) bytesKind() types.Kind {
	switch width := l.width(); {
	case l.Meaning == format.String, l.Meaning == format.Enum:
		return types.Text
	case l.Meaning == format.JSON:
		return types.JSON
	case l.Meaning == format.UUID && width == uuidBytes:
		return types.UUID
	case l.Meaning == format.Float16 && width == halfBytes:
		return types.Float4
	case l.Meaning == format.Interval && width == intervalBytes:
		return types.Interval
	}
	return types.Bytea
}

// isSpan reports whether a leaf holds intervals as a [types.Span] lies in memory. Parquet's
// own intervals have no sign and no microseconds, so stored tables cannot use them.
func (l *Leaf) isSpan(to types.Type) bool {
	return to.Kind == types.Interval && l.Meaning == format.Unannotated && l.width() == spanBytes
}

func (l *Leaf) canBe(to types.Type) bool {
	from := l.sqlType()
	switch {
	case from.Kind == to.Kind && to.Kind != types.Numeric, l.Meaning == format.AlwaysNull, l.isSpan(to):
		return true
	case from.Layout() == types.Bytes:
		return to.Layout() == types.Bytes && (to.Kind != types.UUID || l.width() == uuidBytes)
	case from.IsInteger():
		return to.IsNumber() && to.Kind != types.Float4
	case from.Kind == types.Numeric:
		return to.Kind == types.Float8 || to.Kind == types.Numeric && to.Scale >= from.Scale
	}
	return from.Kind == types.Float4 && to.Kind == types.Float8 || from.Kind == types.Date && to.Kind == types.Timestamp
}
