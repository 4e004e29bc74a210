// Package csv reads delimited text files as a table, and reads and writes the text
// and CSV formats of COPY. It is an engine part, not supported API.
//
// [New] looks at the start of each file to settle what the options leave open:
//
//	inspect.go   the order of the steps, and the quoting
//	detect.go    the delimiter
//	footer.go    notes below the table, and in total.go a row of totals
//	header.go    a header and the names, below the title that title.go finds
//	evidence.go  the weighing of a row against those below it, on which both rely
//	sample.go    the types, by package field
//	columns.go   one list of columns for all files
//
// A scan then cuts large files into ranges (scan.go). Package record cuts each range into
// fields, and package field converts those that the query uses (read.go). Whatever could
// be read in two ways is an error that names the line and the option that decides it. So is
// a bad row, unless the scan is to go on past those (reject.go).
package csv

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// Options say how files make a table. The zero value takes everything from the files.
type Options struct {
	// Named are the options that the user gave read_csv.
	Named []format.Option
	// ConstantColumns follow the others and have one value per file, as Hive's folders
	// give them. Where a file stores a column of such a name, in any case, its own
	// values count instead. For the name "filename" that is an error.
	ConstantColumns []storage.Column
	// Rejects and Wanted are those of [format.Source].
	Rejects *format.Rejects
	Wanted  []storage.Column
	// Origins, if not nil, has one for each file.
	Origins []Origin
}

// Origin is what a file's text was made from, and what errors are to speak of.
type Origin interface {
	// String names it.
	String() string
	// Row returns the number of the row that a line of the text belongs to.
	Row(line int64) int64
}

// Table is a [storage.Table] over files as they were when it was made. A scan
// fails if it finds that one has changed.
type Table struct {
	name  string
	files []*textFile
	// columns are those that files store, and then the constant ones.
	columns          []storage.Column
	overridesFolders bool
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
	// settings are nil for COPY.
	settings *settings
	// firstRow is the verdict on the row that is or would be the header.
	firstRow verdict
	// inferences are what the sample shows of each field. They are dropped once the types are settled.
	inferences     []field.Inference
	isSampledWhole bool
	// unseenTail is how many bytes at the end of a stream the scan must check for a footer.
	unseenTail int
	// fields has the file's field for each column of the table, or -1.
	fields []int
	// rows is an estimate, and so are lengths, the mean bytes of each field, if the file was sampled.
	rows    float64
	lengths []float64
	// isCopy says that errors are worded as COPY's, and whole that the file must not be cut.
	isCopy, whole bool
	// Either may be nil.
	rejects *format.Rejects
	origin  Origin
}

// constant returns the value of a column that the file does not store.
func (f *textFile) constant(index int) (value types.Value, isConstant bool) {
	if f.fields[index] < 0 && index >= len(f.fields)-len(f.Constants) {
		return *f.constantAt(index), true
	}
	return types.Null, f.fields[index] < 0
}

// constantAt returns the place of the file's value for one of the table's constant columns.
func (f *textFile) constantAt(index int) *types.Value {
	return &f.Constants[index-(len(f.fields)-len(f.Constants))]
}

// weight estimates the bytes of text that the file's rows take.
func (f *textFile) weight() int64 {
	if f.compression != format.Uncompressed {
		return f.bytes * usualCompression
	}
	return max(f.size()-f.start.offset, 0)
}

// New samples the files and makes a table of them. Columns match by name: one that a
// file lacks is NULL there, and one whose types differ takes a type that holds both.
func New(ctx context.Context, name string, files []format.File, options Options) (*Table, error) {
	s, err := newSettings(options.Named)
	if err != nil {
		return nil, err
	}
	s.sampleRows = s.sampleRowsOf(max(len(files), 1))
	t := &Table{name: name}
	s.dialect.KeepsText = options.Rejects != nil
	for i, file := range files {
		f := &textFile{source: newSource(file, s.compression, s.encoding), settings: s, rejects: options.Rejects}
		if options.Origins != nil {
			f.origin = options.Origins[i]
		}
		if err := s.withFile(ctx, f, func(d *detector) error {
			if len(t.files) > 0 {
				d.first = t.files[0]
			}
			return d.inspect()
		}); err != nil {
			return nil, err
		}
		if f.width > 0 {
			t.files = append(t.files, f)
		}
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
	if err := t.mergeColumns(options.ConstantColumns); err != nil {
		return nil, err
	}
	declared, err := t.declaredTypes(s)
	if err != nil {
		return nil, err
	}
	t.impose(declared, options.Wanted)
	if err := t.searchEmptyColumns(ctx, s, declared); err != nil {
		return nil, err
	}
	if err := t.settleTypes(declared, s.allText); err != nil {
		return nil, err
	}
	for _, f := range t.files {
		f.inferences = nil
	}
	return t, nil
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
