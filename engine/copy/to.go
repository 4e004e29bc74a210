package copy

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// Writable returns a query with the types and the column names that the output can hold.
func (o Options) Writable(query logical.Query) (logical.Query, []storage.Column) {
	if o.Format == listing.Parquet {
		query = withObjectNames(bind.Storable(query))
	}
	columns := ColumnsOf(query)
	if o.Format == listing.Parquet || o.PartitionBy != nil {
		numberRepeatedNames(columns)
	}
	return query, columns
}

// withObjectNames turns regclass and its kin into text, since a file cannot refer to the catalog.
func withObjectNames(query logical.Query) logical.Query {
	for i, column := range query.Output {
		text := types.Of(types.Text)
		if column.Of.Kind == types.Array && column.Of.Element().IsReg() {
			text = types.ArrayOf(text)
		} else if !column.Of.IsReg() {
			continue
		}
		if convert, found := cast.Find(column.Of, text, function.Explicit); found {
			query.Output[i] = expr.NewColumn(column.Name, text)
			query.Root = logical.Extend(query.Root, expr.Assignment{Column: query.Output[i], Expr: &expr.Call{Func: convert, Args: []expr.Expr{column}}})
		}
	}
	return query
}

// ColumnsOf returns the columns that a query gives.
func ColumnsOf(query logical.Query) []storage.Column {
	columns := make([]storage.Column, len(query.Output))
	for i, column := range query.Output {
		columns[i] = storage.Column{Name: query.Names[i], Type: column.Of}
	}
	return columns
}

// numberRepeatedNames renames a, a to a, a_1, since readers find a file's columns by name.
func numberRepeatedNames(columns []storage.Column) {
	taken, seen := map[string]bool{}, map[string]int{}
	for _, column := range columns {
		taken[column.Name] = true
	}
	for i, column := range columns {
		for seen[column.Name] > 0 && taken[columns[i].Name] {
			columns[i].Name = fmt.Sprintf("%s_%d", column.Name, seen[column.Name])
			seen[column.Name]++
		}
		taken[columns[i].Name], seen[column.Name] = true, max(seen[column.Name], 1)
	}
}

// Encoding returns the format in which COPY TO writes some columns.
func (o Options) Encoding(columns []storage.Column, locale types.Locale) (export.Format, error) {
	if o.Format == Binary {
		return export.Binary(Types(columns), o.charset), nil
	}
	if o.Format == listing.Parquet {
		if len(columns) == 0 {
			return nil, sqlerr.Unsupported("a Parquet file without columns")
		}
		return export.Parquet(columns, o.Compression, o.GroupRows), nil
	}
	rows, err := csv.NewCopy(columns, o.Rest, false, locale)
	if err != nil {
		return nil, err
	}
	if o.isForDetection() {
		rows.WriteForDetection()
	}
	extension := ".csv"
	if o.Format == listing.Text {
		extension = ".txt"
	} else if rows.Delimiter() == '\t' {
		extension = ".tsv"
	}
	return export.Text(rows, extension, o.Compression), nil
}
