// Package sqlconn is a session as database/sql wants it. It is an engine part, not supported API.
package sqlconn

import (
	"context"
	"database/sql"
	"database/sql/driver"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/embedded"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Connector makes connections to a database that someone else closes.
type Connector struct{ DB *embedded.Database }

// Connect starts a session.
func (c Connector) Connect(context.Context) (driver.Conn, error) { return c.Open("") }

// Driver returns a driver that knows only this database.
func (c Connector) Driver() driver.Driver { return c }

// Open starts a session, whatever the name.
func (c Connector) Open(string) (driver.Conn, error) {
	session, err := c.DB.NewSession()
	if err != nil {
		return nil, err
	}
	return &Conn{session: session}, nil
}

// Conn is one session.
type Conn struct {
	session *embedded.Session
	// AfterClose, if not nil, is called by Close.
	AfterClose func() error
}

var _ interface {
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.NamedValueChecker
	driver.Pinger
	driver.SessionResetter
	driver.Validator
} = (*Conn)(nil)

func (c *Conn) Close() error {
	if c.session.Close(); c.AfterClose != nil {
		return c.AfterClose()
	}
	return nil
}

func (c *Conn) Ping(context.Context) error {
	if c.session.IsClosed() {
		return driver.ErrBadConn
	}
	return nil
}

// ResetSession keeps settings and temporary tables, as a PostgreSQL driver does.
func (c *Conn) ResetSession(ctx context.Context) error { return c.Ping(ctx) }

// IsValid keeps a connection out of the pool if it was left inside a transaction.
func (c *Conn) IsValid() bool { return !c.session.IsClosed() && !c.session.InTransaction() }

// CheckNamedValue leaves values as they are, since the session converts more types than database/sql does.
func (*Conn) CheckNamedValue(arg *driver.NamedValue) error {
	if arg.Name != "" {
		return embedded.Explained(sqlerr.Unsupported("a named argument").WithHint("Parameters are $1, $2 and so on."))
	}
	return nil
}

func valuesOf(args []driver.NamedValue) []any {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
	}
	return values
}

func (c *Conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	tag, err := c.session.Exec(ctx, text, valuesOf(args))
	return driver.RowsAffected(tag.Rows()), err
}

func (c *Conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	source, err := c.session.Query(ctx, text, valuesOf(args))
	if err != nil {
		return nil, err
	}
	return newRows(source)
}

func (c *Conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *Conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	err := c.session.Use(ctx, func(ctx context.Context, session *engine.Session) error {
		return session.CheckNames(ctx, text)
	})
	if err != nil {
		return nil, err
	}
	return statement{conn: c, text: text}, nil
}

// statement keeps only its text: each run is planned anew, with its arguments as constants.
type statement struct {
	conn *Conn
	text string
}

func (statement) Close() error  { return nil }
func (statement) NumInput() int { return -1 }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

func (s statement) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), numbered(args))
}

func (s statement) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), numbered(args))
}

func numbered(values []driver.Value) []driver.NamedValue {
	args := make([]driver.NamedValue, len(values))
	for i, value := range values {
		args[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	return args
}

var isolationClauses = map[sql.IsolationLevel]string{
	sql.LevelDefault:         "",
	sql.LevelReadUncommitted: " ISOLATION LEVEL READ UNCOMMITTED",
	sql.LevelReadCommitted:   " ISOLATION LEVEL READ COMMITTED",
	sql.LevelRepeatableRead:  " ISOLATION LEVEL REPEATABLE READ",
	sql.LevelSnapshot:        " ISOLATION LEVEL REPEATABLE READ",
	sql.LevelSerializable:    " ISOLATION LEVEL SERIALIZABLE",
}

func (c *Conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

func (c *Conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	level := sql.IsolationLevel(options.Isolation)
	modes, known := isolationClauses[level]
	switch {
	case !known:
		return nil, embedded.Explained(sqlerr.Unsupported("isolation level %v", level))
	case c.session.InTransaction():
		return nil, embedded.Explained(sqlerr.New(sqlerr.ActiveSQLTransaction,
			"there is already a transaction in progress"))
	case options.ReadOnly:
		modes += " READ ONLY"
	}
	if _, err := c.session.Exec(ctx, "BEGIN"+modes, nil); err != nil {
		return nil, err
	}
	return transaction{c.session}, nil
}

type transaction struct{ session *embedded.Session }

func (t transaction) Commit() error {
	tag, err := t.session.Exec(context.Background(), "COMMIT", nil)
	if tag == "ROLLBACK" {
		return embedded.Explained(sqlerr.New(sqlerr.InFailedSQLTransaction,
			"the transaction was rolled back, since one of its statements failed"))
	}
	return err
}

func (t transaction) Rollback() error {
	_, err := t.session.Exec(context.Background(), "ROLLBACK", nil)
	return err
}
