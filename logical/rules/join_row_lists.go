package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// leastJoinedRows is the length from which a list is looked up, and no longer compared item by item.
const leastJoinedRows = 64

// joinRowLists makes a semi join of a long IN list of rows.
//
//	Filter (a = 1 AND b = 2) OR (a = 3 AND b = 4) OR ...      Join semi on a = x AND b = y
//	  Scan t                                              =>    Filter a IN (1, 3, ...) AND b IN (2, 4, ...)
//	                                                              Scan t
//	                                                            Values (1, 2), (3, 4), ... AS x, y
func joinRowLists(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		filter, ok := n.(*logical.Filter)
		if !ok {
			return n
		}
		input := filter.Input
		rest := keep(filter.Conditions, func(condition expr.Expr) bool {
			operands, list := rowList(condition)
			if list == nil || isSorted(filter) {
				return true
			}
			join := &logical.Join{Kind: logical.SemiJoin, Left: input, Right: list}
			for i, operand := range operands {
				// Each operand's own list can reach its scan, even if the others are of other tables.
				in := &expr.In{Arg: operand, Values: make([]types.Value, len(list.Rows))}
				for k, row := range list.Rows {
					in.Values[k] = row[i].(*expr.Constant).Value
				}
				join.Left = logical.Where(join.Left, in)
				join.On = append(join.On, &expr.Compare{Op: expr.Eq, Left: operand, Right: list.Output[i]})
			}
			input = join
			return false
		})
		// A hazardous equality could not pass the new join, to be the key of one below it.
		matches := func(e expr.Expr) bool { return simplify.Hazardous(e) && isEquiJoin(e) }
		if input == filter.Input || slices.ContainsFunc(rest, matches) {
			return n
		}
		return logical.Where(input, rest...)
	})
}

// rowList reads a condition as operands and a long list of the constants that they may equal. The list is nil if it
// is not that.
func rowList(condition expr.Expr) (operands []expr.Expr, list *logical.Values) {
	or, ok := condition.(*expr.Or)
	if !ok || len(or.Terms) < leastJoinedRows {
		return nil, nil
	}
	list = &logical.Values{}
	for _, term := range or.Terms {
		sides, row := equatedConstants(term)
		if operands == nil {
			operands = sides
			for _, constant := range row {
				list.Output = append(list.Output, expr.NewColumn("item", constant.Type()))
			}
		}
		if row == nil || !slices.EqualFunc(sides, operands, expr.Equal) ||
			!slices.Equal(expr.Types(row), expr.Types(list.Output)) {
			return nil, nil
		}
		list.Rows = append(list.Rows, row)
	}
	if slices.ContainsFunc(operands, func(e expr.Expr) bool { return expr.IsVolatile(e) || simplify.Hazardous(e) }) {
		return nil, nil
	}
	return operands, list
}

// equatedConstants splits a = 1 AND b = 2 into its sides. They are nil for a term of any other form.
func equatedConstants(term expr.Expr) (operands, constants []expr.Expr) {
	for _, conjunct := range expr.Conjuncts(term) {
		c, ok := conjunct.(*expr.Compare)
		if !ok || c.Op != expr.Eq {
			return nil, nil
		}
		constant, ok := c.Right.(*expr.Constant)
		if !ok {
			return nil, nil
		}
		// A literal's width depends on its value, and one column must hold them all.
		if constant.Of.IsInteger() {
			constant = &expr.Constant{Value: constant.Value, Of: types.Of(types.Int8)}
		}
		operands, constants = append(operands, c.Left), append(constants, constant)
	}
	return operands, constants
}

// isSorted reports whether a node's rows have an order, which a join would lose.
func isSorted(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Sort:
		return true
	case *logical.Project, *logical.Filter, *logical.Generate, *logical.Limit:
		return isSorted(logical.Inputs(n)[0])
	case *logical.CTERead:
		return isSorted(n.CTE.Plan)
	}
	return false
}
