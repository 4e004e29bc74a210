package catalog

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Conflict is the cause of a failure that only another transaction's commit has led to, so that a new attempt may
// succeed.
type Conflict struct {
	message string
	// Table is the one whose rows both have changed, or 0.
	Table uint64
}

func (c *Conflict) Error() string { return c.message }

// AsConflict returns an error like another, whose cause is a [Conflict] over a table.
func AsConflict(like *sqlerr.Error, table uint64) *sqlerr.Error {
	err := sqlerr.New(like.Code, "%w", &Conflict{like.Message, table})
	err.Detail, err.Hint = like.Detail, like.Hint
	return err.Of(like.Schema, like.Table, like.Constraint)
}

// ConflictOn returns the error that says that another transaction has changed an object.
func ConflictOn(object Object) error {
	k, table := object.keys()[0], uint64(0)
	if k.class == relationClass {
		table = object.ObjectID()
	}
	return AsConflict(sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
		WithDetail("Another transaction has changed %s \"%s\".", k.class, k.Name.Name).
		WithHint("The transaction might succeed if retried."), table)
}

// merge applies to theirs, the current state, the changes that lead from the transaction's base to its state.
func (t *Transaction) merge(theirs *State) (*State, error) {
	base, mine := t.base, t.state
	next, ids := theirs, mine.changedSince(base)
	var merged []Object
	for _, id := range ids {
		object, ok := t.mergeObject(base.Object(id), mine.Object(id), theirs.Object(id))
		if !ok {
			return nil, ConflictOn(cmp.Or(mine.Object(id), base.Object(id)))
		}
		if object == nil {
			next = next.without(id)
		} else {
			merged = append(merged, object)
		}
	}
	next, clash := next.withAll(merged)
	if clash != nil {
		return nil, ConflictOn(clash)
	}
	if theirs == base || !slices.ContainsFunc(ids, func(id uint64) bool {
		return isRedefined(base.Object(id), mine.Object(id))
	}) {
		return next, nil
	}
	return next, cmp.Or(checkNeeds(base, mine, theirs), checkNeeds(base, theirs, mine))
}

// mergeObject says what becomes of an object that the transaction has changed. Any version may be nil.
func (t *Transaction) mergeObject(base, mine, theirs Object) (merged Object, ok bool) {
	b, isRelation := base.(*Relation)
	m, _ := mine.(*Relation)
	th, _ := theirs.(*Relation)
	switch {
	case theirs == base && m != nil && m.truncated == nil, !isRelation:
		return mine, theirs == base
	case m == nil || th == nil:
		return nil, m == nil && !th.DiffersFrom(b)
	case m.Definition != b.Definition && th.Definition != b.Definition,
		m.excludes(b) && th.writes != b.writes, th.excludes(b) && m.writes != b.writes:
		return nil, false
	}
	result := *th
	if m.Definition != b.Definition {
		result.Definition, result.Counter = m.Definition, m.Counter
	}
	if m.analysis != b.analysis {
		result.analysis = m.analysis
	}
	result.writes, result.truncations = th.writes+m.writes-b.writes, th.truncations+m.truncations-b.truncations
	result.Segments, ok = t.mergeRows(b, m, th)
	return &result, ok
}

// excludes reports whether rows that were written for an earlier definition cannot be taken over.
func (r *Relation) excludes(before *Relation) bool {
	return r.shape != before.shape || r.Name != before.Name
}

// mergeRows keeps both sides' new rows, unless both have deleted the same old one.
// If both truncated the table, the later one has its way, as it would have after waiting for a lock.
func (t *Transaction) mergeRows(base, mine, theirs *Relation) (merged []Segment, ok bool) {
	_, isScanned := t.scanned[base.ID]
	added, iTruncated := mine.segmentsSince(base), mine.truncations > base.truncations
	if mine.truncated != nil && !isScanned {
		base = mine.truncated
	}
	switch theyTruncated := theirs.truncations > base.truncations; {
	case isScanned && theyTruncated && (iTruncated || len(added) > 0):
		return nil, false // What I did rests on rows that they have replaced.
	case iTruncated && (theyTruncated || theirs.writes == base.writes):
		return added, true
	}
	deleted, areAll := base.lostBy(mine).latest()
	return append(withoutRows(theirs.Segments, deleted), added...), areAll && theirs.has(deleted)
}

// checkNeeds fails if what one side has defined rests on something that the other has dropped or reshaped.
func checkNeeds(base, side, other *State) error {
	for _, id := range side.changedSince(base) {
		object := side.Object(id)
		if object == nil || !isRedefined(base.Object(id), object) {
			continue
		}
		needs := append(object.needs(), rolesIn(object)...)
		if schema := side.Schema(NameOf(object).Schema); schema != nil {
			needs = append(needs, schema.ID)
		}
		for _, needed := range needs {
			if was := base.Object(needed); was != nil && !stillServes(was, other.Object(needed)) {
				return ConflictOn(was)
			}
		}
	}
	return nil
}

func stillServes(was, now Object) bool {
	switch now := now.(type) {
	case *Relation:
		return now.shape == was.(*Relation).shape
	case *Schema:
		return now.Name == was.(*Schema).Name
	case *Enum:
		return now.Labels == was.(*Enum).Labels
	case *Role, *Function:
		return true
	}
	return false
}

// checkReads fails if a name that the transaction has looked up means something else now.
func (t *Transaction) checkReads(current *State) error {
	for name := range t.read {
		if was, now := t.base.Relation(name), current.Relation(name); was.DiffersFrom(now) {
			return ConflictOn(cmp.Or(was, now))
		}
	}
	return nil
}
