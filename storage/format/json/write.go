package json

import (
	"bytes"
	"time"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

func newEncoding(columns []storage.Column, given format.WriteOptions) (format.Encoding, error) {
	for _, option := range given.Options {
		return nil, sqlerr.Unsupported("COPY option %q with JSON", option.Name)
	}
	keys := make([][]byte, len(columns))
	for i, column := range columns {
		if i > 0 {
			keys[i] = []byte{','}
		}
		keys[i] = append(jsontext.AppendQuoted(keys[i], column.Name), ':')
	}
	return &format.RowEncoding{
		NewEncoder: func() format.RowEncoder { return &encoder{keys: keys, zone: given.Locale.Zone} },
		Suffix:     ".json", Compression: given.Compression,
	}, nil
}

// encoder writes each row as an object on a line.
type encoder struct {
	keys   [][]byte
	zone   *time.Location
	packed []byte
}

func (e *encoder) AppendRow(dst []byte, batch *vector.Batch, row int) (_ []byte, err error) {
	start := len(dst)
	dst = append(dst, '{')
	for i, column := range batch.Columns {
		var value types.Value
		if column.Type.IsNested() && !column.IsNull(row) {
			e.packed = column.Pack(e.packed[:0], row)
			value.Bytes = types.Borrow(e.packed)
		} else {
			value = column.Borrow(row)
		}
		dst = types.AppendJSON(append(dst, e.keys[i]...), column.Type, value, e.zone)
	}
	// A json value may have line breaks between its parts.
	for _, lineBreak := range []byte("\n\r") {
		for line := dst[start:]; bytes.IndexByte(line, lineBreak) >= 0; {
			line = line[bytes.IndexByte(line, lineBreak):]
			line[0] = ' '
		}
	}
	return append(dst, "}\n"...), nil
}

func (e *encoder) AppendBatch(dst []byte, batch *vector.Batch) (_ []byte, err error) {
	for _, row := range batch.Rows() {
		if dst, err = e.AppendRow(dst, batch, int(row)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}
