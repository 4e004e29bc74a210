package engine

import (
	"io"
	"os"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/csv"
	"github.com/stagecut/stagecut/storage/files"
	"github.com/stagecut/stagecut/storage/parquet"
)

// load is one COPY FROM.
type load struct {
	*statement
	node  *ast.Copy
	table *catalog.Relation
	// listed are the columns that the data fills, and positions their places in the table.
	listed    []storage.Column
	positions []int
}

func (s *statement) copyFrom(node *ast.Copy, options copyOptions) (rows int64, err error) {
	l := &load{statement: s, node: node}
	if l.table, err = s.target(node.Table); err != nil {
		return 0, err
	}
	if l.positions, err = listedColumns(node, l.table.Columns); err != nil {
		return 0, err
	}
	for _, at := range l.positions {
		l.listed = append(l.listed, l.table.Columns[at])
	}
	if options.format == files.Parquet {
		return l.fromParquet()
	}
	if options.format == binaryFormat {
		return l.fromBinary()
	}
	format, err := csv.NewCopy(l.listed, options.rest, true, s.env.Zone)
	if err != nil {
		return 0, err
	}
	if node.Stdio {
		return l.fromClient(format)
	}
	return l.fromTextFiles(format)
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

// defaultOf binds INSERT ... DEFAULT VALUES for one column, which gives a projection of the default.
func (l *load) defaultOf(column storage.Column) (expr.Expr, error) {
	query, err := l.bound(l.binder.Insert(&ast.Insert{Pos: l.node.Pos, Table: l.node.Table}, []storage.Column{column}))
	if err != nil {
		return nil, err
	}
	return query.Root.(*logical.Project).Items[0].Expr, nil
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
	for i, column := range l.table.Columns {
		project.Items = append(project.Items, expr.Assignment{Column: expr.NewColumn(column.Name, column.Type), Expr: row[i]})
	}
	rows, err := l.appendRows(l.table, logical.Query{Root: project, Output: project.Columns(), Names: l.table.ColumnNames()})
	if err == nil {
		l.table, err = l.target(l.node.Table)
	}
	return rows, err
}

func (l *load) fromTextFiles(format *csv.Copy) (total int64, err error) {
	found, err := l.db.files.folder.TextFiles(l.ctx, l.node.Path)
	if err != nil {
		return 0, err
	}
	for _, file := range found {
		source, err := format.Table(file)
		if err != nil {
			return 0, err
		}
		query := logical.WholeTable(source)
		rows, err := l.append(query.Root, query.Output)
		if err != nil {
			return 0, err
		}
		total += rows
	}
	return total, nil
}

func (l *load) fromClient(format *csv.Copy) (int64, error) {
	return l.fromStream(func(emit vector.Emit) error {
		in, err := l.session.options.Copy.CopyIn(len(l.listed), false)
		if err == nil {
			err = format.Read(l.ctx, l.table.Name.Name, in, emit)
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
	tables := l.tx.catalogOf(l.table.Name.Schema)
	evaluator, writer := expr.NewEvaluator(row, given, l.env), tables.NewWriter(l.table.Definition, l.db.scheduler.Memory())
	defer writer.Close()
	err = read(func(batch *vector.Batch) error {
		columns, err := evaluator.Eval(batch)
		if err != nil {
			return err
		}
		rows += int64(batch.Count())
		return writer.Write(&vector.Batch{Columns: columns, Len: batch.Len, Sel: batch.Sel})
	})
	if err != nil || rows == 0 {
		return 0, err
	}
	parts, err := writer.Finish()
	if err != nil {
		return 0, err
	}
	return rows, tables.Replace(l.table, nil, parts)
}

func (l *load) fromParquet() (int64, error) {
	if !l.node.Stdio {
		source, err := l.db.files.folder.Read(l.ctx, files.Request{Paths: []string{l.node.Path}, Format: files.Parquet})
		if err != nil {
			return 0, err
		}
		return l.fromTable(source)
	}
	// A Parquet file is read from its end, so all of it must arrive first.
	spool, err := os.CreateTemp("", "stagecut-copy-")
	if err != nil {
		return 0, sqlerr.New(sqlerr.IOError, "could not create a temporary file: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	in, err := l.session.options.Copy.CopyIn(len(l.listed), true)
	if err == nil {
		_, err = io.Copy(spool, in)
	}
	if err != nil {
		return 0, err
	}
	file := parquet.File{Name: "STDIN", Open: func() (parquet.Handle, error) { return os.Open(spool.Name()) }}
	source, err := parquet.New(file.Name, []parquet.File{file}, parquet.Options{})
	if err != nil {
		return 0, err
	}
	return l.fromTable(source)
}

// fromTable matches columns by name if the source has every one, and otherwise by position.
func (l *load) fromTable(source storage.Table) (int64, error) {
	query := logical.WholeTable(source)
	var byName []*expr.Column
	var misplaced string
	for i, column := range l.listed {
		at := findColumn(source.Columns(), column.Name)
		if at >= 0 {
			byName = append(byName, query.Output[at])
		}
		if at >= 0 && at != i {
			misplaced = column.Name
		}
	}
	sameCount := len(query.Output) == len(l.listed)
	switch {
	case len(byName) == len(l.listed) && (sameCount || l.node.Columns != nil):
		return l.append(query.Root, byName)
	case !sameCount:
		return 0, sqlerr.New(sqlerr.BadCopyFileFormat, "the file has %d columns, but COPY expects %d", len(query.Output), len(l.listed)).
			WithHint("List the columns to copy, or use INSERT ... SELECT.")
	case misplaced != "":
		return 0, sqlerr.New(sqlerr.BadCopyFileFormat, "the file has column %q in another position, and lacks other columns' names", misplaced).
			WithHint("Use INSERT ... SELECT to say which column is which.")
	}
	return l.append(query.Root, query.Output)
}
