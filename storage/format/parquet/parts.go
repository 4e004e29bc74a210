package parquet

import (
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/storage"
)

// WithParts implements [storage.Nested]. A part that is a scalar is then read, filtered and pruned like any column.
func (t *Table) WithParts(parts []storage.Part) storage.Table {
	wider := *t
	wider.columns, wider.conflicts, wider.files = storage.AppendParts(t.columns, parts), maps.Clone(t.conflicts), nil
	for i, part := range parts {
		if conflict := t.conflicts[part.Column]; conflict != nil {
			wider.conflicts[len(t.columns)+i] = conflict
		}
	}
	for _, f := range t.files {
		file := *f
		file.fields = slices.Clip(f.fields)
		for _, part := range parts {
			field, of := f.fields[part.Column], t.columns[part.Column].Type
			for _, index := range part.Path {
				if field != nil {
					field, of = field.Member(of, index), of.Fields()[index].Type
				}
			}
			if field != nil && field.Leaf != nil && !field.IsTyped() {
				field = nil
			}
			file.fields = append(file.fields, field.Only(part.Used))
		}
		wider.files = append(wider.files, &file)
	}
	wider.statistics = sync.OnceValue(wider.estimate)
	return &wider
}
