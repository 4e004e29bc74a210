package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
)

// statement is one run of one statement.
type statement struct {
	ctx     context.Context
	opened  openedFiles
	db      *Database
	session *Session
	tx      *transaction
	env     *function.Env
	binder  bind.Binder
	notices []Notice
	system  *pgcatalog.Snapshot
	caller  caller
	read    tablesRead
	// record is nil unless the history is kept.
	record *history.Record
	// paramTypes are those given, and then those that the binder has inferred.
	paramTypes []types.Type
}

func (s *Session) newStatement(params Params) *statement {
	tx := s.begin()
	env := &function.Env{Locale: tx.settings.Locale, Now: tx.began, Seed: rand.Uint64(), Setting: tx.settings.Lookup}
	st := &statement{db: s.db, session: s, tx: tx, env: env, paramTypes: params.Types}
	st.binder = bind.Binder{Catalog: resolver{st}, Env: env, ParamTypes: params.Types, ParamValues: params.Values}
	env.Checkpoint, env.Reserve = st.canceled, s.db.reserveForPlanning
	st.showSystem()
	return st
}

// reserveForPlanning bounds each value that is computed outside a task by the memory limit, as if it were alone.
func (db *Database) reserveForPlanning(holder string) *memory.Reservation {
	return memory.NewAccount(db.config.MemoryLimit).Reserve(holder)
}

// canceled returns why the statement is to stop, or nil.
func (s *statement) canceled() error {
	if s.ctx == nil || s.ctx.Err() == nil {
		return nil
	}
	// A portal's context is its own, and has the request's error as its cause.
	if cause, ok := errors.AsType[*sqlerr.Error](context.Cause(s.ctx)); ok {
		return cause
	}
	return s.ctx.Err()
}

// guard runs work, and fails the transaction if work fails or panics.
func (s *Session) guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("statement panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
		if err != nil {
			err = sqlerr.From(err)
			s.Abort()
		}
	}()
	return work()
}

// execute runs the statement under its timeout, which lasts as long as its rows do.
func (s *statement) execute(ctx context.Context, node ast.Statement) (*Result, error) {
	if err := s.tx.admit(node); err != nil {
		return nil, err
	}
	ctx, cancel := s.session.limited(ctx)
	return s.run(ctx, cancel, node)
}

// run starts the statement, and calls cancel once it has ended.
func (s *statement) run(ctx context.Context, cancel func(), node ast.Statement) (result *Result, err error) {
	s.beginRecord()
	defer func() {
		if result == nil || result.source == nil {
			cancel()
		}
		s.endRecord(result, err)
	}()
	s.ctx = ctx
	if result, err = s.dispatch(node); err != nil {
		return nil, err
	}
	if result.source == nil {
		if err := s.configure(); err != nil {
			return nil, err
		}
	}
	result.session, result.Notices, result.cancel = s.session, s.notices, cancel
	if result.source != nil {
		s.tx.results[result] = struct{}{}
	}
	return result, nil
}

func (s *statement) dispatch(node ast.Statement) (*Result, error) {
	switch node := node.(type) {
	case *ast.Transaction:
		return s.control(node)
	case *ast.Set:
		return s.set(node)
	case *ast.Reset:
		return s.reset(node)
	case *ast.Show:
		return s.show(node)
	case *ast.Prepare, *ast.Execute, *ast.Deallocate, *ast.Declare, *ast.Fetch, *ast.Close, *ast.Discard, *ast.Unlisten:
		return s.dispatchSessionObject(node)
	}
	if err := cmp.Or(s.ctx.Err(), s.checkWritable(node)); err != nil {
		return nil, err
	}
	s.tx.takeSnapshot()
	s.showSystem()
	s.tx.sweep()
	switch node := node.(type) {
	case *ast.Query:
		return s.query(node)
	case *ast.Explain:
		if execute, ok := node.Statement.(*ast.Execute); ok {
			return s.executePrepared(execute, node)
		}
		return s.explain(node)
	case *ast.CreateTable, *ast.Insert, *ast.Update, *ast.Delete:
		return s.change(node)
	case *ast.Copy:
		return s.copy(node)
	case *ast.Truncate:
		return s.truncate(node)
	case *ast.CreateView:
		return s.createView(node)
	case *ast.CreateSchema:
		return s.createSchema(node)
	case *ast.Drop:
		return s.drop(node)
	case *ast.Rename:
		return s.rename(node)
	case *ast.Analyze:
		return s.analyze(node)
	case *ast.Cache:
		return s.cache(node)
	}
	return nil, sqlerr.Unsupported("this kind of statement")
}

// checkWritable refuses a statement that writes, if the transaction or the database is read-only.
func (s *statement) checkWritable(node ast.Statement) error {
	if export, ok := node.(*ast.Copy); ok && !export.From && !export.Stdio && s.db.config.ReadOnly {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute COPY TO a file in a read-only database")
	}
	if command := writingCommand(node); command != "" && s.tx.settings.ReadOnly() {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
	}
	return nil
}

// writingCommand names a statement that changes the catalog, and is empty for any other.
func writingCommand(node ast.Statement) string {
	switch node := node.(type) {
	case *ast.CreateTable:
		return "CREATE TABLE"
	case *ast.CreateView:
		return "CREATE VIEW"
	case *ast.CreateSchema:
		return "CREATE SCHEMA"
	case *ast.Drop:
		return "DROP " + string(node.Kind)
	case *ast.Rename:
		return "ALTER " + string(node.Kind)
	case *ast.Insert:
		return "INSERT"
	case *ast.Update:
		return "UPDATE"
	case *ast.Delete:
		return "DELETE"
	case *ast.Truncate:
		return "TRUNCATE TABLE"
	case *ast.Analyze:
		return "ANALYZE"
	case *ast.Copy:
		if node.From {
			return "COPY FROM"
		}
	}
	return ""
}

// describe binds a statement, and returns the columns of its result.
func (s *statement) describe(node ast.Statement) ([]Column, error) {
	if err := s.tx.admit(node); err != nil {
		return nil, err
	}
	// Drivers describe without a Sync, and may run the statement much later. It must see the rows of that time.
	if !s.tx.stored.HasSnapshot() {
		defer s.tx.dropSnapshot()
	}
	s.binder.Describe = true
	switch node := node.(type) {
	case *ast.Query:
		query, err := s.bound(s.binder.Query(node))
		return resultColumns(query), err
	case *ast.Insert, *ast.Update, *ast.Delete:
		_, err := s.planChange(node)
		return nil, err
	case *ast.CreateTable:
		return nil, s.inferParams(node.Query)
	case *ast.Declare:
		return nil, s.inferParams(node.Query)
	case *ast.Copy:
		return nil, s.inferParams(node.Query)
	case *ast.Fetch, *ast.Execute:
		return s.session.borrowedColumns(node), nil
	case *ast.Explain:
		options, err := readExplainOptions(node.Options)
		if err == nil && !explainsExecute(node) {
			_, _, err = s.bindExplained(node.Statement)
		}
		return options.columns(), err
	case *ast.Show:
		result, err := s.show(node)
		if err != nil {
			return nil, err
		}
		return result.Columns, nil
	}
	return nil, nil
}

// inferParams binds the query, if any, inside a statement.
func (s *statement) inferParams(query *ast.Query) (err error) {
	if query != nil {
		_, err = s.bound(s.binder.Query(query))
	}
	return err
}

func (s *statement) notify(severity Severity, message *sqlerr.Error) {
	if s.tx.settings.Wants(string(severity)) {
		s.notices = append(s.notices, Notice{severity, message})
	}
}

func (s *statement) warn(code sqlerr.Code, message string) {
	s.notify(Warning, sqlerr.New(code, "%s", message))
}
