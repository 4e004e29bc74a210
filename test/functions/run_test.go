package functions_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	sorting "github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

// runner calls the functions of a query over VALUES, with no optimizer or operator in between.
type runner struct {
	env *function.Env
	// merging aggregates each row alone and merges the partial results, or counts the rows ahead.
	merging bool
}

func answer(query string, merging bool) string {
	setting := func(name string) (string, bool) { return "UTC", strings.EqualFold(name, "timezone") }
	return runner{&function.Env{Locale: types.Locale{Zone: time.UTC}, Now: time.Now(), Setting: setting},
		merging}.answer(query)
}

// answer returns a query's rows, columns parted by "|", or ERROR and the SQLSTATE.
func (r runner) answer(query string) (text string) {
	defer func() {
		if failure := recover(); failure != nil {
			known, ok := failure.(*sqlerr.Error)
			if !ok {
				text = fmt.Sprint("panic: ", failure)
				return
			}
			text = "ERROR " + string(known.Code)
		}
	}()
	// Only the functions meet the checkpoints.
	binding := *r.env
	binding.Checkpoint = nil
	plan := must(bind.Binder{Env: &binding}.Query(must(parse.ParseQuery(query))))
	var outputs []expr.Expr
	for _, column := range plan.Output {
		outputs = append(outputs, column)
	}
	result := r.eval(outputs, plan.Root, r.run(plan.Root))
	rows := make([]string, result.Len)
	for row := range rows {
		cells := make([]string, len(outputs))
		for i, column := range result.Columns {
			if cells[i] = "NULL"; !column.IsNull(row) {
				cells[i] = string(types.AppendText(nil, column.Type, column.Value(row), nil))
			}
		}
		rows[row] = strings.Join(cells, "|")
	}
	return strings.ReplaceAll(strings.Join(rows, ", "), "\n", `\n`)
}

func check(err error) {
	if err != nil {
		panic(sqlerr.From(err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func (r runner) eval(exprs []expr.Expr, input logical.Node, rows *vector.Batch) *vector.Batch {
	columns := must(expr.NewEvaluator(exprs, input.Columns(), r.env).Eval(rows))
	return (&vector.Batch{Columns: columns, Len: rows.Count()}).Clone()
}

func (r runner) run(node logical.Node) *vector.Batch {
	out := &vector.Batch{}
	for _, column := range node.Columns() {
		out.Columns = append(out.Columns, vector.New(column.Of))
	}
	switch node := node.(type) {
	case *logical.Values:
		for _, row := range node.Rows {
			for i, e := range row {
				out.Columns[i].AppendValue(must(expr.Evaluate(e, r.env)))
			}
		}
		out.Len = len(node.Rows)
	case *logical.Project:
		var exprs []expr.Expr
		for _, item := range node.Items {
			exprs = append(exprs, item.Expr)
		}
		return r.eval(exprs, node.Input, r.run(node.Input))
	case *logical.Generate:
		check(r.generate(out, node))
	case *logical.Aggregate:
		for i, call := range node.Calls {
			out.Columns[i].Reset(1)
			check(r.aggregate(call, node.Input).Final(out.Columns[i], 0))
		}
		out.Len = 1
	default:
		panic(fmt.Sprintf("cannot run %T", node))
	}
	return out
}

func (r runner) generate(out *vector.Batch, node *logical.Generate) (err error) {
	defer sqlerr.Catch(&err)
	input, call := r.run(node.Input), node.Calls[0]
	args, cursor := r.eval(call.Args, node.Input, input), call.Func.New(r.env)
	for row := range input.Len {
		for i := range must(cursor.Start(args.Columns, row)) {
			for c, column := range input.Columns {
				out.Columns[c].AppendValue(column.Value(row))
			}
			check(cursor.Append(out.Columns[len(input.Columns):], i, 1))
			out.Len++
		}
	}
	return nil
}

func (r runner) aggregate(call logical.AggregateCall, input logical.Node) function.Accumulator {
	rows := r.run(input)
	order := slices.Clone(rows.Rows())
	for _, key := range call.OrderBy {
		keys := rows.Columns[slices.Index(input.Columns(), key.Column)]
		slices.SortStableFunc(order, func(a, b int32) int {
			if key.Descending {
				a, b = b, a
			}
			x, y := keys.Value(int(a)), keys.Value(int(b))
			return cmp.Or(types.CompareBools(x.Null, y.Null), types.Compare(keys.Type, x, y))
		})
	}
	args, unsorted := vector.NewBatch(call.Func.Args), r.eval(call.Args, input, rows)
	if call.Func.Ascending {
		order = must(sorting.Keys{{}}.Sort(unsorted, func() error { return nil }))
	}
	args.Gather(unsorted, order)
	total := call.Func.New(r.env)
	total.Grow(1)
	if ranking, ok := total.(function.Ranking); ok && r.merging {
		check(ranking.Count(make([]int32, args.Len), args.Columns))
	}
	if !r.merging || call.Func.State == nil {
		check(total.Update(make([]int32, args.Len), args.Columns))
		return total
	}
	partial, state := call.Func.New(r.env), vector.NewBatch(call.Func.State).Columns
	partial.Grow(args.Len + 1)
	check(partial.Update(vector.Sequence(args.Len), args.Columns))
	for _, column := range state {
		column.Reset(args.Len + 1)
	}
	partial.State(state, 0)
	check(total.Merge(make([]int32, args.Len+1), state))
	return total
}
