package join

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// outcome is what a row has found so far. It only grows.
type outcome uint8

const (
	unmatched outcome = iota
	unknown           // Test was NULL for a match
	matched
)

// prober is one task's pass over the probe side. For each batch it looks the keys up,
// lists candidate pairs a batch at a time, drops those that fail the residual, and
// emits the rest, or notes which rows they matched, or both.
type prober struct {
	*Join
	task  *plan.Task
	emit  vector.Emit
	table *table

	Share
	// finder is that of the branch under way, one of finders.
	*finder
	finders []*finder

	// The pairs that are not flushed yet.
	probeRows, buildRows []int32
	// probeOutcomes is by row of the current batch. Each is nil if the join has no use for it.
	probeOutcomes, buildOutcomes []outcome
	// When the build side comes in chunks, carried has the outcomes so far of the
	// probe rows still to come, and morePasses says that this is not the last chunk.
	carried    []outcome
	morePasses bool

	output       *assembler
	markPosition int
	mark         *vector.Vector
	chosen       []int32
}

func newProber(j *Join, n *plan.Node, built *table, task *plan.Task, emit vector.Emit) *prober {
	probeColumns, buildColumns := n.Inputs[j.Probe()].Columns, n.Inputs[j.Method.Build].Columns
	p := &prober{
		Join: j, task: task, emit: emit, table: built,
		output:       newAssembler(task.Env.Memory, n.Columns, probeColumns, buildColumns, built.rows),
		markPosition: slices.Index(n.Columns, j.Mark),
	}
	for i, branch := range j.branches() {
		p.finders = append(p.finders, p.newFinder(n, branch, &built.indexes[i]))
	}
	if j.Shares != nil {
		p.Share = j.Shares[task.Index]
	}
	if j.tracks(j.Probe()) {
		p.probeOutcomes = []outcome{}
	}
	if j.tracks(j.Method.Build) {
		p.buildOutcomes = make([]outcome, built.rows.Len)
	}
	if j.Mark != nil {
		p.mark = vector.New(j.Mark.Of)
	}
	return p
}

// tracks reports whether the join must know which of a side's rows found a match.
func (j *Join) tracks(side Side) bool {
	return j.Kind == logical.FullJoin || side == Left && j.Kind != logical.InnerJoin
}

// run joins a whole probe side.
func (p *prober) run(input plan.Rows) error {
	if err := input(p.probe); err != nil {
		return err
	}
	return p.finish()
}

func (p *prober) probe(batch *vector.Batch) error {
	if p.probeOutcomes != nil {
		p.probeOutcomes = vector.Resize(p.probeOutcomes, batch.Len)
		clear(p.probeOutcomes)
		copy(p.probeOutcomes, p.carried)
	}
	for _, p.finder = range p.finders {
		if err := p.find(batch); err != nil {
			return err
		}
	}
	if p.probeOutcomes == nil {
		return nil
	}
	if p.carried = p.carried[copy(p.carried, p.probeOutcomes):]; p.morePasses {
		return nil
	}
	return p.finishProbeRows(batch)
}

// noteNulls applies IN's rule that a NULL on either side leaves the answer unknown.
func (p *prober) noteNulls(rows []int32, key *vector.Vector) {
	if !p.table.hasRows || !p.table.hasNullKey && key.Valid == nil {
		return
	}
	for i, row := range rows {
		if p.table.hasNullKey || key.IsNull(i) {
			p.probeOutcomes[row] = max(p.probeOutcomes[row], unknown)
		}
	}
}

func (p *prober) flush(batch *vector.Batch, probeRows, buildRows []int32) error {
	if err := p.task.Checkpoint(); err != nil || len(probeRows) == 0 {
		return err
	}
	if p.candidates != nil {
		candidates := p.candidates.pairs(batch, probeRows, buildRows)
		passed, err := p.residual.Select(candidates)
		if err != nil || len(passed) == 0 {
			return err
		}
		for i, pair := range passed {
			probeRows[i], buildRows[i] = probeRows[pair], buildRows[pair]
		}
		probeRows, buildRows, candidates.Sel = probeRows[:len(passed)], buildRows[:len(passed)], passed
		if p.test != nil {
			return p.noteTest(candidates, probeRows, buildRows)
		}
	}
	if p.Kind == logical.FirstJoin {
		if probeRows, buildRows = p.firstMatches(probeRows, buildRows); len(probeRows) == 0 {
			return nil
		}
	}
	if err := p.noteMatches(p.probeOutcomes, probeRows); err != nil {
		return err
	}
	if err := p.noteMatches(p.buildOutcomes, buildRows); err != nil || !p.Kind.GivesRight() || p.NoPairs {
		return err
	}
	return p.emit(p.output.pairs(batch, probeRows, buildRows))
}

// firstMatches keeps the first pair of each probe row that has had none.
func (p *prober) firstMatches(probeRows, buildRows []int32) (_, _ []int32) {
	n := 0
	for i, row := range probeRows {
		probeRows[n], buildRows[n] = row, buildRows[i]
		n += vector.Count(p.probeOutcomes[row] != matched)
		p.probeOutcomes[row] = matched
	}
	return probeRows[:n], buildRows[:n]
}

func (p *prober) noteMatches(outcomes []outcome, rows []int32) error {
	if outcomes == nil {
		return nil
	}
	single := p.Kind == logical.SingleJoin
	for _, row := range rows {
		if single && outcomes[row] == matched {
			return sqlerr.New(sqlerr.CardinalityViolation,
				"more than one row returned by a subquery used as an expression")
		}
		outcomes[row] = matched
	}
	return nil
}

func (p *prober) noteTest(candidates *vector.Batch, probeRows, buildRows []int32) error {
	results, err := p.test.Eval(candidates)
	if err != nil {
		return err
	}
	outcomes, rows := p.probeOutcomes, probeRows
	if outcomes == nil {
		outcomes, rows = p.buildOutcomes, buildRows
	}
	for i, isTrue := range results[0].Bools() {
		switch {
		case results[0].IsNull(i):
			outcomes[rows[i]] = max(outcomes[rows[i]], unknown)
		case isTrue:
			outcomes[rows[i]] = matched
		}
	}
	return nil
}
