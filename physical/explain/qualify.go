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
		return namesakes(expr.Refs(both)...).join(*op)
	case *scan.KeyFilter:
		names := namesakes(op.Column, op.Key)
		return &scan.KeyFilter{Column: names.column(op.Column), Key: names.column(op.Key), Op: op.Op}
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

func (r renaming) join(j join.Join) *join.Join {
	j.Keys, j.Residual = r.keys(j.Keys), r.all(j.Residual)
	j.Bounds, j.Branches, j.Order = slices.Clone(j.Bounds), slices.Clone(j.Branches), slices.Clone(j.Order)
	for i, bound := range j.Bounds {
		j.Bounds[i].Columns = r.pair(bound.Columns)
	}
	for i, branch := range j.Branches {
		j.Branches[i].Keys, j.Branches[i].Rest = r.keys(branch.Keys), r.all(branch.Rest)
		if branch.Element != nil {
			j.Branches[i].Element = expr.Substitute(branch.Element, r).(*expr.Call)
		}
	}
	for i, key := range j.Order {
		j.Order[i].Column = r.column(key.Column)
	}
	if j.Test != nil {
		j.Test = expr.Substitute(j.Test, r)
	}
	return &j
}

func (r renaming) keys(keys []join.Key) []join.Key {
	keys = slices.Clone(keys)
	for i, key := range keys {
		keys[i].Columns = r.pair(key.Columns)
	}
	return keys
}

func (r renaming) pair(columns [2]*expr.Column) [2]*expr.Column {
	return [2]*expr.Column{r.column(columns[join.Left]), r.column(columns[join.Right])}
}
