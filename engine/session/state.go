// Package session holds what a client's statements change for those that follow: the settings, and the
// transaction with its savepoints. It is an engine part, not supported API.
package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/engine/tablecache"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/catalog/locks"
	"github.com/stagecut/stagecut/storage/listing"
)

// Shared is what all sessions of a database have in common.
type Shared struct {
	// Stored has the created tables, and Registered those that an embedding program gave.
	Stored, Registered *catalog.Store
	Files              *listing.Folder
	Cache              tablecache.Cache
	Memory             *memory.Account
	Threads            int
	ReadOnly, HasSpark bool
}

// Owner is whom a session serves.
type Owner struct {
	User, Database string
	// Login is the role that the client has proved to be.
	Login uint64
	// Transcodes says that the owner converts text to and from client_encoding.
	Transcodes bool
}

// State is one session's. One goroutine uses it at a time.
type State struct {
	Owner
	Shared *Shared
	// Defaults are what RESET gives.
	Defaults *settings.Values

	// HasOnCommit says that a temporary table has been made with ON COMMIT DROP or DELETE ROWS.
	HasOnCommit bool
	// Drawn has the numbers that the session last had of sequences.
	Drawn Drawn

	temp *catalog.Store
	// settings are those in force between transactions.
	settings *settings.Values
	// tx is nil between transactions.
	tx *Transaction
}

// New starts a session with the client's own defaults. The caller must close it.
func New(shared *Shared, owner Owner, defaults map[string]string) (*State, error) {
	roles := shared.Stored.Latest()
	values := settings.Defaults(shared.Threads, owner.User, roles.IsSuperuser(owner.Login))
	if role := roles.RoleByID(owner.Login); role != nil && role.Settings != nil {
		own := maps.Clone(role.Settings)
		maps.Copy(own, defaults)
		defaults = own
	}
	values, err := values.With("default_"+settings.ReadOnly, settings.OnOff(shared.ReadOnly))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if values, err = values.With(name, defaults[name]); err != nil {
			return nil, err
		}
	}
	s := &State{
		Owner: owner, Shared: shared, Defaults: values, settings: values, temp: catalog.ForSession(shared.Memory),
	}
	_, err = s.Identify(roles, values)
	return s, cmp.Or(err, s.checkHonoured(values))
}

// Close drops the temporary tables. No transaction may be under way.
func (s *State) Close() {
	for _, relation := range s.temp.Latest().Relations() {
		s.Shared.Cache.Forget(tablecache.Key{ID: relation.ID})
	}
	_ = s.temp.Close() // A store in memory cannot fail to close.
}

// Settings returns the settings in force.
func (s *State) Settings() *settings.Values {
	if s.tx != nil {
		return s.tx.Settings
	}
	return s.settings
}

// Transaction returns the transaction that is under way, or nil.
func (s *State) Transaction() *Transaction { return s.tx }

// Latest returns the created objects as the next statement would see them.
func (s *State) Latest() *catalog.State {
	if s.tx != nil {
		return s.tx.Stored.Peek()
	}
	return s.Shared.Stored.Latest()
}

// Status returns the state of the transaction.
func (s *State) Status() Status {
	if s.tx == nil {
		return Idle
	}
	return s.tx.Status
}

// Begin returns the transaction, after starting an implicit one if there is none.
func (s *State) Begin() *Transaction {
	if s.tx == nil {
		s.tx = &Transaction{
			Status: Idle, Began: time.Now(), Settings: s.settings, afterCommit: s.settings, state: s,
			Stored: s.Shared.Stored.Begin(), Temp: s.temp.Begin(), Registered: s.Shared.Registered.Begin(),
			Cached: tablecache.Holds{},
		}
	}
	return s.tx
}

// Commit makes the rest of the transaction's changes last, once those of Stored have. Rollback must follow.
func (s *State) Commit(ctx context.Context) error {
	s.settings = s.tx.afterCommit
	return s.tx.Temp.Commit(catalog.CommitOptions{Wait: locks.Wait{Context: ctx}})
}

// Rollback ends the transaction, and drops whatever of it was not committed. Nothing may still read its tables.
func (s *State) Rollback() {
	s.Shared.Cache.Release(s.tx.Cached, func(id uint64) bool {
		return s.Shared.Stored.Latest().ByID(id) != nil || s.temp.Latest().ByID(id) != nil
	})
	s.tx.Lake.end(s.Shared.Files)
	s.tx.Stored.End()
	s.tx.Temp.End()
	s.tx.Registered.End()
	s.tx = nil
}
