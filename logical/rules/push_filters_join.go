package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// join is pushFilters at a join. A condition above may enter a side whose rows are never
// padded; one in ON may enter a side whose unmatched rows are never given.
//
//	Filter l.k = 1                              Join left on l.k = r.k
//	  Join left on l.k = r.k AND r.x > 0   =>     Scan l where k = 1
//	                                              Scan r where x > 0 AND k = 1
func (f *pusher) join(join logical.Join, conditions []expr.Expr) logical.Node {
	var left, right, above []expr.Expr
	leftColumns, rightColumns := columnsOf(join.Left), columnsOf(join.Right)
	join.On = f.tidy(join.On)
	switch join.Kind {
	case logical.FullJoin:
		above = conditions
	case logical.InnerJoin:
		var all []expr.Expr
		all, above = partition(slices.Concat(join.On, conditions), func(e expr.Expr) bool {
			return !expr.IsVolatile(e)
		})
		left, right, join.On = splitSides(f.tidy(append(all, f.carried(all)...)), leftColumns, rightColumns)
		left = append(left, f.impliedForLeaves(join.On, join.Left)...)
		right = append(right, f.impliedForLeaves(join.On, join.Right)...)
	default:
		var fromOn []expr.Expr
		enterLeft := logical.ColumnSet(nil)
		if join.Kind == logical.SemiJoin {
			enterLeft = leftColumns
		}
		// The rows that a semi or anti join removes may be those that a hazardous condition must not see.
		removes := join.Kind == logical.SemiJoin || join.Kind == logical.AntiJoin
		left, above = split(conditions, func(e expr.Expr) bool {
			return leftColumns.Covers(e) && (!removes || !simplify.Hazardous(e))
		})
		carried := keep(f.carried(slices.Concat(join.On, left)), rightColumns.Covers)
		fromOn, right, join.On = splitSides(join.On, enterLeft, rightColumns)
		left = slices.Concat(left, fromOn, f.impliedForLeaves(above, join.Left))
		right = slices.Concat(right, carried, f.impliedForLeaves(join.On, join.Right))
	}
	join.Left, join.Right = f.push(join.Left, left), f.push(join.Right, right)
	return logical.Where(&join, above...)
}

// splitSides deals conditions out to the sides that can take them.
func splitSides(conditions []expr.Expr, leftColumns, rightColumns logical.ColumnSet) (left, right, stay []expr.Expr) {
	overtakes := false
	for _, condition := range conditions {
		moves := !expr.IsVolatile(condition) && (!overtakes || !simplify.Hazardous(condition) || isEquiJoin(condition))
		switch {
		case moves && rightColumns.Covers(condition):
			right = append(right, condition)
		case moves && leftColumns.Covers(condition):
			left = append(left, condition)
		default:
			stay, overtakes = append(stay, condition), true
		}
	}
	return left, right, stay
}

// isEquiJoin reports whether a condition may be what keeps a join below from being a cross product.
func isEquiJoin(condition expr.Expr) bool {
	c, ok := condition.(*expr.Compare)
	return ok && c.Op == expr.Eq && !expr.ReadsOnly(c.Left, nil) && !expr.ReadsOnly(c.Right, nil)
}

// impliedForLeaves derives conditions for each relation of a tree of inner joins.
func (f *pusher) impliedForLeaves(conditions []expr.Expr, n logical.Node) []expr.Expr {
	ors := keep(conditions, func(e expr.Expr) bool {
		_, isOr := e.(*expr.Or)
		return isOr
	})
	if len(ors) == 0 {
		return nil
	}
	if join, ok := n.(*logical.Join); ok && join.Kind == logical.InnerJoin {
		return append(f.impliedForLeaves(ors, join.Left), f.impliedForLeaves(ors, join.Right)...)
	}
	return f.implied(ors, columnsOf(n))
}

// carried repeats comparisons with constants for the columns that conditions equate with theirs.
func (f *pusher) carried(conditions []expr.Expr) []expr.Expr {
	if f.requiredOnly {
		return nil
	}
	var classes logical.Equalities
	for _, condition := range conditions {
		classes.Add(condition)
	}
	var derived []expr.Expr
	var seen simplify.Index
	for _, condition := range conditions {
		column := restricted(condition)
		class := classes.Of(column)
		if class == nil {
			continue
		}
		if _, repeated := seen.Add(logical.Substitution{column: class[0]}.Apply(condition)); repeated {
			continue
		}
		for _, other := range class {
			if other != column {
				derived = append(derived, logical.Substitution{column: other}.Apply(condition))
			}
		}
	}
	return derived
}

// restricted returns the column that a condition limits to a list or a range of constants, or nil.
func restricted(condition expr.Expr) *expr.Column {
	var column *expr.Column
	switch c := condition.(type) {
	case *expr.In:
		column, _ = c.Arg.(*expr.Column)
	case *expr.Compare:
		if _, ok := c.Right.(*expr.Constant); ok && c.Op != expr.Ne && c.Op < expr.Distinct {
			column, _ = c.Left.(*expr.Column)
		}
	}
	return column
}
