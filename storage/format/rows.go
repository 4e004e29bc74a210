package format

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// pieceBytes is how much text a task gathers before it compresses and writes it.
const pieceBytes = 1 << 20

// RowEncoder appends rows in a format in which each stands alone. It belongs to one task.
type RowEncoder interface {
	AppendRow(dst []byte, batch *vector.Batch, row int) ([]byte, error)
	AppendBatch(dst []byte, batch *vector.Batch) ([]byte, error)
}

// RowEncoding is the [Encoding] of such a format. It compresses each piece alone, since gzip and zstd
// both allow one stream to follow another.
type RowEncoding struct {
	NewEncoder      func() RowEncoder
	Header, Trailer []byte
	// Suffix is the extension of a file that is not compressed.
	Suffix      string
	Compression Compression

	compressors, buffers sync.Pool
}

// Extension implements Encoding.
func (e *RowEncoding) Extension() string { return e.Suffix + e.Compression.Suffix() }

// Check implements Encoding.
func (e *RowEncoding) Check(bool) ([]*sqlerr.Error, error) { return nil, nil }

// Send implements Encoding. It writes row by row, which is how drivers expect them. They expect a
// header that has a trailer, as the binary format's has, to come with the first row.
func (e *RowEncoding) Send(out io.Writer, rows vector.Rows) (err error) {
	encoder, pending := e.NewEncoder(), slices.Clone(e.Header)
	flush := func() (err error) {
		if len(pending) > 0 {
			_, err = out.Write(pending)
		}
		pending = pending[:0]
		return err
	}
	if e.Trailer == nil {
		if err := flush(); err != nil {
			return err
		}
	}
	err = rows(func(batch *vector.Batch) (err error) {
		for row := 0; row < batch.Len && err == nil; row++ {
			if pending, err = encoder.AppendRow(pending, batch, row); err == nil {
				err = flush()
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	pending = append(pending, e.Trailer...)
	return flush()
}

type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

func (e *RowEncoding) compress(text []byte) ([]byte, error) {
	if e.Compression != Gzip && e.Compression != Zstd {
		return text, nil
	}
	c, isPooled := e.compressors.Get().(compressor)
	if !isPooled && e.Compression == Gzip {
		c = gzip.NewWriter(nil)
	} else if !isPooled {
		c, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(pieceBytes)) // They are valid.
	}
	defer e.compressors.Put(c)
	var out bytes.Buffer
	c.Reset(&out)
	_, err := c.Write(text)
	err = cmp.Or(err, c.Close())
	return out.Bytes(), err
}

// Create implements Encoding.
func (e *RowEncoding) Create(out Output) (Writer, error) {
	return &rowWriter{RowEncoding: e, out: out}, nil
}

// rowWriter stashes every piece, and copies them to the file at the end.
type rowWriter struct {
	*RowEncoding
	out    Output
	pieces []Extent
}

type rowBuffer struct {
	encoder RowEncoder
	text    []byte
}

func (w *rowWriter) Encode(turn Turn, rows vector.Rows) (keep func(), err error) {
	b, isPooled := w.buffers.Get().(*rowBuffer)
	if !isPooled {
		b = &rowBuffer{encoder: w.NewEncoder()}
	}
	var pieces []Extent
	flush := func() error {
		if len(b.text) == 0 {
			return nil
		}
		data, err := w.compress(b.text)
		if err != nil {
			return err
		}
		piece, err := w.out.Stash(data)
		b.text, pieces = b.text[:0], append(pieces, piece)
		return err
	}
	err = rows(func(batch *vector.Batch) (err error) {
		if b.text, err = b.encoder.AppendBatch(b.text, batch); err != nil {
			return err
		}
		if !turn.Fits(int64(cap(b.text))) {
			err = flush()
			b.text = nil
		} else if len(b.text) >= pieceBytes {
			err = flush()
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := flush(); err != nil {
		return nil, err
	}
	w.buffers.Put(b)
	return func() { w.pieces = append(w.pieces, pieces...) }, nil
}

func (w *rowWriter) Finish(ctx context.Context) error {
	header, err := w.compress(w.Header)
	if err == nil {
		_, err = w.out.Write(header)
	}
	var data []byte
	for i := 0; i < len(w.pieces) && err == nil; i++ {
		if data, err = w.out.Fetch(data, w.pieces[i]); err == nil {
			_, err = w.out.Write(data)
		}
		err = cmp.Or(err, ctx.Err())
	}
	if err == nil && w.Trailer != nil {
		if data, err = w.compress(w.Trailer); err == nil {
			_, err = w.out.Write(data)
		}
	}
	return err
}
