package logical

import "github.com/stagecut/stagecut/internal/expr"

// Equalities gathers the classes of columns that conditions say are equal. The zero value has none.
type Equalities struct {
	classes map[*expr.Column]*[]*expr.Column
}

// largeClass is the size up to which a class lists its members as the conditions name them.
const largeClass = 16

// Add records a condition if it has the form column = column, and reports whether it has.
func (e *Equalities) Add(condition expr.Expr) bool {
	left, right := EquatedColumns(condition)
	if left == nil {
		return false
	}
	if e.classes == nil {
		e.classes = map[*expr.Column]*[]*expr.Column{}
	}
	for _, column := range []*expr.Column{left, right} {
		if e.classes[column] == nil {
			e.classes[column] = &[]*expr.Column{column}
		}
	}
	if kept, merged := e.classes[left], e.classes[right]; kept != merged {
		// Moving a large class again and again would be quadratic.
		if len(*merged) > largeClass && len(*merged) > len(*kept) {
			kept, merged = merged, kept
		}
		*kept = append(*kept, *merged...)
		for _, column := range *merged {
			e.classes[column] = kept
		}
	}
	return true
}

// Of returns the members of a column's class, always in the same order, or nil if it is in none.
func (e *Equalities) Of(column *expr.Column) []*expr.Column {
	if class := e.classes[column]; class != nil {
		return *class
	}
	return nil
}

// EquatedColumns returns the sides of a condition of the form column = column, or else nil.
func EquatedColumns(condition expr.Expr) (left, right *expr.Column) {
	if c, ok := condition.(*expr.Compare); ok && c.Op == expr.Eq {
		left, _ = c.Left.(*expr.Column)
		right, _ = c.Right.(*expr.Column)
	}
	if left == nil || right == nil || left == right {
		return nil, nil
	}
	return left, right
}
