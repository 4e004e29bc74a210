package script

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/objstore"
)

// streams are the STDIN and STDOUT of COPY, and the file /dev/stdin.
type streams struct {
	runner *Runner
	// ctx is the current statement's, and inline its own data or nil.
	ctx    context.Context
	inline io.Reader
	// create, if not nil, opens the file that \copy writes.
	create func() (*target, error)
	// stdin is nil once something has taken it.
	stdin io.Reader
	// kept has all of it, if isKept is set.
	kept   spill.Buffer
	isKept bool
}

func (s *streams) CopyIn(int, bool) (io.Reader, error) {
	switch {
	case s.inline != nil:
		return s.inline, nil
	case s.isKept:
		return io.NewSectionReader(&s.kept, 0, s.kept.Size()), nil
	case s.stdin == nil:
		return nil, sqlerr.New(sqlerr.IOError, "standard input has already been read").
			WithHint(`Put the data after the COPY, and end it with a line \.`)
	}
	return s.take(), nil
}

// take returns standard input. A read of that cannot be interrupted, but one of this pipe can.
func (s *streams) take() io.Reader {
	ctx, stdin := s.ctx, s.stdin
	s.stdin = nil
	reader, writer := io.Pipe()
	stop := context.AfterFunc(ctx, func() { writer.CloseWithError(ctx.Err()) })
	go func() {
		defer stop()
		_, err := io.Copy(writer, stdin)
		writer.CloseWithError(err)
	}()
	return reader
}

// file keeps all of standard input, since a query reads a file more than once and from many places.
func (s *streams) file() (objstore.Sized, error) {
	if !s.isKept && s.stdin == nil {
		return nil, sqlerr.New(sqlerr.IOError, "standard input holds the statements, or has already been read").
			WithHint("Pipe the data to stagecut run, and give the statements with -c or in a file.")
	}
	if !s.isKept {
		if _, err := io.Copy(&s.kept, s.take()); err != nil {
			return nil, err
		}
	}
	s.isKept = true
	return &s.kept, nil
}

func (s *streams) CopyOut(int, bool) (io.WriteCloser, error) {
	if s.create != nil {
		return s.create()
	}
	return &target{Writer: s.runner.out.Writer}, nil
}
