package expr

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// An expression compiles to a tree of producers and selectors, each with its
// own buffers. Both take the rows to work on: ascending, never nil, and so all
// of the batch exactly when there are batch.Len of them. Only a column looks at
// which rows they are; it gathers them, and everything above it runs over dense
// vectors. That keeps kernels simple, and lets CASE, AND and OR compute an
// operand for just the rows that need it.
type (
	// A producer gives one value per row, valid until its next call.
	producer interface {
		produce(batch *vector.Batch, rows []int32) (*vector.Vector, error)
	}
	// A selector gives those of the rows that pass a test, valid until its next call.
	selector interface {
		pick(batch *vector.Batch, rows []int32) ([]int32, error)
	}
)

// Evaluator computes expressions for batches. It belongs to one task.
type Evaluator struct {
	producers []producer
	shared    sharing
	results   []*vector.Vector
}

// NewEvaluator compiles expressions over batches with the given columns. What
// they have in common is computed once.
func NewEvaluator(exprs []Expr, input []*Column, env *function.Env) *Evaluator {
	e := &Evaluator{results: make([]*vector.Vector, len(exprs))}
	c := newCompiler(input, env)
	c.shared = &e.shared
	e.producers = c.producers(exprs)
	return e
}

// Eval returns a vector per expression with a value for each selected row of the batch. A
// vector may be one of the batch's, may have a dictionary, and is valid until the next call.
func (e *Evaluator) Eval(batch *vector.Batch) (_ []*vector.Vector, err error) {
	defer sqlerr.Catch(&err)
	e.shared.forget()
	rows := batch.Rows()
	for i, p := range e.producers {
		if e.results[i], err = p.produce(batch, rows); err != nil {
			return nil, err
		}
	}
	return e.results, nil
}

// Predicate finds the rows of batches for which conditions are all true. It belongs to one task.
type Predicate struct {
	root   selector
	shared sharing
}

// NewPredicate compiles conditions. Each is computed only for the rows that passed those before it.
func NewPredicate(conditions []Expr, input []*Column, env *function.Env) *Predicate {
	p, c := &Predicate{}, newCompiler(input, env)
	c.shared = &p.shared
	p.root = c.selector(Conjoin(conditions), true)
	return p
}

// Select returns the selected rows of the batch that pass. They are never nil, must not
// be changed, and are valid until the next call.
func (p *Predicate) Select(batch *vector.Batch) (_ []int32, err error) {
	defer sqlerr.Catch(&err)
	p.shared.forget()
	return p.root.pick(batch, batch.Rows())
}

// Evaluate computes an expression that reads no column.
func Evaluate(e Expr, env *function.Env) (_ types.Value, err error) {
	defer sqlerr.Catch(&err)
	if constant, ok := e.(*Constant); ok {
		return constant.Value, nil
	}
	defer env.Allocator().Rewind(env.Allocator().Used())
	result, err := newCompiler(nil, env).producer(e).produce(&vector.Batch{Len: 1}, vector.Sequence(1))
	if err != nil {
		return types.Null, err
	}
	return result.Value(0), nil
}

type compiler struct {
	positions map[*Column]int
	env       *function.Env
	// shared collects what is computed for all rows. A branch may use that, but adds nothing.
	shared   *sharing
	inBranch bool
	// inEntry is set inside an expression that is already computed per dictionary entry.
	inEntry bool
}

func newCompiler(input []*Column, env *function.Env) compiler {
	positions := make(map[*Column]int, len(input))
	for i, column := range input {
		positions[column] = i
	}
	return compiler{positions: positions, env: env}
}

func (c compiler) vector(t types.Type) *vector.Vector { return vector.NewIn(c.env.Allocator(), t) }

// branch returns the compiler for operands that see only some of the rows.
func (c compiler) branch() compiler {
	c.inBranch = true
	return c
}

func (c compiler) position(column *Column) int {
	position, ok := c.positions[column]
	if !ok {
		panic(fmt.Sprintf("expr: column %s is not in the input", column))
	}
	return position
}

func (c compiler) producers(exprs []Expr) []producer {
	producers := make([]producer, len(exprs))
	for i, e := range exprs {
		producers[i] = c.producer(e)
	}
	return producers
}

func (c compiler) unsharedProducer(e Expr) producer {
	if entries := c.perEntry(e); entries != nil {
		c.inEntry = true
		if isCostly(e) && !entries.column.Of.HasKey() {
			entries.perRow = c.memo(e, entries.column)
		} else {
			entries.perRow = c.unsharedProducer(e)
		}
		return entries
	}
	switch e := e.(type) {
	case *Column:
		return &columnProducer{position: c.position(e), gathered: c.vector(e.Of)}
	case *Constant:
		return &constantProducer{value: e.Value, out: c.vector(e.Of)}
	case *Call:
		return c.call(e)
	case *Compare:
		return c.comparison(e.Op, e.Left, e.Right)
	case *And:
		return c.logic(e.Terms, false)
	case *Or:
		return c.logic(e.Terms, true)
	case *Not:
		return &notProducer{arg: c.producer(e.Arg), out: c.vector(boolean)}
	case *IsNull:
		return &isNullProducer{arg: c.producer(e.Arg), out: c.vector(boolean)}
	case *In:
		return c.in(e)
	case *Case:
		return c.caseOf(e)
	case *Coalesce:
		return c.coalesce(e)
	}
	panic(fmt.Sprintf("expr: cannot evaluate %s", e))
}

type columnProducer struct {
	position int
	gathered *vector.Vector
}

func (c *columnProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	column := batch.Columns[c.position]
	if len(rows) == batch.Len {
		return column, nil
	}
	c.gathered.Gather(column, rows)
	return c.gathered, nil
}

type constantProducer struct {
	value  types.Value
	out    *vector.Vector
	filled int
}

func (c *constantProducer) produce(_ *vector.Batch, rows []int32) (*vector.Vector, error) {
	if len(rows) > c.filled {
		c.filled = max(len(rows), min(2*c.filled, vector.BatchRows))
		c.out.Fill(c.value, c.filled)
	}
	c.out.Len = len(rows)
	return c.out, nil
}
