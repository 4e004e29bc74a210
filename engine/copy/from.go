package copy

import (
	"io"

	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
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
	// union has an input for each source of rows, and a column for each that is listed.
	union logical.UnionAll
	// rejects is nil if a bad row is an error.
	rejects *format.Rejects
}

func (c *Copy) planFrom() (plan dml.Plan, err error) {
	l := &load{Copy: c}
	if l.table, err = c.Names.Writable(c.node.Table, catalog.Insert); err != nil {
		return plan, err
	}
	if l.positions, err = copiedColumns(c.node, l.table.Columns); err != nil {
		return plan, err
	}
	if l.rejects, err = c.collectRejects(); err != nil {
		return plan, err
	}
	for _, at := range l.positions {
		l.listed = append(l.listed, l.table.Columns[at].Column)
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
		return plan, err
	}
	query := logical.Query{Root: l.union.Inputs[0], Output: l.union.From[0]}
	if len(l.union.Inputs) > 1 {
		l.union.Output = logical.FreshColumns(query.Output)
		query = logical.Query{Root: &l.union, Output: l.union.Output}
	}
	return c.Append(l.table, query, l.positions)
}

// receive takes all that the client sends, as a file.
func (l *load) receive(name string) (format.File, error) {
	in, err := l.client.CopyIn(len(l.listed), !l.format.IsText)
	if err == nil {
		_, err = io.Copy(&l.received, format.Cancelable(l.ctx(), in))
	}
	return format.FileOf(name, &l.received), err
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
	project := &logical.Project{Input: input}
	for i, column := range l.listed {
		value, err := convertedFor(column, given[i])
		if err != nil {
			return err
		}
		project.Items = append(project.Items, expr.Assignment{
			Column: expr.NewColumn(column.Name, column.Type), Expr: value,
		})
	}
	l.union.Inputs, l.union.From = append(l.union.Inputs, project), append(l.union.From, project.Columns())
	return nil
}
