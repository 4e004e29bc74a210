package binaryform

import (
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
)

// RowEncoder writes rows as DataRow and binary COPY hold them. It serves one goroutine.
type RowEncoder struct {
	charset  *charset.Charset
	encoders []textform.Encoder
	// recoders turn each column's values into the charset, if there is one.
	recoders []func([]byte) ([]byte, error)
}

// NewRowEncoder returns an encoder, without columns, that writes text in a charset.
func NewRowEncoder(to *charset.Charset) *RowEncoder { return &RowEncoder{charset: to} }

// AddText adds a column in its text form.
func (e *RowEncoder) AddText(encoder textform.Encoder) {
	e.encoders, e.recoders = append(e.encoders, encoder), append(e.recoders, e.charset.Encode)
}

// AddBinary adds columns in their binary forms.
func (e *RowEncoder) AddBinary(zone *time.Location, columns ...types.Type) *RowEncoder {
	for _, t := range columns {
		e.encoders = append(e.encoders, NewEncoder(t, zone))
		e.recoders = append(e.recoders, func(value []byte) ([]byte, error) {
			return Recode(t, value, e.charset.Encode)
		})
	}
	return e
}

// AppendRow appends the number of values, and each after its length. Values go straight into dst,
// and lengths are filled in afterwards. It fails only for a character that the charset lacks.
func (e *RowEncoder) AppendRow(dst []byte, batch *vector.Batch, row int) ([]byte, error) {
	dst = order.AppendUint16(dst, uint16(len(e.encoders)))
	for i, column := range batch.Columns {
		if dst = order.AppendUint32(dst, nullLength); column.IsNull(row) {
			continue
		}
		start := len(dst)
		if dst = e.encoders[i](dst, column, row); e.charset != nil {
			recoded, err := e.recoders[i](dst[start:])
			if err != nil {
				return nil, err
			}
			dst = append(dst[:start], recoded...)
		}
		order.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst, nil
}

// Recode converts the text within a binary value from one charset to another.
func Recode(t types.Type, value []byte, convert func([]byte) ([]byte, error)) ([]byte, error) {
	switch {
	case holdsText(t):
		return convert(value)
	case t.Kind != types.Array || !holdsText(t.Element()):
		return value, nil
	}
	var recoded []byte
	keepHeader := func(dimensions, _ []int) { recoded = slices.Clone(value[:12+8*len(dimensions)]) }
	err := eachElement(t, value, keepHeader, func(element []byte) (err error) {
		if element == nil {
			recoded = order.AppendUint32(recoded, nullLength)
			return nil
		}
		element, err = convert(element)
		recoded = append(order.AppendUint32(recoded, uint32(len(element))), element...)
		return err
	})
	return recoded, err
}

func holdsText(t types.Type) bool {
	return t.IsString() && t.Kind != types.QuotedChar || t.Kind == types.JSON || t.Kind == types.JSONB ||
		t.Kind == types.Unknown ||
		t.Kind == types.Enum || t.ShowsAsJSON()
}
