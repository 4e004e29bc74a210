package export

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/storage/csv"
	"github.com/stagecut/stagecut/storage/files"
)

// pieceBytes is how much text a task gathers before it compresses and writes it.
const pieceBytes = 1 << 20

// extent is where a piece of text lies in the scratch file.
type extent struct{ offset, size int64 }

// textFormat compresses each piece alone, since gzip and zstd both allow one stream to follow another.
type textFormat struct {
	rows        *csv.Copy
	suffix      string
	compression files.Compression
	scratchSize atomic.Int64
	compressors sync.Pool
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Text returns the text or CSV format. The extension is that of partitions' files.
func Text(rows *csv.Copy, extension string, compression files.Compression) Format {
	t := &textFormat{rows: rows, suffix: extension + compression.Suffix(), compression: compression}
	t.compressors.New = func() any {
		if compression == files.Gzip {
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
	if t.compression == files.Uncompressed {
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
	header, err := t.rows.NewEncoder().AppendHeader(nil)
	if err == nil {
		header, err = t.compress(header)
	}
	if err != nil {
		return err
	}
	err = o.draft.Scratch(func(scratch *os.File) error {
		return o.draft.Append(o.name, func(file *os.File) error {
			_, err := file.Write(header)
			var piece []byte
			for _, e := range o.pieces.extents {
				if err != nil || ctx.Err() != nil {
					break
				}
				piece = vector.Resize(piece, int(e.size))
				if _, err = scratch.ReadAt(piece, e.offset); err == nil {
					_, err = file.Write(piece)
				}
			}
			return err
		})
	})
	return cmp.Or(err, ctx.Err())
}

// Send writes row by row, which is how drivers expect them.
func (t *textFormat) Send(out io.Writer, next func() (*vector.Batch, error)) error {
	encoder := t.rows.NewEncoder()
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

func (t *textFormat) newEncoder() encoder { return &textEncoder{format: t, rows: t.rows.NewEncoder()} }

type textEncoder struct {
	format  *textFormat
	rows    *csv.Encoder
	output  *output
	text    []byte
	extents []extent
}

func (e *textEncoder) begin(o *output) { e.output, e.extents = o, nil }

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
	piece, err := e.format.compress(e.text)
	if err != nil {
		return err
	}
	size := int64(len(piece))
	offset := e.format.scratchSize.Add(size) - size
	e.text, e.extents = e.text[:0], append(e.extents, extent{offset, size})
	return e.output.draft.Scratch(func(scratch *os.File) error {
		_, err := scratch.WriteAt(piece, offset)
		return err
	})
}

func (e *textEncoder) end() (pieces, error) {
	err := e.flush()
	return pieces{extents: e.extents}, err
}

func (e *textEncoder) size() int64 { return int64(cap(e.text)) }
