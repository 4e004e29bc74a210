// Package csv reads delimited text files as a table, and reads and writes the text
// and CSV formats of COPY. It is an engine part, not supported API.
//
// [New] looks at the start of each file to settle what the options leave open:
//
//	detect.go   the delimiter
//	header.go   a title, a header, the names
//	sample.go   the types, by package field
//
// A scan then cuts large files into ranges (scan.go). Package record cuts each range into
// fields, and package field converts those that the query uses (read.go). Whatever could
// be read in two ways is an error that names the line and the option that decides it.
package csv

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/csv/field"
	"github.com/stagecut/stagecut/storage/csv/record"
)

// Options say how files make a table. The zero value takes everything from the files.
type Options struct {
	// Named are the options that the user gave read_csv.
	Named []Option
	// ConstantColumns follow the others and have one value per file, as Hive's folders
	// give them. Each hides a column of the same name in the files.
	ConstantColumns []storage.Column
}

// Table is a [storage.Table] over files as they were when it was made. A scan
// fails if it finds that one has changed.
type Table struct {
	name  string
	files []*textFile
	// columns are those that files store, and then the constant ones.
	columns []storage.Column
}

// textFile is a file with what the table has learned of it.
type textFile struct {
	source
	dialect record.Dialect
	// start is where the rows begin, and while the file is inspected, what is left to inspect.
	start place
	// width is the number of fields in a row. One beyond the names must be empty.
	width    int
	names    []string
	readings []field.Reading
	// fields has the file's field for each stored column of the table, or -1.
	fields []int
	// rows is an estimate, and so are lengths, the mean bytes of each field, if the file was sampled.
	rows    float64
	lengths []float64
	// isCopy says that errors are worded as COPY's, and whole that the file must not be cut.
	isCopy, whole bool
}

// constant returns the value of a column that the file does not store.
func (f *textFile) constant(index int) (value types.Value, isConstant bool) {
	if index >= len(f.fields) {
		return f.Constants[index-len(f.fields)], true
	}
	return types.Null, f.fields[index] < 0
}

// weight estimates the bytes of text that the file's rows take.
func (f *textFile) weight() int64 {
	if f.compression != uncompressed {
		return f.info.Size() * usualCompression
	}
	return max(f.info.Size()-f.start.offset, 0)
}

// New samples the files and makes a table of them. Columns match by name: one that a
// file lacks is NULL there, and one whose types differ takes a type that holds both.
func New(ctx context.Context, name string, files []File, options Options) (*Table, error) {
	s, err := newSettings(options.Named)
	if err != nil {
		return nil, err
	}
	t := &Table{name: name}
	for _, file := range files {
		f := &textFile{source: newSource(file, s.compression, s.encoding)}
		if err := s.inspect(ctx, f, s.sampleRowsOf(len(files))); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			return nil, f.blame(f.start.lines, err)
		}
		if f.width > 0 {
			t.files = append(t.files, f)
		}
	}
	if err := t.mergeColumns(options.ConstantColumns); err != nil {
		return nil, err
	}
	if len(t.files) == 0 {
		if len(s.names) == 0 && len(files) > 0 {
			return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "could not read CSV file %q: it is empty", files[0].Name).
				WithHint("Give names or columns to read it as a table without rows.")
		}
		for _, name := range distinctNames(slices.Clone(s.names)) {
			t.columns = append(t.columns, storage.Column{Name: name})
		}
	}
	if err := t.settleTypes(s); err != nil {
		return nil, err
	}
	t.columns = slices.Concat(t.columns, options.ConstantColumns)
	return t, nil
}

// mergeColumns lists the columns of all files, in the order in which they first appear.
// A name matches in any case, unless the file has it in several.
func (t *Table) mergeColumns(constants []storage.Column) error {
	byName := map[string]int{}
	for _, f := range t.files {
		spellings := map[string]int{}
		for _, name := range f.names {
			spellings[strings.ToLower(name)]++
		}
		f.fields = slices.Repeat([]int{-1}, len(t.columns))
		for i, name := range f.names {
			if slices.ContainsFunc(constants, func(c storage.Column) bool { return c.Name == name }) {
				continue
			}
			key := strings.ToLower(name)
			if spellings[key] > 1 {
				key = name
			}
			index, known := byName[name]
			if !known {
				index, known = byName[key]
			}
			if !known {
				index, byName[key], byName[name] = len(t.columns), len(t.columns), len(t.columns)
				t.columns, f.fields = append(t.columns, storage.Column{Name: name}), append(f.fields, -1)
			}
			f.fields[index], t.columns[index].Type = i, field.Widen(t.columns[index].Type, f.readings[i].Type)
		}
		if len(t.columns) > record.MaxFields {
			return sqlerr.New(sqlerr.TooManyColumns, "the CSV files have more columns than the limit of %d", record.MaxFields)
		}
	}
	for _, f := range t.files {
		f.fields = append(f.fields, slices.Repeat([]int{-1}, len(t.columns)-len(f.fields))...)
	}
	return nil
}

// settleTypes applies the declared types, and tells each file what its fields must become.
func (t *Table) settleTypes(s *settings) error {
	declared := make([]types.Type, len(t.columns))
	for index, d := range s.declared {
		if d.name != "" {
			if index = t.find(d.name); index < 0 {
				return sqlerr.New(sqlerr.UndefinedColumn, `column %q of option "types" does not exist in %q`, d.name, t.name)
			}
		} else if index >= len(t.columns) {
			return sqlerr.New(sqlerr.InvalidParameterValue, "%q has %d columns, but %d types are given", t.name, len(t.columns), len(s.declared))
		}
		declared[index] = d.as
	}
	for index := range t.columns {
		c, rules := &t.columns[index], field.Inferred
		if declared[index].Kind != types.Unknown {
			c.Type, rules = declared[index], field.Declared
		} else if s.allText || c.Type.Kind == types.Unknown {
			c.Type = types.Of(types.Text)
		}
		for _, f := range t.files {
			if i := f.fields[index]; i >= 0 {
				f.readings[i].Type, f.readings[i].Rules = c.Type, rules
			}
		}
	}
	return nil
}

// find returns the column with a name, or else with that name in another case, or -1.
func (t *Table) find(name string) int {
	exact := slices.IndexFunc(t.columns, func(c storage.Column) bool { return c.Name == name })
	similar := slices.IndexFunc(t.columns, func(c storage.Column) bool { return strings.EqualFold(c.Name, name) })
	return cmp.Or(exact+1, similar+1) - 1
}

// Name implements [storage.Table].
func (t *Table) Name() string { return t.name }

// Columns implements [storage.Table].
func (t *Table) Columns() []storage.Column { return t.columns }

// Statistics implements [storage.Table].
func (t *Table) Statistics() (statistics storage.Statistics) {
	statistics.Widths = make([]float64, len(t.columns))
	for _, f := range t.files {
		statistics.Rows += f.rows
		for index, i := range f.fields {
			if i >= 0 && f.lengths != nil {
				statistics.Widths[index] = max(statistics.Widths[index], f.lengths[i])
			}
		}
	}
	return statistics
}
