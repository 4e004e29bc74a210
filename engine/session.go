package engine

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/objstore"
)

const defaultName = "stagecut"

// SessionOptions describe a client. The zero value is usable.
type SessionOptions struct {
	// User and Database are only names: any is accepted.
	User, Database string
	// Role is that of the [Login] that the client has passed. The zero value is the administrator.
	Role uint64
	// Settings are the client's own defaults, to which RESET returns.
	Settings map[string]string
	// Copy is STDIN and STDOUT for COPY. It may be nil.
	Copy CopyStream
	// Stdin, if not nil, gives what the path /dev/stdin stands for.
	Stdin func() (objstore.Sized, error)
	// Transcodes says that the owner converts text to and from client_encoding, which otherwise must be UTF-8.
	Transcodes bool
	// Client is where the client is, if it is outside the process.
	Client netip.AddrPort
	// Terminate, if not nil, is called from any goroutine to make the owner close the session.
	Terminate func()
}

// CopyStream connects COPY to the client.
type CopyStream = copy.Client

// Params are the values of $1, $2 and so on.
type Params struct {
	Types  []types.Type
	Values []types.Value
}

// Session is one client's settings, temporary tables and transaction. One goroutine
// uses it and its results at a time; a statement is stopped through its context.
//
// As on PostgreSQL's wire, statements outside BEGIN share an implicit transaction,
// which lasts until [Session.Sync]. Every error returned is a *sqlerr.Error.
type Session struct {
	db       *Database
	options  SessionOptions
	state    *session.State
	entry    *activity.Entry
	recorder recorder
	// planning bounds each value that is computed outside a task by the memory limit, as if it were alone.
	planning *memory.Allocator
	// ofSeveral says that the latest query's text held more than one statement.
	ofSeveral bool
	// results are those that still have rows, each of which may be reading the transaction's tables.
	results map[*Result]struct{}

	prepared    map[string]*Prepared
	portals     map[string]*Portal
	portalsMade int
	keptPlans   int
	// rejectingScans counts the scans that were to keep their rejected rows.
	rejectingScans int64

	preparedBytes, portalBytes session.Quota
}

// NewSession starts a session, which the caller must close.
func (d *Database) NewSession(options SessionOptions) (*Session, error) {
	options.User = cmp.Or(options.User, defaultName)
	options.Database = cmp.Or(options.Database, defaultName)
	owner := session.Owner{
		Login: options.Role, User: options.User, Database: options.Database, Transcodes: options.Transcodes,
	}
	state, err := session.New(d.shared, owner, options.Settings)
	if err != nil {
		return nil, err
	}
	s := d.sessionOver(state, options)
	s.register()
	return s, nil
}

// sessionOver returns a session that no other knows of.
func (d *Database) sessionOver(state *session.State, options SessionOptions) *Session {
	return &Session{
		db: d, options: options, state: state,
		results: map[*Result]struct{}{}, prepared: map[string]*Prepared{}, portals: map[string]*Portal{},
		planning: memory.NewAllocator(memory.NewAccount(d.shared.Memory.Limit()).Reserve("a function's result")),
	}
}

// Close rolls back what is not committed, and drops the temporary tables.
func (s *Session) Close() {
	s.db.activity.Remove(s.entry)
	s.closePortals(func(*Portal) bool { return true })
	s.rollback()
	s.state.Close()
}

// Execute starts a statement. One that gives no rows is complete when Execute returns.
// The result ends with its transaction, or when ctx is cancelled. An error, here or
// from the result, fails the transaction.
func (s *Session) Execute(ctx context.Context, node ast.Statement, params Params) (*Result, error) {
	return s.execute(ctx, node, params, false)
}

// execute is Execute of a statement that may be known to be the last before [Session.Sync].
func (s *Session) execute(
	ctx context.Context, node ast.Statement, params Params, isLast bool,
) (result *Result, err error) {
	err = s.guard(func() (err error) {
		if err := s.state.Begin().Admit(node); err != nil {
			return err
		}
		ctx, cancel := s.limited(ctx)
		st := s.newStatement(ctx, params)
		st.isLast = isLast
		result, err = st.run(node, cancel)
		return err
	})
	return result, err
}

// Settings returns the settings in force.
func (s *Session) Settings() *settings.Values { return s.state.Settings() }

// Zone returns the time zone in which results are printed.
func (s *Session) Zone() *time.Location { return s.Settings().Zone }
