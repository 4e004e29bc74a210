package expr

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

// Any reports whether test holds for e or for an expression inside it.
func Any(e Expr, test func(Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Children(), func(child Expr) bool { return Any(child, test) })
}

// Rewrite applies change to every node, operands first. What does not change is not copied.
func Rewrite(e Expr, change func(Expr) Expr) Expr {
	children := e.Children()
	var rewritten []Expr
	for i, child := range children {
		if next := Rewrite(child, change); next != child {
			if rewritten == nil {
				rewritten = slices.Clone(children)
			}
			rewritten[i] = next
		}
	}
	if rewritten != nil {
		e = e.WithChildren(rewritten)
	}
	return change(e)
}

// Substitute replaces columns by expressions.
func Substitute(e Expr, replacements map[*Column]Expr) Expr {
	return Rewrite(e, func(node Expr) Expr {
		if column, ok := node.(*Column); ok && replacements[column] != nil {
			return replacements[column]
		}
		return node
	})
}

// Columns returns the columns that the expressions read, each once, in order of appearance.
func Columns(exprs ...Expr) []*Column {
	var columns []*Column
	for _, e := range exprs {
		Any(e, func(node Expr) bool {
			if column, ok := node.(*Column); ok && !slices.Contains(columns, column) {
				columns = append(columns, column)
			}
			return false
		})
	}
	return columns
}

// ReadsOnly reports whether every column that e reads is among columns.
func ReadsOnly(e Expr, columns []*Column) bool {
	return !Any(e, func(node Expr) bool {
		column, ok := node.(*Column)
		return ok && !slices.Contains(columns, column)
	})
}

// Refs returns columns as expressions.
func Refs(columns []*Column) []Expr {
	exprs := make([]Expr, len(columns))
	for i, column := range columns {
		exprs[i] = column
	}
	return exprs
}

// Types returns the types of expressions or columns.
func Types[E Expr](exprs []E) []types.Type {
	result := make([]types.Type, len(exprs))
	for i, e := range exprs {
		result[i] = e.Type()
	}
	return result
}

// Keep returns assignments that pass columns through.
func Keep(columns []*Column) []Assignment {
	assignments := make([]Assignment, len(columns))
	for i, column := range columns {
		assignments[i] = Assignment{Column: column, Expr: column}
	}
	return assignments
}

// Targets returns the columns that assignments define.
func Targets(assignments []Assignment) []*Column {
	columns := make([]*Column, len(assignments))
	for i, assignment := range assignments {
		columns[i] = assignment.Column
	}
	return columns
}

// Sources returns the expressions of assignments.
func Sources(assignments []Assignment) []Expr {
	exprs := make([]Expr, len(assignments))
	for i, assignment := range assignments {
		exprs[i] = assignment.Expr
	}
	return exprs
}

// Conjuncts returns the terms of a conjunction, or else e alone. TRUE has none.
func Conjuncts(e Expr) []Expr {
	and, ok := e.(*And)
	if !ok {
		if Equal(e, True) {
			return nil
		}
		return []Expr{e}
	}
	var terms []Expr
	for _, term := range and.Terms {
		terms = append(terms, Conjuncts(term)...)
	}
	return terms
}

// Conjoin is the inverse of Conjuncts.
func Conjoin(terms []Expr) Expr {
	switch len(terms) {
	case 0:
		return True
	case 1:
		return terms[0]
	}
	return &And{Terms: terms}
}

// IsVolatile reports whether e can differ between two evaluations on one row.
func IsVolatile(e Expr) bool {
	return Any(e, func(node Expr) bool {
		call, ok := node.(*Call)
		return ok && call.Func.Volatile
	})
}

// VariesByRun reports whether e, although it is not volatile, can differ from one run of its statement to the next.
func VariesByRun(e Expr) bool {
	return Any(e, func(node Expr) bool {
		call, ok := node.(*Call)
		return ok && call.Func.Has(function.Stable|function.AboutServer) || is[*Parameter](node)
	})
}

// CallWith returns a call in e whose function has any of some traits, or nil.
func CallWith(e Expr, traits function.Traits) (found *Call) {
	Any(e, func(node Expr) bool {
		if call, ok := node.(*Call); ok && call.Func.Has(traits) {
			found = call
		}
		return found != nil
	})
	return found
}

// CanFail reports whether evaluating e can raise an error.
func CanFail(e Expr) bool {
	return Any(e, func(node Expr) bool {
		call, ok := node.(*Call)
		return ok && !call.Func.Infallible
	})
}

// Equal reports whether two expressions are written alike. Nodes defined by
// other packages equal only themselves.
func Equal(a, b Expr) bool {
	return a == b || sameNode(a, b) && slices.EqualFunc(a.Children(), b.Children(), Equal)
}

func sameNode(a, b Expr) bool {
	switch a := a.(type) {
	case *Constant:
		other, ok := b.(*Constant)
		return ok && a.Of == other.Of && identical(a.Value, other.Value)
	case *Parameter:
		other, ok := b.(*Parameter)
		return ok && *a == *other
	case *Call:
		other, ok := b.(*Call)
		return ok && a.Func.Name == other.Func.Name && a.Func.Result == other.Func.Result
	case *Compare:
		other, ok := b.(*Compare)
		return ok && a.Op == other.Op
	case *In:
		other, ok := b.(*In)
		return ok && slices.EqualFunc(a.Values, other.Values, identical)
	case *And:
		return is[*And](b)
	case *Or:
		return is[*Or](b)
	case *Not:
		return is[*Not](b)
	case *IsNull:
		return is[*IsNull](b)
	case *Case:
		return is[*Case](b)
	case *Coalesce:
		return is[*Coalesce](b)
	}
	return false
}

func is[Node Expr](e Expr) bool {
	_, ok := e.(Node)
	return ok
}

// identical is ==, except that NaN is itself and -0 is not 0.
func identical(a, b types.Value) bool {
	sameFloat := math.Float64bits(a.Float) == math.Float64bits(b.Float)
	a.Float, b.Float = 0, 0
	return sameFloat && a == b
}

// OnlyColumns returns those of the expressions that are bare columns.
func OnlyColumns(exprs []Expr) []*Column {
	var columns []*Column
	for _, e := range exprs {
		if column, ok := e.(*Column); ok {
			columns = append(columns, column)
		}
	}
	return columns
}
