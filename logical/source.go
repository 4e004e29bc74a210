package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
)

// Scan reads a table.
type Scan struct {
	Table storage.Table
	Alias string
	// Read are the columns given, and those that Filters use.
	Read    []storage.ScanColumn
	Filters []expr.Expr
	// Keys are the sets of the table's columns, by index, in which no two rows are equal.
	Keys [][]int
	// Generated are columns of the table that can be read in place of computing an expression.
	Generated []Generated
}

// Generated says that a table's column, by its index, holds the value of an expression of others.
type Generated struct {
	Index int
	Expr  expr.Expr
	From  []storage.ScanColumn
}

// Columns implements Node.
func (s *Scan) Columns() []*expr.Column {
	return mapped(s.Read, func(read storage.ScanColumn) *expr.Column { return read.Column })
}

func (s *Scan) inputs() []Node { return nil }

func (s *Scan) withInputs([]Node) Node { return s }

func (s *Scan) mapped(m *mapper) Node {
	return edit(s, func(s *Scan) { s.Read, s.Filters = mapped(s.Read, m.scanColumn), m.exprs(s.Filters) })
}

func (s *Scan) describe() string {
	name := s.Table.Name()
	if s.Alias != "" && s.Alias != name {
		name += " " + s.Alias
	}
	return fmt.Sprintf("Scan %s [%s]%s", name, expr.List(s.Columns()), conditions(" where ", s.Filters))
}

func (m *mapper) scanColumn(read storage.ScanColumn) storage.ScanColumn {
	read.Column = m.output(read.Column)
	return read
}

// Values gives rows of expressions that read no input. With no rows it is an empty
// relation, and with one row of no columns it is the input of a SELECT without FROM.
type Values struct {
	Output []*expr.Column
	Rows   [][]expr.Expr
}

// Columns implements Node.
func (v *Values) Columns() []*expr.Column { return v.Output }

func (v *Values) inputs() []Node { return nil }

func (v *Values) withInputs([]Node) Node { return v }

func (v *Values) mapped(m *mapper) Node {
	return edit(v, func(v *Values) { v.Output, v.Rows = m.outputs(v.Output), mapped(v.Rows, m.exprs) })
}

func (v *Values) describe() string {
	return fmt.Sprintf("Values [%s] %d rows", expr.List(v.Output), len(v.Rows))
}
