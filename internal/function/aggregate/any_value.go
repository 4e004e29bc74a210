package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func anyValue(f *function.Aggregate) {
	f.State = []types.Type{f.Result}
	f.New = func(*function.Env) function.Accumulator {
		p := &firstValue{values: vector.New(f.Result)}
		p.Reset()
		return selfMerging{p}
	}
}

// firstValue keeps each group's first value that is not NULL. A state is a row of values, in
// which row 0 is NULL.
type firstValue struct {
	slots[int32]
	values *vector.Vector
	rows   []int32
}

func (p *firstValue) Reset() {
	p.slots.Reset()
	p.values.Reset(1)
	p.values.SetNull(0)
}

func (p *firstValue) Size() int64 { return p.slots.Size() + p.values.Size() }

func (p *firstValue) pick(groups []int32, v *vector.Vector) {
	rows := p.rows[:0]
	for row, group := range groups {
		if p.states[group] == 0 && !v.IsNull(row) {
			p.states[group] = int32(p.values.Len + len(rows))
			rows = append(rows, int32(row))
		}
	}
	if p.rows = rows; len(rows) > 0 {
		p.values.Append(v, rows)
	}
}

func (p *firstValue) picked(out *vector.Vector, first int) {
	if rows := p.states[first:][:out.Len]; len(rows) > 0 {
		out.Reset(0)
		out.Append(p.values, rows)
	}
}
