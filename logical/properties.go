package logical

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// RowBounds says what a plan's shape proves about the number of its rows.
func RowBounds(n Node) (atLeastOne, atMostOne bool) {
	switch n := n.(type) {
	case *Values:
		return len(n.Rows) >= 1, len(n.Rows) <= 1
	case *Aggregate:
		if len(n.Keys) == 0 && n.Sets == nil {
			return true, true
		}
	case *Project, *Sort, *Window, *JoinHint, *Repartition:
		return RowBounds(Inputs(n)[0])
	case *Filter:
		_, atMostOne = RowBounds(n.Input)
	case *Limit:
		_, atMostOne = RowBounds(n.Input)
		return false, atMostOne || n.Count == 0 || n.Count == 1
	case *CTERead:
		if _, isJoin := n.CTE.Plan.(*Join); !isJoin {
			return RowBounds(n.CTE.Plan)
		}
	}
	return false, atMostOne
}

// NeverNull reports whether a plan's shape and its tables' constraints prove that e is not NULL.
func NeverNull(n Node, e expr.Expr) bool {
	column, ok := e.(*expr.Column)
	if !ok {
		constant, ok := e.(*expr.Constant)
		return ok && !constant.Value.Null
	}
	switch n := n.(type) {
	case *Scan:
		i := slices.Index(n.Columns(), column)
		return i >= 0 && n.Table.Columns()[n.Read[i].Index].NotNull
	case *Project:
		i := slices.Index(n.Columns(), column)
		return i >= 0 && NeverNull(n.Input, n.Items[i].Expr)
	case *Join:
		return n.Kind != FullJoin && NeverNull(n.Left, e) || n.Kind == InnerJoin && NeverNull(n.Right, e)
	case *Filter, *Sort, *Limit, *Window, *JoinHint, *Repartition:
		return NeverNull(Inputs(n)[0], e)
	}
	return false
}

// IsVolatile reports whether a plan without subqueries computes anything volatile outside its CTEs.
func IsVolatile(root Node) bool {
	return slices.ContainsFunc(Expressions(root), expr.IsVolatile) || slices.ContainsFunc(Inputs(root), IsVolatile)
}

// SeesInputOrder reports whether the call's result shows the order in which its input's rows arrive.
func (c AggregateCall) SeesInputOrder() bool {
	return c.Func.Has(function.SeesOrder) && len(c.OrderBy) == 0 && !c.Distinct
}

// EqualsLoosely reports whether equal values of a column can be told apart, as 0 and -0 or 1 and 1.0 can.
func EqualsLoosely(column *expr.Column) bool {
	return column.Of.Contains(func(t types.Type) bool {
		return t.IsFloat() || t.Kind == types.Interval || t.Kind == types.JSONB ||
			t.Kind == types.Numeric && t.Precision == 0
	})
}

// IsConstant reports whether a query is one row of constants, which leaves nothing to compute.
func (q Query) IsConstant() bool {
	project, ok := q.Root.(*Project)
	if !ok {
		return false
	}
	isComputed := func(item expr.Assignment) bool {
		_, isConstant := item.Expr.(*expr.Constant)
		return !isConstant
	}
	input, ok := project.Input.(*Values)
	return ok && len(input.Rows) == 1 && len(input.Output) == 0 && !slices.ContainsFunc(project.Items, isComputed)
}
