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
// Package format decodes metadata, encoding undoes encodings and compression,
// kernel has the loops over rows, and column makes vectors of pages.
package parquet

import (
	"context"
	"io/fs"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/parquet/column"
	"github.com/stagecut/stagecut/storage/parquet/format"
)

// Table is a [storage.Table] over files as they were when it was made. A scan
// fails if it finds that one has changed.
type Table struct {
	name    string
	options Options
	files   []*tableFile
	// columns are those that files store, and then options.ConstantColumns.
	columns    []storage.Column
	statistics func() storage.Statistics
}

// tableFile is a file with what the table has learned of it.
type tableFile struct {
	File
	info   fs.FileInfo
	footer *footer
	// fields has the file's field for each stored column of the table, or nil.
	fields []*column.Field
}

// constant returns the value of a column that the file does not store.
func (f *tableFile) constant(index int) (value types.Value, isConstant bool) {
	if index >= len(f.fields) {
		return f.Constants[index-len(f.fields)], true
	}
	return types.Null, f.fields[index] == nil
}

// New reads the files' footers and makes a table of them. Columns match by name: one
// that a file lacks is NULL there, and one whose types differ takes the widest.
func New(ctx context.Context, name string, files []File, options Options) (*Table, error) {
	t := &Table{name: name, options: options, columns: options.Columns}
	var scratch []byte
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		f := &tableFile{File: file}
		if err := f.load(options.Cache, &scratch); err != nil {
			return nil, f.blame("", err)
		}
		t.files = append(t.files, f)
	}
	if options.Columns == nil {
		if err := t.mergeColumns(); err != nil {
			return nil, err
		}
	}
	for _, f := range t.files {
		if err := f.match(t.columns); err != nil {
			return nil, err
		}
	}
	t.columns = slices.Concat(t.columns, options.ConstantColumns)
	t.statistics = sync.OnceValue(t.estimate)
	return t, nil
}

func (f *tableFile) load(cache *Cache, scratch *[]byte) error {
	handle, info, err := f.open()
	if err != nil {
		return err
	}
	defer handle.Close()
	if *scratch, err = readFooter(handle, info.Size(), *scratch); err != nil {
		return err
	}
	f.info = info
	f.footer, err = cache.decode(*scratch, info.Size())
	return err
}

// mergeColumns lists the columns of all files, in the order in which they first appear.
func (t *Table) mergeColumns() error {
	type merged struct {
		index, required int
		// typedBy is the first file that gave the column a type.
		typedBy *tableFile
	}
	byName := map[string]*merged{}
	for _, f := range t.files {
		for _, field := range f.footer.Fields {
			if slices.ContainsFunc(t.options.ConstantColumns, func(c storage.Column) bool { return c.Name == field.Name }) {
				continue
			}
			m := byName[field.Name]
			if m == nil {
				m = &merged{index: len(t.columns)}
				byName[field.Name] = m
				t.columns = append(t.columns, storage.Column{Name: field.Name, Type: field.Type()})
			}
			c := &t.columns[m.index]
			if field.Shape == column.Scalar && field.Leaf.Repetition == format.Required {
				m.required++
				c.NotNull = m.required == len(t.files)
			}
			if !field.IsTyped() {
				continue
			}
			if m.typedBy == nil {
				m.typedBy, c.Type = f, field.Type()
			}
			wider, ok := column.Widen(c.Type, field.Type())
			if !ok {
				return sqlerr.New(sqlerr.DatatypeMismatch, "column %q is %s in Parquet file %q but %s in %q",
					c.Name, c.Type, m.typedBy.Name, field.Type(), f.Name)
			}
			c.Type = wider
		}
	}
	return nil
}

// match finds the file's field for each column.
func (f *tableFile) match(columns []storage.Column) error {
	f.fields = make([]*column.Field, len(columns))
	for i, c := range columns {
		field := f.footer.Field(c.Name)
		switch {
		case field == nil || !field.IsTyped() && field.Shape == column.Scalar:
		case field.CanBe(c.Type):
			f.fields[i] = field
		default:
			return f.blame(c.Name, sqlerr.New(sqlerr.DatatypeMismatch, "it is %s, not %s", field.Type(), c.Type))
		}
	}
	return nil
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
