package explain

import (
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

// Outline describes a plan's stages for the history, numbered as in a [Graph]. It goes by the
// Exchanges and not by lineage, since a running query has none yet for its later stages.
func Outline(root *plan.Node, metrics fragment.Metrics) []history.Stage {
	o := outliner{metrics: metrics, ids: map[*shuffle.Exchange]int{}}
	o.stage(root)
	return o.stages
}

type outliner struct {
	metrics fragment.Metrics
	ids     map[*shuffle.Exchange]int
	stages  []history.Stage
}

// stage adds the stage that ends in top, after those that it reads, and returns its number.
func (o *outliner) stage(top *plan.Node) int {
	op, cut := top.Op.(*shuffle.Exchange)
	if id, known := o.ids[op]; known {
		return id
	}
	s := history.Stage{Steps: o.steps(nil, top, 0)}
	if cut {
		s.Cut = &history.Cut{Kind: op.Kind, Keys: history.Detail(strings.Join(describeExchange(op).Keys, ", ")),
			Reason: history.Detail(op.Reason)}
		if op.Shuffle != nil {
			s.StageMetrics, _ = o.metrics.Stage(op.Shuffle.Shuffle)
		}
		// An Exchange has no RDD to measure. Its time is what is left of its tasks'.
		if last := &s.Steps[len(s.Steps)-1]; top.Inputs[0].Metrics != nil {
			last.Measured, last.Rows, last.Time = true, s.Rows, ownTime(top, s.TaskTime)
		}
	} else {
		s.StageMetrics, _ = o.metrics.Stage(nil)
	}
	if computed := computedBy(top); o.metrics == nil && computed.RDD != nil {
		s.Partitions = computed.RDD.Partitions
	}
	s.ID, s.Parents = len(o.stages), nil
	for _, step := range s.Steps {
		s.Parents = append(s.Parents, step.Reads...)
	}
	slices.Sort(s.Parents)
	s.Parents = slices.Compact(s.Parents)
	o.measureRanges(&s)
	o.ids[op], o.stages = s.ID, append(o.stages, s)
	return s.ID
}

// measureRanges gives a range shuffle the sizes that its reader found, since its writer does not know the bounds.
func (o *outliner) measureRanges(reader *history.Stage) {
	divided := slices.DeleteFunc(slices.Clone(reader.Parents), func(id int) bool {
		return o.stages[id].Cut.Kind == exchange.Broadcast
	})
	if len(divided) != 1 || o.stages[divided[0]].Cut.Kind != exchange.Range || reader.Done < reader.Partitions {
		return
	}
	sizes := make([]exchange.Size, reader.Partitions)
	for _, task := range reader.Tasks {
		sizes[task.Partition].Bytes = task.ReadBytes - task.BroadcastBytes
	}
	o.stages[divided[0]].Buckets = sizes
}

// computedBy returns the operator whose partitions are the tasks of the stage that ends in top.
func computedBy(top *plan.Node) *plan.Node {
	if _, cut := top.Op.(*shuffle.Exchange); cut {
		return top.Inputs[0]
	}
	return top
}

// steps appends n after its inputs in the same stage. A join's probe side is its main line.
func (o *outliner) steps(steps []history.Step, n *plan.Node, depth int) []history.Step {
	step := history.Step{Depth: depth, Narrow: n.NarrowReason, Adapted: n.Adapted}
	step.Name, step.Detail, _ = strings.Cut(history.Detail(qualified(n).Describe(n)), " ")
	if m := n.Metrics; m != nil {
		step.Measured, step.Rows, step.Time = true, m.Rows.Load(), ownTime(n, time.Duration(m.Nanos.Load()))
	}
	inputs := n.Inputs
	switch op := n.Op.(type) {
	case *join.Join:
		inputs = []*plan.Node{inputs[op.Probe()], inputs[op.Method.Build]}
	case *scan.KeyFilter:
		step.KeysOnly, step.Measured = true, false
	case *scan.Scan:
		// Its inputs are key filters, which apply to the rows that it reads.
		steps = append(steps, step)
		for _, filter := range inputs {
			steps = o.steps(steps, filter, depth+1)
		}
		return steps
	}
	for i, input := range inputs {
		if _, cut := input.Op.(*shuffle.Exchange); cut {
			step.Reads = append(step.Reads, o.stage(input))
		} else if read, ok := input.Op.(*shuffle.Read); ok && read.Broadcast && input.Adapted == "" {
			step.Reads = append(step.Reads, o.stage(input.Inputs[0]))
		} else {
			steps = o.steps(steps, input, depth+min(i, 1))
		}
	}
	return append(steps, step)
}
