// Package textform writes the rows of vectors in PostgreSQL's text forms, and reads
// them back. It is an engine part, not supported API.
package textform

import (
	"strconv"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Encoder appends the text of a row that is not NULL. The vector may have a dictionary.
type Encoder func(dst []byte, v *vector.Vector, row int) []byte

// NewEncoder returns the encoder for vectors of type t. It keeps no state.
func NewEncoder(t types.Type, zone *time.Location) Encoder {
	return NewStyledEncoder(t, types.Locale{Zone: zone})
}

// NewStyledEncoder is NewEncoder that follows DateStyle and IntervalStyle.
func NewStyledEncoder(t types.Type, locale types.Locale) Encoder {
	general := func(dst []byte, v *vector.Vector, row int) []byte { return locale.AppendText(dst, t, v.Borrow(row)) }
	if locale.HasOwnStyle(t) {
		return general
	}
	switch t.Kind {
	case types.Bool:
		return func(dst []byte, v *vector.Vector, row int) []byte { return types.AppendBool(dst, v.Bools()[row]) }
	case types.Int2, types.Int4, types.Int8, types.OID:
		return func(dst []byte, v *vector.Vector, row int) []byte { return strconv.AppendInt(dst, v.Ints()[row], 10) }
	case types.Float4, types.Float8:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.AppendFloat(dst, v.Floats()[row], t.Kind)
		}
	case types.Numeric:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return v.Number(row).AppendText(dst)
		}
	case types.Array, types.Struct, types.Map:
		var packed []byte
		return func(dst []byte, v *vector.Vector, row int) []byte {
			packed = v.Pack(packed[:0], row)
			return locale.AppendText(dst, t, types.Value{Bytes: types.Borrow(packed)})
		}
	case types.TimestampNanos, types.TimestampTZNanos, types.TimeTZ, types.Enum:
		return general
	case types.Date:
		return func(dst []byte, v *vector.Vector, row int) []byte { return types.AppendDate(dst, v.Ints()[row]) }
	case types.Time:
		return func(dst []byte, v *vector.Vector, row int) []byte { return types.AppendTime(dst, v.Ints()[row]) }
	case types.Timestamp:
		return func(dst []byte, v *vector.Vector, row int) []byte { return types.AppendTimestamp(dst, v.Ints()[row]) }
	case types.TimestampTZ:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.AppendTimestampTZ(dst, v.Ints()[row], locale.Zone)
		}
	case types.Interval:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			return types.AppendInterval(dst, v.Intervals()[row])
		}
	default:
		return func(dst []byte, v *vector.Vector, row int) []byte {
			flat, entry := v.Entry(row)
			return types.AppendBytes(dst, t, flat.Bytes(entry))
		}
	}
}

// NewWireEncoder is NewStyledEncoder for PostgreSQL's clients, which expect no more than microseconds.
func NewWireEncoder(t types.Type, locale types.Locale) Encoder {
	if !t.Contains(types.Type.HasNanos) || t.ShowsAsJSON() {
		return NewStyledEncoder(t, locale)
	}
	shown := t.ForWire()
	return func(dst []byte, v *vector.Vector, row int) []byte {
		return locale.AppendText(dst, shown, t.ValueForWire(v.Borrow(row)))
	}
}

// Texts returns a flat vector as text if its type is one that other programs get so, and otherwise as it is.
func Texts(v *vector.Vector) *vector.Vector {
	if v.Type.Kind != types.Enum && !v.Type.TravelsAsText() {
		return v
	}
	texts, encode := vector.New(types.Of(types.Text)), NewEncoder(v.Type, nil)
	texts.Reset(v.Len)
	var text []byte
	for row := range v.Len {
		if v.IsNull(row) {
			texts.SetNull(row)
			continue
		}
		text = encode(text[:0], v, row)
		texts.SetBytes(row, text)
	}
	return texts
}

// Decoder sets a row of a flat vector to the value that text stands for. It keeps no part of text.
type Decoder func(v *vector.Vector, row int, text string) error

// NewDecoder returns a decoder for vectors of type t, for use by one task.
func NewDecoder(t types.Type, locale types.Locale) Decoder {
	switch t.Kind {
	case types.Int2, types.Int4, types.Int8:
		return func(v *vector.Vector, row int, text string) (err error) {
			v.Ints()[row], err = types.ParseInt(text, t.Kind)
			return err
		}
	case types.Float4, types.Float8:
		return func(v *vector.Vector, row int, text string) (err error) {
			v.Floats()[row], err = types.ParseFloat(text, t.Kind)
			return err
		}
	case types.Numeric:
		return func(v *vector.Vector, row int, text string) error {
			x, err := types.ParseNumeric(text, t)
			v.SetNumber(row, x)
			return err
		}
	case types.Date:
		return func(v *vector.Vector, row int, text string) (err error) {
			v.Ints()[row], err = types.ParseDate(text, locale.DateOrder)
			return err
		}
	case types.Bytea, types.UUID, types.JSON, types.JSONB, types.Inet, types.Cidr:
		var scratch []byte
		return func(v *vector.Vector, row int, text string) (err error) {
			scratch, err = types.ParseBytes(scratch[:0], t, text, locale)
			v.SetBytes(row, scratch)
			return err
		}
	default:
		return func(v *vector.Vector, row int, text string) error {
			value, err := types.Parse(t, text, locale)
			v.SetValue(row, value)
			return err
		}
	}
}
