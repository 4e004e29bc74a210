// Package parquet reads Parquet files as a table. It is an engine part, not supported API.
//
// A scan avoids work at four levels:
//
//	file       a filter on its constant columns is false
//	row group  the footer's bounds, or a Bloom filter, show that a filter is false
//	page       the page index rules it out, no dictionary entry passes, or none of its
//	           rows is left: it is not even read
//	row        filters run one column after another, cheapest first, on dictionary
//	           entries where they can; other columns are decoded only for the survivors
//
// Package meta decodes metadata, encoding undoes encodings and compression,
// kernel has the loops over rows, and column makes vectors of pages.
package parquet

import (
	"context"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/prune"
)

// Table is a [storage.Table] over files as they were when it was made. A scan
// fails if it finds that one has changed.
type Table struct {
	name    string
	options Options
	files   []*tableFile
	// columns are those that files store, and then the rest of options.ConstantColumns.
	columns []storage.Column
	// conflicts has the error for each column to which the files give no common type.
	conflicts        map[int]error
	statistics       func() storage.Statistics
	overridesFolders bool
}

// tableFile is a file with what the table has learned of it.
type tableFile struct {
	format.File
	footer *footer
	// fields has the file's field for each column of the table, or nil.
	fields []*column.Field
	// constantColumns has the table's column for each of Constants.
	constantColumns []int
	missing         map[int]types.Value
}

// constant returns the value of a column that the file does not store.
func (f *tableFile) constant(index int) (value types.Value, isConstant bool) {
	if f.fields[index] != nil {
		return types.Null, false
	}
	if at := slices.Index(f.constantColumns, index); at >= 0 {
		return f.Constants[at], true
	}
	if value, isKnown := f.Known[index]; isKnown {
		return value, true
	}
	if value, isKnown := f.missing[index]; isKnown {
		return value, true
	}
	return types.Null, true
}

// New reads the files' footers and makes a table of them. Columns match by name: one
// that a file lacks is NULL there, and one whose types differ takes the widest.
func New(ctx context.Context, name string, files []format.File, options Options) (*Table, error) {
	t := &Table{name: name, options: options}
	var unknown []*tableFile
	for _, file := range files {
		f := &tableFile{File: file, footer: options.Cache.byPath(options.pathOf(file))}
		if t.files = append(t.files, f); f.footer == nil {
			unknown = append(unknown, f)
		}
	}
	err := objstore.Each(ctx, len(unknown), format.AreRemote(files), func(ctx context.Context, i int) error {
		if err := unknown[i].load(ctx, options); err != nil {
			return unknown[i].blame("", err)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := t.findColumns(); err != nil {
		return nil, err
	}
	t.statistics = sync.OnceValue(t.estimate)
	return t, nil
}

// pathOf returns the path by which a file that never changes is known, and nothing for any other.
func (o *Options) pathOf(file format.File) string {
	if o.Hot == nil {
		return ""
	}
	return file.Path
}

var footerBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (f *tableFile) load(ctx context.Context, options Options) error {
	scratch := footerBuffers.Get().(*[]byte)
	defer footerBuffers.Put(scratch)
	handle, err := f.open(ctx)
	if err != nil {
		return err
	}
	defer handle.Close()
	if *scratch, err = readFooter(handle, handle.Size(), *scratch); err != nil {
		return err
	}
	f.footer, err = options.Cache.decode(*scratch, handle.Size(), options.pathOf(f.File))
	return err
}

// deletedIn returns how many rows of a row group are deleted.
func (f *tableFile) deletedIn(group int) int64 {
	g := &f.footer.Groups[group]
	return storage.CountDeleted(f.Deleted, g.First, g.First+g.Rows)
}

// Name implements [storage.Table].
func (t *Table) Name() string { return t.name }

// Columns implements [storage.Table].
func (t *Table) Columns() []storage.Column { return t.columns }

// Statistics implements [storage.Table].
func (t *Table) Statistics() storage.Statistics { return t.statistics() }

// Bucketing implements [storage.Bucketed].
func (t *Table) Bucketing() (columns []int, buckets int) {
	return t.options.BucketColumns, t.options.Buckets
}

// Bounds returns what is certain of a scalar column in the table's first file, and its number of NULLs.
func (t *Table) Bounds(index int) (_ prune.Bounds, nulls int64) {
	return t.files[0].bounds(index, t.columns[index].Type)
}

func (f *tableFile) bounds(index int, as types.Type) (all prune.Bounds, nulls int64) {
	s := f.footer.summary(f.fields[index].Leaf, as)
	all = prune.Bounds{NoNulls: true, OnlyNulls: true, HasRange: true}
	for _, b := range s.bounds {
		all.NoNulls, all.MayHaveNaN = all.NoNulls && b.NoNulls, all.MayHaveNaN || b.MayHaveNaN
		if b.OnlyNulls {
			continue
		}
		all.HasRange = all.HasRange && b.HasRange
		if all.HasRange && (all.OnlyNulls || types.Compare(as, b.Min, all.Min) < 0) {
			all.Min = b.Min
		}
		if all.HasRange && (all.OnlyNulls || types.Compare(as, b.Max, all.Max) > 0) {
			all.Max = b.Max
		}
		all.OnlyNulls = false
	}
	all.HasRange = all.HasRange && !all.OnlyNulls
	return all, int64(s.whole.nulls)
}

// HaveIDs reports whether all files number their columns.
func (t *Table) HaveIDs() bool {
	return !slices.ContainsFunc(t.files, func(f *tableFile) bool { return !f.footer.HasIDs() })
}
