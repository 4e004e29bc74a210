package join

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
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

	keys   *expr.Evaluator
	lookup *hashtable.Prober

	// candidates assembles the columns that residual and test read, if there is either.
	candidates *assembler
	residual   *expr.Predicate
	test       *expr.Evaluator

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
	keys := expr.Refs(j.keyColumns(j.Probe()))
	if len(keys) == 0 {
		keys = []expr.Expr{everyRow}
	}
	p := &prober{
		Join: j, task: task, emit: emit, table: built,
		keys: expr.NewEvaluator(keys, probeColumns, task.Env), lookup: built.index.NewProber(),
		output:       newAssembler(task.Env.Memory, n.Columns, probeColumns, buildColumns, built.rows),
		markPosition: slices.Index(n.Columns, j.Mark),
	}
	if conditions := j.Conditions(); len(conditions) > 0 {
		read := expr.Columns(conditions...)
		p.candidates = newAssembler(task.Env.Memory, read, probeColumns, buildColumns, built.rows)
		p.residual = expr.NewPredicate(j.Residual, read, task.Env)
		if j.Test != nil {
			p.test = expr.NewEvaluator([]expr.Expr{j.Test}, read, task.Env)
		}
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

// Conditions returns what the join evaluates for each pair of rows whose keys match.
func (j *Join) Conditions() []expr.Expr {
	if j.Test == nil {
		return j.Residual
	}
	return append(slices.Clip(j.Residual), j.Test)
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

func (p *prober) probe(batch *vector.Batch) (err error) {
	keys, err := p.keys.Eval(batch)
	if err != nil {
		return err
	}
	if p.probeOutcomes != nil {
		p.probeOutcomes = vector.Resize(p.probeOutcomes, batch.Len)
		clear(p.probeOutcomes)
		copy(p.probeOutcomes, p.carried)
	}
	// hits and groups count positions among the batch's selected rows.
	hits, groups := p.lookup.Lookup(keys)
	switch {
	case p.Kind.GivesRight() || p.candidates != nil && p.probeOutcomes == nil:
		err = p.pair(batch, hits, groups, 0, math.MaxInt32)
	case p.candidates != nil:
		err = p.pairUntilMatched(batch, hits, groups)
	default:
		p.noteHits(batch.Rows(), hits, groups)
	}
	if err != nil || p.probeOutcomes == nil {
		return err
	}
	if p.NullAware {
		p.noteNulls(batch.Rows(), keys[0])
	}
	if p.carried = p.carried[copy(p.carried, p.probeOutcomes):]; p.morePasses {
		return nil
	}
	return p.finishProbeRows(batch)
}

// pair pairs each hit with the rows of its group from index from up to index to.
func (p *prober) pair(batch *vector.Batch, hits []int32, groups []hashtable.Group, from, to int32) error {
	room := max(p.task.BatchRows, batch.Len)
	p.probeRows, p.buildRows = vector.Resize(p.probeRows, room), vector.Resize(p.buildRows, room)
	rows, probeRows, buildRows, index, n := batch.Rows(), p.probeRows, p.buildRows[:len(p.probeRows)], p.table.index, 0
	for _, hit := range hits {
		row, group := rows[hit], groups[hit]
		for i := from; i < min(to, group.Len); i++ {
			if n == len(probeRows) {
				if err := p.flush(batch, probeRows, buildRows); err != nil {
					return err
				}
				n = 0
			}
			probeRows[n], buildRows[n] = row, index.Row(group, i)
			n++
		}
	}
	return p.flush(batch, probeRows[:n], buildRows[:n])
}

// pairUntilMatched tries ever more of each row's candidates, and stops for a row once one has matched.
func (p *prober) pairUntilMatched(batch *vector.Batch, hits []int32, groups []hashtable.Group) error {
	rows := batch.Rows()
	for from, to := int32(0), int32(1); len(hits) > 0; from, to = to, int32(min(4*int(to), math.MaxInt32)) {
		if err := p.pair(batch, hits, groups, from, to); err != nil {
			return err
		}
		hits = slices.DeleteFunc(hits, func(hit int32) bool {
			return groups[hit].Len <= to || p.probeOutcomes[rows[hit]] == matched
		})
	}
	return nil
}

// noteHits serves a join that asks only whether a key exists.
func (p *prober) noteHits(rows, hits []int32, groups []hashtable.Group) {
	if p.probeOutcomes != nil {
		for _, hit := range hits {
			p.probeOutcomes[rows[hit]] = matched
		}
		return
	}
	index := p.table.index
	for _, hit := range hits {
		group := groups[hit]
		for i := int32(0); i < group.Len && p.buildOutcomes[index.Row(group, i)] != matched; i++ {
			p.buildOutcomes[index.Row(group, i)] = matched
		}
	}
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
	if err := p.noteMatches(p.probeOutcomes, probeRows); err != nil {
		return err
	}
	if err := p.noteMatches(p.buildOutcomes, buildRows); err != nil || !p.Kind.GivesRight() {
		return err
	}
	return p.emit(p.output.pairs(batch, probeRows, buildRows))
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
