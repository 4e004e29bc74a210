package embedded

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Rows are the rows of the last of some statements. The engine hands a result to a callback, so
// that runs in a goroutine of its own, and waits there while the caller reads.
type Rows struct {
	// Columns is nil if the statement gives no rows.
	Columns []engine.Column
	// Zone is the session's time zone.
	Zone *time.Location

	session *Session
	// result is nil once the statements have ended, and err says why if they failed.
	result *engine.Result
	err    error
	// The callback returns what it receives from verdict. The outcome of the whole run follows.
	verdict, outcome chan error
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
	rows := &Rows{session: s, verdict: make(chan error), outcome: make(chan error)}
	last := make(chan *engine.Result)
	go func() {
		ctx, cancel := s.within(ctx)
		defer cancel()
		rows.outcome <- s.engine.RunWith(ctx, text, params, func(result *engine.Result) error {
			if !result.IsLast() || result.Columns == nil {
				return discard(result)
			}
			logWarnings(result)
			last <- result
			return <-rows.verdict
		})
	}()
	select {
	case rows.result = <-last:
		rows.Columns, rows.Zone, s.open[rows] = rows.result.Columns, s.engine.Zone(), struct{}{}
	case err := <-rows.outcome:
		if err != nil {
			return nil, s.explained(err)
		}
	}
	return rows, nil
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
	if r.result == nil {
		return
	}
	r.verdict <- err
	r.result, r.err = nil, r.session.explained(cmp.Or(<-r.outcome, err))
	delete(r.session.open, r)
}
