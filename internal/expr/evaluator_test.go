package expr_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// generator makes random expressions over two columns of one type.
type generator struct {
	*rand.Rand
	values  vectortest.Column
	columns []*expr.Column
}

func (g generator) value(depth int) expr.Expr {
	switch g.IntN(3 + 2*min(depth, 1)) {
	case 0:
		return &expr.Constant{Value: g.values.Value(g.Rand), Of: g.values.Type}
	case 3:
		return &expr.Coalesce{Args: []expr.Expr{g.value(depth - 1), g.value(depth - 1), g.value(depth - 1)}}
	case 4:
		when := func() expr.When { return expr.When{Condition: g.condition(depth - 1), Result: g.value(depth - 1)} }
		return &expr.Case{Whens: []expr.When{when(), when()}, Else: g.value(depth - 1)}
	}
	return vectortest.Pick(g.Rand, g.columns...)
}

func (g generator) condition(depth int) expr.Expr {
	switch g.IntN(4 + 3*min(depth, 1)) {
	case 0:
		return &expr.IsNull{Arg: g.value(depth)}
	case 1:
		return &expr.In{Arg: g.value(depth), Values: []types.Value{g.values.Value(g.Rand), g.values.Value(g.Rand)}}
	case 4:
		return &expr.Not{Arg: g.condition(depth - 1)}
	case 5:
		return &expr.And{Terms: []expr.Expr{g.condition(depth - 1), g.condition(depth - 1), g.condition(depth - 1)}}
	case 6:
		return &expr.Or{Terms: []expr.Expr{g.condition(depth - 1), g.condition(depth - 1), g.condition(depth - 1)}}
	}
	return &expr.Compare{Op: expr.Op(g.IntN(8)), Left: g.value(max(depth-1, 0)), Right: g.value(max(depth-1, 0))}
}

// interpret is SQL's definition of each node, for one row.
func interpret(e expr.Expr, row map[*expr.Column]types.Value) types.Value {
	var operands []types.Value
	for _, child := range e.Children() {
		operands = append(operands, interpret(child, row))
	}
	switch e := e.(type) {
	case *expr.Column:
		return row[e]
	case *expr.Constant:
		return e.Value
	case *expr.IsNull:
		return types.Value{Bool: operands[0].Null}
	case *expr.Not:
		return types.Value{Null: operands[0].Null, Bool: !operands[0].Null && !operands[0].Bool}
	case *expr.And:
		return settle(operands, false)
	case *expr.Or:
		return settle(operands, true)
	case *expr.Compare:
		return compare(e.Op, e.Left.Type(), operands[0], operands[1])
	case *expr.In:
		return settle([]types.Value{
			compare(expr.Eq, e.Arg.Type(), operands[0], e.Values[0]),
			compare(expr.Eq, e.Arg.Type(), operands[0], e.Values[1]),
		}, true)
	case *expr.Case:
		for len(operands) > 1 && !operands[0].Bool {
			operands = operands[2:]
		}
		return operands[min(1, len(operands)-1)]
	}
	return append(slices.DeleteFunc(operands, func(v types.Value) bool { return v.Null }), types.Null)[0]
}

func settle(terms []types.Value, decisive bool) types.Value {
	switch {
	case slices.Contains(terms, types.Value{Bool: decisive}):
		return types.Value{Bool: decisive}
	case slices.Contains(terms, types.Null):
		return types.Null
	}
	return types.Value{Bool: !decisive}
}

func compare(op expr.Op, t types.Type, a, b types.Value) types.Value {
	if a.Null || b.Null {
		return types.Value{
			Null: op < expr.Distinct, Bool: op >= expr.Distinct && (a.Null != b.Null) == (op == expr.Distinct),
		}
	}
	order := types.Compare(t, a, b)
	return types.Value{
		Bool: []bool{order == 0, order != 0, order < 0, order <= 0, order > 0, order >= 0, order != 0, order == 0}[op],
	}
}

func TestEvaluatorAgreesWithTheDefinitions(t *testing.T) {
	for seed := range uint64(1500) {
		g := generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		g.values = vectortest.Column{
			Type: vectortest.Pick(g.Rand, vectortest.Types...), Distinct: 6, Stride: 7, NullShare: 0.2,
		}
		g.columns = []*expr.Column{expr.NewColumn("a", g.values.Type), expr.NewColumn("b", g.values.Type)}
		exprs := []expr.Expr{g.condition(3), g.value(2)}
		evaluator := expr.NewEvaluator(exprs, g.columns, &function.Env{})
		predicate := expr.NewPredicate(exprs[:1], g.columns, &function.Env{})
		for range 3 {
			batch := vectortest.Batch(g.Rand, []vectortest.Column{g.values, g.values}, 1+g.IntN(80))
			if g.IntN(2) == 0 {
				batch.Sel = slices.DeleteFunc(slices.Clone(batch.Rows()), func(int32) bool { return g.IntN(3) == 0 })
			}
			check(t, seed, g.columns, exprs, evaluator, predicate, batch)
		}
	}
}

func check(t *testing.T, seed uint64, columns []*expr.Column, exprs []expr.Expr, evaluator *expr.Evaluator,
	predicate *expr.Predicate, batch *vector.Batch,
) {
	t.Helper()
	results, err := evaluator.Eval(batch)
	if err != nil {
		t.Fatal(err)
	}
	passing := []int32{}
	for place, row := range batch.Rows() {
		values := map[*expr.Column]types.Value{}
		for i, column := range columns {
			values[column] = batch.Columns[i].Value(int(row))
		}
		for i, e := range exprs {
			got, want := &expr.Constant{Value: results[i].Value(place)}, &expr.Constant{Value: interpret(e, values)}
			if !expr.Equal(got, want) {
				t.Fatalf("seed %d: %s gave %+v, want %+v", seed, e, got.Value, want.Value)
			}
		}
		if interpret(exprs[0], values).Bool {
			passing = append(passing, row)
		}
	}
	if got, err := predicate.Select(batch); err != nil || !slices.Equal(got, passing) {
		t.Fatalf("seed %d: %s selected %v, want %v (error %v)", seed, exprs[0], got, passing, err)
	}
}
