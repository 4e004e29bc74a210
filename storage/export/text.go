package export

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// pieceBytes is how much text a task gathers before it compresses and writes it.
const pieceBytes = 1 << 20

// textFormat compresses each piece alone, since gzip and zstd both allow one stream to follow another.
type textFormat struct {
	newRows     func() rowEncoder
	suffix      string
	compression listing.Compression
	compressors sync.Pool
}

// rowEncoder appends rows in a format in which each stands alone.
type rowEncoder interface {
	AppendHeader(dst []byte) ([]byte, error)
	AppendRow(dst []byte, batch *vector.Batch, row int) ([]byte, error)
	AppendBatch(dst []byte, batch *vector.Batch) ([]byte, error)
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Text returns the text or CSV format. The extension is that of partitions' files.
func Text(rows *csv.Copy, extension string, compression listing.Compression) Format {
	t := &textFormat{newRows: func() rowEncoder { return rows.NewEncoder() }, suffix: extension + compression.Suffix(), compression: compression}
	t.compressors.New = func() any {
		if compression == listing.Gzip {
			return gzip.NewWriter(nil)
		}
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pieceBytes)) // The options are valid.
		return encoder
	}
	return t
}

func (t *textFormat) extension() string     { return t.suffix }
func (t *textFormat) start(*output) error   { return nil }
func (t *textFormat) TextColumns() []string { return nil }

func (t *textFormat) compress(text []byte) ([]byte, error) {
	if t.compression == listing.Uncompressed {
		return text, nil
	}
	c := t.compressors.Get().(compressor)
	defer t.compressors.Put(c)
	var out bytes.Buffer
	c.Reset(&out)
	_, err := c.Write(text)
	err = cmp.Or(err, c.Close())
	return out.Bytes(), err
}

func (t *textFormat) finish(ctx context.Context, o *output) error {
	data, err := t.newRows().AppendHeader(nil)
	if err == nil {
		data, err = t.compress(data)
	}
	if err == nil {
		_, err = o.Write(data)
	}
	for i := 0; i < len(o.pieces) && err == nil; i++ {
		if data, err = o.draft.Fetch(data, o.pieces[i].stashed); err == nil {
			err = cmp.Or(ctx.Err(), o.draft.Append(o.name, data))
		}
	}
	return err
}

// Send writes row by row, which is how drivers expect them.
func (t *textFormat) Send(out io.Writer, next func() (*vector.Batch, error)) error {
	encoder := t.newRows()
	line, err := encoder.AppendHeader(nil)
	if err == nil && len(line) > 0 {
		_, err = out.Write(line)
	}
	if err != nil {
		return err
	}
	return drain(next, func(batch *vector.Batch) (err error) {
		for row := 0; row < batch.Len && err == nil; row++ {
			if line, err = encoder.AppendRow(line[:0], batch, row); err == nil {
				_, err = out.Write(line)
			}
		}
		return err
	})
}

func (t *textFormat) newEncoder() encoder { return &textEncoder{format: t, rows: t.newRows()} }

type textEncoder struct {
	format *textFormat
	rows   rowEncoder
	output *output
	text   []byte
	pieces []piece
}

func (e *textEncoder) begin(o *output, _ bool) { e.output, e.pieces = o, nil }

func (e *textEncoder) write(batch *vector.Batch) (err error) {
	if e.text, err = e.rows.AppendBatch(e.text, batch); err != nil || len(e.text) < pieceBytes {
		return err
	}
	return e.flush()
}

func (e *textEncoder) flush() error {
	if len(e.text) == 0 {
		return nil
	}
	data, err := e.format.compress(e.text)
	if err != nil {
		return err
	}
	extent, err := e.output.draft.Stash(data)
	e.text, e.pieces = e.text[:0], append(e.pieces, piece{stashed: extent})
	return err
}

func (e *textEncoder) end() ([]piece, error) {
	err := e.flush()
	return e.pieces, err
}

func (e *textEncoder) size() int64 { return int64(cap(e.text)) }
