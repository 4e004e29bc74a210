package expr

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// callProducer runs a kernel, and spares it dictionaries and NULLs.
type callProducer struct {
	kernel    function.Kernel
	nulls     function.Nulls
	producers []producer

	args, decoded []*vector.Vector
	out           *vector.Vector

	// The arguments and results of just the rows without a NULL.
	validRows []int32
	validArgs []*vector.Vector
	validOut  *vector.Vector
}

func (c compiler) call(e *Call) producer {
	argTypes := Types(e.Args)
	return &callProducer{
		kernel:    e.Func.New(c.env),
		nulls:     e.Func.Nulls,
		producers: c.producers(e.Args),
		args:      make([]*vector.Vector, len(e.Args)),
		decoded:   vector.NewBatchIn(c.env.Allocator(), argTypes).Columns,
		out:       c.vector(e.Func.Result),
		validArgs: vector.NewBatchIn(c.env.Allocator(), argTypes).Columns,
		validOut:  c.vector(e.Func.Result),
	}
}

func (p *callProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	n, hasNulls := len(rows), false
	if p.out.Reset(n); n == 0 {
		return p.out, nil
	}
	for i, source := range p.producers {
		arg, err := source.produce(batch, rows)
		if err != nil {
			return nil, err
		}
		p.args[i] = arg.Flat(p.decoded[i])
		hasNulls = hasNulls || arg.Valid != nil
	}
	if !hasNulls || p.nulls == function.NullsSeen {
		return p.out, p.kernel(p.out, p.args)
	}
	if p.nulls == function.NullsRemoved || p.kernel(p.out, p.args) != nil {
		if err := p.runOnValidRows(n); err != nil {
			return nil, err
		}
	}
	for _, arg := range p.args {
		p.out.AddNulls(arg)
	}
	return p.out, nil
}

func (p *callProducer) runOnValidRows(n int) error {
	p.validRows = vector.Resize(p.validRows, n)
	valid := vector.Sequence(n)
	for _, arg := range p.args {
		valid = vector.SelectValid(p.validRows, arg, valid)
	}
	p.out.Reset(n)
	p.out.Zero()
	if len(valid) == 0 {
		return nil
	}
	for i, arg := range p.args {
		p.validArgs[i].Gather(arg, valid)
	}
	p.validOut.Reset(len(valid))
	if err := p.kernel(p.validOut, p.validArgs); err != nil {
		return err
	}
	p.out.Scatter(p.validOut, valid)
	return nil
}
