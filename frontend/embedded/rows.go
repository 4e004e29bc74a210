package embedded

import (
	"context"
	"io"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Rows are the rows of the last of some statements.
type Rows struct {
	// Columns is nil if the statement gives no rows.
	Columns []engine.Column
	// Zone is the session's time zone.
	Zone *time.Location

	session *Session
	// result is nil once the statements have ended, and err says why if they failed.
	result  *engine.Result
	err     error
	request *engine.Request
	cancel  context.CancelFunc
}

// Query runs statements up to the rows of the last, which the caller must read to their end or close.
func (s *Session) Query(ctx context.Context, text string, args []any) (*Rows, error) {
	params, err := Params(text, args)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admit(); err != nil {
		return nil, Explained(err)
	}
	ctx, cancel := s.within(ctx)
	rows := &Rows{session: s, request: s.engine.Start(ctx, text, params), cancel: cancel}
	for {
		result, err := rows.request.Next()
		if result != nil && result.IsLast() && result.Columns != nil {
			logWarnings(result)
			rows.result, rows.Columns, rows.Zone, s.open[rows] = result, result.Columns, s.engine.Zone(), struct{}{}
			return rows, nil
		}
		if result != nil {
			err = discard(result)
		}
		if result == nil || err != nil {
			if rows.end(err); rows.err != nil {
				return nil, rows.err
			}
			return rows, nil
		}
	}
}

// Next returns a flat batch that the caller may keep, or nil once the statements have ended.
func (r *Rows) Next() (*vector.Batch, error) {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	if r.result != nil {
		batch, err := r.result.Next()
		if err == nil {
			return batch, nil
		}
		if err == io.EOF { //nolint:errorlint // a task's error may wrap io.EOF, and is no end
			err = nil
		}
		r.finish(err)
	}
	return nil, r.err
}

// Close stops the last statement if it still runs, and returns the outcome of all. It may be called more than once.
func (r *Rows) Close() error {
	r.session.mu.Lock()
	defer r.session.mu.Unlock()
	r.finish(nil)
	return r.err
}

// finish lets the run end. An error fails its transaction.
func (r *Rows) finish(err error) {
	if r.result != nil {
		r.end(err)
	}
}

func (r *Rows) end(cause error) {
	r.result, r.err = nil, r.session.explained(r.request.Close(cause))
	r.cancel()
	delete(r.session.open, r)
}
