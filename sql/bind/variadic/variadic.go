// Package variadic calls a function with the elements of an array as its last arguments, however many each row has.
// It is an engine part, not supported API.
package variadic

import (
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Call returns a function of some fixed arguments and an array.
func Call(registry *function.Registry, name string, args []types.Type) (*function.Scalar, error) {
	c := &call{registry: registry, name: name, fixed: args[:len(args)-1], element: args[len(args)-1].Element()}
	sample, _, err := c.with(2)
	if err != nil {
		return nil, err
	}
	return &function.Scalar{
		Name: name + "_variadic", Args: args, Result: sample.Type(), Nulls: function.NullsSeen,
		New: func(env *function.Env) function.Kernel { return (&task{call: c, env: env}).run },
	}, nil
}

type call struct {
	registry *function.Registry
	name     string
	fixed    []types.Type
	element  types.Type
}

// with returns the call for arrays of some length, and the columns that it reads.
func (c *call) with(length int) (expr.Expr, []*expr.Column, error) {
	argTypes := slices.Concat(c.fixed, slices.Repeat([]types.Type{c.element}, length))
	columns := make([]*expr.Column, len(argTypes))
	for i, t := range argTypes {
		columns[i] = expr.NewColumn("argument", t)
	}
	args := expr.Refs(columns)
	resolved, err := c.registry.Resolve(c.name, function.ArgsOf(argTypes...)...)
	if err != nil && length == 0 {
		if c.name == "num_nulls" {
			return &expr.Constant{Of: types.Of(types.Int4)}, columns, nil
		}
		// The others that need an argument pass over a NULL.
		args = append(args, expr.Null(c.element))
		resolved, err = c.registry.Resolve(c.name, function.ArgsOf(expr.Types(args)...)...)
	}
	if err != nil {
		return nil, nil, err
	}
	for i, to := range resolved.Scalar.Args {
		if from := args[i].Type(); from != to {
			f, _ := cast.Find(from, to, function.Implicit)
			args[i] = &expr.Call{Func: f, Args: []expr.Expr{args[i]}}
		}
	}
	return &expr.Call{Func: resolved.Scalar, Args: args}, columns, nil
}

// task keeps the evaluator for the length that it met last.
type task struct {
	*call
	env       *function.Env
	length    int
	evaluator *expr.Evaluator
	batch     *vector.Batch
}

// run takes the rows of each length together.
func (t *task) run(out *vector.Vector, args []*vector.Vector) error {
	arrays, byLength := args[len(args)-1], map[int][]int32{}
	for row, r := range arrays.Ranges()[:out.Len] {
		switch {
		case !arrays.IsNull(row):
			byLength[int(r.Len)] = append(byLength[int(r.Len)], int32(row))
		case t.name == "format": // It takes a NULL array for an empty one.
			byLength[0] = append(byLength[0], int32(row))
		default:
			out.SetNull(row)
		}
	}
	for _, length := range slices.Sorted(maps.Keys(byLength)) {
		results, err := t.evaluate(args, byLength[length], length)
		if err != nil {
			return err
		}
		for i, row := range byLength[length] {
			out.SetValue(int(row), results.Borrow(i))
		}
	}
	return nil
}

// maxLength bounds the arguments of one call, each of which is a vector.
const maxLength = 10_000

func (t *task) evaluate(args []*vector.Vector, rows []int32, length int) (*vector.Vector, error) {
	if length > maxLength {
		return nil, sqlerr.New(sqlerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxLength)
	}
	if t.evaluator == nil || length != t.length {
		e, columns, err := t.with(length)
		if err != nil {
			return nil, err
		}
		// Its buffers go whenever the length changes, so the task is not charged for them.
		env := *t.env
		env.Memory = nil
		t.evaluator, t.batch = expr.NewEvaluator([]expr.Expr{e}, columns, &env), vector.NewBatch(expr.Types(columns))
		t.length = length
	}
	arrays, places := args[len(t.fixed)], make([]int32, len(rows))
	for i, column := range t.batch.Columns {
		if i < len(t.fixed) {
			column.Gather(args[i], rows)
			continue
		}
		for j, row := range rows {
			places[j] = arrays.Ranges()[row].First + int32(i-len(t.fixed))
		}
		column.Gather(arrays.Elements(), places)
	}
	t.batch.Len = len(rows)
	results, err := t.evaluator.Eval(t.batch)
	if err != nil {
		return nil, err
	}
	return results[0], nil
}
