// Package catalog holds created schemas, tables and views, and the transactions
// that change them. It is an engine part, not supported API.
//
// Everything is immutable: a state names relations, a table lists parts, and a part
// is a Parquet file or some batches in memory.
//
//	Store --current--> state --> Relation --> Part
//	Transaction --base--> state        (shared with the store and with other readers)
//	            --state-> state        (base with its own changes)
//
// So a snapshot or a savepoint is a pointer. A commit merges the difference between
// base and state into the current state (merge.go) and, on disk, replaces one manifest
// (disk.go). A part is freed when no open transaction can see it (store.go).
package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/storage"
)

// The schemas that exist from the start.
const (
	PublicSchema = "public"
	TempSchema   = "pg_temp"
)

// MaxBuckets is the most buckets that a table can have.
const MaxBuckets = 4096

// Name is the full name of a table or a view.
type Name struct{ Schema, Name string }

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Schema, other.Schema), cmp.Compare(n.Name, other.Name))
}

// Definition is what CREATE says of a table or a view. It never changes once it is in a catalog.
type Definition struct {
	// ID outlasts renames. It is never used for another relation.
	ID      uint64
	Name    Name
	Columns []storage.Column
	// BucketColumns and Buckets say how a table is hash-partitioned. Buckets is 0 if it is not.
	BucketColumns []int
	Buckets       int
	// View is nil for a table.
	View *View

	// fields are the columns' names in the table's files, which a rename leaves alone.
	fields []string
}

// ColumnNames returns the names of the columns.
func (d *Definition) ColumnNames() []string {
	names := make([]string, len(d.Columns))
	for i, column := range d.Columns {
		names[i] = column.Name
	}
	return names
}

// View is the query of a view.
type View struct {
	Text  string
	Reads []Reference
}

// Reference is what a name in a view's text meant when the view was made.
type Reference struct {
	// Written has no schema if the text gave none.
	Written Name
	// ID is 0 for a table that is not in the catalog.
	ID      uint64
	Columns []string
}

// Relation is one state of a table or a view.
type Relation struct {
	*Definition
	Parts []*Part

	analysis *analysis
	// truncations counts how often the table was emptied, so that a commit can tell that from an empty table.
	truncations int
	// truncated is set only before a commit: it is the committed table that TRUNCATE found, if that was
	// later than the transaction's snapshot.
	truncated *Relation
}

// Rows returns the number of rows in a table.
func (r *Relation) Rows() int64 { return countRows(r.Parts) }

// Bytes returns the size of a table's parts.
func (r *Relation) Bytes() (bytes int64) {
	for _, part := range r.Parts {
		bytes += part.bytes
	}
	return bytes
}

// Reads reports whether r is a view that names the relation with that ID.
func (r *Relation) Reads(id uint64) bool {
	return r.View != nil && slices.ContainsFunc(r.View.Reads, func(read Reference) bool { return read.ID == id })
}

func (r *Relation) withParts(parts []*Part) *Relation {
	changed := *r
	changed.Parts = parts
	return &changed
}

// state is the whole catalog at one moment.
type state struct {
	// schemas holds each schema's ID.
	schemas   map[string]uint64
	relations map[Name]*Relation
}

func newState(schema string, id uint64) *state {
	return &state{schemas: map[string]uint64{schema: id}, relations: map[Name]*Relation{}}
}

func (s *state) clone() *state {
	return &state{schemas: maps.Clone(s.schemas), relations: maps.Clone(s.relations)}
}

func (s *state) byID(id uint64) *Relation {
	for _, relation := range s.relations {
		if relation.ID == id {
			return relation
		}
	}
	return nil
}

// sorted returns the relations in order of name.
func (s *state) sorted() []*Relation {
	return slices.SortedFunc(maps.Values(s.relations), func(a, b *Relation) int { return a.Name.compare(b.Name) })
}

func (s *state) parts() partSet {
	parts := partSet{}
	for _, relation := range s.relations {
		parts.add(relation.Parts)
	}
	return parts
}
