package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// showSystem gives the statement its system catalog, over the tables as they are now.
func (s *statement) showSystem() {
	s.caller.session, s.caller.settings = s.session, s.tx.Settings
	db := s.session.db
	s.names.System = pgcatalog.New(pgcatalog.Source{
		Context: s.ctx, Session: &s.caller, Files: db.shared.Files, Activity: &db.activity, Numbers: &db.numbers,
		Stored: s.tx.Stored.Peek(), Temp: s.tx.Temp.Peek(), Registered: s.tx.Registered.Peek(),
		Settings: s.tx.Settings, Defaults: s.session.state.Defaults,
	})
	s.env.Catalog = s.names.System
}

// caller is the session as a statement's functions see it. They run in tasks, so what
// set_config asks for waits here until the session's own goroutine takes it.
type caller struct {
	session *Session

	mu       sync.Mutex
	settings *settings.Values
	pending  []settingChange
}

type settingChange struct {
	name, value string
	local       bool
}

func (c *caller) User() string     { return c.session.options.User }
func (c *caller) Database() string { return c.session.options.Database }
func (c *caller) PID() int32       { return c.session.ID() }

func (c *caller) Signal(pid int32, terminate bool) bool {
	if terminate {
		return c.session.db.activity.Terminate(pid)
	}
	return c.session.db.activity.Cancel(pid)
}

func (c *caller) Configure(name, value string, local bool) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	changed, err := c.settings.With(name, value)
	if err != nil {
		return "", err
	}
	// A later change hides an earlier one of its kind, so a call per row takes no memory.
	c.pending = slices.DeleteFunc(c.pending, func(earlier settingChange) bool {
		return earlier.name == name && earlier.local == local
	})
	c.settings, c.pending = changed, append(c.pending, settingChange{name, value, local})
	value, _ = changed.Lookup(name)
	return value, nil
}

// configure makes the changes that set_config has asked for so far.
func (s *statement) configure() error {
	s.caller.mu.Lock()
	changes := s.caller.pending
	s.caller.pending = nil
	s.caller.mu.Unlock()
	for _, change := range changes {
		if err := s.tx.Set(change.name, change.value, change.local); err != nil {
			return err
		}
	}
	return nil
}

func (c *caller) Statements() (list []pgcatalog.Statement) {
	for _, name := range slices.Sorted(maps.Keys(c.session.prepared)) {
		if p := c.session.prepared[name]; name != "" {
			list = append(list, pgcatalog.Statement{
				Name: name, Text: p.Text, ParamTypes: p.ParamTypes, Made: p.Made, FromSQL: p.FromSQL,
			})
		}
	}
	return list
}

func (c *caller) Cursors() (list []pgcatalog.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(c.session.portals)) {
		if p := c.session.portals[name]; name != "" {
			list = append(list, pgcatalog.Cursor{
				Name: name, Text: p.Text, Hold: p.Hold, Binary: p.Binary, Made: p.Made,
			})
		}
	}
	return list
}

// configuring is a query's rows, each batch of which may have called set_config.
type configuring struct {
	vector.Stream
	statement *statement
}

func (c configuring) Next() (*vector.Batch, error) {
	batch, err := c.Stream.Next()
	return batch, cmp.Or(c.statement.configure(), err)
}
