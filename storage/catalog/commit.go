package catalog

import (
	"cmp"

	"github.com/stagecut/stagecut/storage/catalog/locks"
)

// CommitOptions say how a transaction commits.
type CommitOptions struct {
	// Wait is for rows that others have locked.
	Wait locks.Wait
	// Serializable makes it fail when something that the transaction read has changed since.
	Serializable bool
	// Check, if not nil, may refuse the step from the current state to the next. It is called only if others have
	// committed since the snapshot, and nobody commits while it runs.
	Check func(current, next *State) error
}

// HasWork reports whether a commit would do anything.
func (t *Transaction) HasWork() bool { return t.HasChanges() || t.hasCounted.Load() }

// Commit makes the changes visible and lasting, or else none of them. End must follow.
func (t *Transaction) Commit(options CommitOptions) error {
	if !t.HasWork() {
		return nil
	}
	changed, err := t.commit(options)
	if err == nil {
		t.End()
		t.store.tidy(options.Wait.Context, changed)
	}
	return err
}

// commit returns the tables that it has changed.
func (t *Transaction) commit(options CommitOptions) ([]*Relation, error) {
	s := t.store
	s.committing.Lock()
	defer s.committing.Unlock()
	if !t.HasChanges() {
		return nil, t.publish(s.current)
	}
	if err := t.claimWrites(options.Wait); err != nil {
		return nil, err
	}
	current := s.current
	next, err := t.merge(current)
	if options.Serializable {
		err = cmp.Or(t.checkReads(current), err)
	}
	if err == nil && options.Check != nil && current != t.base {
		err = options.Check(current, next)
	}
	if err != nil {
		return nil, err
	}
	return next.ChangedTables(current), t.publish(next)
}

// Overwrite is Commit without conflicts: each relation that the transaction changed becomes as it left it.
func (t *Transaction) Overwrite() error {
	s := t.store
	s.committing.Lock()
	defer s.committing.Unlock()
	next := s.current
	for _, id := range t.state.changedSince(t.base) {
		mine := t.state.ByID(id)
		if old := next.Relation(cmp.Or(mine, t.base.ByID(id)).Name); old != nil {
			next = next.without(old.ID)
		}
		if mine != nil {
			next = next.with(mine)
		}
	}
	return t.publish(next)
}

// publish saves a state and makes it the current one. The caller holds the store's committing.
func (t *Transaction) publish(next *State) error {
	s := t.store
	before, version := s.pin()
	defer s.unpin(version)
	moved := s.takeMoved()
	if err := s.medium.save(step{before, next, s.lastID.Load(), moved}); err != nil {
		s.noteMoved(moved...)
		return err
	}
	born := next.partsSince(before)
	for _, part := range born {
		delete(t.written, part)
	}
	s.replaceCurrent(next, born, before.partsSince(next))
	return nil
}
