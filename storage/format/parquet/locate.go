package parquet

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Source is where a file's values of one column come from: a field or, if that is nil, a constant.
type Source struct {
	Field    *column.Field
	Constant types.Value
	// HasSplitBytes says that some of a field's values have the encoding BYTE_STREAM_SPLIT.
	HasSplitBytes bool
	// MayNotFit says that the column is of floats, which may not hold all of the field's values.
	MayNotFit bool
	// HasMisleadingStatistics says that the field's writer is known to get them wrong.
	HasMisleadingStatistics bool
}

// Located is a file, for another engine to read.
type Located struct {
	Path string
	// HasDeleted says that some of its rows are no part of the table.
	HasDeleted bool
	IsRemote   bool
	Sources    []Source
}

// Locate returns the files of a table with the sources of some of its columns, if it is made of Parquet files.
// It returns no file if a scan of those columns would be refused.
func Locate(table storage.Table, columns []storage.ScanColumn) (files []Located, isParquet bool) {
	switch t := table.(type) {
	case interface{ Unwrap() storage.Table }:
		return Locate(t.Unwrap(), columns)
	case *Table:
		if t.conflictIn(columns) != nil {
			return nil, true
		}
		for _, f := range t.files {
			located := Located{
				Path: f.Path, HasDeleted: f.Deleted != nil, IsRemote: f.IsRemote, Sources: make([]Source, len(columns)),
			}
			for i, c := range columns {
				var isConstant bool
				if located.Sources[i].Constant, isConstant = f.constant(c.Index); !isConstant {
					located.Sources[i] = f.source(f.fields[c.Index], t.columns[c.Index].Type)
				}
			}
			files = append(files, located)
		}
		return files, true
	}
	return nil, false
}

func (f *tableFile) source(field *column.Field, as types.Type) Source {
	leaf, footer := field.Values(), f.footer.Footer
	if leaf == nil {
		return Source{Field: field}
	}
	hasSplitBytes := func(group meta.RowGroup) bool { return group.Chunks[leaf.Index].HasSplitBytes }
	return Source{
		Field: field, HasSplitBytes: slices.ContainsFunc(footer.Groups, hasSplitBytes),
		MayNotFit: field.MayNotFit(footer, as), HasMisleadingStatistics: leaf.HasMisleadingStatistics(footer),
	}
}
