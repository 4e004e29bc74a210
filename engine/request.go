package engine

import (
	"context"
	"time"

	"github.com/stagecut/stagecut/engine/activity"
)

// Activity returns the registry of the database's sessions.
func (d *Database) Activity() *activity.Registry { return &d.activity }

// ID returns the session's number in [Database.Activity].
func (s *Session) ID() int32 { return s.entry.ID() }

// register makes the session known to others.
func (s *Session) register() {
	status := activity.Status{User: s.options.User, Database: s.options.Database, Client: s.options.Client}
	s.entry = s.db.activity.Add(status, s.options.Terminate)
	s.rest()
}

// request does one piece of work for the client. Meanwhile others see its text, and can cancel it.
func (s *Session) request(ctx context.Context, text string, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.entry.Work(text, s.begin().began, cancel)
	defer s.rest()
	s.recorder = recorder{text: text}
	err := s.guard(func() error { return work(ctx) })
	s.recordRefusal(err)
	return err
}

func (s *Session) rest() {
	application, _ := s.Settings().Lookup("application_name")
	switch s.Status() {
	case InTransaction:
		s.entry.Rest(activity.IdleInTransaction, s.tx.began, application)
	case Failed:
		s.entry.Rest(activity.IdleInFailedTransaction, s.tx.began, application)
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
