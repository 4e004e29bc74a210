package session

import (
	"maps"
	"slices"

	"github.com/stagecut/stagecut/storage/catalog"
)

// Touch is what has been done to a table, as far as that decides which constraints could be broken.
type Touch struct {
	Inserted, Deleted bool
	// Fields are those of the columns that updates have set.
	Fields []string
	// IsUpsert says that rows were inserted because their keys were absent.
	IsUpsert bool
	// IsReplaced says that all rows went at once, and may have had other columns.
	IsReplaced bool
}

// Sets reports whether an update has set any of some fields.
func (t Touch) Sets(fields []string) bool {
	return slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(t.Fields, field) })
}

// Writes is what a transaction's constraints must be checked against at its end. A rollback to a savepoint leaves it as
// it is, since checking too much does no harm.
type Writes struct {
	// Touched is by table, and Postponed has the constraints that a statement has left unchecked.
	Touched   map[uint64]Touch
	Postponed map[uint64]bool
}

// Touch adds to what is known of a table.
func (w *Writes) Touch(id uint64, more Touch) {
	if w.Touched == nil {
		w.Touched = map[uint64]Touch{}
	}
	t := w.Touched[id]
	fields := append(t.Fields, more.Fields...) //nolint:gocritic // The list is the map's own.
	slices.Sort(fields)
	w.Touched[id] = Touch{t.Inserted || more.Inserted, t.Deleted || more.Deleted, slices.Compact(fields),
		t.IsUpsert || more.IsUpsert, t.IsReplaced || more.IsReplaced}
}

// deferrals is what SET CONSTRAINTS has said: of single constraints by ID, and of all under 0. It never changes.
type deferrals map[uint64]bool

// Defer is SET CONSTRAINTS for some, or for all if there are none.
func (t *Transaction) Defer(ids []uint64, isDeferred bool) {
	next := deferrals{}
	if ids == nil {
		ids = []uint64{0}
	} else {
		maps.Copy(next, t.deferrals)
	}
	for _, id := range ids {
		next[id] = isDeferred
	}
	t.deferrals = next
}

// IsDeferred reports whether a constraint, which may be nil, waits for the commit.
func (t *Transaction) IsDeferred(c *catalog.Constraint) bool {
	if c == nil || !c.Deferrable {
		return false
	}
	for _, id := range [...]uint64{c.ID, 0} {
		if isDeferred, isSet := t.deferrals[id]; isSet {
			return isDeferred
		}
	}
	return c.Deferred
}

// Postpones is IsDeferred, and notes that the check is owed.
func (t *Transaction) Postpones(c *catalog.Constraint) bool {
	if !t.IsDeferred(c) {
		return false
	}
	if t.Postponed == nil {
		t.Postponed = map[uint64]bool{}
	}
	t.Postponed[c.ID] = true
	return true
}
