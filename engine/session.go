package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/netip"
	"slices"
	"time"

	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/engine/tablecache"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

const defaultName = "stagecut"

// SessionOptions describe a client. The zero value is usable.
type SessionOptions struct {
	// User and Database are only names: any is accepted.
	User, Database string
	// Settings are the client's own defaults, to which RESET returns.
	Settings map[string]string
	// Copy is STDIN and STDOUT for COPY. It may be nil.
	Copy CopyStream
	// Transcodes says that the owner converts text to and from client_encoding, which otherwise must be UTF-8.
	Transcodes bool
	// Client is where the client is, if it is outside the process.
	Client netip.AddrPort
	// Terminate, if not nil, is called from any goroutine to make the owner close the session.
	Terminate func()
}

// CopyStream connects COPY to the client.
type CopyStream interface {
	// CopyIn starts COPY FROM STDIN. The reader ends where the data does.
	CopyIn(columns int, binary bool) (io.Reader, error)
	// CopyOut starts COPY TO STDOUT. The writer is closed only if all rows were written.
	CopyOut(columns int, binary bool) (io.WriteCloser, error)
}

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
	temp     *catalog.Store
	entry    *activity.Entry
	recorder recorder
	// defaults are what RESET gives, and settings those in force between transactions.
	defaults, settings *settings.Values
	// tx is nil between transactions.
	tx *transaction

	prepared    map[string]*Prepared
	portals     map[string]*Portal
	portalsMade int

	preparedBytes, portalBytes quota
}

// NewSession starts a session, which the caller must close.
func (d *Database) NewSession(options SessionOptions) (*Session, error) {
	options.User = cmp.Or(options.User, defaultName)
	options.Database = cmp.Or(options.Database, defaultName)
	values := settings.Defaults(d.scheduler.Threads(), options.User)
	values, err := values.With("default_"+settings.ReadOnly, settings.OnOff(d.config.ReadOnly))
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(options.Settings)) {
		if values, err = values.With(name, options.Settings[name]); err != nil {
			return nil, err
		}
	}
	if err := d.checkMode(values, options); err != nil {
		return nil, err
	}
	s := &Session{db: d, options: options, temp: catalog.Temporary(d.scheduler.Memory()), defaults: values, settings: values}
	s.prepared, s.portals = map[string]*Prepared{}, map[string]*Portal{}
	s.register()
	return s, nil
}

// Close rolls back what is not committed, and drops the temporary tables.
func (s *Session) Close() {
	s.db.activity.Remove(s.entry)
	s.closePortals(func(*Portal) bool { return true })
	s.rollback()
	for _, relation := range s.begin().temp.Relations() {
		s.db.cache.Forget(tablecache.Key{ID: relation.ID})
	}
	s.rollback()
	_ = s.temp.Close() // A store in memory cannot fail to close.
}

// Execute starts a statement. One that gives no rows is complete when Execute returns.
// The result ends with its transaction, or when ctx is cancelled. An error, here or
// from the result, fails the transaction.
func (s *Session) Execute(ctx context.Context, node ast.Statement, params Params) (*Result, error) {
	var result *Result
	err := s.guard(func() (err error) {
		result, err = s.newStatement(params).execute(ctx, node)
		return err
	})
	return result, err
}

// Description is what a statement takes and gives.
type Description struct {
	ParamTypes []types.Type
	// Columns is nil if the statement gives no rows.
	Columns []Column
	// late says that parameters choose the files, so each run has its own columns, and reads a parameter
	// of Unknown type as it would a quoted literal.
	late bool
}

// Describe checks a statement without running it. It infers the types of
// parameters that paramTypes lacks or leaves Unknown.
func (s *Session) Describe(ctx context.Context, node ast.Statement, paramTypes []types.Type) (Description, error) {
	return s.describe(ctx, node, paramTypes, false)
}

func (s *Session) describe(ctx context.Context, node ast.Statement, paramTypes []types.Type, mayBeLate bool) (Description, error) {
	ctx, cancel := s.limited(ctx)
	defer cancel()
	var description Description
	err := s.guard(func() (err error) {
		st := s.newStatement(Params{Types: paramTypes})
		st.ctx = ctx
		description.Columns, err = st.describe(node)
		if description.late = mayBeLate && errors.Is(err, bind.ErrNeedsValues); description.late {
			return nil
		}
		description.ParamTypes = slices.Clone(st.paramTypes)
		for i, t := range description.ParamTypes {
			if t.Kind == types.Unknown { // The statement holds no query that could use it.
				description.ParamTypes[i] = types.Of(types.Text)
			}
		}
		return err
	})
	return description, err
}

// Run executes the statements in text as one simple query, and gives each result to
// handle, which may leave rows unread. The implicit transaction commits before the
// last result ends, so a result that has ended without error may be acknowledged.
func (s *Session) Run(ctx context.Context, text string, handle func(*Result) error) error {
	return s.RunWith(ctx, text, Params{}, handle)
}

// RunWith is Run with parameters, which the statements share.
func (s *Session) RunWith(ctx context.Context, text string, params Params, handle func(*Result) error) error {
	return s.request(ctx, text, func(ctx context.Context) error {
		nodes, err := parse.Parse(text)
		if err != nil {
			return err
		}
		texts := s.statementTexts(text, len(nodes))
		for i, node := range nodes {
			if len(texts) == len(nodes) {
				s.recorder.text = texts[i]
			}
			s.begin().ofSeveral = len(nodes) > 1
			result, err := s.newStatement(params).execute(ctx, node)
			if err != nil {
				return err
			}
			if i == len(nodes)-1 && result.Columns == nil {
				if err := s.Sync(); err != nil {
					return err
				}
			}
			// Statements that give rows may have written too, as EXPLAIN ANALYZE does.
			result.syncAtEnd = i == len(nodes)-1
			if err := cmp.Or(handle(result), result.err); err != nil {
				return err
			}
			result.Close()
		}
		return s.Sync()
	})
}

// Settings returns the settings in force.
func (s *Session) Settings() *settings.Values {
	if s.tx != nil {
		return s.tx.settings
	}
	return s.settings
}

// Zone returns the time zone in which results are printed.
func (s *Session) Zone() *time.Location { return s.Settings().Zone }
