package expr

import (
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

type inProducer struct {
	arg     producer
	set     *hashtable.Table
	hasNull bool
	key     [1]*vector.Vector
	ids     []int32
	out     *vector.Vector
}

func (c compiler) in(e *In) producer {
	p := &inProducer{
		arg: c.producer(e.Arg), set: hashtable.NewTable([]types.Type{e.Arg.Type()}), out: c.vector(boolean),
	}
	values := c.vector(e.Arg.Type())
	for _, value := range e.Values {
		if value.Null {
			p.hasNull = true
		} else {
			values.AppendValue(value)
		}
	}
	p.set.Insert([]*vector.Vector{values}, make([]int32, values.Len))
	return p
}

func (p *inProducer) produce(batch *vector.Batch, rows []int32) (_ *vector.Vector, err error) {
	if p.key[0], err = p.arg.produce(batch, rows); err != nil {
		return nil, err
	}
	p.ids = vector.Resize(p.ids, len(rows))
	p.set.Find(p.key[:], p.ids)
	p.out.Reset(len(rows))
	results := p.out.Bools()
	for i, id := range p.ids {
		if results[i] = id != hashtable.Missing; p.hasNull && !results[i] {
			p.out.SetNull(i)
		}
	}
	p.out.AddNulls(p.key[0])
	return p.out, nil
}
