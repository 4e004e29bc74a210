package simplify_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

var (
	env     = &function.Env{Locale: types.Locale{Zone: time.UTC}}
	integer = types.Of(types.Int4)
	a, b    = expr.NewColumn("a", integer), expr.NewColumn("b", integer)
	values  = []types.Value{types.Null, {Int: -1}, {Int: 0}, {Int: 1}}
)

type generator struct{ *rand.Rand }

func (g generator) value() types.Value { return values[g.IntN(len(values))] }

func (g generator) number(depth int) expr.Expr {
	switch g.IntN(3 + min(depth, 2)) {
	case 0:
		return a
	case 1:
		return b
	case 2:
		return &expr.Constant{Value: g.value(), Of: integer}
	case 3:
		return &expr.Coalesce{Args: []expr.Expr{g.number(depth - 1), g.number(depth - 1)}}
	}
	return &expr.Case{Whens: []expr.When{{Condition: g.condition(depth - 1), Result: g.number(0)}}, Else: g.number(0)}
}

func (g generator) condition(depth int) expr.Expr {
	op := expr.Op(g.IntN(int(expr.NotDistinct) + 1))
	switch g.IntN(4 + 3*min(depth, 2)) {
	case 0:
		return &expr.Compare{Op: op, Left: g.number(depth), Right: g.number(0)}
	case 1:
		return &expr.IsNull{Arg: g.number(depth)}
	case 2:
		return &expr.In{Arg: g.number(0), Values: []types.Value{g.value(), g.value()}[g.IntN(2):]}
	case 3:
		tenths := types.Decimal(0, 1)
		widen, _ := cast.Find(integer, tenths, function.Implicit)
		bound := &expr.Constant{
			Value: types.Value{Numeric: types.Widen(5 * g.Int64N(7)).Add(types.Widen(-15))}, Of: tenths,
		}
		return &expr.Compare{Op: op, Left: &expr.Call{Func: widen, Args: []expr.Expr{a}}, Right: bound}
	case 4:
		return &expr.Not{Arg: g.condition(depth - 1)}
	case 5:
		return &expr.And{Terms: []expr.Expr{g.condition(depth - 1), g.condition(depth - 1)}}
	case 6:
		return &expr.Compare{Op: op, Left: g.condition(depth - 1), Right: []expr.Expr{expr.True, expr.False}[g.IntN(2)]}
	case 7:
		common := g.condition(0)
		with := func() expr.Expr { return &expr.And{Terms: []expr.Expr{g.condition(depth - 1), common}} }
		return &expr.Or{Terms: []expr.Expr{with(), with()}}
	}
	return &expr.Or{Terms: []expr.Expr{g.condition(depth - 1), g.condition(depth - 1)}}
}

// TestAgreesWithEvaluation tries random conditions on every combination of a few values.
func TestAgreesWithEvaluation(t *testing.T) {
	g, s, onlyA := generator{rand.New(rand.NewPCG(1, 2))}, simplify.Simplifier{Env: env}, logical.SetOf(a)
	for range 2000 {
		e := g.condition(3)
		simple, filter := s.Expr(e), expr.Conjoin(s.Conditions([]expr.Expr{e}))
		implied := expr.Conjoin(simplify.Implied(simple, onlyA))
		for i := range len(values) * len(values) {
			x, y := values[i/len(values)], values[i%len(values)]
			row := logical.Substitution{
				a: &expr.Constant{Value: x, Of: integer}, b: &expr.Constant{Value: y, Of: integer},
			}
			evaluate := func(e expr.Expr) types.Value {
				value, err := expr.Evaluate(row.Apply(e), env)
				if err != nil {
					t.Fatal(err)
				}
				return value
			}
			switch want := evaluate(e); {
			case evaluate(simple) != want:
				t.Fatalf("%s became %s, which differs for %v", e, simple, row)
			case evaluate(filter).Bool != want.Bool:
				t.Fatalf("the filter %s became %s, which differs for %v", e, filter, row)
			case want.Bool && !evaluate(implied).Bool:
				t.Fatalf("%s does not imply %s for %v", e, implied, row)
			case x.Null && want.Bool && simplify.RejectsNull(e, onlyA), x.Null && !want.Null &&
				simplify.NullWith(e, onlyA):
				t.Fatalf("%s is not as strict as claimed for %v", e, row)
			}
		}
	}
}
