package explain

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/plan"
)

// qualified returns, for an operator that may read several tables, a copy that is good only
// for describing, in which "id = id" reads "a.id = b.id".
func qualified(n *plan.Node) plan.Operator {
	switch op := n.Op.(type) {
	case *join.Join:
		both := slices.Concat(n.Inputs[join.Left].Columns, n.Inputs[join.Right].Columns)
		names, shown := namesakes(expr.Refs(both)...), *op
		shown.Keys, shown.Residual = slices.Clone(op.Keys), names.all(op.Residual)
		for i, key := range op.Keys {
			shown.Keys[i].Columns = [2]*expr.Column{
				names.column(key.Columns[join.Left]), names.column(key.Columns[join.Right]),
			}
		}
		if op.Test != nil {
			shown.Test = expr.Substitute(op.Test, names)
		}
		return &shown
	case *scan.KeyFilter:
		names := namesakes(op.Column, op.Key)
		return &scan.KeyFilter{Column: names.column(op.Column), Key: names.column(op.Key)}
	case *rowwise.Filter:
		return &rowwise.Filter{Conditions: namesakes(op.Conditions...).all(op.Conditions)}
	case *rowwise.Project:
		names, shown := namesakes(expr.Sources(op.Items)...), &rowwise.Project{}
		for _, item := range op.Items {
			shown.Items = append(shown.Items, expr.Assignment{
				Column: names.column(item.Column), Expr: expr.Substitute(item.Expr, names),
			})
		}
		return shown
	}
	return n.Op
}

// renaming maps columns to stand-ins with longer names.
type renaming map[*expr.Column]expr.Expr

// namesakes puts its table before each column that shares its name with another in exprs.
func namesakes(exprs ...expr.Expr) renaming {
	columns, uses, names := expr.Columns(exprs...), map[string]int{}, renaming{}
	for _, column := range columns {
		uses[column.Name]++
	}
	for _, column := range columns {
		if uses[column.Name] > 1 && column.Table != "" {
			names[column] = expr.NewColumn(column.Table+"."+column.Name, column.Of)
		}
	}
	return names
}

func (r renaming) column(c *expr.Column) *expr.Column { return expr.Substitute(c, r).(*expr.Column) }

func (r renaming) all(exprs []expr.Expr) []expr.Expr {
	renamed := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		renamed[i] = expr.Substitute(e, r)
	}
	return renamed
}
