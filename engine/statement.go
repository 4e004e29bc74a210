package engine

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/stagecut/stagecut/engine/access"
	"github.com/stagecut/stagecut/engine/ddl"
	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
)

// statement is one run of one statement.
type statement struct {
	ctx     context.Context
	session *Session
	tx      *session.Transaction
	env     function.Env
	names   resolve.Resolver
	binder  bind.Binder
	notices session.Notices
	caller  caller
	// runner has the statement's plans that write, and the rows that they keep.
	runner dml.Runner
	// isLast says that the implicit transaction is to commit right after the statement.
	isLast bool
	// prepared is nil unless this is a run of a prepared statement.
	prepared *Prepared
	// described, if not nil, are the columns that the client has been told of.
	described []Column
	// record is nil unless the history is kept.
	record *history.Record
	// node and text are those by which the workload knows the statement. node is nil if it is not to.
	node ast.Statement
	text string
	// textBytes is the size of all the text that node holds alive.
	textBytes int
}

func (s *Session) newStatement(ctx context.Context, params Params) *statement {
	tx := s.state.Begin()
	st := &statement{ctx: ctx, session: s, tx: tx, notices: session.Notices{Session: s.state}}
	st.env = function.Env{
		Locale: tx.Settings.Locale, Setting: tx.Settings.Lookup, Now: tx.Began, Began: time.Now(), Seed: rand.Uint64(),
		Checkpoint: st.canceled, Memory: s.planning,
	}
	physical := tx.Settings.Physical.Within(s.db.shared.Memory.Limit())
	physical.BatchRows = cmp.Or(s.db.config.Testing.BatchRows, physical.BatchRows)
	st.names = resolve.Resolver{
		Context: ctx, Session: s.state, Tx: tx, Backend: s.db.backend(tx.Settings), Env: &st.env, Physical: physical,
		Renew: st.showSystem,
	}
	st.names.Listed.Words, st.names.Listed.Stdin = st.words, s.options.Stdin
	st.binder = bind.Binder{
		Catalog: &st.names, Objects: &st.names, Env: &st.env, ParamTypes: params.Types, ParamValues: params.Values,
		Texts: st.texts,
	}
	st.runner = dml.Runner{
		Names: &st.names, Binder: &st.binder, Notices: &st.notices, Execute: st.execute, ActAs: st.caller.actAs,
	}
	st.showSystem()
	return st
}

// canceled returns why the statement is to stop, or nil.
func (s *statement) canceled() error {
	if s.ctx.Err() == nil {
		return nil
	}
	// A portal's context is its own, and has the request's error as its cause.
	if cause, ok := errors.AsType[*sqlerr.Error](context.Cause(s.ctx)); ok {
		return cause
	}
	return s.ctx.Err()
}

// run starts the statement, and calls cancel once it has ended.
func (s *statement) run(node ast.Statement, cancel func()) (result *Result, err error) {
	s.beginRecord()
	end := func() {
		cancel()
		s.names.FreeRejects()
		s.runner.Close()
	}
	defer func() {
		if result == nil || result.source == nil {
			end()
		}
		s.endRecord(result, err)
	}()
	if result, err = s.dispatch(node); err != nil {
		return nil, err
	}
	if result.source != nil {
		s.session.results[result] = struct{}{}
	} else if err := s.configure(); err != nil {
		return nil, err
	}
	result.session, result.Notices, result.cancel = s.session, s.notices.List, end
	return result, nil
}

// dispatch runs the statements about the session itself, and passes the others on.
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
	case *ast.Prepare:
		return s.prepare(node)
	case *ast.Execute:
		return s.executePrepared(node, nil)
	case *ast.Deallocate:
		return s.deallocate(node)
	case *ast.Declare:
		return s.declare(node)
	case *ast.Fetch:
		return s.fetch(node)
	case *ast.Close:
		return s.closeCursor(node)
	case *ast.Discard:
		return s.discard(node)
	case *ast.Unlisten:
		return done("UNLISTEN"), nil // No session can listen.
	}
	if err := cmp.Or(s.ctx.Err(), s.checkWritable(node)); err != nil {
		return nil, err
	}
	return s.attempt(node)
}

// dispatchOnTables runs the statements that see the transaction's snapshot.
func (s *statement) dispatchOnTables(node ast.Statement) (*Result, error) {
	if s.node, s.text = advisedPart(node), s.session.recorder.text; s.prepared != nil {
		s.text = s.prepared.Text
	}
	s.textBytes = max(len(s.text), len(s.session.recorder.request))
	switch node := node.(type) {
	case *ast.Query:
		return s.query(node)
	case *ast.Explain:
		return s.explain(node)
	case *ast.CreateTable, ast.Changing:
		plan, err := s.planWrite(node)
		if err != nil {
			return nil, err
		}
		return s.write(plan)
	case *ast.Copy:
		return s.copy(node)
	case *ast.Analyze:
		if node.Vacuum && s.inBlock() {
			return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "VACUUM cannot run inside a transaction block")
		}
		return done(ddl.Command(node)), s.runner.Maintain(node)
	case *ast.Lock:
		return done("LOCK TABLE"), s.lock(node)
	}
	if tag := access.Command(node); tag != "" {
		return done(tag), access.Executor{Executor: s.executor()}.Run(node)
	}
	tag, err := s.executor().Run(node)
	return done(tag), err
}

func (s *statement) executor() ddl.Executor { return ddl.Executor{Runner: &s.runner} }

// checkWritable refuses a statement that writes, if the transaction or the database is read-only.
func (s *statement) checkWritable(node ast.Statement) error {
	if export, ok := node.(*ast.Copy); ok && !export.From && !export.Stdio && s.session.db.config.ReadOnly {
		return sqlerr.New(sqlerr.ReadOnlySQLTransaction, "cannot execute COPY TO a file in a read-only database")
	}
	if command := cmp.Or(access.Command(node), ddl.Command(node)); command != "" && s.tx.Settings.ReadOnly() {
		return dml.ReadOnly(command)
	}
	return nil
}
