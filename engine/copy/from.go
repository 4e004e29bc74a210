// Package copy is the part of COPY that needs no session: its options, its columns, and its formats in
// both directions. It is an engine part, not supported API.
package copy

import (
	"context"
	"io"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// Table is what COPY FROM fills. Each method that appends returns how many rows it added.
type Table interface {
	Columns() []storage.Column
	Default(storage.Column) (expr.Expr, error)
	// AppendQuery has tasks add the rows of a query that gives every column.
	AppendQuery(logical.Query) (int64, error)
	// AppendBatches adds the rows that a function emits.
	AppendBatches(func(vector.Emit) error) (int64, error)
}

// Client is where STDIN comes from.
type Client interface {
	CopyIn(columns int, binary bool) (io.Reader, error)
}

// From is one COPY FROM.
type From struct {
	Node   *ast.Copy
	Table  Table
	Folder *listing.Folder
	Client Client
	Env    *function.Env
	Options
}

// load is a COPY FROM that is under way.
type load struct {
	From
	ctx context.Context
	// listed are the columns that the data fills, and positions their places in the table.
	listed    []storage.Column
	positions []int
}

// Run adds the rows, and returns their number.
func (f From) Run(ctx context.Context) (rows int64, err error) {
	l := &load{From: f, ctx: ctx}
	if l.positions, err = Listed(f.Node, f.Table.Columns()); err != nil {
		return 0, err
	}
	for _, at := range l.positions {
		l.listed = append(l.listed, f.Table.Columns()[at])
	}
	switch f.Format {
	case listing.Parquet:
		return l.fromParquet()
	case Binary:
		return l.fromBinary()
	}
	format, err := csv.NewCopy(l.listed, f.Rest, true, f.Env.Locale)
	if err != nil {
		return 0, err
	}
	if f.Node.Stdio {
		return l.fromClient(format)
	}
	return l.fromTextFiles(format)
}

// row returns a value for each of the table's columns: the given ones for those listed, and else the default.
func (l *load) row(given []*expr.Column) ([]expr.Expr, error) {
	row := make([]expr.Expr, len(l.Table.Columns()))
	for i, column := range l.Table.Columns() {
		var err error
		if listed := slices.Index(l.positions, i); listed >= 0 {
			row[i], err = convertedFor(column, given[listed])
		} else {
			row[i], err = l.Table.Default(column)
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
	if !found && (value.Of.IsString() || value.Of.Elem != 0 && value.Of.Element().IsString()) {
		convert, found = cast.Find(value.Of, column.Type, function.Explicit)
	}
	if !found {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "column %q is of type %s but the file's column %q is of type %s",
			column.Name, column.Type.Name(), value.Name, value.Of.Name())
	}
	return &expr.Call{Func: convert, Args: []expr.Expr{value}}, nil
}

// append adds the rows of a plan, in which given are the values of the listed columns.
func (l *load) append(input logical.Node, given []*expr.Column) (int64, error) {
	row, err := l.row(given)
	if err != nil {
		return 0, err
	}
	project := &logical.Project{Input: input}
	for i, column := range l.Table.Columns() {
		project.Items = append(project.Items, expr.Assignment{Column: expr.NewColumn(column.Name, column.Type), Expr: row[i]})
	}
	return l.Table.AppendQuery(logical.Query{Root: project, Output: project.Columns()})
}

func (l *load) fromClient(format *csv.Copy) (int64, error) {
	return l.fromStream(func(emit vector.Emit) error {
		in, err := l.Client.CopyIn(len(l.listed), false)
		if err == nil {
			err = format.Read(l.ctx, l.Node.Table.Name, in, emit)
		}
		if err == nil {
			// The client may still fail the COPY after the line that ends the data.
			_, err = io.Copy(io.Discard, in)
		}
		return err
	})
}

// fromStream writes rows as they arrive. No task does this, since what a client has sent cannot be read again.
func (l *load) fromStream(read func(vector.Emit) error) (rows int64, err error) {
	given := make([]*expr.Column, len(l.listed))
	for i, column := range l.listed {
		given[i] = expr.NewColumn(column.Name, column.Type)
	}
	row, err := l.row(given)
	if err != nil {
		return 0, err
	}
	evaluator := expr.NewEvaluator(row, given, l.Env)
	return l.Table.AppendBatches(func(write vector.Emit) error {
		return read(func(batch *vector.Batch) error {
			columns, err := evaluator.Eval(batch)
			if err != nil {
				return err
			}
			return write(&vector.Batch{Columns: columns, Len: batch.Len, Sel: batch.Sel})
		})
	})
}
