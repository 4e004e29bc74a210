package resolve

import (
	"cmp"
	"errors"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/catalog/locks"
)

// Wait returns how long the statement waits for a lock.
func (r *Resolver) Wait() locks.Wait {
	return locks.Wait{Context: r.Context, Timeout: r.Tx.Settings.LockTimeout}
}

// ErrRefreshed says that the snapshot has moved on while the statement was bound, so that it must start again.
var ErrRefreshed = errors.New("the snapshot was refreshed")

// Use waits for any LOCK that keeps the statement from using a relation in some mode. That may be nil.
func (r *Resolver) Use(relation *catalog.Relation, mode catalog.LockMode) error {
	if relation == nil || !r.TakesLocks || relation.Name.Schema == catalog.TempSchema {
		return nil
	}
	waited, err := r.Tx.Stored.Use(relation.ID, mode, r.Wait())
	if waited && err == nil && r.Refresh() {
		return ErrRefreshed
	}
	return err
}

// Refresh moves the snapshot up to the present, if nobody could tell that it was taken earlier.
func (r *Resolver) Refresh() (isDone bool) { return r.MayRefresh && r.Tx.Stored.Refresh() }

// rowLocker is a [bind.Locker].
type rowLocker struct {
	*catalog.RowLock
	wait locks.Wait
}

func (l rowLocker) Acquire() error { return l.RowLock.Acquire(l.wait) }

// rowLocking returns the Lock of a [bind.Relation].
func (r *Resolver) rowLocking(f Found, role uint64) func(ast.RowLock) (storage.Table, bind.Locker, error) {
	return func(lock ast.RowLock) (storage.Table, bind.Locker, error) {
		if f.Kind() == ast.View {
			return nil, nil, r.require(role, f, catalog.Update)
		}
		table, err := f.Changeable(ast.Table)
		if err := cmp.Or(err, r.require(role, f, catalog.Update), r.Use(table, catalog.RowShare)); err != nil {
			return nil, nil, err
		}
		tables, wait := r.Tx.CatalogOf(f.Name.Schema), r.Wait()
		if lock.SkipLocked {
			table = tables.Unlocked(table, lock.IsShared)
			wait.Refusal = catalog.ConflictOn(table) // Somebody has been quicker, so the statement starts again.
		} else if lock.NoWait {
			wait.Refusal = sqlerr.New(sqlerr.LockNotAvailable,
				"could not obtain lock on row in relation \"%s\"", f.Name.Name)
		}
		rows, err := tables.WithRowID(table)
		return rows, rowLocker{tables.NewRowLock(table, lock.IsShared), wait}, err
	}
}
