package logical

import "github.com/stagecut/stagecut/internal/expr"

// ColumnSet is a set of columns.
type ColumnSet map[*expr.Column]bool

// SetOf returns the set of some columns.
func SetOf(columns ...*expr.Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, column := range columns {
		set[column] = true
	}
	return set
}

// Add adds the columns that expressions read.
func (s ColumnSet) Add(exprs ...expr.Expr) {
	for _, e := range exprs {
		reads(e, func(column *expr.Column) bool {
			s[column] = true
			return false
		})
	}
}

// Covers reports whether e reads only columns of the set.
func (s ColumnSet) Covers(e expr.Expr) bool {
	return !reads(e, func(column *expr.Column) bool { return !s[column] })
}

// Touches reports whether e reads some column of the set.
func (s ColumnSet) Touches(e expr.Expr) bool {
	return reads(e, func(column *expr.Column) bool { return s[column] })
}

func reads(e expr.Expr, test func(*expr.Column) bool) bool {
	return expr.Any(e, func(e expr.Expr) bool {
		column, ok := e.(*expr.Column)
		return ok && test(column)
	})
}

// Substitution replaces columns by expressions.
type Substitution map[*expr.Column]expr.Expr

// Definitions returns the substitution that replaces assigned columns by their expressions.
func Definitions(assignments []expr.Assignment) Substitution {
	s := make(Substitution, len(assignments))
	for _, a := range assignments {
		s[a.Column] = a.Expr
	}
	return s
}

// Assign pairs columns with the columns that they stand for.
func Assign(columns, sources []*expr.Column) []expr.Assignment {
	assignments := make([]expr.Assignment, len(columns))
	for i, column := range columns {
		assignments[i] = expr.Assignment{Column: column, Expr: sources[i]}
	}
	return assignments
}

// Apply substitutes in an expression, which may be nil.
func (s Substitution) Apply(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	return expr.Substitute(e, s)
}

// All substitutes in each of a list of expressions.
func (s Substitution) All(exprs []expr.Expr) []expr.Expr { return mapped(exprs, s.Apply) }

// Columns applies a substitution that only renames.
func (s Substitution) Columns(columns []*expr.Column) []*expr.Column {
	return mapped(columns, func(column *expr.Column) *expr.Column { return s.Apply(column).(*expr.Column) })
}

// Fresh returns a new column that looks like the given one.
func Fresh(column *expr.Column) *expr.Column { return new(*column) }

// FreshColumns applies Fresh to each column.
func FreshColumns(columns []*expr.Column) []*expr.Column { return mapped(columns, Fresh) }

// appendColumns gathers the columns of a stack of nodes that add to their input's, without copying them at each level.
func appendColumns(columns []*expr.Column, n Node) []*expr.Column {
	switch n := n.(type) {
	case *Join:
		columns = appendColumns(columns, n.Left)
		if n.Kind.GivesRight() {
			columns = appendColumns(columns, n.Right)
		} else if n.Kind == MarkJoin {
			columns = append(columns, n.Mark)
		}
	case *Window:
		columns = appendColumns(columns, n.Input)
		for _, call := range n.Calls {
			columns = append(columns, call.Column)
		}
	case *Generate:
		columns = appendColumns(columns, n.Input)
		for _, call := range n.Calls {
			columns = append(columns, call.Output...)
		}
		if n.Ordinal != nil {
			columns = append(columns, n.Ordinal)
		}
	default:
		columns = append(columns, n.Columns()...)
	}
	return columns
}
