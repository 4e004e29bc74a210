package expr

import (
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

const (
	// A memo starts afresh once it has so many bytes.
	memoBytes = 2 << 20
	// It is given up if, after so many rows, three quarters of them were new.
	memoTrialRows = 1 << 15
)

// memoProducer keeps the results of a costly expression of one string column, for values that repeat although
// they come without a dictionary.
type memoProducer struct {
	column, perRow, perValue producer
	// values has the strings so far, and results a row for each. It is nil once the memo is given up.
	values  *hashtable.Table
	results *vector.Vector
	rows    int

	ids, fresh []int32
	out        *vector.Vector
}

func isCostly(e Expr) bool {
	return Any(e, func(e Expr) bool {
		call, ok := e.(*Call)
		return ok && call.Func.Has(function.Costly)
	})
}

// memo returns a producer of e, which reads only the given column.
func (c compiler) memo(e Expr, column *Column) producer {
	own := newCompiler([]*Column{column}, c.env)
	own.inEntry = true
	p := &memoProducer{
		column: c.unsharedProducer(column), perRow: c.unsharedProducer(e), perValue: own.producer(e),
		values: hashtable.NewTable([]types.Type{column.Of}), results: c.vector(e.Type()), out: c.vector(e.Type()),
	}
	p.values.MoveTo(c.env.Allocator())
	return p
}

func (p *memoProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	if p.values != nil {
		p.review()
	}
	if p.values == nil || len(rows) == 0 {
		return p.perRow.produce(batch, rows)
	}
	column, err := p.column.produce(batch, rows)
	if err != nil {
		return nil, err
	}
	p.ids, p.fresh, p.rows = vector.Resize(p.ids, len(rows)), p.fresh[:0], p.rows+len(rows)
	p.values.Insert([]*vector.Vector{column}, p.ids)
	for id := p.results.Len; id < p.values.Len(); id++ {
		p.fresh = append(p.fresh, int32(id))
	}
	if len(p.fresh) > 0 {
		computed, err := p.perValue.produce(p.values.Keys(), p.fresh)
		if err != nil {
			p.values = nil // It now has values without results.
			return nil, err
		}
		p.results.Append(computed, nil)
	}
	p.out.Gather(p.results, p.ids)
	return p.out, nil
}

// review empties a memo that is full, and gives up one that does not pay.
func (p *memoProducer) review() {
	isFull := p.values.Keys().DataSize()+p.results.DataSize() > memoBytes
	switch {
	case (isFull || p.rows >= memoTrialRows) && 4*p.values.Len() > 3*p.rows:
		p.values = nil
	case isFull:
		p.values.Reset()
		p.results.Reset(0)
		p.rows = 0
	}
}
