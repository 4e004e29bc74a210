// Package embedded makes the engine safe to hand to a Go program: any goroutine may close a database or
// a session at any time, parameters are Go values, and rows are pulled. The root package and the
// database/sql driver both stand on it. It is an engine part, not supported API.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// ErrClosed is the error of whatever uses a database or a session that is closed.
var ErrClosed = sqlerr.New(sqlerr.AdminShutdown, "the database or its session is closed")

// Database is an open database that knows its sessions. It is safe for concurrent use.
type Database struct {
	engine   *engine.Database
	settings map[string]string
	// Close stops what runs, closes every session and releases the database. Further calls give the same result.
	Close func() error

	mu sync.Mutex
	// sessions is nil once the database is closing.
	sessions map[*Session]struct{}
}

// Open opens a database, whose sessions all start with the given settings.
func Open(config engine.Config, settings map[string]string) (*Database, error) {
	config.MemoryLimit = cmp.Or(config.MemoryLimit, memory.DefaultLimit())
	opened, err := engine.Open(config)
	if err != nil {
		return nil, Explained(err)
	}
	d := &Database{engine: opened, settings: maps.Clone(settings), sessions: map[*Session]struct{}{}}
	d.Close = sync.OnceValue(d.close)
	trial, err := d.NewSession()
	if err != nil {
		return nil, errors.Join(err, d.Close())
	}
	trial.Close()
	return d, nil
}

// History returns the record of what the database runs.
func (d *Database) History() *history.History { return d.engine.History() }

// NewSession starts a session, which lasts until it or the database is closed.
func (d *Database) NewSession() (_ *Session, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sessions == nil {
		return nil, Explained(ErrClosed)
	}
	s := &Session{db: d, open: map[*Rows]struct{}{}}
	s.life, s.end = context.WithCancel(context.Background())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.engine, err = d.engine.NewSession(engine.SessionOptions{Settings: d.settings, Terminate: func() { go s.Close() }})
	if err != nil {
		return nil, Explained(err)
	}
	d.sessions[s] = struct{}{}
	return s, nil
}

func (d *Database) forget(s *Session) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.sessions, s)
}

func (d *Database) close() error {
	d.mu.Lock()
	sessions := slices.Collect(maps.Keys(d.sessions))
	d.sessions = nil
	d.mu.Unlock()
	d.engine.Scheduler().Shutdown(ErrClosed)
	for _, s := range sessions {
		s.Close()
	}
	return d.engine.Close()
}

// Explained returns an error whose text has all that psql would show of err, which may be nil.
func Explained(err error) error {
	if err == nil {
		return nil
	}
	known := sqlerr.From(err)
	more := ""
	for _, sentence := range []string{known.Detail, known.Hint} {
		if sentence != "" {
			more += " " + sentence
		}
	}
	return fmt.Errorf("%w (SQLSTATE %s)%s", known, known.Code, more)
}
