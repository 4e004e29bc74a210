package script

import (
	"bufio"
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// streams are the STDIN and STDOUT of COPY.
type streams struct {
	ctx context.Context
	// inline is the script's own data for the current statement, or nil.
	inline io.Reader
	// stdin is nil once a script or a COPY has taken it.
	stdin io.Reader
	out   *bufio.Writer
}

func (s *streams) CopyIn(int, bool) (io.Reader, error) {
	if s.inline != nil {
		return s.inline, nil
	}
	stdin := s.stdin
	if stdin == nil {
		return nil, sqlerr.New(sqlerr.IOError, "standard input has already been read").
			WithHint(`Put the data after the COPY, and end it with a line \.`)
	}
	s.stdin = nil
	// A read of stdin cannot be interrupted, but one of this pipe can.
	reader, writer := io.Pipe()
	stop := context.AfterFunc(s.ctx, func() { writer.CloseWithError(s.ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, stdin)
		writer.CloseWithError(err)
	}()
	return reader, nil
}

func (s *streams) CopyOut(int, bool) (io.WriteCloser, error) { return flushOnClose{s.out}, nil }

type flushOnClose struct{ *bufio.Writer }

func (f flushOnClose) Close() error { return f.Flush() }
