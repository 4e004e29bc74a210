package engine

import (
	"context"
	"time"

	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

// Activity returns the registry of the database's sessions.
func (d *Database) Activity() *activity.Registry { return &d.activity }

// ID returns the session's number in [Database.Activity].
func (s *Session) ID() int32 { return s.entry.ID() }

// register makes the session known to others.
func (s *Session) register() {
	status := activity.Status{
		Role: s.options.Role, User: s.options.User, Database: s.options.Database, Client: s.options.Client,
	}
	s.entry = s.db.activity.Add(status, s.options.Terminate)
	s.rest()
}

// Request is one piece of work for the client, whose results are pulled. Meanwhile others see its text, and
// can cancel it. The caller must close it.
type Request struct {
	session *Session
	cancel  context.CancelFunc
	// step gives the next result, or nil once there is none.
	step func() (*Result, error)
	last *Result
	// err is why the request failed, and isOver says that it has ended either way.
	err    error
	isOver bool
}

func (s *Session) newRequest(ctx context.Context, text string) (*Request, context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	s.recorder = newRecorder(text, parse.Redact(text))
	s.entry.Work(s.recorder.request, s.state.Begin().Began, cancel)
	return &Request{session: s, cancel: cancel}, ctx
}

// request does work that has no results.
func (s *Session) request(ctx context.Context, text string, work func(context.Context) error) error {
	r, ctx := s.newRequest(ctx, text)
	r.end(s.guard(func() error { return work(ctx) }))
	return r.err
}

// Start begins the statements in text as one simple query. They share the parameters. The implicit transaction
// commits before the last result ends, so a result that has ended without error may be acknowledged.
func (s *Session) Start(ctx context.Context, text string, params Params) *Request {
	r, ctx := s.newRequest(ctx, text)
	var nodes []ast.Statement
	if err := s.guard(func() (err error) { nodes, err = parse.Parse(text); return err }); err != nil {
		r.end(err)
	}
	texts, next := s.statementTexts(text, len(nodes)), 0
	r.step = func() (*Result, error) {
		if next == len(nodes) {
			return nil, s.Sync(ctx)
		}
		if len(texts) == len(nodes) {
			s.recorder.text, s.recorder.offset = texts[next].Text, texts[next].Offset
		}
		s.ofSeveral = len(nodes) > 1
		result, err := s.execute(ctx, nodes[next], params, len(nodes) == 1)
		if next++; err != nil || next < len(nodes) {
			return result, err
		}
		// Statements that give rows may have written too, as EXPLAIN ANALYZE does.
		if result.sync = func() error { return s.Sync(ctx) }; result.Columns == nil {
			err = s.Sync(ctx)
		}
		return result, err
	}
	return r
}

// Run is Start without parameters, and then [Request.Each].
func (s *Session) Run(ctx context.Context, text string, handle func(*Result) error) error {
	return s.Start(ctx, text, Params{}).Each(handle)
}

// Next closes the result before, whose rows may be unread, and starts the next statement. It returns nil
// once the request has ended.
func (r *Request) Next() (*Result, error) {
	if r.isOver {
		return nil, r.err
	}
	err := r.session.guard(func() (err error) {
		if r.last != nil {
			if r.last.Close(); r.last.err != nil {
				return r.last.err
			}
		}
		r.last, err = r.step()
		return err
	})
	if err != nil || r.last == nil {
		r.end(err)
		return nil, r.err
	}
	return r.last, nil
}

// Each gives handle every result, and ends the request.
func (r *Request) Each(handle func(*Result) error) error {
	for {
		result, err := r.Next()
		if result == nil {
			return err
		}
		if err := r.session.guard(func() error { return handle(result) }); err != nil {
			r.end(err)
		}
	}
}

// Close ends the request, and returns its outcome. A cause that is not nil fails the transaction.
// Otherwise the statements that are left still run.
func (r *Request) Close(cause error) error {
	if cause != nil && !r.isOver {
		r.end(r.session.guard(func() error { return cause }))
	}
	return r.Each(func(*Result) error { return nil })
}

func (r *Request) end(err error) {
	if r.isOver {
		return
	}
	if r.last != nil {
		r.last.Close()
	}
	r.err, r.isOver = err, true
	r.session.recordRefusal(err)
	r.session.rest()
	r.cancel()
}

func (s *Session) rest() {
	application, _ := s.Settings().Lookup("application_name")
	switch s.Status() {
	case InTransaction:
		s.entry.Rest(activity.IdleInTransaction, s.state.Transaction().Began, application)
	case Failed:
		s.entry.Rest(activity.IdleInFailedTransaction, s.state.Transaction().Began, application)
	default:
		s.entry.Rest(activity.Idle, time.Time{}, application)
	}
}

// limited returns a context that also ends at the statement timeout.
func (s *Session) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if timeout := s.Settings().StatementTimeout; timeout > 0 {
		return context.WithTimeout(ctx, timeout)
	}
	return ctx, func() {}
}
