package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

var joinWords = map[logical.JoinKind]string{
	logical.InnerJoin: " JOIN ", logical.LeftJoin: " LEFT JOIN ", logical.FullJoin: " FULL JOIN ",
	logical.SemiJoin: " LEFT SEMI JOIN ", logical.AntiJoin: " LEFT ANTI JOIN ",
}

func (t *translator) join(n *logical.Join) relation {
	left, right := t.node(n.Left), t.node(n.Right)
	switch n.Kind {
	case logical.MarkJoin:
		return relation{from: extended(left.from, t.assign(t.mark(n, right.from), n.Mark))}
	case logical.SingleJoin:
		return t.singleJoin(n, left.from, right.from)
	}
	if right.isJoin {
		right.from = "(" + right.from + ")"
	}
	return relation{
		from: left.from + joinWords[n.Kind] + right.from + " ON " + t.Expr(expr.Conjoin(n.On)), isJoin: true,
	}
}

// mark gives a MarkJoin's column, as subqueries that Spark turns back into joins.
func (t *translator) mark(n *logical.Join, right string) string {
	exists := func(more ...expr.Expr) string {
		return "EXISTS (SELECT 1 FROM " + right + " WHERE " + t.Expr(expr.Conjoin(slices.Concat(n.On, more))) + ")"
	}
	if n.Test == nil {
		return exists()
	}
	right = t.share("SELECT * FROM " + right)
	unknown := exists(&expr.IsNull{Arg: n.Test})
	// Asking of each side whether it is NULL spares a comparison of every pair of rows.
	if test, ok := n.Test.(*expr.Compare); ok && test.Op < expr.Distinct {
		outer, inner := test.Left, test.Right
		if !expr.ReadsOnly(outer, n.Left.Columns()) {
			outer, inner = inner, outer
		}
		if expr.ReadsOnly(outer, n.Left.Columns()) {
			unknown = t.Expr(&expr.IsNull{Arg: outer}) + " AND " + exists() + " OR " + exists(&expr.IsNull{Arg: inner})
		}
	}
	return "CASE WHEN " + exists(n.Test) + " THEN true WHEN " + unknown + " THEN NULL ELSE false END"
}

// singleJoin is a scalar subquery, which fails on a second row, of all the right side's columns.
func (t *translator) singleJoin(n *logical.Join, left, right string) relation {
	row, names := t.newName("single"), t.names(n.Right.Columns())
	lookup := fmt.Sprintf("(SELECT struct(%s) FROM %s WHERE %s) AS %s",
		strings.Join(append(names, "1"), ", "), right, t.Expr(expr.Conjoin(n.On)), row)
	for i, name := range names {
		names[i] = row + "." + name + " AS " + name
	}
	return relation{from: extended(extended(left, lookup), names...)}
}

var joinHints = map[logical.JoinStrategy]string{logical.Broadcast: "BROADCAST", logical.ShuffleHash: "SHUFFLE_HASH"}

func (t *translator) hintJoin(n *logical.JoinHint) relation {
	input, alias := t.node(n.Input), t.newName("hinted")
	if joinHints[n.Strategy] == "" {
		return input
	}
	return relation{
		from: fmt.Sprintf("(SELECT /*+ %s(%s) */ * FROM %s %[2]s)", joinHints[n.Strategy], alias, extended(input.from)),
	}
}
