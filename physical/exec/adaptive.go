package exec

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/operator/sort"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// runAdaptively starts every stage that can start, waits for one to end, and plans the
// rest again. It returns the root once only the ResultStage is left.
func (e *Execution) runAdaptively() (*plan.Node, error) {
	for {
		root := e.distribute()
		e.releaseUnneeded(root)
		round := launcher{Execution: e, ready: map[*plan.Node]bool{}, held: map[*shuffle.Exchange]bool{}}
		if round.launch(root) {
			e.mergePartitions(root)
			return root, nil
		}
		for range max((len(e.started)-len(e.finished))/stagesPerWait, 1) {
			done, err := e.await(root)
			if err != nil {
				return nil, err
			}
			e.finished[e.exchangeOf[done]] = true
		}
	}
}

// stagesPerWait spares a huge plan a pass for each of its stages: of every so many that have started, one more must
// end first.
const stagesPerWait = 16

// await waits for a stage to end. Meanwhile others may look at the plan.
func (e *Execution) await(draft *plan.Node) (*lineage.Shuffle, error) {
	e.draft = draft
	e.planning.Unlock()
	defer e.planning.Lock()
	return e.job.Await()
}

// launcher is one search of the plan for stages to start.
type launcher struct {
	*Execution
	ready map[*plan.Node]bool
	held  map[*shuffle.Exchange]bool
}

// launch starts the stages under n that wait for nothing, and reports whether n itself waits for none.
func (l *launcher) launch(n *plan.Node) bool {
	op, isExchange := n.Op.(*shuffle.Exchange)
	if isLowered(n) {
		return l.finished[op]
	}
	if ready, seen := l.ready[n]; seen {
		return ready
	}
	l.holdProbeSide(n)
	ready := true
	for _, input := range n.Inputs {
		ready = l.launch(input) && ready
	}
	if isExchange && ready && !l.held[op] {
		l.start(n, op)
	}
	l.ready[n] = ready && !isExchange
	return l.ready[n]
}

// holdProbeSide keeps a join's larger side from being shuffled while the smaller may yet prove small enough to
// broadcast.
func (l *launcher) holdProbeSide(n *plan.Node) {
	op, ok := n.Op.(*join.Join)
	if !ok || op.Method.Kind != exchange.Hash || l.settings.BroadcastThreshold == 0 || !op.Divisible(op.Probe()) {
		return
	}
	if build := shuffle.Source(n.Inputs[op.Method.Build]); build != nil && !l.finished[build] {
		l.held[shuffle.Source(n.Inputs[op.Probe()])] = true
	}
}

func (l *launcher) start(n *plan.Node, op *shuffle.Exchange) {
	l.mergePartitions(n.Inputs[0])
	l.lowerer.lower(n)
	for _, c := range l.cuts {
		if c.exchange == n {
			l.started[c.edge] = c
		}
	}
	l.exchangeOf[op.Shuffle.Shuffle] = op
	l.job.Submit(op.Shuffle.Shuffle)
}

// chooseMethod settles how a join runs, by the best sizes known.
func (d *distributor) chooseMethod(template, n *plan.Node, op *join.Join) {
	op = op.Choose(n, d.canBroadcast, d.settings.ShufflePartitions)
	n.Op = op
	planned, ok := d.planned[template]
	if !ok {
		d.planned[template] = op.Method
	} else if planned.Kind != op.Method.Kind || planned.Build != op.Method.Build {
		n.Adapted = fmt.Sprintf("real sizes chose %s over %s", op.Method, planned)
	}
}

// expect returns n's estimate, corrected by how far those of its inputs have proved wrong.
func (d *distributor) expect(n *plan.Node) float64 {
	if source := shuffle.Source(n); d.finished[source] {
		return float64(source.Shuffle.Size(source.Shuffle.All()).Rows)
	}
	if _, ok := n.Op.(*scan.Scan); ok || len(n.Inputs) == 0 {
		return n.Rows
	}
	first := n.Inputs[0]
	correction := func(input *plan.Node) float64 { return input.Expected / max(input.Rows, 1) }
	switch op := n.Op.(type) {
	case *aggregate.Aggregate:
		groups := max(min(n.Rows, first.Expected), 1)
		if first.Measured && op.ReadsStates {
			// Each map task wrote a group about once.
			groups = max(groups, first.Expected/float64(shuffle.Source(first).Shuffle.Of.Partitions))
		}
		return groups
	case *rowwise.Limit, *sort.TopN:
		return min(n.Rows, first.Expected)
	case rowwise.Union:
		var total float64
		for _, input := range n.Inputs {
			total += input.Expected
		}
		return total
	case *join.Join:
		left, right := correction(first), correction(n.Inputs[join.Right])
		if op.Kind == logical.InnerJoin {
			// If both sides shrank, a key filter may have counted one cause twice.
			return n.Rows * max(left*right, min(left, right))
		}
	}
	return n.Rows * correction(first)
}
