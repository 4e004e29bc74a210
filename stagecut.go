// Package stagecut embeds the Stagecut SQL engine in a Go program, without cgo.
//
// [Open] gives a database, [DB.Exec] runs statements, and [QueryRDD] makes a
// query's rows an RDD for package [rdd] to compute with.
package stagecut

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/stagecut/stagecut/internal/engine"
	"github.com/stagecut/stagecut/internal/rddbridge"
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
	// The default is no limit.
	MemoryLimit int64
}

// DB is an open database. It is safe for concurrent use.
//
// Each call has a session of its own, so a setting, a temporary table or a
// transaction lasts only as long as the call that made it.
type DB struct {
	engine *engine.Database
	rdds   *rdd.Context

	// open is read-locked by whatever uses the engine, and locked to close it.
	open   sync.RWMutex
	closed bool
	// snapshots has as its keys the sessions that RDDs still read from.
	snapshots sync.Map
}

var errClosed = errors.New("stagecut: the database is closed")

// Open opens a database, which the caller must close.
func Open(config Config) (*DB, error) {
	if config.Threads < 0 || config.MemoryLimit < 0 {
		return nil, errors.New("stagecut: Threads and MemoryLimit must not be negative")
	}
	return open(engine.Config{FilesDir: config.FilesDir, DBDir: config.DBDir, Threads: config.Threads, MemoryLimit: config.MemoryLimit})
}

func open(config engine.Config) (*DB, error) {
	opened, err := engine.Open(config)
	if err != nil {
		return nil, err
	}
	return &DB{engine: opened, rdds: rddbridge.NewContext(opened.Scheduler())}, nil
}

// Close stops the statements and RDD actions that are running, waits for their
// tasks, and releases the database. Later ones fail. Closing again does nothing.
func (db *DB) Close() error {
	db.engine.Scheduler().Shutdown(errClosed)
	db.open.Lock()
	defer db.open.Unlock()
	if db.closed {
		return nil
	}
	db.closed = true
	for session := range db.snapshots.Range {
		session.(*engine.Session).Close()
	}
	db.snapshots.Clear()
	return db.engine.Close()
}

// RDDContext returns the context of the database's RDDs. Their jobs share its
// threads and memory limit with SQL.
func (db *DB) RDDContext() *rdd.Context { return db.rdds }

// Exec runs statements separated by semicolons, and discards their rows. They are
// one transaction unless they say otherwise, and must end any that they BEGIN.
//
// Parameters are not supported: args must be empty.
func (db *DB) Exec(ctx context.Context, sql string, args ...any) error {
	return db.inSession(args, func(session *engine.Session) error {
		defer session.Close()
		if err := session.Run(ctx, sql, discard); err != nil || session.Status() == engine.Idle {
			return err
		}
		return sqlerr.New(sqlerr.ActiveSQLTransaction, "BEGIN has no COMMIT in the same call, so the transaction was rolled back")
	})
}

// inSession gives work a new session to close, and keeps the database open meanwhile.
func (db *DB) inSession(args []any, work func(*engine.Session) error) error {
	if len(args) > 0 {
		return sqlerr.Unsupported("passing parameters from Go")
	}
	db.open.RLock()
	defer db.open.RUnlock()
	if db.closed {
		return errClosed
	}
	session, err := db.engine.NewSession(engine.SessionOptions{})
	if err != nil {
		return err
	}
	return work(session)
}

func discard(result *engine.Result) error {
	for {
		if _, err := result.Next(); err == io.EOF { //nolint:errorlint // a task's error may wrap io.EOF, and is no end
			return nil
		} else if err != nil {
			return err
		}
	}
}
