package copy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// One file with a FORMAT or a HEADER is read as PostgreSQL reads it. For anything else PostgreSQL has no
// answer, so each file's first line is looked at: what COPY TO wrote must load as it was.

// layout is how one file holds the listed columns.
type layout struct {
	file listing.TextFile
	// columns are those that the file stores, in its order.
	columns []storage.Column
	// constants are the other columns' values, from the names of the file's folders.
	constants map[string]types.Value
	// header is the first line, if that is to be skipped, and isByName says that it names all of columns.
	header   []string
	isByName bool
}

func (l *load) addText() error {
	rules, err := csv.NewCopy(l.listed, l.rest, true, l.Binder.Env.Locale)
	if err != nil {
		return err
	}
	if rules.Rejects = l.rejects; l.node.Stdio {
		file, err := l.receive(l.node.Table.Name)
		if err != nil {
			return err
		}
		return l.addFile(&layout{file: listing.TextFile{File: file}, columns: l.listed})
	}
	found, err := l.folder().TextFiles(l.ctx(), l.node.Path)
	if err != nil {
		return err
	}
	var first *layout
	for _, file := range found {
		this, err := l.layoutOf(rules, file)
		if err != nil {
			return err
		}
		if first == nil && this.header != nil {
			first = this
		}
		if err := this.checkAgainst(first); err != nil {
			return err
		}
		if err := l.addFile(this); err != nil {
			return err
		}
	}
	return nil
}

func (l *load) layoutOf(rules *csv.Copy, file listing.TextFile) (*layout, error) {
	this := &layout{file: file, columns: l.listed}
	if file.IsNamed && (!l.isImplied || l.format != csv.Format || l.has("header")) {
		return this, nil
	}
	line, err := rules.FirstLine(l.ctx(), file.File)
	if err != nil || len(line) == 0 {
		return this, err
	}
	if !file.IsNamed {
		if err := this.useFolders(len(line)); err != nil {
			return nil, err
		}
	}
	hasHeader, mustMatch := rules.Header()
	isOpen := l.format == csv.Format && !l.has("header")
	named := namedColumns(this.columns, line)
	switch {
	case mustMatch || !hasHeader && !isOpen:
	case len(named) == len(line) && len(named) == len(this.columns):
		this.columns, this.header, this.isByName = named, line, true
	case hasHeader:
		this.header = line
	case l.isHeaderByTypes(this, line, rules.Delimiter()) && !this.misplaces(line):
		this.header = line
	case 2*len(named) >= len(line):
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat,
			"the first line of %q names only some of the columns", file.Name).
			WithHint("Give HEADER true to skip it, or HEADER false to load it. Columns then match by position.")
	}
	return this, nil
}

// useFolders takes columns from key=value folders, if those are just what a file of this width lacks.
func (t *layout) useFolders(width int) error {
	keys, values, err := t.file.Partition()
	stored, constants := slices.Clone(t.columns), map[string]types.Value{}
	for i, key := range keys {
		if at := findColumn(stored, key); at >= 0 {
			constants[stored[at].Name] = values[i]
			stored = slices.Delete(stored, at, at+1)
		}
	}
	if len(stored) == width {
		t.columns, t.constants = stored, constants
	}
	return err
}

// namedColumns returns the columns that a line's fields name, each once.
func namedColumns(columns []storage.Column, line []string) (named []storage.Column) {
	columns = slices.Clone(columns)
	for _, name := range line {
		if at := findColumn(columns, name); at >= 0 {
			named = append(named, columns[at])
			columns = slices.Delete(columns, at, at+1)
		}
	}
	return named
}

// misplaces reports whether a line has a column's name in another column's position.
func (t *layout) misplaces(line []string) bool {
	for i, name := range line {
		if at := findColumn(t.columns, name); at >= 0 && at != i {
			return true
		}
	}
	return false
}

// nameLike matches what cannot be a number or a date that is written in some other way.
var nameLike = regexp.MustCompile(`^[\pL_?]`)

// isHeaderByTypes reports whether a line fits no column that is not text, and read_csv would take it for names.
func (l *load) isHeaderByTypes(this *layout, line []string, delimiter byte) (isHeader bool) {
	if len(line) != len(this.columns) {
		return false
	}
	typed := -1
	for i, column := range this.columns {
		if column.Type.IsString() {
			continue
		}
		if _, err := types.Parse(column.Type, line[i], types.Locale{}); err == nil || !nameLike.MatchString(line[i]) {
			return false
		}
		typed = i
	}
	if typed < 0 {
		return false
	}
	options := csv.Options{Named: []format.Option{{Name: "delim", Values: []string{string(delimiter)}}}}
	table, err := csv.New(l.ctx(), this.file.Name, []format.File{this.file.File}, options)
	return err == nil && findColumn(table.Columns(), line[typed]) >= 0
}

// checkAgainst refuses a header that neither names the columns nor repeats that of the first file.
func (t *layout) checkAgainst(first *layout) error {
	if t.header == nil || t.isByName && first.isByName || slices.EqualFunc(t.header, first.header, strings.EqualFold) {
		return nil
	}
	return sqlerr.New(sqlerr.BadCopyFileFormat, "%q and %q have different headers", first.file.Name, t.file.Name).
		WithHint("Headers may differ in order if they name the columns that COPY fills. Otherwise, load the files " +
			"singly.")
}

func (l *load) addFile(this *layout) error {
	options := l.options
	if this.header != nil {
		options.byDefault("true", "header")
	}
	rules, err := csv.NewCopy(this.columns, options.rest, true, l.Binder.Env.Locale)
	if err != nil {
		return err
	}
	rules.Rejects = l.rejects
	source, err := rules.Table(l.ctx(), this.file.File)
	if err != nil {
		return err
	}
	query := logical.WholeTable(source)
	given := make([]*expr.Column, len(l.listed))
	for i, column := range l.listed {
		if value, isConstant := this.constants[column.Name]; isConstant {
			text := &expr.Constant{Value: value, Of: types.Of(types.Text)}
			given[i] = expr.NewColumn(column.Name, text.Of)
			query.Root = logical.Extend(query.Root, expr.Assignment{Column: given[i], Expr: text})
		} else {
			given[i] = query.Output[findColumn(this.columns, column.Name)]
		}
	}
	return l.add(query.Root, given)
}
