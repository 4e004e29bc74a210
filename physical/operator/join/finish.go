package join

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/logical"
)

// Once a row has met all its candidates, its outcome decides what more it gives: itself
// in a semi or anti join, itself with a mark, or itself padded in an outer join. A probe
// row gets there at the end of its batch, and a build row at the end of the partition.

// choose returns those of rows that give a row of their own.
func (p *prober) choose(rows []int32, outcomes []outcome) []int32 {
	if p.Kind == logical.MarkJoin {
		return rows
	}
	wanted := unmatched
	if p.Kind == logical.SemiJoin {
		wanted = matched
	}
	p.chosen = vector.Resize(p.chosen, len(rows))
	n := 0
	for _, row := range rows {
		p.chosen[n] = row
		n += vector.Count(outcomes[row] == wanted)
	}
	return p.chosen[:n]
}

func (p *prober) finishProbeRows(batch *vector.Batch) error {
	rows := p.choose(batch.Rows(), p.probeOutcomes)
	switch {
	case len(rows) == 0 || p.NoPadding[p.Probe()]:
		return nil
	case p.Kind.GivesRight():
		return p.emit(p.output.pairs(batch, rows, nil))
	}
	return p.emitMarked(p.output.selection(batch, rows), p.probeOutcomes)
}

// finish ends the partition.
func (p *prober) finish() error {
	if p.NoPadding[p.Method.Build] {
		return nil
	}
	for first := 0; first < len(p.buildOutcomes); first += p.task.BatchRows {
		outcomes := p.buildOutcomes[first:min(first+p.task.BatchRows, len(p.buildOutcomes))]
		p.buildRows = vector.Resize(p.buildRows, 0)
		for _, row := range p.choose(vector.Sequence(len(outcomes)), outcomes) {
			p.buildRows = append(p.buildRows, int32(first)+row)
		}
		if err := p.task.Checkpoint(); err != nil {
			return err
		}
		if len(p.buildRows) == 0 {
			continue
		}
		if err := p.emitMarked(p.output.pairs(nil, nil, p.buildRows), outcomes); err != nil {
			return err
		}
	}
	return nil
}

// emitMarked emits a batch, with the mark of each of its rows if the join gives one.
func (p *prober) emitMarked(out *vector.Batch, outcomes []outcome) error {
	if p.markPosition >= 0 {
		p.mark.Reset(out.Len)
		marks := p.mark.Bools()
		for row, found := range outcomes {
			if marks[row] = found == matched; found == unknown {
				p.mark.SetNull(row)
			}
		}
		out.Columns[p.markPosition] = p.mark
	}
	return p.emit(out)
}
