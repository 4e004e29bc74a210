package copy

import (
	"cmp"
	"fmt"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/format"
)

func (c *Copy) planTo() (logical.Query, error) {
	query, err := c.copiedQuery()
	if err != nil {
		return query, err
	}
	hasOwnTypes := !c.format.IsText && c.format != binaryFormat
	if hasOwnTypes {
		query = withObjectNames(bind.Storable(query))
	}
	sink := &fileSink{Copy: c, columns: query.Columns()}
	if sink.keys, err = positionsOf(sink.columns, c.partitionBy, " named in PARTITION_BY"); err != nil {
		return query, err
	}
	if !c.isDelimited() && c.format != binaryFormat || c.partitionBy != nil {
		numberRepeatedNames(sink.columns)
	}
	if sink.split, err = export.NewSplit(sink.columns, sink.keys); err != nil {
		return query, err
	}
	if c.encoding, err = c.newEncoding(sink.split.Stored()); err != nil || c.node.Stdio {
		c.width = len(sink.columns)
		return query, err
	}
	return logical.Into(sink, query), nil
}

// copiedQuery binds the query, or reads the listed columns of the table.
func (c *Copy) copiedQuery() (logical.Query, error) {
	if c.node.Query != nil {
		return c.Bound(c.Binder.Query(c.node.Query))
	}
	all, err := c.Bound(c.Binder.Query(&ast.Query{Body: &ast.Select{
		Items: []ast.SelectItem{{Expr: &ast.Star{}}}, From: []ast.FromItem{&ast.TableRef{TableName: c.node.Table}},
	}}))
	if err != nil {
		return all, err
	}
	positions, err := listedColumns(c.node, all.Columns())
	listed := logical.Query{Root: all.Root}
	for _, at := range positions {
		listed.Output, listed.Names = append(listed.Output, all.Output[at]), append(listed.Names, all.Names[at])
	}
	return listed, err
}

func (c *Copy) newEncoding(columns []storage.Column) (format.Encoding, error) {
	if c.format == binaryFormat {
		return c.binaryEncoding(columns), nil
	}
	return c.format.NewEncoding(columns, format.WriteOptions{
		Compression: c.compression, Options: c.rest, Locale: c.Binder.Env.Locale, IsForDetection: c.isForDetection(),
	})
}

// Send writes the rows of COPY TO STDOUT to the client.
func (c *Copy) Send(stream vector.Stream) (rows int64, err error) {
	out, err := c.client.CopyOut(c.width, !c.format.IsText)
	if err != nil {
		return 0, err
	}
	err = c.encoding.Send(out, func(emit vector.Emit) error {
		return vector.Drain(stream, func(batch *vector.Batch) error {
			rows += int64(batch.Len)
			return emit(batch)
		})
	})
	if err != nil {
		return 0, err
	}
	warnings, err := c.encoding.Check(false)
	c.warn(warnings)
	return rows, cmp.Or(err, out.Close())
}

func (c *Copy) warn(warnings []*sqlerr.Error) {
	for _, warning := range warnings {
		c.Notices.Add(session.Warning, warning)
	}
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
			query.Root = logical.Extend(query.Root, expr.Assignment{
				Column: query.Output[i], Expr: &expr.Call{Func: convert, Args: []expr.Expr{column}},
			})
		}
	}
	return query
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
