package copy

import (
	"io"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv"
)

// load is a COPY FROM that is being planned.
type load struct {
	*Copy
	table *catalog.Relation
	// listed are the columns that the data fills, and positions their places in the table.
	listed    []storage.Column
	positions []int
	// union has an input for each source of rows, and a column for each of the table's.
	union logical.UnionAll
}

func (c *Copy) planFrom() (query logical.Query, err error) {
	l := &load{Copy: c}
	if l.table, err = c.Names.Target(c.node.Table); err != nil {
		return query, err
	}
	if l.positions, err = listedColumns(c.node, l.table.Columns); err != nil {
		return query, err
	}
	for _, at := range l.positions {
		l.listed = append(l.listed, l.table.Columns[at])
	}
	switch c.format {
	case binaryFormat:
		err = l.addBinary()
	case textFormat, csv.Format:
		err = l.addText()
	default:
		err = l.addDescribed()
	}
	if err != nil {
		return query, err
	}
	query = logical.Query{Root: l.union.Inputs[0], Output: l.union.From[0]}
	if len(l.union.Inputs) > 1 {
		l.union.Output = logical.FreshColumns(query.Output)
		query = logical.Query{Root: &l.union, Output: l.union.Output}
	}
	return c.Append(l.table, query), nil
}

// receive takes all that the client sends, as a file.
func (l *load) receive(name string) (format.File, error) {
	in, err := l.client.CopyIn(len(l.listed), !l.format.IsText)
	if err == nil {
		_, err = io.Copy(&l.received, format.Cancelable(l.ctx(), in))
	}
	return format.FileOf(name, &l.received), err
}

// defaultOf binds INSERT ... DEFAULT VALUES for one column, which gives a projection of the default.
func (l *load) defaultOf(column storage.Column) (expr.Expr, error) {
	query, err := l.Bound(l.Binder.Insert(&ast.Insert{Pos: l.node.Pos, Table: l.node.Table}, []storage.Column{column}))
	if err != nil {
		return nil, err
	}
	return query.Root.(*logical.Project).Items[0].Expr, nil
}

// row returns a value for each of the table's columns: the given ones for those listed, and else the default.
func (l *load) row(given []*expr.Column) ([]expr.Expr, error) {
	row := make([]expr.Expr, len(l.table.Columns))
	for i, column := range l.table.Columns {
		var err error
		if listed := slices.Index(l.positions, i); listed >= 0 {
			row[i], err = convertedFor(column, given[listed])
		} else {
			row[i], err = l.defaultOf(column)
		}
		if err != nil {
			return nil, err
		}
	}
	return row, nil
}

// convertedFor converts as INSERT does, and also reads text as any type, as COPY's other formats do.
func convertedFor(column storage.Column, value *expr.Column) (expr.Expr, error) {
	if value.Of == column.Type {
		return value, nil
	}
	convert, found := cast.Find(value.Of, column.Type, function.Assignment)
	if !found && (value.Of.IsString() || value.Of.Element().IsString()) {
		convert, found = cast.Find(value.Of, column.Type, function.Explicit)
	}
	if !found {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch,
			"column %q is of type %s but the file's column %q is of type %s",
			column.Name, column.Type.Name(), value.Name, value.Of.Name())
	}
	return &expr.Call{Func: convert, Args: []expr.Expr{value}}, nil
}

// add adds the rows of a plan, in which given are the values of the listed columns.
func (l *load) add(input logical.Node, given []*expr.Column) error {
	row, err := l.row(given)
	if err != nil {
		return err
	}
	project := &logical.Project{Input: input}
	for i, column := range l.table.Columns {
		project.Items = append(project.Items, expr.Assignment{
			Column: expr.NewColumn(column.Name, column.Type), Expr: row[i],
		})
	}
	l.union.Inputs, l.union.From = append(l.union.Inputs, project), append(l.union.From, project.Columns())
	return nil
}
