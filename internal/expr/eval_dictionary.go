package expr

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// entryProducer computes an expression of one string column once per entry of the
// column's dictionary, and then looks each row's result up by its code.
type entryProducer struct {
	expr     Expr
	column   *Column
	position int
	env      *function.Env
	// perRow serves batches that have no dictionary, or one not worth computing.
	perRow, perEntry producer

	dict *vector.Vector
	// rowsSeen counts the rows that came with dict while it was not computed.
	rowsSeen int
	// results has a value for each entry of dict, and then the value for NULL.
	results *vector.Vector
	// failed is set when some entry raised an error. No selected row need have that entry.
	failed bool

	codes []int32
	out   *vector.Vector
}

// perEntry returns a producer that lacks only its perRow, or nil if e is not of that kind.
func (c compiler) perEntry(e Expr) *entryProducer {
	if c.inEntry || is[*Column](e) {
		return nil
	}
	var only *Column
	unsuitable := Any(e, func(node Expr) bool {
		column, ok := node.(*Column)
		if ok && only == nil {
			only = column
		}
		return ok && (column != only || column.Of.Layout() != types.Bytes)
	})
	if unsuitable || only == nil || IsVolatile(e) {
		return nil
	}
	return &entryProducer{expr: e, column: only, position: c.position(only), env: c.env, out: vector.New(e.Type())}
}

// ready reports whether the results for the batch's dictionary are known. They are
// computed once enough rows have used the dictionary to repay that.
func (p *entryProducer) ready(batch *vector.Batch, rows int) bool {
	dict := batch.Columns[p.position].Dict
	if dict != p.dict {
		p.dict, p.rowsSeen, p.results, p.failed = dict, 0, nil, false
	}
	if dict == nil || p.failed || p.results != nil {
		return p.results != nil
	}
	if p.rowsSeen += rows; p.rowsSeen < dict.Len {
		return false
	}
	if p.perEntry == nil {
		c := newCompiler([]*Column{p.column}, p.env)
		c.inEntry = true
		p.perEntry = c.producer(p.expr)
	}
	entries := vector.New(p.column.Of)
	entries.AppendShared(dict, nil)
	entries.AppendValue(types.Null)
	results, err := p.perEntry.produce(
		&vector.Batch{Columns: []*vector.Vector{entries}, Len: entries.Len}, vector.Sequence(entries.Len))
	if p.failed = err != nil; !p.failed {
		p.results = vector.New(p.out.Type)
		p.results.Append(results, nil)
	}
	return !p.failed
}

func (p *entryProducer) produce(batch *vector.Batch, rows []int32) (*vector.Vector, error) {
	if !p.ready(batch, len(rows)) {
		return p.perRow.produce(batch, rows)
	}
	column := batch.Columns[p.position]
	codes := column.Codes()
	if len(rows) < batch.Len || column.Valid != nil {
		p.codes = vector.Resize(p.codes, len(rows))
		for i, row := range rows {
			if p.codes[i] = codes[row]; column.IsNull(int(row)) {
				p.codes[i] = int32(p.dict.Len)
			}
		}
		codes = p.codes
	}
	if p.out.Type.Layout() == types.Bytes {
		p.out.Encode(p.results, codes)
	} else {
		p.out.Gather(p.results, codes)
	}
	return p.out, nil
}

// entrySelector tests a dictionary's entries when it can, and otherwise the rows.
type entrySelector struct {
	entries  *entryProducer
	perEntry valueSelector
	perRow   selector
}

func (s *entrySelector) pick(batch *vector.Batch, rows []int32) ([]int32, error) {
	if s.entries.ready(batch, len(rows)) {
		return s.perEntry.pick(batch, rows)
	}
	return s.perRow.pick(batch, rows)
}
