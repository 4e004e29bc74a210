package catalog

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

func conflict(kind, name string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update").
		WithDetail("Another transaction has changed %s \"%s\".", kind, name).
		WithHint("The transaction might succeed if retried.")
}

// resolver says what becomes of a relation that the transaction has changed, or that there is a conflict.
type resolver func(base, mine, theirs *Relation) (merged *Relation, ok bool)

// merge applies to theirs, the current state, the changes that lead from base to mine.
func merge(base, mine, theirs *state, resolve resolver) (*state, error) {
	next := theirs.clone()
	for _, name := range changedKeys(base.schemas, mine.schemas) {
		if theirs.schemas[name] != base.schemas[name] {
			return nil, conflict("schema", name)
		}
		put(next.schemas, name, mine.schemas[name])
	}
	for _, name := range changedKeys(base.relations, mine.relations) {
		merged, ok := resolve(base.relations[name], mine.relations[name], theirs.relations[name])
		if !ok {
			return nil, conflict("relation", name.Name)
		}
		put(next.relations, name, merged)
	}
	if theirs == base {
		return next, nil
	}
	return next, cmp.Or(next.checkSchemas(base, mine), next.checkSchemas(base, theirs), next.checkViews(mine, theirs))
}

// mergeRelation keeps both sides' rows, unless a side changed the definition or both replaced a part.
// If both truncated the table, the later one has its way, as it would have after waiting for a lock.
func (t *Transaction) mergeRelation(base, mine, theirs *Relation) (merged *Relation, ok bool) {
	if theirs == base {
		return mine, true
	}
	if base == nil || mine == nil || theirs == nil {
		return nil, false
	}
	if mine.Definition != base.Definition || theirs.Definition != base.Definition {
		return nil, false
	}
	scanned, truncations := t.scanned[base.ID], mine.truncations-base.truncations
	if mine.truncated != nil && !scanned {
		base = mine.truncated
	}
	iTruncated, theyTruncated := truncations > 0, theirs.truncations > base.truncations
	removed, added := without(base.Parts, setOf(mine.Parts)), without(mine.Parts, setOf(base.Parts))
	switch {
	case scanned && theyTruncated && (iTruncated || len(added) > 0):
		return nil, false // What I did rests on rows that they have replaced.
	case iTruncated && theyTruncated:
		removed = theirs.Parts
	}
	if len(without(removed, setOf(theirs.Parts))) > 0 {
		return nil, false
	}
	merged = theirs.withParts(replace(theirs.Parts, removed, added))
	merged.truncations += truncations
	if mine.analysis != base.analysis {
		merged.analysis = mine.analysis
	}
	return merged, true
}

// checkSchemas fails if a relation that one side has changed is no longer in the schema that it meant.
func (s *state) checkSchemas(base, side *state) error {
	for name, relation := range side.relations {
		if relation != base.relations[name] && s.schemas[name.Schema] != side.schemas[name.Schema] {
			return conflict("schema", name.Schema)
		}
	}
	return nil
}

// checkViews finds a view that the merge has broken: one that is whole on each side that has it.
func (s *state) checkViews(sides ...*state) error {
	broken := s.brokenViews()
	for i := 0; i < len(sides) && len(broken) > 0; i++ {
		// A stored database may hold a broken view, which must not stop every later commit.
		for id := range sides[i].brokenViews() {
			delete(broken, id)
		}
	}
	for _, name := range broken {
		return conflict("a relation under view", name.Name)
	}
	return nil
}

// brokenViews returns, by ID, the views that read a missing relation, one with more or fewer columns
// than it had, or themselves.
func (s *state) brokenViews() map[uint64]Name {
	byID := make(map[uint64]*Relation, len(s.relations))
	for _, relation := range s.relations {
		byID[relation.ID] = relation
	}
	broken, entered := map[uint64]Name{}, map[uint64]bool{}
	var isWhole func(*Relation) bool
	isWhole = func(r *Relation) bool {
		// A temporary view may read another store, and must not keep other sessions from dropping tables.
		if r.View == nil || r.Name.Schema == TempSchema {
			return true
		}
		if !entered[r.ID] {
			// It counts as broken while what it reads is checked, so a cycle stays so.
			entered[r.ID], broken[r.ID] = true, r.Name
			if !slices.ContainsFunc(r.View.Reads, func(read Reference) bool {
				target := byID[read.ID]
				return read.ID != 0 && (target == nil || len(target.Columns) != len(read.Columns) || !isWhole(target))
			}) {
				delete(broken, r.ID)
			}
		}
		_, isBroken := broken[r.ID]
		return !isBroken
	}
	for _, relation := range s.relations {
		isWhole(relation)
	}
	return broken
}

// checkReads fails if a name that was read in base means something else now.
func checkReads(read map[Name]bool, base, current *state) error {
	for name := range read {
		if base.relations[name] != current.relations[name] {
			return conflict("relation", name.Name)
		}
	}
	return nil
}

func changedKeys[K, V comparable](before, after map[K]V) []K {
	var keys []K
	for key, value := range after {
		if before[key] != value {
			keys = append(keys, key)
		}
	}
	for key := range before {
		if _, kept := after[key]; !kept {
			keys = append(keys, key)
		}
	}
	return keys
}

// put sets an entry, or removes it if value is zero.
func put[K, V comparable](entries map[K]V, key K, value V) {
	var zero V
	if entries[key] = value; value == zero {
		delete(entries, key)
	}
}
