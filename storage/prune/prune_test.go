package prune

import (
	"math"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

func TestJudge(t *testing.T) {
	x, s := expr.NewColumn("x", types.Of(types.Float8)), expr.NewColumn("s", types.Of(types.Text))
	is := func(op expr.Op, value float64) expr.Expr {
		return &expr.Compare{Op: op, Left: x, Right: &expr.Constant{Value: types.Value{Float: value}, Of: x.Of}}
	}
	like := func(pattern string) expr.Expr {
		return &expr.Call{
			Func: &function.Scalar{Name: "~~", Notation: function.OperatorNotation, Result: types.Of(types.Bool)},
			Args: []expr.Expr{s, &expr.Constant{Value: types.Value{Bytes: pattern}, Of: s.Of}},
		}
	}
	numbers := Bounds{NoNulls: true, HasRange: true, Min: types.Value{Float: 1}, Max: types.Value{Float: 5}}
	withNaN, withNulls := numbers, numbers
	withNaN.MayHaveNaN, withNulls.NoNulls = true, false
	words := Bounds{NoNulls: true, HasRange: true, Min: types.Value{Bytes: "pear"}, Max: types.Value{Bytes: "plum"}}
	for _, c := range []struct {
		condition expr.Expr
		bounds    Bounds
		want      Outcomes
	}{
		{is(expr.Gt, 5), numbers, False},
		{is(expr.Ge, 5), numbers, True | False},
		{is(expr.Le, 5), numbers, True},
		{is(expr.Le, 5), withNulls, True | Null},
		{is(expr.Gt, 5), withNaN, True | False},
		{is(expr.Le, 5), withNaN, True | False},
		{is(expr.Eq, 9), withNaN, False},
		{is(expr.Eq, math.NaN()), withNaN, True | False},
		{is(expr.Eq, 1), Bounds{}, anything},
		{is(expr.Ne, 1), Exactly(types.Null), Null},
		{&expr.IsNull{Arg: x}, numbers, False},
		{&expr.Or{Terms: []expr.Expr{is(expr.Lt, 0), is(expr.Gt, 7)}}, numbers, False},
		{&expr.And{Terms: []expr.Expr{is(expr.Gt, 0), is(expr.Lt, 7)}}, numbers, True},
		{&expr.In{Arg: x, Values: []types.Value{{Float: 0}, {Float: 6}}}, numbers, False},
		{&expr.Not{Arg: &expr.In{Arg: x, Values: []types.Value{{Float: 0}, types.Null}}}, numbers, Null},
		{like("p%"), words, True},
		{like("p%m"), words, True | False},
		{like("pe%"), words, True | False},
		{like("pa%"), words, False},
		{like("q_"), words, False},
		{like("%q"), words, True | False},
	} {
		if got := Rows(func(*expr.Column) *Bounds { return &c.bounds }).Judge(c.condition); got != c.want {
			t.Errorf("%s within %+v: got %03b, want %03b", c.condition, c.bounds, got, c.want)
		}
	}
}
