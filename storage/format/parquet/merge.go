package parquet

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// findColumns gives the table its columns, and each file its field or constant for each.
func (t *Table) findColumns() error {
	if t.options.Columns == nil {
		return t.mergeColumns()
	}
	t.columns = slices.Concat(t.options.Columns, t.options.ConstantColumns)
	var constantColumns []int
	for index := len(t.options.Columns); index < len(t.columns); index++ {
		constantColumns = append(constantColumns, index)
	}
	if t.options.HasRowID {
		t.columns = append(t.columns, storage.RowID)
	}
	for _, f := range t.files {
		f.fields, f.constantColumns = make([]*column.Field, len(t.columns)), constantColumns
		if f.missing = t.options.Missing; t.options.HasRowID {
			f.fields[len(t.columns)-1] = column.NewSequence(storage.RowID.Name, int64(f.Number)<<storage.RowIDBits, 1)
		}
		for i, c := range t.options.Columns {
			field := f.footer.Field(c.Name)
			if t.options.Mappings != nil {
				field = f.footer.Mapped(t.options.Mappings[i], c.Type)
			}
			switch _, isKnown := f.Known[i]; {
			case isKnown || field == nil || !field.IsTyped() && field.Shape == column.Scalar:
			case field.CanBe(c.Type):
				f.fields[i] = field
			default:
				return f.blame(c.Name, sqlerr.New(sqlerr.DatatypeMismatch, "it is %s, not %s", field.Type(), c.Type))
			}
		}
	}
	return nil
}

// mergeColumns lists the columns of all files, in the order in which they first appear.
func (t *Table) mergeColumns() error {
	key, indexes := t.nameKey(), map[string]int{}
	indexOf := func(c storage.Column) int {
		index, found := indexes[key(c.Name)]
		if !found {
			index = len(t.columns)
			indexes[key(c.Name)], t.columns = index, append(t.columns, c)
		}
		return index
	}
	for _, f := range t.files {
		for _, field := range f.footer.Fields {
			if t.options.Reserved != "" && strings.EqualFold(field.Name, t.options.Reserved) {
				return sqlerr.New(sqlerr.DuplicateColumn,
					"Parquet file %q already has a column named %q", f.Name, field.Name)
			}
			index := indexOf(storage.Column{Name: field.Name, Type: field.Type()})
			f.fields = extended(f.fields, len(t.columns))
			f.fields[index] = field
		}
	}
	stored := len(t.columns)
	var constantColumns []int
	for _, c := range t.options.ConstantColumns {
		constantColumns = append(constantColumns, indexOf(c))
	}
	for _, f := range t.files {
		f.fields, f.constantColumns = extended(f.fields, len(t.columns)), constantColumns
		f.Constants = slices.Clone(f.Constants)
	}
	t.conflicts = map[int]error{}
	for index := range stored {
		err := t.mergeTypes(index)
		if at := slices.Index(constantColumns, index); at >= 0 && err == nil {
			err = t.mergeConstant(index, at)
		}
		t.dropUnreadable(index, err)
	}
	return nil
}

func extended(fields []*column.Field, n int) []*column.Field {
	return append(fields, make([]*column.Field, n-len(fields))...)
}

// nameKey returns a function that gives equal keys to the names of one column.
// Case is ignored, except in names that one file uses in two ways.
func (t *Table) nameKey() func(name string) string {
	lastSeenIn, needsCase := map[string]int{}, map[string]bool{}
	note := func(name string, file int) {
		folded := strings.ToLower(name)
		if last, found := lastSeenIn[folded]; found && last == file {
			needsCase[folded] = true
		}
		lastSeenIn[folded] = file
	}
	for i, f := range t.files {
		for _, field := range f.footer.Fields {
			note(field.Name, i)
		}
	}
	for _, c := range t.options.ConstantColumns {
		note(c.Name, len(t.files))
	}
	return func(name string) string {
		if folded := strings.ToLower(name); !needsCase[folded] {
			return folded
		}
		return name
	}
}

// mergeTypes gives a column the type that holds the values of every file. A file that has
// only NULLs there, for which writers guess a type, counts only if all are like that.
func (t *Table) mergeTypes(index int) error {
	c := &t.columns[index]
	defer func() { c.Type = settled(c.Type) }()
	c.NotNull = !slices.ContainsFunc(t.files, func(f *tableFile) bool {
		field := f.fields[index]
		return field == nil || field.Shape != column.Scalar || field.Leaf.Repetition != meta.Required
	})
	isEmpty := t.storesNoValue(index)
	var typedBy *tableFile
	for _, f := range t.files {
		field := f.fields[index]
		if field == nil || !field.IsTyped() || !isEmpty && !f.hasValues(index) {
			continue
		}
		if typedBy == nil {
			typedBy, c.Type = f, field.KnownType()
		}
		if wider, ok := column.Widen(c.Type, field.KnownType()); ok {
			c.Type = wider
		} else if !isEmpty {
			return sqlerr.New(sqlerr.DatatypeMismatch, "column %q is %s in Parquet file %q but %s in %q",
				c.Name, c.Type, typedBy.Name, field.Type(), f.Name)
		}
	}
	return nil
}

// settled gives a type to what no file has values for.
func settled(t types.Type) types.Type {
	switch {
	case t.IsNested():
		return t.Mapped(settled)
	case t.Kind == types.Unknown:
		return types.Of(types.Int4)
	}
	return t
}

func (f *tableFile) hasValues(index int) bool {
	return f.fields[index] != nil && !f.fields[index].IsBlank(f.footer.Footer)
}

func (t *Table) storesNoValue(index int) bool {
	return !slices.ContainsFunc(t.files, func(f *tableFile) bool { return f.hasValues(index) })
}

// mergeConstant has a constant stand in for a stored column in the files that lack it.
func (t *Table) mergeConstant(index, at int) error {
	c, from := &t.columns[index], t.options.ConstantColumns[at].Type
	if t.storesNoValue(index) {
		c.Type = from
	}
	for _, f := range t.files {
		value := &f.Constants[at]
		if f.fields[index] != nil || value.Null {
			t.overridesFolders = t.overridesFolders ||
				f.fields[index] != nil && !f.holdsOnly(index, c.Type, from, *value)
			*value = types.Null
			continue
		}
		if wider, ok := column.Widen(c.Type, from); ok {
			c.Type = wider
		}
		text := string(types.AppendText(nil, from, *value, nil))
		var err error
		if *value, err = types.Parse(c.Type, text, types.Locale{}); err != nil {
			*value = types.Null
			return sqlerr.New(sqlerr.DatatypeMismatch, "column %q is %s, but a folder of Parquet file %q gives it %q",
				c.Name, c.Type, f.Name, text)
		}
	}
	return nil
}

// holdsOnly reports whether a file's bounds show that a column has one value, of another type, in every row.
func (f *tableFile) holdsOnly(index int, as, from types.Type, value types.Value) bool {
	if f.fields[index].Shape != column.Scalar || !f.fields[index].CanBe(as) {
		return false
	}
	bounds, _ := f.bounds(index, as)
	if value.Null {
		return bounds.OnlyNulls
	}
	value, err := types.Parse(as, string(types.AppendText(nil, from, value, nil)), types.Locale{})
	return err == nil && bounds.NoNulls && bounds.HasRange && types.Compare(as, bounds.Min, value) == 0 &&
		types.Compare(as, bounds.Max, value) == 0
}

// OverridesFolders implements [format.Overrider].
func (t *Table) OverridesFolders() bool { return t.overridesFolders }

// dropUnreadable forgets the fields that do not have a column's type. They hold
// only NULLs, or else the column is in conflict, and no scan may use it.
func (t *Table) dropUnreadable(index int, conflict error) {
	c := t.columns[index]
	for _, f := range t.files {
		field := f.fields[index]
		switch {
		case field == nil:
		case conflict != nil, (field.Type() != c.Type || !field.IsTyped()) && field.IsBlank(f.footer.Footer):
			f.fields[index] = nil
		case !field.CanBe(c.Type):
			f.fields[index] = nil
			conflict = f.blame(c.Name, sqlerr.New(sqlerr.DatatypeMismatch, "it is %s, not %s", field.Type(), c.Type))
		}
	}
	if conflict != nil {
		t.conflicts[index] = conflict
	}
}

// conflictIn returns the error of the first of some columns that has no type.
func (t *Table) conflictIn(columns []storage.ScanColumn) error {
	for _, c := range columns {
		if err := t.conflicts[c.Index]; err != nil {
			return err
		}
	}
	return nil
}
