package bind

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// asOf turns a join's right side and condition into the lateral subquery that finds the nearest right row.
//
//	r ASOF JOIN s ON r.k = s.k AND r.t >= s.t
//	r JOIN LATERAL (SELECT * FROM s WHERE r.k = s.k AND r.t >= s.t ORDER BY s.t DESC LIMIT 1) ON true
func asOf(join *ast.Join, right logical.Node, on expr.Expr) logical.Node {
	if join.Natural || join.Kind != ast.InnerJoin && join.Kind != ast.LeftJoin {
		panic(unsupported(join, "an ASOF join that is NATURAL, RIGHT or FULL"))
	}
	conditions, own := expr.Conjuncts(on), logical.SetOf(right.Columns()...)
	if join.Using != nil {
		last := *conditions[len(conditions)-1].(*expr.Compare)
		last.Op = expr.Ge
		conditions[len(conditions)-1] = &last
	}
	var order []expr.SortKey
	for i, condition := range conditions {
		c, ok := condition.(*expr.Compare)
		if !ok || c.Op < expr.Lt || c.Op > expr.Ge {
			continue
		}
		if own.Touches(c.Left) {
			c = &expr.Compare{Op: c.Op.Swapped(), Left: c.Right, Right: c.Left}
		}
		if isConstant(c.Left) || own.Touches(c.Left) || !own.Touches(c.Right) || !own.Covers(c.Right) {
			continue
		}
		key, isColumn := c.Right.(*expr.Column)
		if !isColumn {
			item := assign(label(c.Right, "key"), c.Right)
			right, key = extended(right, item), item.Column
		}
		conditions[i] = &expr.Compare{Op: c.Op, Left: c.Left, Right: key}
		order = append(order, expr.SortKey{Column: key, Descending: c.Op == expr.Ge || c.Op == expr.Gt})
	}
	if len(order) != 1 {
		panic(errorAt(join, sqlerr.SyntaxError, "an ASOF join needs exactly one inequality between its two sides"))
	}
	return &logical.Limit{Input: &logical.Sort{Input: logical.Where(right, conditions...), Keys: order}, Count: 1}
}

// warnOfAsOf tells of a join that its writer may take for one.
func (b *binder) warnOfAsOf(join *ast.Join) {
	if join.FollowsAsOf && b.repeating == 0 && !b.marksPadding {
		b.warnings = append(b.warnings, errorAt(join, sqlerr.Warning,
			"asof is read as an alias here, as in PostgreSQL, so this is a plain join").
			WithHint("For an ASOF join give the left side an alias, as in: trades t ASOF JOIN quotes q."))
	}
}
