package join

import (
	"cmp"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// finder is what a prober needs to list the candidate pairs of one branch.
type finder struct {
	branch Branch
	index  *index
	// values gives the keys, and then what the table's ranges need.
	values *expr.Evaluator
	keys   int
	lookup *hashtable.Prober
	// candidates assembles the columns that residual and test read, if there is either.
	candidates *assembler
	residual   *expr.Predicate
	test       *expr.Evaluator

	cursors  []cursor
	words    []uint64
	elements spread
}

// cursor is the candidates that one probe row has left: the rows of a group, or of the table's ranges, from
// next up to end.
type cursor struct {
	// hit counts among the batch's selected rows.
	hit, next, end int32
	group          hashtable.Group
	// least is the word that a row of the ranges must reach.
	least uint64
}

func (p *prober) newFinder(n *plan.Node, branch Branch, x *index) *finder {
	probeColumns, env := n.Inputs[p.Probe()].Columns, p.task.Env
	values, bounds := expr.Refs(branch.columns(p.Probe())), p.Bounds
	if len(values) == 0 {
		values = []expr.Expr{everyRow}
	}
	f := &finder{branch: branch, index: x, keys: len(values), lookup: x.NewProber()}
	if r := p.table.ranges; r != nil {
		if values = append(values, expr.Refs(r.probeColumns())...); r.isExact {
			bounds = r.rest
		}
	}
	f.values = expr.NewEvaluator(values, probeColumns, env)
	conditions := slices.Concat(branch.Rest, comparisons(bounds), p.Residual)
	read := conditions
	if p.Test != nil {
		read = append(slices.Clip(read), p.Test)
	}
	if len(read) == 0 {
		return f
	}
	columns := expr.Columns(read...)
	f.candidates = newAssembler(env.Memory, columns, probeColumns, n.Inputs[p.Method.Build].Columns, p.table.rows)
	if f.residual = expr.NewPredicate(conditions, columns, env); p.Test != nil {
		f.test = expr.NewEvaluator([]expr.Expr{p.Test}, columns, env)
	}
	return f
}

// find deals with all of a batch's candidates in one branch.
func (p *prober) find(batch *vector.Batch) error {
	values, err := p.values.Eval(batch)
	if err != nil {
		return err
	}
	keys := values[:p.keys]
	if p.branch.spreads(p.Probe()) {
		return p.findElements(batch, keys)
	}
	hits, groups := p.lookup.Lookup(keys)
	if p.NullAware {
		p.noteNulls(batch.Rows(), keys[0])
	}
	isPlain := p.table.ranges == nil && p.index.owners == nil
	switch {
	case isPlain && p.candidates == nil && (!p.Kind.GivesRight() || p.NoPairs && p.Kind != logical.SingleJoin):
		p.noteHits(batch.Rows(), hits, groups)
		return nil
	case isPlain && !p.stopsAtMatch():
		return p.pairAll(batch, hits, groups)
	}
	p.cursors = vector.Resize(p.cursors, len(hits))
	for i, hit := range hits {
		c := cursor{hit: hit, group: groups[hit]}
		if p.table.ranges.has(c.group) {
			c.next = p.table.ranges.starts[p.index.Row(c.group, 0)]
		}
		c.end = c.next + c.group.Len
		p.cursors[i] = c
	}
	if p.table.ranges != nil {
		return p.pairInRounds(batch, p.table.ranges.narrow(p.cursors, values[p.keys:], &p.words))
	}
	return p.pairInRounds(batch, p.cursors)
}

// findElements looks up the elements of the probe rows' arrays. Equal ones find their group only once.
func (p *prober) findElements(batch *vector.Batch, keys []*vector.Vector) error {
	for first := 0; first < batch.Count(); {
		first = p.elements.fill(keys, first, p.task.BatchRows)
		hits, groups := p.lookup.Lookup(p.elements.keys)
		p.cursors = vector.Resize(p.cursors, len(hits))
		for i, hit := range hits {
			p.cursors[i] = cursor{hit: p.elements.owners[hit], end: groups[hit].Len, group: groups[hit]}
		}
		slices.SortFunc(p.cursors, func(a, b cursor) int {
			return cmp.Or(cmp.Compare(a.hit, b.hit), cmp.Compare(p.index.Row(a.group, 0), p.index.Row(b.group, 0)))
		})
		if err := p.pairInRounds(batch, slices.Compact(p.cursors)); err != nil {
			return err
		}
	}
	return nil
}

// stopsAtMatch reports whether one match is all that a probe row needs.
func (p *prober) stopsAtMatch() bool {
	return p.Kind == logical.FirstJoin || !p.Kind.GivesRight() && p.probeOutcomes != nil
}

// noteHits serves a join that asks only whether a key exists.
func (p *prober) noteHits(rows, hits []int32, groups []hashtable.Group) {
	if p.probeOutcomes != nil {
		for _, hit := range hits {
			p.probeOutcomes[rows[hit]] = matched
		}
	}
	if p.buildOutcomes == nil {
		return
	}
	for _, hit := range hits {
		group := groups[hit]
		// With one index, a group's rows are matched all at once.
		for i := range group.Len {
			if len(p.finders) <= 1 && p.buildOutcomes[p.index.Row(group, i)] == matched {
				break
			}
			p.buildOutcomes[p.index.Row(group, i)] = matched
		}
	}
}

func (p *prober) makeRoom(batch *vector.Batch) (probeRows, buildRows []int32) {
	room := max(p.task.BatchRows, batch.Len)
	p.probeRows, p.buildRows = vector.Resize(p.probeRows, room), vector.Resize(p.buildRows, room)
	return p.probeRows, p.buildRows[:len(p.probeRows)]
}

// pairAll pairs each hit with all the rows of its group.
func (p *prober) pairAll(batch *vector.Batch, hits []int32, groups []hashtable.Group) error {
	probeRows, buildRows := p.makeRoom(batch)
	rows, index, n := batch.Rows(), p.index.Index, 0
	for _, hit := range hits {
		row, group := rows[hit], groups[hit]
		for i := range group.Len {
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

// pairInRounds pairs each probe row with its candidates. Where one match is enough, each round tries more of them than
// the last, for the rows that have none yet.
func (p *prober) pairInRounds(batch *vector.Batch, cursors []cursor) error {
	if !p.stopsAtMatch() {
		return p.pair(batch, cursors, math.MaxInt)
	}
	rows := batch.Rows()
	for most := 1; len(cursors) > 0; most *= 4 {
		if err := p.pair(batch, cursors, most); err != nil {
			return err
		}
		n := 0
		for _, c := range cursors {
			cursors[n] = c
			n += vector.Count(c.next < c.end) & vector.Count(p.probeOutcomes[rows[c.hit]] != matched)
		}
		cursors = cursors[:n]
	}
	return nil
}

// pair moves each cursor over at most so many of its candidates.
func (p *prober) pair(batch *vector.Batch, cursors []cursor, most int) error {
	probeRows, buildRows := p.makeRoom(batch)
	rows, n := batch.Rows(), 0
	for i := range cursors {
		for c, left := &cursors[i], most; c.next < c.end && left > 0; {
			if n == len(probeRows) {
				if err := p.flush(batch, probeRows, buildRows); err != nil {
					return err
				}
				n = 0
			}
			taken := p.take(c, buildRows[n:][:min(left, len(buildRows)-n)])
			for k := range probeRows[n:][:taken] {
				probeRows[n+k] = rows[c.hit]
			}
			n, left = n+taken, left-taken
		}
	}
	return p.flush(batch, probeRows[:n], buildRows[:n])
}

// take fills out with a cursor's next build rows, and returns their number.
func (p *prober) take(c *cursor, out []int32) (n int) {
	if p.table.ranges.has(c.group) {
		return p.table.ranges.take(c, out)
	}
	x := p.index
	for ; c.next < c.end && n < len(out); c.next++ {
		if out[n] = x.Row(c.group, c.next); x.owners != nil {
			// An array's equal elements are neighbours in their group.
			if out[n] = x.owners[out[n]]; c.next > 0 && out[n] == x.owners[x.Row(c.group, c.next-1)] {
				continue
			}
		}
		n++
	}
	return n
}
