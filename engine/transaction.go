package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/engine/tablecache"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Status is the state of a session's transaction, as the wire spells it.
type Status byte

// The states. An implicit transaction counts as Idle.
const (
	Idle          Status = 'I'
	InTransaction Status = 'T'
	Failed        Status = 'E'
)

// transaction is everything that a rollback undoes.
type transaction struct {
	status Status
	began  time.Time
	// ofSeveral says that the latest query's text held more than one statement.
	ofSeveral bool
	// settings are in force now; lasting lack what SET LOCAL changed.
	settings, lasting *settings.Values
	// stored, temp and registered hold the tables. The snapshot is taken when stored is first used.
	stored, temp, registered *catalog.Transaction
	savepoints               []savepoint
	// results are the results that still have rows, each of which may be reading tables.
	results map[*Result]struct{}
	// cached are the cached tables that the transaction has read.
	cached tablecache.Holds
}

type savepoint struct {
	name              string
	settings, lasting *settings.Values
	stored, temp      catalog.Mark
	portalsMade       int
	// kept is the names and settings of this savepoint and those before it.
	kept quota
}

// Status returns the state of the transaction.
func (s *Session) Status() Status {
	if s.tx == nil {
		return Idle
	}
	return s.tx.status
}

// Sync commits the implicit transaction. After BEGIN it does nothing.
func (s *Session) Sync() error {
	if s.tx == nil || s.tx.status != Idle {
		return nil
	}
	return s.guard(s.commit)
}

// Abort fails the transaction, for an error that arose outside the session.
func (s *Session) Abort() {
	defer s.rest()
	if s.Status() == Idle {
		s.rollback()
		return
	}
	// A rollback to a savepoint makes the cursors from before it usable again.
	s.tx.closeResults(len(s.tx.savepoints) > 0)
	s.tx.status = Failed
}

// begin returns the transaction, after starting an implicit one if there is none.
func (s *Session) begin() *transaction {
	if s.tx == nil {
		s.tx = &transaction{
			status: Idle, began: time.Now(), settings: s.settings, lasting: s.settings,
			stored: s.db.store.Begin(), temp: s.temp.Begin(), registered: s.db.registered.Begin(),
			results: map[*Result]struct{}{}, cached: tablecache.Holds{},
		}
	}
	return s.tx
}

func (s *Session) commit() error {
	tx := s.tx
	tx.closeResults(false)
	defer s.rollback()
	// Only the first commit can fail, since temporary tables have one writer and no files.
	if err := tx.stored.Commit(tx.settings.Isolation() == settings.Serializable); err != nil {
		return err
	}
	s.settings = tx.lasting
	s.keepHeldCursors()
	return tx.temp.Commit(false)
}

// rollback ends the transaction, and drops whatever of it was not committed.
func (s *Session) rollback() {
	if s.tx == nil {
		return
	}
	s.closePortals(func(p *Portal) bool { return p.tx == s.tx })
	s.tx.closeResults(false)
	s.db.cache.Release(s.tx.cached, func(id uint64) bool { return s.db.store.Has(id) || s.temp.Has(id) })
	s.tx.stored.End()
	s.tx.temp.End()
	s.tx.registered.End()
	s.tx = nil
}

func (t *transaction) closeResults(sparePortals bool) {
	for result := range t.results {
		if sparePortals && result.ofPortal {
			continue
		}
		result.Close()
		result.err = sqlerr.New(sqlerr.InvalidCursorState, "the result was closed when its transaction ended")
	}
}

// admit refuses, after an error, every statement that does not roll back.
func (t *transaction) admit(node ast.Statement) error {
	if t.status != Failed || node == nil {
		return nil
	}
	if control, ok := node.(*ast.Transaction); ok && slices.Contains([]ast.TransactionKind{ast.Commit, ast.Rollback, ast.RollbackTo}, control.Kind) {
		return nil
	}
	return sqlerr.New(sqlerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")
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
		return done("SET"), s.setModes(node, "")
	case ast.SetSessionCharacteristics:
		return done("SET"), s.setModes(node, "default_")
	case ast.Savepoint:
		return done("SAVEPOINT"), s.savepoint(node.Savepoint)
	case ast.Release:
		return done("RELEASE"), s.release(node.Savepoint)
	default:
		return done("ROLLBACK"), s.rollbackTo(node.Savepoint)
	}
}

func (s *statement) beginBlock(node *ast.Transaction) error {
	if s.tx.status == InTransaction {
		s.warn(sqlerr.ActiveSQLTransaction, "there is already a transaction in progress")
	}
	s.tx.status = InTransaction
	return s.setModes(node, "")
}

// setModes sets the isolation level and access mode, or with the prefix "default_" their defaults.
func (s *statement) setModes(node *ast.Transaction, prefix string) error {
	if node.Isolation != "" {
		if err := s.assign(prefix+settings.Isolation, node.Isolation, false); err != nil {
			return err
		}
	}
	if node.ReadOnly || node.ReadWrite {
		return s.assign(prefix+settings.ReadOnly, settings.OnOff(node.ReadOnly), false)
	}
	return nil
}

func (s *statement) endBlock(node *ast.Transaction) (*Result, error) {
	tag := "ROLLBACK"
	if node.Kind == ast.Commit && s.tx.status != Failed {
		tag = "COMMIT"
	}
	if s.tx.status == Idle {
		if node.Chain {
			return nil, s.requireBlock(tag + " AND CHAIN")
		}
		s.warn(sqlerr.NoActiveSQLTransaction, "there is no transaction in progress")
	}
	if tag == "ROLLBACK" {
		s.session.rollback()
	} else if err := s.holdCursors(); err != nil {
		s.session.rollback()
		return nil, err
	} else if err := s.session.commit(); err != nil {
		return nil, err
	}
	if !node.Chain {
		return done(tag), nil
	}
	ended := s.tx.settings
	s.tx = s.session.begin()
	return done(tag), s.beginBlock(&ast.Transaction{Isolation: ended.Isolation(), ReadOnly: ended.ReadOnly(), ReadWrite: !ended.ReadOnly()})
}

func (s *statement) requireBlock(command string) error {
	if s.tx.status == Idle {
		return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
	}
	return nil
}

func (s *statement) savepoint(name string) error {
	if err := s.requireBlock("SAVEPOINT"); err != nil {
		return err
	}
	tx := s.tx
	if len(tx.savepoints) >= maxSavepoints {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a transaction can have at most %d savepoints", maxSavepoints)
	}
	var last savepoint
	if len(tx.savepoints) > 0 {
		last = tx.savepoints[len(tx.savepoints)-1]
	}
	kept, bytes := last.kept, len(name)
	if tx.settings != last.settings {
		bytes += tx.settings.Size()
	}
	if err := kept.take(bytes, "savepoints"); err != nil {
		return err
	}
	// The name is a part of the statement's text, which is not worth keeping.
	point := savepoint{strings.Clone(name), tx.settings, tx.lasting, tx.stored.Mark(), tx.temp.Mark(), s.session.portalsMade, kept}
	tx.savepoints = append(tx.savepoints, point)
	return nil
}

// findSavepoint returns the index of the latest savepoint of that name.
func (s *statement) findSavepoint(command, name string) (int, error) {
	if err := s.requireBlock(command); err != nil {
		return 0, err
	}
	for i, point := range slices.Backward(s.tx.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepointSpecification, "savepoint \"%s\" does not exist", name)
}

func (s *statement) release(name string) error {
	i, err := s.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		s.tx.savepoints = s.tx.savepoints[:i]
	}
	return err
}

func (s *statement) rollbackTo(name string) error {
	i, err := s.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	tx, point := s.tx, s.tx.savepoints[i]
	tx.savepoints = tx.savepoints[:i+1]
	tx.status, tx.settings, tx.lasting = InTransaction, point.settings, point.lasting
	s.session.closePortals(func(p *Portal) bool { return p.serial > point.portalsMade })
	tx.stored.Restore(point.stored)
	tx.temp.Restore(point.temp)
	return nil
}

// sweep frees the rows that the transaction wrote and has replaced since, unless
// a savepoint or an open result may still need them.
func (t *transaction) sweep() {
	if len(t.savepoints) == 0 && len(t.results) == 0 {
		t.stored.Sweep()
		t.temp.Sweep()
	}
}
