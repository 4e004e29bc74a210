package engine

import (
	"cmp"
	"errors"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// optimisticTries is how often a statement may lose a race before it keeps the other writers of the table waiting.
const optimisticTries = 2

// attempt runs a statement on tables, and runs it again if it has only come too late:
//
//   - A statement that is a whole transaction commits here, before it gives any result, and starts over if that fails
//     because of another's commit.
//   - Any other starts over on a later snapshot after a wait for a lock, unless that differs in what has been read.
func (s *statement) attempt(node ast.Statement) (*Result, error) {
	stored, temp := s.tx.Stored, s.tx.Temp
	isAlone := s.isLast && !s.inBlock() && !stored.HasSnapshot() && !temp.HasChanges() && !talksToClient(node)
	if !stored.HasSnapshot() {
		s.tx.TakeSnapshot()
		s.showSystem()
	}
	if s.names.TakesLocks, s.names.MayRefresh = true, len(s.session.results) == 0; s.names.MayRefresh {
		s.tx.Sweep()
	}
	marks, notices := [...]catalog.Mark{stored.Mark(), temp.Mark()}, len(s.notices.List)
	lakes := s.tx.Lake.Changes
	s.names.Listed.MayDefer = s.mayDefer(node)
	s.tx.NextStatement()
	for tries := 1; ; tries++ {
		s.executor().RenewTemporary()
		result, err := s.keepingRejects(node)
		if err == nil && isAlone && (stored.HasChanges() || s.tx.Lake.Changes != nil) {
			err = s.commitAlone(result)
		}
		conflict, isConflict := errors.AsType[*catalog.Conflict](err)
		if !isConflict && !errors.Is(err, resolve.ErrRefreshed) && !s.needsMoreFiles(err) {
			return result, err
		}
		stored.Undo(marks[0])
		temp.Undo(marks[1])
		if s.tx.Lake.Changes = lakes; isConflict {
			s.names.Listed.Forget()
		}
		s.names.ForgetTables()
		if isConflict && isAlone {
			err = s.startOver(conflict, tries)
		} else if !isConflict || s.names.Refresh() {
			err = s.canceled()
		}
		if err != nil {
			return nil, err
		}
		s.runner.Close()
		s.notices.List, s.caller.drawn = s.notices.List[:notices], nil
		s.showSystem()
	}
}

// talksToClient reports whether a statement exchanges data with the client as it runs, which it cannot do twice.
func talksToClient(node ast.Statement) bool {
	exchange, isCopy := node.(*ast.Copy)
	return isCopy && exchange.Stdio
}

// startOver gives a transaction that has lost so many times a new snapshot.
func (s *statement) startOver(conflict *catalog.Conflict, tries int) (err error) {
	s.tx.Stored.End()
	if s.tx.Writes = (session.Writes{}); tries >= optimisticTries && conflict.Table != 0 {
		err = s.tx.Stored.TakeTurn(conflict.Table, s.names.Wait())
	}
	s.tx.TakeSnapshot()
	return cmp.Or(err, s.canceled())
}

// commitAlone commits a statement, unless the client is to be told that it has failed.
func (s *statement) commitAlone(result *Result) error {
	if s.described != nil {
		if err := checkUnchanged(s.described, result.Columns); err != nil {
			return err
		}
	}
	return s.commitStored()
}

// commitStored commits what the transaction has done to the created tables. Nothing of it can fail after that.
func (s *statement) commitStored() error {
	err, hasLakes := s.runner.CheckPostponed(true), s.tx.Lake.Changes != nil
	if err == nil {
		err = s.tx.Lake.Commit(s.ctx, s.names.Folder())
	}
	if err == nil {
		err = s.tx.Stored.Commit(catalog.CommitOptions{
			Wait: s.names.Wait(), Serializable: s.tx.Settings.Isolation() == settings.Serializable,
			Check: s.runner.CheckMerged,
		})
		if err != nil && hasLakes {
			return session.PartlyCommitted(err)
		}
	}
	if err == nil {
		s.tx.Writes = session.Writes{}
	}
	return err
}

func (s *statement) lock(node *ast.Lock) error {
	if !s.inBlock() {
		return s.tx.RequireBlock("LOCK TABLE")
	}
	return s.executor().Lock(node)
}
