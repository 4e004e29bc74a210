package engine

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/engine/copying"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/csv"
	"github.com/stagecut/stagecut/storage/files"
	"github.com/stagecut/stagecut/storage/files/export"
)

func (s *statement) copyTo(node *ast.Copy, options copyOptions) (rows int64, err error) {
	query, err := s.copiedQuery(node)
	if err != nil {
		return 0, err
	}
	if options.format == files.Parquet {
		query = sql.Storable(query)
	}
	if options.format == files.Parquet {
		query = withObjectNames(query)
	}
	columns := copiedColumns(query)
	keys, err := copying.Positions(columns, options.partitionBy, " named in PARTITION_BY")
	if err != nil {
		return 0, err
	}
	if options.format == files.Parquet || keys != nil {
		numberRepeatedNames(columns)
	}
	split, err := export.NewSplit(columns, keys)
	if err != nil {
		return 0, err
	}
	format, err := s.exportFormat(split.Stored(), options)
	switch {
	case err != nil:
		return 0, err
	case node.Stdio:
		rows, err = s.send(query, format, len(columns), options.format == files.Parquet || options.format == binaryFormat)
	case options.format == files.Parquet && s.onSpark(query):
		rows, err = s.saveOnSpark(query, node, columns, keys, options)
	default:
		rows, err = s.save(query, node.Path, format, split, options)
	}
	for _, name := range format.TextColumns() {
		s.warn(sqlerr.Warning, fmt.Sprintf("column %q was written as text, because Parquet's interval has no sign and no microseconds", name))
	}
	return rows, err
}

// copiedQuery binds the query, or reads the listed columns of the table.
func (s *statement) copiedQuery(node *ast.Copy) (logical.Query, error) {
	if node.Query != nil {
		return s.bound(s.binder.Query(node.Query))
	}
	all, err := s.bound(s.binder.Query(&ast.Query{Body: &ast.Select{
		Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: []ast.FromItem{&ast.TableRef{TableName: node.Table}},
	}}))
	if err != nil {
		return all, err
	}
	positions, err := copying.Listed(node, copiedColumns(all))
	listed := logical.Query{Root: all.Root}
	for _, at := range positions {
		listed.Output, listed.Names = append(listed.Output, all.Output[at]), append(listed.Names, all.Names[at])
	}
	return listed, err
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

func copiedColumns(query logical.Query) []storage.Column {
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

func (s *statement) exportFormat(columns []storage.Column, options copyOptions) (export.Format, error) {
	if options.format == binaryFormat {
		return export.Binary(copying.Types(columns)), nil
	}
	if options.format == files.Parquet {
		if len(columns) == 0 {
			return nil, sqlerr.Unsupported("a Parquet file without columns")
		}
		return export.Parquet(columns, options.compression, options.groupRows), nil
	}
	rows, err := csv.NewCopy(columns, options.rest, false, s.env.Zone)
	if err != nil {
		return nil, err
	}
	extension := ".csv"
	if options.format == files.Text {
		extension = ".txt"
	}
	return export.Text(rows, extension, options.compression), nil
}

// send writes the rows to the client.
func (s *statement) send(query logical.Query, format export.Format, columns int, binary bool) (rows int64, err error) {
	execution, err := s.rows(query)
	if err != nil {
		return 0, err
	}
	defer execution.Close()
	out, err := s.session.options.Copy.CopyOut(columns, binary)
	if err != nil {
		return 0, err
	}
	err = format.Send(out, func() (*vector.Batch, error) {
		batch, err := execution.Next()
		if err == nil {
			rows += int64(batch.Len)
		}
		return batch, err
	})
	if err != nil {
		return 0, err
	}
	return rows, out.Close()
}

// save writes the rows to a file or a folder.
func (s *statement) save(query logical.Query, path string, format export.Format, split export.Split, options copyOptions) (rows int64, err error) {
	var draft *files.Draft
	if options.partitionBy != nil {
		draft, err = s.db.files.folder.NewFolder(path, options.overwrite)
	} else {
		draft, err = s.db.files.folder.NewFile(path)
	}
	if err != nil {
		return 0, err
	}
	defer draft.Close()
	output, err := export.New(draft, format, split)
	if err != nil {
		return 0, err
	}
	parts, err := s.export(query, output)
	if err != nil {
		return 0, err
	}
	return output.Publish(s.ctx, parts)
}

// export has the query's own tasks write the rows.
func (s *statement) export(query logical.Query, output *export.Export) ([]*export.Part, error) {
	if s.onSpark(query) {
		return s.exportFromSpark(query, output)
	}
	execution, err := s.start(query)
	if err != nil {
		return nil, err
	}
	defer execution.Close()
	return eachPartition(execution, func(task *lineage.Task, rows partitionRows) (*export.Part, error) {
		return output.Write(task.Memory(), task.Checkpoint, rows)
	})
}
