package session

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/lake/delta"
)

const maxSavepoints = 100_000

type savepoint struct {
	name                  string
	settings, afterCommit *settings.Values
	stored, temp          catalog.Mark
	portalsMade           int
	deferrals             deferrals
	lake                  map[string]*delta.Change
	// kept is the names and settings of this savepoint and those before it.
	kept Quota
}

// HasSavepoints reports whether the transaction can be rolled back in part.
func (t *Transaction) HasSavepoints() bool { return len(t.savepoints) > 0 }

// Savepoint marks the present moment, by which the session has made so many portals.
func (t *Transaction) Savepoint(name string, portalsMade int) error {
	if err := t.RequireBlock("SAVEPOINT"); err != nil {
		return err
	}
	if len(t.savepoints) >= maxSavepoints {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a transaction can have at most %d savepoints", maxSavepoints)
	}
	last := t.lastSavepoint()
	kept, bytes := last.kept, len(name)
	if t.Settings != last.settings {
		bytes += t.Settings.Size()
	}
	if err := kept.Take(bytes, "savepoints"); err != nil {
		return err
	}
	t.savepoints = append(t.savepoints, savepoint{
		name:     strings.Clone(name), // It is a part of the statement's text, which is not worth keeping.
		settings: t.Settings, afterCommit: t.afterCommit, lake: t.Lake.Changes,
		stored: t.Stored.Mark(), temp: t.Temp.Mark(), portalsMade: portalsMade, kept: kept, deferrals: t.deferrals,
	})
	return nil
}

// lastSavepoint returns the start of the transaction if there is none.
func (t *Transaction) lastSavepoint() savepoint {
	if !t.HasSavepoints() {
		return savepoint{}
	}
	return t.savepoints[len(t.savepoints)-1]
}

// Fail leaves the transaction waiting for a rollback. Nobody need wait for the locks that this is sure to give up.
func (t *Transaction) Fail() {
	t.Status = Failed
	t.Stored.Restore(t.lastSavepoint().stored)
}

// findSavepoint returns the index of the latest savepoint of that name.
func (t *Transaction) findSavepoint(command, name string) (int, error) {
	if err := t.RequireBlock(command); err != nil {
		return 0, err
	}
	for i, point := range slices.Backward(t.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepointSpecification, "savepoint \"%s\" does not exist", name)
}

// Release forgets a savepoint and those after it.
func (t *Transaction) Release(name string) error {
	i, err := t.findSavepoint("RELEASE SAVEPOINT", name)
	if err == nil {
		t.savepoints = t.savepoints[:i]
	}
	return err
}

// RollbackTo undoes all since a savepoint. It first has the portals that were made since then closed.
func (t *Transaction) RollbackTo(name string, closePortals func(madeAfter int)) error {
	i, err := t.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	point := t.savepoints[i]
	t.savepoints = t.savepoints[:i+1]
	t.Status, t.Settings, t.afterCommit = InTransaction, point.settings, point.afterCommit
	t.deferrals, t.Lake.Changes = point.deferrals, point.lake
	closePortals(point.portalsMade)
	t.Stored.Restore(point.stored)
	t.Temp.Restore(point.temp)
	return nil
}
