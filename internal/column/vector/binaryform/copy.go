package binaryform

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/stagecut/stagecut/internal/charset"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// COPY's data is a header, the rows, and a trailer.
const (
	signature = "PGCOPY\n\xff\r\n\x00"
	// Header is the signature, no flags and no extension.
	Header = signature + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	// Trailer is a row of -1 values.
	Trailer = "\xff\xff"
)

const (
	readBufferBytes = 64 << 10
	maxValueBytes   = 256 << 20
	// batchBytes ends a batch of large rows early.
	batchBytes = 4 << 20
)

// Reader reads the data of a binary COPY.
type Reader struct {
	in      *bufio.Reader
	columns []types.Type
	charset *charset.Charset
	decoder Decoder
	// rows counts the rows that are complete, and taken the bytes of the batch so far.
	rows, taken  int
	begun, ended bool
}

// NewReader returns a reader of rows that have the given columns, and their text in a charset.
func NewReader(in io.Reader, columns []types.Type, from *charset.Charset) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, readBufferBytes), columns: columns, charset: from}
}

// Next returns a flat batch that the caller may keep, or io.EOF once all input has been read.
func (r *Reader) Next() (*vector.Batch, error) {
	if !r.begun {
		if err := r.header(); err != nil {
			return nil, err
		}
		r.begun = true
	}
	batch := vector.NewBatch(r.columns)
	for r.taken = 0; !r.ended && batch.Len < vector.BatchRows && r.taken < batchBytes; {
		if err := r.row(batch); err != nil {
			return nil, err
		}
	}
	if batch.Len == 0 {
		return nil, io.EOF
	}
	return batch, nil
}

func (r *Reader) header() error {
	header, err := r.take(len(Header))
	if err != nil {
		return err
	}
	const criticalFlags = 0xffff0000
	flags, extension := order.Uint32(header[len(signature):]), order.Uint32(header[len(signature)+4:])
	switch {
	case string(header[:len(signature)]) != signature:
		return badFormat("COPY file signature not recognized")
	case flags&criticalFlags != 0:
		return badFormat("unrecognized critical flags in COPY file header")
	}
	_, err = r.take(int(extension))
	return err
}

func (r *Reader) row(batch *vector.Batch) error {
	// PostgreSQL lets the data end without a trailer, and pgx relies on that.
	if err := r.checkEnd(); err != nil || r.ended {
		return err
	}
	count, err := r.take(2)
	switch {
	case err != nil:
		return err
	case string(count) == Trailer:
		if err := r.checkEnd(); err != nil || r.ended {
			return err
		}
		return badFormat("received copy data after EOF marker")
	case int(order.Uint16(count)) != len(r.columns):
		return badFormat("row field count is %d, expected %d", int16(order.Uint16(count)), len(r.columns))
	}
	for i, column := range batch.Columns {
		value, err := r.value(column.Type)
		if err != nil {
			failure := sqlerr.From(err)
			if failure.Detail == "" {
				failure = failure.WithDetail("In row %d, column %d.", r.rows+1, i+1)
			}
			return failure
		}
		column.AppendValue(value)
	}
	batch.Len++
	r.rows++
	return nil
}

func (r *Reader) checkEnd() error {
	_, err := r.in.Peek(1)
	if r.ended = errors.Is(err, io.EOF); r.ended {
		return nil
	}
	return err
}

func (r *Reader) value(t types.Type) (types.Value, error) {
	field, err := r.take(4)
	if err != nil || order.Uint32(field) == nullLength {
		return types.Null, err
	}
	if field, err = r.take(int(order.Uint32(field))); err == nil && r.charset != nil {
		field, err = Recode(t, field, r.charset.Decode)
	}
	if err != nil {
		return types.Null, err
	}
	return r.decoder.Value(t, field)
}

// take returns the next n bytes, which last until the next read. A length that is only claimed costs no memory.
func (r *Reader) take(n int) (chunk []byte, err error) {
	r.taken += n
	switch {
	case n > maxValueBytes:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "a value of %d bytes exceeds the limit of %d MB", n,
			maxValueBytes>>20)
	case n > readBufferBytes:
		var large bytes.Buffer
		_, err = io.CopyN(&large, r.in, int64(n))
		chunk = large.Bytes()
	default:
		if chunk, err = r.in.Peek(n); err == nil {
			_, err = r.in.Discard(n)
		}
	}
	if err == io.EOF { //nolint:errorlint // an error that wraps io.EOF is the source's own
		return nil, badFormat("unexpected EOF in COPY data")
	}
	return chunk, err
}

func badFormat(format string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}
