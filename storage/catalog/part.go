package catalog

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
)

// Part is some of a table's rows, all of one bucket. It is written once and never changed.
type Part struct {
	rows   int64
	bytes  int64
	bucket int

	// A part on disk has a file.
	file string

	// A part in memory has these.
	batches  []*vector.Batch
	summary  *Summary
	reserved *memory.Reservation

	// The committed versions from born up to, but without, died have the part. Both are 0 at first.
	born, died uint64
}

func countRows(parts []*Part) (rows int64) {
	for _, part := range parts {
		rows += part.rows
	}
	return rows
}

type partSet map[*Part]bool

func setOf(parts []*Part) partSet { return partSet{}.add(parts) }

func (s partSet) add(parts []*Part) partSet {
	for _, part := range parts {
		s[part] = true
	}
	return s
}

// without returns those of parts that are not in unwanted.
func without(parts []*Part, unwanted partSet) []*Part {
	return slices.DeleteFunc(slices.Clone(parts), func(part *Part) bool { return unwanted[part] })
}

// replace returns parts with added in the place of the first that is removed, or else at the end.
func replace(parts, removed, added []*Part) []*Part {
	gone := setOf(removed)
	at := slices.IndexFunc(parts, func(part *Part) bool { return gone[part] })
	if at < 0 {
		at = len(parts)
	}
	return slices.Insert(without(parts, gone), at, added...)
}

// medium is where a store keeps its parts: in memory or on disk.
type medium interface {
	// create starts a part, whose bucket is set. The part must be freed even if create fails.
	create(table *Definition, part *Part, working *memory.Account) (partWriter, error)
	// open makes a table of parts. It may have the further column [storage.RowID].
	open(table *Definition, parts []*Part, hasRowID bool) (storage.Table, error)
	free(part *Part)
	// save makes next the state that outlasts the process. If it fails, previous still is.
	save(previous, next *state, lastID uint64) error
	close() error
}

// partWriter fills one part.
type partWriter interface {
	write(batch *vector.Batch) error
	// full reports whether the part is large enough.
	full() bool
	// finish completes the part, and abandon gives it up. Exactly one is called.
	finish() error
	abandon()
}
