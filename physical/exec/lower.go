package exec

import (
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// lowerer turns a distributed plan into lineage.
type lowerer struct {
	lowering plan.Lowering
	measure  bool
	shuffles []*lineage.Shuffle
}

func (p *Plan) newLowerer(scheduler *fragment.Scheduler, measure bool) *lowerer {
	return &lowerer{measure: measure, lowering: plan.Lowering{
		Env: p.env, BatchRows: p.settings.BatchRows, Parallelism: p.settings.parallelism(), Scheduler: scheduler,
	}}
}

// isLowered reports whether n is an Exchange that has its shuffle. Nothing under it can change any more.
func isLowered(n *plan.Node) bool {
	op, ok := n.Op.(*shuffle.Exchange)
	return ok && op.Shuffle != nil
}

func (l *lowerer) lower(n *plan.Node) {
	if isLowered(n) {
		return
	}
	for _, input := range n.Inputs {
		l.lower(input)
	}
	// Each operator gets its own seed, or two that call random() would agree.
	env := *l.lowering.Env
	env.Seed++
	l.lowering.Env = &env
	lowering := l.lowering
	n.RDD = n.Op.Lower(n, &lowering)

	if op, ok := n.Op.(*shuffle.Exchange); ok {
		l.shuffles = append(l.shuffles, op.Shuffle.Shuffle)
	}
	if l.measure && n.RDD != nil {
		n.Metrics = &plan.Metrics{}
		n.RDD = &plan.RDD{Node: n.RDD.Node, Compute: measured(n.RDD.Compute, n.Metrics)}
	}
}

// measured counts the rows that compute emits, and its computing time apart from that spent in emit.
func measured(compute lineage.Compute[*vector.Batch], metrics *plan.Metrics) lineage.Compute[*vector.Batch] {
	return func(task *lineage.Task, partition int, emit vector.Emit) error {
		var rows int64
		var downstream time.Duration
		start := task.Computed()
		defer func() {
			metrics.Rows.Add(rows)
			metrics.Nanos.Add(int64(task.Computed() - start - downstream))
		}()
		return compute(task, partition, func(batch *vector.Batch) error {
			rows += int64(batch.Count())
			emitted := task.Computed()
			err := emit(batch)
			downstream += task.Computed() - emitted
			return err
		})
	}
}
