package export

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/storage/listing"
)

// binaryFormat is PostgreSQL's binary format. Its files are put together as text is, and then get a trailer.
type binaryFormat struct{ *textFormat }

// Binary returns PostgreSQL's binary format.
func Binary(columns []types.Type, to *charset.Charset) Format {
	newRows := func() rowEncoder { return binaryRows{binaryform.NewRowEncoder(to).AddBinary(columns...)} }
	return binaryFormat{&textFormat{newRows: newRows, compression: listing.Uncompressed}}
}

func (b binaryFormat) finish(ctx context.Context, o *output) error {
	if err := b.textFormat.finish(ctx, o); err != nil {
		return err
	}
	return o.draft.Append(o.name, []byte(binaryform.Trailer))
}

// Send joins the header to what follows it, which is how drivers expect it.
func (b binaryFormat) Send(out io.Writer, next func() (*vector.Batch, error)) error {
	rows, data := b.newRows(), []byte(binaryform.Header)
	err := drain(next, func(batch *vector.Batch) (err error) {
		for row := 0; row < batch.Len && err == nil; row++ {
			if data, err = rows.AppendRow(data, batch, row); err == nil {
				_, err = out.Write(data)
			}
			data = data[:0]
		}
		return err
	})
	if err == nil {
		_, err = out.Write(append(data, binaryform.Trailer...))
	}
	return err
}

type binaryRows struct{ *binaryform.RowEncoder }

func (binaryRows) AppendHeader(dst []byte) ([]byte, error) {
	return append(dst, binaryform.Header...), nil
}

func (r binaryRows) AppendBatch(dst []byte, batch *vector.Batch) (_ []byte, err error) {
	for _, row := range batch.Rows() {
		if dst, err = r.AppendRow(dst, batch, int(row)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}
