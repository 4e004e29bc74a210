package catalog

import (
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
	return next, next.checkReferences()
}

// mergeRelation keeps both sides' rows, unless a side changed the definition or both replaced a part.
func mergeRelation(base, mine, theirs *Relation) (merged *Relation, ok bool) {
	if theirs == base {
		return mine, true
	}
	if base == nil || mine == nil || theirs == nil || mine.Definition != base.Definition || theirs.Definition != base.Definition {
		return nil, false
	}
	removed, added := without(base.Parts, setOf(mine.Parts)), without(mine.Parts, setOf(base.Parts))
	if len(without(removed, setOf(theirs.Parts))) > 0 {
		return nil, false
	}
	merged = theirs.withParts(replace(theirs.Parts, removed, added))
	if mine.analysis != base.analysis {
		merged.analysis = mine.analysis
	}
	return merged, true
}

// checkReferences finds what one transaction dropped while another built on it.
func (s *state) checkReferences() error {
	exists := make(map[uint64]bool, len(s.relations))
	for name, relation := range s.relations {
		if s.schemas[name.Schema] == 0 {
			return conflict("schema", name.Schema)
		}
		exists[relation.ID] = true
	}
	for name, relation := range s.relations {
		// A temporary view may read another store, and must not keep other sessions from dropping tables.
		if relation.View == nil || name.Schema == TempSchema {
			continue
		}
		if i := slices.IndexFunc(relation.View.Reads, func(read Reference) bool { return read.ID != 0 && !exists[read.ID] }); i >= 0 {
			return conflict("relation", relation.View.Reads[i].Written.Name)
		}
	}
	return nil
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
