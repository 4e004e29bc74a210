package engine

import (
	"context"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// Status is the state of a session's transaction, as the wire spells it.
type Status = session.Status

// The states. An implicit transaction counts as Idle.
const (
	Idle          = session.Idle
	InTransaction = session.InTransaction
	Failed        = session.Failed
)

// Status returns the state of the transaction.
func (s *Session) Status() Status { return s.state.Status() }

// Sync commits the implicit transaction. After BEGIN it does nothing.
func (s *Session) Sync(ctx context.Context) error {
	if s.state.Transaction() == nil || s.Status() != Idle {
		return nil
	}
	return s.recordCommit(s.guard(func() error { return s.commit(ctx) }))
}

// Abort fails the transaction, for an error that arose outside the session.
func (s *Session) Abort() {
	defer s.rest()
	if s.Status() == Idle {
		s.rollback()
		return
	}
	// A rollback to a savepoint makes the cursors from before it usable again.
	tx := s.state.Transaction()
	s.closeResults(tx.HasSavepoints())
	tx.Fail()
}

// guard runs work, and fails the transaction if work fails or panics.
func (s *Session) guard(work func() error) (err error) {
	defer func() {
		if err != nil {
			err = sqlerr.From(err)
			s.recorder.failure = err
			s.Abort()
			s.recorder.failure = nil
		}
	}()
	defer sqlerr.Contain(&err)
	return work()
}

func (s *Session) commit(ctx context.Context) error {
	s.closeResults(false)
	defer s.rollback()
	if tx := s.state.Transaction(); tx.Stored.HasWork() || tx.Postponed != nil || tx.Lake.Changes != nil ||
		s.state.HasOnCommit {
		ctx, cancel := s.limited(ctx)
		defer cancel()
		st := s.newStatement(ctx, Params{})
		defer st.runner.Close()
		if err := st.commitStored(); err != nil {
			return err
		}
		if err := st.executor().EndTransaction(); err != nil {
			return err
		}
	}
	if err := s.state.Commit(ctx); err != nil {
		return err
	}
	s.keepHeldCursors()
	return nil
}

// rollback ends the transaction, if there is one, with its portals and results.
func (s *Session) rollback() {
	if tx := s.state.Transaction(); tx != nil {
		s.closePortals(func(p *Portal) bool { return p.tx == tx })
		s.closeResults(false)
		s.state.Rollback()
		s.ofSeveral = false
	}
}

func (s *Session) closeResults(keepPortals bool) {
	for result := range s.results {
		if keepPortals && result.ofPortal {
			continue
		}
		result.Close()
		result.err = sqlerr.New(sqlerr.InvalidCursorState, "the result was closed when its transaction ended")
	}
}

func (s *statement) control(node *ast.Transaction) (*Result, error) {
	switch node.Kind {
	case ast.Begin:
		return done("BEGIN"), s.beginBlock(node)
	case ast.StartTransaction:
		return done("START TRANSACTION"), s.beginBlock(node)
	case ast.Commit, ast.Rollback:
		return s.endBlock(node)
	case ast.SetTransaction:
		return done("SET"), s.tx.SetModes(node, "")
	case ast.SetSessionCharacteristics:
		return done("SET"), s.tx.SetModes(node, "default_")
	case ast.Savepoint:
		if len(s.session.results) == 0 {
			s.tx.Sweep() // What is garbage now could not be freed while the savepoint lasts.
		}
		return done("SAVEPOINT"), s.tx.Savepoint(node.Savepoint, s.session.portalsMade)
	case ast.Release:
		return done("RELEASE"), s.tx.Release(node.Savepoint)
	default:
		return done("ROLLBACK"), s.tx.RollbackTo(node.Savepoint, func(madeAfter int) {
			s.session.closePortals(func(p *Portal) bool { return p.serial > madeAfter })
		})
	}
}

func (s *statement) beginBlock(node *ast.Transaction) error {
	if s.tx.Status == InTransaction {
		s.notices.Warn(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress")
	}
	s.tx.Status = InTransaction
	return s.tx.SetModes(node, "")
}

func (s *statement) endBlock(node *ast.Transaction) (*Result, error) {
	tag := "ROLLBACK"
	if node.Kind == ast.Commit && s.tx.Status != Failed {
		tag = "COMMIT"
	}
	if s.tx.Status == Idle {
		if node.Chain {
			return nil, s.tx.RequireBlock(tag + " AND CHAIN")
		}
		s.notices.Warn(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress")
	}
	if tag == "ROLLBACK" {
		if s.session.rollback(); node.Kind == ast.Commit {
			s.record.End(history.NoRows, history.ErrRolledBack)
		}
	} else if err := s.holdCursors(); err != nil {
		s.session.rollback()
		return nil, err
	} else if err := s.session.commit(s.ctx); err != nil {
		return nil, err
	}
	if !node.Chain {
		return done(tag), nil
	}
	ended := s.tx.Settings
	s.tx = s.session.state.Begin()
	return done(tag), s.beginBlock(&ast.Transaction{
		Isolation: ended.Isolation(), ReadOnly: ended.ReadOnly(), ReadWrite: !ended.ReadOnly(),
	})
}

// inBlock reports whether the transaction holds more than this statement, by BEGIN or by one query's text.
func (s *statement) inBlock() bool { return s.tx.Status != Idle || s.session.ofSeveral }
