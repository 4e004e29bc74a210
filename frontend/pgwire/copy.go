package pgwire

import (
	"io"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// CopyIn asks the client for the data of a COPY FROM STDIN.
func (c *conn) CopyIn(columns int, binary bool) (io.Reader, error) {
	c.out.send((*pgproto3.CopyInResponse)(copyFormats(columns, binary)))
	c.copying = &copyReader{in: c.in, source: c.source}
	c.source.isCopying.Store(true)
	return c.copying, c.out.flush()
}

// finishCopyIn reads what a COPY left unread, so that it is not taken for the next one's data.
func (c *conn) finishCopyIn() error {
	if c.copying == nil {
		return nil
	}
	_, err := io.Copy(io.Discard, c.copying)
	c.copying = nil
	return err
}

// CopyOut tells the client that the data of a COPY TO STDOUT follows.
func (c *conn) CopyOut(columns int, binary bool) (io.WriteCloser, error) {
	c.out.send(copyFormats(columns, binary))
	return &copyWriter{out: c.out}, nil
}

func copyFormats(columns int, binary bool) *pgproto3.CopyOutResponse {
	var format byte = pgproto3.TextFormat
	if binary {
		format = pgproto3.BinaryFormat
	}
	return &pgproto3.CopyOutResponse{
		OverallFormat: format, ColumnFormatCodes: slices.Repeat([]uint16{uint16(format)}, columns),
	}
}

// copyReader joins CopyData messages. Only CopyDone gives io.EOF, so that data
// cut short by a disconnect is never taken for the whole.
type copyReader struct {
	in     *receiver
	source *lookahead
	data   []byte
	err    error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.data) == 0 {
		if r.err != nil {
			r.source.isCopying.Store(false)
			return 0, r.err
		}
		r.data, r.err = r.next()
	}
	n := copy(p, r.data)
	r.data = r.data[n:]
	return n, nil
}

func (r *copyReader) next() ([]byte, error) {
	message, err := r.in.receive()
	if err != nil {
		return nil, violation("COPY from stdin failed: %v", err)
	}
	switch message := message.(type) {
	case *pgproto3.CopyData:
		return message.Data, nil
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", message.Message)
	case *pgproto3.Flush, *pgproto3.Sync: // Drivers send these before they know of the COPY.
		return nil, nil
	}
	r.in.err = violation("unexpected %s during COPY from stdin", messageName(message))
	return nil, r.in.err
}

// copyWriter sends each Write as one CopyData message.
type copyWriter struct {
	out     *sender
	message pgproto3.CopyData
}

func (w *copyWriter) Write(p []byte) (int, error) {
	if len(p) >= flushBytes {
		return len(p), w.out.sendLarge('d', p)
	}
	w.message.Data = p
	w.out.send(&w.message)
	return len(p), w.out.flushIfFull()
}

func (w *copyWriter) Close() error {
	w.out.send(&pgproto3.CopyDone{})
	return w.out.err
}
