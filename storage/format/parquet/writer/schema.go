package writer

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const (
	defaultGroupRows = 122_880
	int32Digits      = 9
	intervalBytes    = 12
	wideBytes        = 16
)

// Options say how files are written.
type Options struct {
	// Codec is Uncompressed, Snappy, Gzip or Zstd.
	Codec meta.Codec
	// GroupRows, if not zero, is the most rows in a row group.
	GroupRows int
	// SpareText makes text the spare form of intervals, which any reader can use. Otherwise it
	// is the 16 bytes of a [types.IntervalValue], which package parquet reads when the type is imposed.
	SpareText bool
}

// Schema says how columns are stored. It is safe for concurrent use.
//
// Parquet's interval has no sign and no microseconds, and whether it will do is known only
// after the last row. So an interval column is written twice, the second time in a spare
// form that holds any value, and the footer names the standard form if every value fitted it.
type Schema struct {
	columns []storage.Column
	types   []types.Type
	options Options
	// leaves has one for each column, and then the spare ones.
	leaves []leaf
}

// leaf is one way to store a column's values, or its arrays' elements.
type leaf struct {
	meta.Element
	column int
	// kind is the SQL kind of the values.
	kind types.Kind
}

// NewSchema maps columns to Parquet's types.
func NewSchema(columns []storage.Column, options Options) *Schema {
	options.GroupRows = cmp.Or(options.GroupRows, defaultGroupRows)
	s := &Schema{columns: columns, options: options}
	var spares []leaf
	for i, column := range columns {
		t := column.Type
		s.types = append(s.types, t)
		if t.Kind == types.Array {
			t = t.Element()
		}
		s.leaves = append(s.leaves, leaf{elementOf(t), i, t.Kind})
		if t.Kind == types.Interval {
			spare := fixed(wideBytes, meta.Logical{})
			if options.SpareText {
				spare = elementOf(types.Of(types.Text))
			}
			spares = append(spares, leaf{spare, i, t.Kind})
		}
	}
	s.leaves = append(s.leaves, spares...)
	return s
}

func elementOf(t types.Type) meta.Element {
	switch t.Kind {
	case types.Bool:
		return meta.Element{Physical: meta.Boolean}
	case types.Int2:
		return annotated(meta.Int32, meta.Logical{Meaning: meta.Integer, Bits: 16})
	case types.Int4:
		return meta.Element{Physical: meta.Int32}
	case types.Int8, types.OID:
		return meta.Element{Physical: meta.Int64}
	case types.Float4:
		return meta.Element{Physical: meta.Float}
	case types.Float8:
		return meta.Element{Physical: meta.Double}
	case types.Numeric:
		return decimalOf(t)
	case types.Date:
		return annotated(meta.Int32, meta.Logical{Meaning: meta.Date})
	case types.Time:
		return annotated(meta.Int64, meta.Logical{Meaning: meta.Time})
	case types.Timestamp, types.TimestampTZ:
		return annotated(meta.Int64, meta.Logical{Meaning: meta.Timestamp, UTC: t.Kind == types.TimestampTZ})
	case types.Interval:
		return fixed(intervalBytes, meta.Logical{Meaning: meta.Interval})
	case types.UUID:
		return fixed(wideBytes, meta.Logical{Meaning: meta.UUID})
	case types.Bytea:
		return meta.Element{Physical: meta.ByteArray}
	case types.JSON, types.JSONB:
		return annotated(meta.ByteArray, meta.Logical{Meaning: meta.JSON})
	}
	return annotated(meta.ByteArray, meta.Logical{Meaning: meta.String})
}

func decimalOf(t types.Type) meta.Element {
	digits := max(t.Digits(), int(t.Scale))
	logical := meta.Logical{Meaning: meta.Decimal, Precision: int32(digits), Scale: int32(t.Scale)}
	switch {
	case digits <= int32Digits:
		return annotated(meta.Int32, logical)
	case digits <= types.NarrowPrecision:
		return annotated(meta.Int64, logical)
	}
	return fixed(wideBytes, logical)
}

func annotated(physical meta.Physical, logical meta.Logical) meta.Element {
	return meta.Element{Physical: physical, Logical: logical}
}

func fixed(length int32, logical meta.Logical) meta.Element {
	return meta.Element{Physical: meta.FixedByteArray, Length: length, Logical: logical}
}
