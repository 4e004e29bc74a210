package engine

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/engine/cursor"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// showSystem gives the statement its system catalog, over the tables as they are now.
func (s *statement) showSystem() {
	s.caller.session, s.caller.settings = s.session, s.tx.Settings
	db, stored, temp := s.session.db, s.tx.Stored.Peek(), s.tx.Temp.Peek()
	s.names.Who, _ = s.session.state.Identify(stored, s.tx.Settings) // A role that is gone leaves no privileges.
	s.caller.tx, s.caller.who, s.caller.objects = s.tx, s.names.Who, spell.Speller{Stored: stored, Temp: temp}
	s.names.System = pgcatalog.New(pgcatalog.Source{
		Context: s.ctx, Session: &s.caller, Files: db.shared.Files, Activity: &db.activity, Numbers: &db.numbers,
		Login: s.session.state.User, Role: s.names.Role(), Stored: stored, Temp: temp,
		Registered: s.tx.Registered.Peek(), Settings: s.tx.Settings, Defaults: s.session.state.Defaults,
	})
	s.env.Catalog = s.names.System
}

// caller is the session as a statement's functions see it. They run in tasks, so what
// set_config asks for waits here until the session's own goroutine takes it.
type caller struct {
	session *Session
	tx      *session.Transaction
	who     session.Identities
	objects spell.Speller

	mu       sync.Mutex
	settings *settings.Values
	pending  []settingChange
	// drawn has what each call of nextval has given.
	drawn map[function.Stream][]run
}

type settingChange struct {
	name, value string
	local       bool
}

func (c *caller) User() string        { return c.who.Current.Name }
func (c *caller) SessionUser() string { return c.who.Session.Name }
func (c *caller) Database() string    { return c.session.options.Database }
func (c *caller) PID() int32          { return c.session.ID() }

func (c *caller) actAs(id uint64) (restore func()) {
	own := c.who.Current
	if role := c.objects.Stored.RoleByID(id); role != nil {
		c.who.Current = session.Identity{Role: id, Name: role.Name}
	}
	return func() { c.who.Current = own }
}

func (c *caller) Signal(pid int32, terminate bool) (bool, error) {
	sessions, roles, own := &c.session.db.activity, c.objects.Stored, c.who.Current.Role
	for _, other := range sessions.List() {
		if other.ID == pid && !roles.IsSuperuser(own) &&
			(roles.IsSuperuser(other.Role) ||
				!roles.ActsAs(own, other.Role) && !roles.ActsAs(own, catalog.SignalBackend)) {
			return false,
				sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to signal the session of another role")
		}
	}
	if terminate {
		return sessions.Terminate(pid), nil
	}
	return sessions.Cancel(pid), nil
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
				Name: name, Text: parse.Redact(p.Text), ParamTypes: p.ParamTypes, Made: p.Made, FromSQL: p.FromSQL,
			})
		}
	}
	return list
}

func (c *caller) Cursors() (list []pgcatalog.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(c.session.portals)) {
		if p := c.session.portals[name]; name != "" {
			list = append(list, pgcatalog.Cursor{
				Name: name, Text: parse.Redact(p.Text), Hold: p.Hold, Binary: p.Binary, Made: p.Made,
				Scrolls: p.scroll == cursor.ScrollAlways,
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
