package csv

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// mergeColumns lists the columns of all files, in the order in which they first appear, and then
// the constant ones. A name matches in any case, unless the file has it in several.
func (t *Table) mergeColumns(constants []storage.Column) error {
	byName := map[string]int{}
	// shared has each file's field for each constant column, or -1.
	shared := make([][]int, len(t.files))
	for n, f := range t.files {
		for _, c := range constants {
			i := findName(f.names, c.Name)
			t.overridesFolders = t.overridesFolders || i >= 0
			if shared[n] = append(shared[n], i); i >= 0 && c.Name == "filename" {
				return sqlerr.New(sqlerr.DuplicateColumn, "CSV file %q already has a column %q", f.Name, f.names[i]).
					WithHint("Leave out the option filename, or rename the column with names.")
			}
		}
		spellings := map[string]int{}
		for _, name := range f.names {
			spellings[strings.ToLower(name)]++
		}
		f.fields = slices.Repeat([]int{-1}, len(t.columns))
		for i, name := range f.names {
			if slices.Contains(shared[n], i) {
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
			f.fields[index] = i
		}
		if len(t.columns) > record.MaxFields {
			return sqlerr.New(sqlerr.TooManyColumns,
				"the CSV files have more columns than the limit of %d", record.MaxFields)
		}
	}
	for n, f := range t.files {
		f.fields = slices.Concat(f.fields, slices.Repeat([]int{-1}, len(t.columns)-len(f.fields)), shared[n])
		f.Constants = slices.Clone(f.Constants)
	}
	t.columns = append(t.columns, constants...)
	return nil
}

// OverridesFolders implements [format.Overrider].
func (t *Table) OverridesFolders() bool { return t.overridesFolders }

// findName returns the index of a name, or else of that name in another case, or -1.
func findName(names []string, name string) int {
	similar := slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
	return cmp.Or(slices.Index(names, name)+1, similar+1) - 1
}

// infer returns what the files that store a column show of its type, and whether any does store it.
func (t *Table) infer(index int) (merged field.Inference, isStored bool) {
	for _, f := range t.files {
		if i := f.fields[index]; i >= 0 {
			merged.Merge(f.inferences[i])
			isStored = true
		}
	}
	return merged, isStored
}

// declaredTypes returns the type that the options give each column, or the kind Unknown.
func (t *Table) declaredTypes(s *settings) ([]types.Type, error) {
	declared, names := make([]types.Type, len(t.columns)), make([]string, len(t.columns))
	for index, c := range t.columns {
		names[index] = c.Name
	}
	for index, d := range s.declared {
		if d.name != "" {
			if index = findName(names, d.name); index < 0 {
				return nil, sqlerr.New(sqlerr.UndefinedColumn,
					`column %q of option "types" does not exist in %q`, d.name, t.name)
			}
		} else if index >= len(t.columns) {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue,
				"%q has %d columns, but %d types are given", t.name, len(t.columns), len(s.declared))
		}
		declared[index] = d.as
	}
	return declared, nil
}

// impose declares the types of the columns that the rows are loaded into: by name if the table has all the names, and
// otherwise by position.
func (t *Table) impose(declared []types.Type, wanted []storage.Column) {
	names := make([]string, len(t.columns))
	for index, c := range t.columns {
		names[index] = c.Name
	}
	isByName := !slices.ContainsFunc(wanted, func(c storage.Column) bool { return findName(names, c.Name) < 0 })
	for index, c := range wanted {
		if isByName {
			index = findName(names, c.Name)
		}
		if index < len(declared) && declared[index].Kind == types.Unknown {
			declared[index] = c.Type
		}
	}
}

// settleTypes gives each column its type, and tells each file what its fields must become.
func (t *Table) settleTypes(declared []types.Type, allText bool) error {
	for index, as := range declared {
		c := &t.columns[index]
		merged, isStored := t.infer(index)
		if !isStored && c.Type.Kind != types.Unknown && as.Kind == types.Unknown {
			continue
		}
		if allText && as.Kind == types.Unknown {
			as = types.Of(types.Text)
		}
		// The values of a constant column share its type with those that other files store.
		texts := t.constantTexts(index)
		for _, text := range texts {
			merged.Merge(field.InferValue(text))
		}
		if c.Type = as; as.Kind == types.Unknown {
			c.Type = merged.Type()
		}
		for _, f := range t.files {
			if i := f.fields[index]; i >= 0 && as.Kind == types.Unknown {
				merged.Apply(&f.readings[i])
			} else if i >= 0 {
				f.readings[i].Type, f.readings[i].Rules = as, field.Declared
			} else if text, found := texts[f]; found {
				v := vector.New(c.Type)
				v.Reset(1)
				if err := textform.NewDecoder(c.Type, types.Locale{Zone: time.UTC})(v, 0, text); err != nil {
					return f.blame(0, err)
				}
				*f.constantAt(index) = v.Value(0)
			}
		}
	}
	return nil
}

// constantTexts returns, as text, a constant column's value in each file that does not store the column.
func (t *Table) constantTexts(index int) map[*textFile]string {
	texts := map[*textFile]string{}
	for _, f := range t.files {
		if value, isConstant := f.constant(index); isConstant && !value.Null {
			v := vector.New(t.columns[index].Type)
			v.Fill(value, 1)
			texts[f] = string(textform.NewEncoder(v.Type, time.UTC)(nil, v, 0))
		}
	}
	return texts
}
