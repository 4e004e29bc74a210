package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// Each is an aggregate over what a set-returning function gives for one row, such as the elements of its list.
// It needs no other row, and so is only an expression.
type Each struct {
	Generator     *function.Generator
	GeneratorArgs []Expr
	// Items are the generator's columns, and then one that numbers its rows from 1.
	Items []*Column
	// These read Items, and the row's columns.
	Conditions []Expr
	Aggregate  *function.Aggregate
	Args       []Expr
	// OrderBy has keys among Args, which has them after the aggregate's own arguments.
	OrderBy order.Keys
}

// Call returns the expression, whose arguments are the columns of the row that it reads.
func (e Each) Call() *Call {
	outer := slices.DeleteFunc(Columns(slices.Concat(e.GeneratorArgs, e.Conditions, e.Args)...), func(c *Column) bool {
		return slices.Contains(e.Items, c)
	})
	return &Call{Args: Refs(outer), Func: &function.Scalar{
		Name: e.text(outer), Notation: function.WholeNotation, Args: Types(outer), Result: e.Aggregate.Result,
		Nulls: function.NullsSeen,
		New:   func(env *function.Env) function.Kernel { return newEachKernel(&e, outer, env).run },
	}}
}

// text numbers the columns, whose names need not differ, since calls are told apart by it.
func (e Each) text(outer []*Column) string {
	names := map[*Column]Expr{}
	for i, column := range slices.Concat(outer, e.Items) {
		if names[column] = NewColumn(fmt.Sprint("#", i+1), column.Of); i >= len(outer) {
			names[column] = NewColumn(fmt.Sprint("x", i-len(outer)+1), column.Of)
		}
	}
	list := func(exprs []Expr, separator string) string {
		return join(exprs, separator, func(x Expr) string { return Substitute(x, names).String() })
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s(%s) FOR x IN %s(%s)", e.Aggregate.Name, list(e.Args, ", "), e.Generator.Name,
		list(e.GeneratorArgs, ", "))
	if len(e.Conditions) > 0 {
		text.WriteString(" WHERE " + list(e.Conditions, " AND "))
	}
	if e.OrderBy != nil {
		fmt.Fprint(&text, " ORDER BY ", e.OrderBy)
	}
	return text.String()
}

type eachKernel struct {
	*Each
	env                  *function.Env
	generatorArgs, args  *Evaluator
	predicate            *Predicate
	cursor               function.Cursor
	accumulator          function.Accumulator
	decoded, flat, moved []*vector.Vector
	// rows has the row's columns and then the items. Origins has the row of each, which is its group.
	rows            *vector.Batch
	outer           []*vector.Vector
	origins, groups []int32
}

func newEachKernel(e *Each, outer []*Column, env *function.Env) *eachKernel {
	columns := slices.Concat(outer, e.Items)
	vectors := func(exprs []Expr) []*vector.Vector { return vector.NewBatchIn(env.Allocator(), Types(exprs)).Columns }
	return &eachKernel{
		Each: e, env: env, generatorArgs: NewEvaluator(e.GeneratorArgs, outer, env),
		args:      NewEvaluator(e.Args, columns, env),
		predicate: NewPredicate(e.Conditions, columns, env), cursor: e.Generator.New(env),
		accumulator: e.Aggregate.New(env),
		decoded:     vectors(e.GeneratorArgs), flat: vectors(e.Args), moved: vectors(e.Args),
		rows: vector.NewBatchIn(env.Allocator(), Types(columns)),
	}
}

func flatten(vectors, scratch []*vector.Vector) []*vector.Vector {
	for i, v := range vectors {
		vectors[i] = v.Flat(scratch[i])
	}
	return vectors
}

func (k *eachKernel) run(out *vector.Vector, outer []*vector.Vector) error {
	args, err := k.generatorArgs.Eval(&vector.Batch{Columns: outer, Len: out.Len})
	if err != nil {
		return err
	}
	k.outer, k.origins, args = outer, k.origins[:0], flatten(args, k.decoded)
	k.rows.Reset()
	k.accumulator.Reset()
	k.accumulator.Grow(out.Len)
	for row := range out.Len {
		if err := k.generate(args, row); err != nil {
			return err
		}
	}
	if err := k.flush(); err != nil {
		return err
	}
	return k.accumulator.Final(out, 0)
}

func (k *eachKernel) generate(args []*vector.Vector, row int) error {
	items := k.rows.Columns[len(k.outer):]
	ordinals := items[len(items)-1]
	total, err := k.cursor.Start(args, row)
	for next := int64(0); next < total && err == nil; {
		n := int(min(total-next, vector.BatchRows))
		if err = k.cursor.Append(items[:len(items)-1], next, n); err != nil {
			break
		}
		ordinals.Extend(n)
		for at := len(k.origins); at < ordinals.Len; at++ {
			next++
			ordinals.Ints()[at], k.origins = next, append(k.origins, int32(row))
		}
		// A row's items are sorted together.
		if err = k.env.Err(); err == nil && len(k.origins) >= vector.BatchRows && (k.OrderBy == nil || next == total) {
			err = k.flush()
		}
	}
	return err
}

func (k *eachKernel) flush() (err error) {
	defer k.rows.Reset()
	origins := k.origins
	for i, column := range k.outer {
		k.rows.Columns[i].Gather(column, origins)
	}
	k.rows.Len, k.origins = len(origins), origins[:0]
	if k.rows.Sel, err = k.predicate.Select(k.rows); err != nil || len(k.rows.Sel) == 0 {
		return err
	}
	args, err := k.args.Eval(k.rows)
	if err != nil {
		return err
	}
	args, k.groups = flatten(args, k.flat), rowsAt(append(k.groups[:0], k.rows.Sel...), origins)
	if k.OrderBy != nil {
		sorted, err := k.OrderBy.Sort(&vector.Batch{Columns: args, Len: len(k.groups)}, k.env.Err)
		if err != nil {
			return err
		}
		for i, arg := range args {
			k.moved[i].Gather(arg, sorted)
		}
		args, k.groups = k.moved, rowsAt(sorted, k.groups)
	}
	return k.accumulator.Update(k.groups, args[:len(k.Aggregate.Args)])
}
