package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/logical"
)

// splitStructKeys groups by a struct's fields, which are hashed a column at a time, and packs them afterwards.
//
//	Aggregate by s     =>     Project CASE WHEN absent THEN NULL ELSE ROW(a, b) END
//	                            Aggregate by s IS NULL AS absent, s.a, s.b
func splitStructKeys(p *plan) {
	splits := func(key expr.Assignment) bool {
		return key.Column.Of.Kind == types.Struct && !expr.IsVolatile(key.Expr)
	}
	p.eachNode(func(n logical.Node) logical.Node {
		grouped, ok := n.(*logical.Aggregate)
		if !ok || grouped.Sets != nil || !slices.ContainsFunc(grouped.Keys, splits) {
			return n
		}
		flat := &logical.Aggregate{Input: grouped.Input, Calls: grouped.Calls}
		project := &logical.Project{Input: flat}
		for i, column := range grouped.Columns() {
			item := expr.Assignment{Column: column, Expr: column}
			if i < len(grouped.Keys) && splits(grouped.Keys[i]) {
				item.Expr = groupByFields(flat, column.Name, grouped.Keys[i].Expr)
			} else if i < len(grouped.Keys) {
				flat.Keys = append(flat.Keys, grouped.Keys[i])
			}
			project.Items = append(project.Items, item)
		}
		return project
	})
}

// groupByFields adds the keys that stand for a value, and returns the value in terms of them.
func groupByFields(a *logical.Aggregate, name string, value expr.Expr) expr.Expr {
	of := value.Type()
	if of.Kind != types.Struct {
		column := expr.NewColumn(name, of)
		a.Keys = append(a.Keys, expr.Assignment{Column: column, Expr: value})
		return column
	}
	absent, packed := groupByFields(a, "absent", &expr.IsNull{Arg: value}), &expr.Call{Func: nested.Pack(of)}
	for i, f := range of.Fields() {
		field := &expr.Call{Func: nested.Field(of, i), Args: []expr.Expr{value}}
		packed.Args = append(packed.Args, groupByFields(a, f.Name, field))
	}
	return &expr.Case{
		Whens: []expr.When{{Condition: absent, Result: &expr.Constant{Value: types.Null, Of: of}}}, Else: packed,
	}
}
