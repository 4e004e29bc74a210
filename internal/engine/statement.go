package engine

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql"
	"github.com/stagecut/stagecut/sql/syntax/ast"
)

// statement is one run of one statement.
type statement struct {
	ctx     context.Context
	db      *Database
	session *Session
	tx      *transaction
	env     *function.Env
	binder  sql.Binder
	notices []Notice
}

func (s *Session) newStatement(params Params) *statement {
	tx := s.begin()
	env := &function.Env{Zone: tx.settings.Zone, Now: tx.began, Seed: rand.Uint64(), Setting: tx.settings.Lookup}
	st := &statement{db: s.db, session: s, tx: tx, env: env}
	st.binder = sql.Binder{Catalog: resolver{st}, Env: env, ParamTypes: params.Types, ParamValues: params.Values}
	return st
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
func (s *statement) execute(ctx context.Context, node ast.Statement) (result *Result, err error) {
	if err := s.tx.admit(node); err != nil {
		return nil, err
	}
	cancel := func() {}
	if timeout := s.tx.settings.StatementTimeout; timeout > 0 {
		ctx, cancel = context.WithTimeout(ctx, timeout)
	}
	defer func() {
		if result == nil || result.source == nil {
			cancel()
		}
	}()
	s.ctx = ctx
	if result, err = s.dispatch(node); err != nil {
		return nil, err
	}
	result.session, result.Notices, result.cancel = s.session, s.notices, cancel
	if result.source != nil {
		s.tx.results[result] = struct{}{}
	}
	return result, nil
}

func (s *statement) dispatch(node ast.Statement) (*Result, error) {
	switch node := node.(type) {
	case *ast.Query:
		return s.query(node)
	case *ast.Transaction:
		return s.control(node)
	case *ast.Set:
		return s.set(node)
	case *ast.Reset:
		return s.reset(node)
	case *ast.Show:
		return s.show(node)
	}
	return nil, sqlerr.Unsupported("this kind of statement")
}

func (s *statement) describe(node ast.Statement) (Description, error) {
	if err := s.tx.admit(node); err != nil {
		return Description{}, err
	}
	s.binder.Describe = true
	description := Description{ParamTypes: s.binder.ParamTypes}
	switch node := node.(type) {
	case *ast.Query:
		plan, err := s.binder.Query(node)
		if err != nil {
			return description, err
		}
		return Description{ParamTypes: plan.ParamTypes, Columns: resultColumns(plan.Query)}, nil
	case *ast.Show:
		result, err := s.show(node)
		if err != nil {
			return description, err
		}
		description.Columns = result.Columns
	}
	return description, nil
}

func (s *statement) notify(severity Severity, message *sqlerr.Error) {
	if s.tx.settings.Wants(string(severity)) {
		s.notices = append(s.notices, Notice{severity, message})
	}
}

func (s *statement) warn(code sqlerr.Code, message string) {
	s.notify(Warning, sqlerr.New(code, "%s", message))
}
