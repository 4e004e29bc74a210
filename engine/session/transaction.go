package session

import (
	"slices"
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

// Transaction is everything that a rollback undoes.
type Transaction struct {
	Status Status
	Began  time.Time
	// Settings are in force now. afterCommit lack what SET LOCAL changed.
	Settings, afterCommit *settings.Values
	// Stored, Temp and Registered hold the tables.
	Stored, Temp, Registered *catalog.Transaction
	// Cached are the cached tables that the transaction has read.
	Cached tablecache.Holds
	Writes
	Lake Lake

	state      *State
	savepoints []savepoint
	deferrals  deferrals
}

// Admit refuses, after an error, every statement that does not roll back.
func (t *Transaction) Admit(node ast.Statement) error {
	if t.Status != Failed || node == nil {
		return nil
	}
	if control, ok := node.(*ast.Transaction); ok &&
		slices.Contains([]ast.TransactionKind{ast.Commit, ast.Rollback, ast.RollbackTo}, control.Kind) {
		return nil
	}
	return sqlerr.New(sqlerr.InFailedSQLTransaction,
		"current transaction is aborted, commands ignored until end of transaction block")
}

// RequireBlock refuses a command outside BEGIN.
func (t *Transaction) RequireBlock(command string) error {
	if t.Status == Idle {
		return sqlerr.New(sqlerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
	}
	return nil
}

// CatalogOf returns the catalog that holds a schema.
func (t *Transaction) CatalogOf(schema string) *catalog.Transaction {
	if schema == catalog.TempSchema {
		return t.Temp
	}
	return t.Stored
}

// Relations returns every created table and view.
func (t *Transaction) Relations() []*catalog.Relation {
	return append(t.Temp.View().Relations(), t.Stored.View().Relations()...)
}

// ByID returns the created relation that has an ID, or nil.
func (t *Transaction) ByID(id uint64) *catalog.Relation {
	if relation := t.Stored.ByID(id); relation != nil {
		return relation
	}
	return t.Temp.ByID(id)
}

// TakeSnapshot fixes which created and registered tables the transaction sees, unless that is done.
func (t *Transaction) TakeSnapshot() {
	t.Stored.TakeSnapshot()
	t.Registered.TakeSnapshot()
}

// DropSnapshot undoes TakeSnapshot, in a transaction that has run nothing.
func (t *Transaction) DropSnapshot() {
	t.Stored.DropSnapshot()
	t.Registered.End()
}

// Sweep frees the rows that the transaction wrote and has replaced since, as far as no savepoint needs them.
// Nothing may still read them.
func (t *Transaction) Sweep() {
	last := t.lastSavepoint()
	t.Stored.Sweep(last.stored)
	t.Temp.Sweep(last.temp)
}

// NextStatement says that a statement on tables begins.
func (t *Transaction) NextStatement() {
	t.Stored.NextStatement()
	t.Temp.NextStatement()
}
