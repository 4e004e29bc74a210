// Package stagecut embeds the Stagecut SQL engine in a Go program, without cgo.
//
// [Open] gives a database. [DB.Exec] runs statements, [DB.Query] streams a query's rows as Arrow records,
// and [DB.Register] makes a table of the program's own records. [DB.Connector] and package
// [github.com/stagecut/stagecut/sqldriver] serve database/sql, and [QueryRDD] makes a query's rows an RDD
// for package [rdd] to compute with.
//
// # Parameters
//
// Arguments are the values of $1, $2 and so on, and each must be used. They are never read as SQL. Each
// has the type that its literal would, and a cast such as $1::date gives it another.
//
//	Go type                          SQL type
//	nil, a nil pointer or slice      NULL, of the type that its place asks for
//	string, json.RawMessage          the type that its place asks for, or else text
//	bool                             boolean
//	an integer                       the first of integer, bigint and numeric that holds it
//	float32, float64                 real, double precision
//	[]byte, [16]byte                 bytea, uuid
//	time.Time, time.Duration         timestamptz, interval, both cut to microseconds
//	any other slice                  an array: of bigint for integers, of text for strings
//	a pointer, a driver.Valuer       that of its value
package stagecut

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/embedded"
	"github.com/stagecut/stagecut/frontend/embedded/sqlconn"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd"
)

// Config says how a database is opened. The zero value is an empty database in memory.
type Config struct {
	// FilesDir holds Parquet and CSV files, each a read-only table. Relative paths
	// in SQL start there. It is no boundary: SQL has the program's own file access.
	FilesDir string
	// DBDir keeps created tables. Without it they last until the database is closed.
	DBDir string
	// Threads is how many tasks compute at once. The default is GOMAXPROCS.
	Threads int
	// MemoryLimit bounds the bytes that queries, RDDs and tables in memory hold.
	// The default is two thirds of the memory of the machine, or of the control group.
	MemoryLimit int64
	// Settings are what every session starts with, by the names that SET knows,
	// such as TimeZone and statement_timeout.
	Settings map[string]string
}

// DB is an open database. It is safe for concurrent use.
//
// Each call has a session of its own, so a setting, a temporary table or a transaction
// lasts only as long as the call that made it. [DB.Connector] gives sessions that last.
type DB struct {
	embedded *embedded.Database
	rdds     *rdd.Context
}

// Open opens a database, which the caller must close.
func Open(config Config) (*DB, error) {
	if config.Threads < 0 || config.MemoryLimit < 0 {
		return nil, errors.New("stagecut: Threads and MemoryLimit must not be negative")
	}
	return open(engine.Config{FilesDir: config.FilesDir, DBDir: config.DBDir, Threads: config.Threads,
		MemoryLimit: config.MemoryLimit}, config.Settings)
}

func open(config engine.Config, settings map[string]string) (*DB, error) {
	opened, err := embedded.Open(config, settings)
	if err != nil {
		return nil, err
	}
	return &DB{embedded: opened, rdds: rdd.NewContextOn(opened.History())}, nil
}

// Close stops the statements and RDD actions that are running, waits for their tasks, rolls back what is
// not committed, and releases the database. Later calls fail. Closing again does nothing.
func (db *DB) Close() error { return db.embedded.Close() }

// RDDContext returns the context of the database's RDDs. Their jobs share its
// threads and memory limit with SQL.
func (db *DB) RDDContext() *rdd.Context { return db.rdds }

// Connector lets database/sql use the database, as sql.OpenDB(db.Connector()). Each connection is a
// session. Closing the sql.DB leaves the database open.
func (db *DB) Connector() driver.Connector { return sqlconn.Connector{DB: db.embedded} }

// Exec runs statements separated by semicolons, and returns how many rows the last one changed or gave.
// They are one transaction unless they say otherwise, must end any that they BEGIN, and share the arguments.
func (db *DB) Exec(ctx context.Context, sql string, args ...any) (rows int64, err error) {
	session, err := db.embedded.NewSession()
	if err != nil {
		return 0, err
	}
	defer session.Close()
	tag, err := session.Exec(ctx, sql, args)
	if err == nil && session.InTransaction() {
		return 0, errUncommitted
	}
	return tag.Rows(), err
}

var errUncommitted = embedded.Explained(sqlerr.New(sqlerr.ActiveSQLTransaction,
	"BEGIN has no COMMIT in the same call, so the transaction was rolled back"))

// SQLState returns PostgreSQL's five-character code for an error of a statement, such as 42P01 for a
// missing table or 40001 for a transaction to retry. It also knows the errors that come through
// database/sql and from an RDD's query. For nil and any other error it returns "".
func SQLState(err error) string {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return string(known.Code)
	}
	return ""
}
