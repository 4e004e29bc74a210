// Package lake has what Delta and Iceberg tables share. It is an engine part, not supported API.
//
// Such a table is Parquet files and a log, which alone says which files and rows count. The log also has the columns,
// and bounds on each file's values. So a scan opens only the files that its filters leave:
//
//	log --(partitions, statistics)--> files --(deletions)--> a parquet.Table --> rows
package lake

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/prune"
)

// Column is a column of a table, with the way to find it in files.
type Column struct {
	storage.Column
	Mapping column.Mapping
	// Missing, if not nil, is its value in the files that lack it.
	Missing *types.Value
}

// Bounds gives what is certain of each of a table's columns in some rows.
type Bounds func(column int) prune.Bounds

// Test reports whether a scan may want any of some rows.
type Test func(Bounds) bool

// All is the test of a scan without filters.
func All(Bounds) bool { return true }

// File is a data file as the log has it.
type File interface {
	Object() objstore.Object
	// Rows returns how many it stores, or -1.
	Rows() int64
	Bounds(column int) prune.Bounds
	// Known returns the values of the partition's columns, by position.
	Known() (map[int]types.Value, error)
	// Deleted returns the positions of the rows that are deleted, or nil.
	Deleted(ctx context.Context, store objstore.Store) (*roaring.Bitmap, error)
	Equalities() []*Equality
}

// Source is one version of a table.
type Source struct {
	// Context is the statement's, under which scans are planned.
	Context context.Context
	Store   objstore.Store
	Name    string
	Columns []Column
	// ID differs between any two versions.
	ID string
	// Files returns those that pass a test, always in the same order.
	Files func(ctx context.Context, test Test) ([]File, error)
	// Survey returns the files from which estimates are drawn, and the number of rows if that is known, or else -1.
	Survey func() (files []File, rows float64)
	// Number, if not nil, gives the high part of a file's row IDs. The table then has the column [storage.RowID].
	Number func(File) int
	// NeedsIDs refuses a file whose columns have no IDs.
	NeedsIDs bool
}

// Table is a [storage.Table] over a source.
type Table struct {
	Source
	columns    []storage.Column
	parts      []storage.Part
	statistics func() storage.Statistics
}

// New returns a source's table. It reads nothing.
func New(source Source) *Table {
	t := &Table{Source: source, columns: Plain(source.Columns)}
	if source.Number != nil {
		t.columns = append(t.columns, storage.RowID)
	}
	t.statistics = sync.OnceValue(t.estimate)
	return t
}

// Plain returns columns as a scan has them. None is NOT NULL, since only other programs' care would make it so.
func Plain(columns []Column) []storage.Column {
	plain := make([]storage.Column, len(columns))
	for i, c := range columns {
		plain[i] = storage.Column{Name: c.Name, Type: c.Type}
	}
	return plain
}

// Name implements [storage.Table].
func (t *Table) Name() string { return t.Source.Name }

// Columns implements [storage.Table].
func (t *Table) Columns() []storage.Column { return t.columns }

// Statistics implements [storage.Table].
func (t *Table) Statistics() storage.Statistics { return t.statistics() }

// FileCount implements [storage.Scattered].
func (t *Table) FileCount() int {
	files, _ := t.Survey()
	return len(files)
}

// Version returns text that changes whenever the table does.
func (t *Table) Version() string { return t.ID }

// WithParts implements [storage.Nested].
func (t *Table) WithParts(parts []storage.Part) storage.Table {
	if t.parts != nil {
		return nil
	}
	wider := &Table{Source: t.Source, columns: storage.AppendParts(t.columns, parts), parts: parts}
	wider.statistics = sync.OnceValue(wider.estimate)
	return wider
}

// Damaged is the error for metadata that cannot be right.
func Damaged(path string, why error) error {
	if known, ok := errors.AsType[*sqlerr.Error](why); ok && !strings.HasPrefix(string(known.Code), "22") {
		return known
	}
	if errors.Is(why, context.Canceled) || errors.Is(why, context.DeadlineExceeded) {
		return why
	}
	return sqlerr.New(sqlerr.DataCorrupted, "could not read %q: %w", path, why)
}

// Immutable returns a file that a table lists, and that never changes.
func Immutable(path string, size int64, table string) objstore.Object {
	return objstore.Object{Path: path, Version: objstore.Version{Size: size, Lineage: "of " + table}}
}

// UpTo returns a string that is greater than any which starts with a prefix.
func UpTo(prefix string) types.Value { return types.Value{Bytes: prefix + "\xff"} }

// WithoutFileScheme returns the path of a file: URI, and any other path as it is.
func WithoutFileScheme(path string) string {
	if rest, found := strings.CutPrefix(path, "file:"); found && strings.HasPrefix(rest, "/") {
		return "/" + strings.TrimLeft(strings.TrimPrefix(rest, "//localhost/"), "/")
	}
	return path
}
