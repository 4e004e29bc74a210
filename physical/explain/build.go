package explain

import (
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/storage"
)

// builder matches the stages that are cut from lineage with the operators that were lowered to it.
type builder struct {
	ctx       context.Context
	metrics   fragment.Metrics
	exchanges map[*lineage.Shuffle]*plan.Node
	stageIDs  map[*lineage.Shuffle]int
	rddIDs    map[*lineage.Node]int
}

// NewGraph describes a lowered plan, with the metrics of its job if it has run.
func NewGraph(ctx context.Context, root *plan.Node, metrics fragment.Metrics) *Graph {
	b := builder{
		ctx: ctx, metrics: metrics, exchanges: map[*lineage.Shuffle]*plan.Node{nil: root},
		stageIDs: map[*lineage.Shuffle]int{}, rddIDs: map[*lineage.Node]int{},
	}
	b.findExchanges(root)
	g := &Graph{}
	for _, cut := range fragment.Cut(root.RDD.Node) {
		b.stageIDs[cut.Output] = cut.ID
		g.Stages = append(g.Stages, b.stage(cut))
	}
	return g
}

func (b *builder) findExchanges(n *plan.Node) {
	if op, ok := n.Op.(*shuffle.Exchange); ok {
		if b.exchanges[op.Shuffle.Shuffle] != nil {
			return
		}
		b.exchanges[op.Shuffle.Shuffle] = n
	}
	for _, input := range n.Inputs {
		b.findExchanges(input)
	}
}

func (b *builder) stage(cut *fragment.Stage) *Stage {
	top, read := b.exchanges[cut.Output], map[int]bool{}
	s := &Stage{
		ID: cut.ID, Kind: cut.Kind(), Partitions: cut.Final.Partitions, Parents: []int{},
		Plan: b.operator(top, read), RDDs: b.rdds(cut),
	}
	for _, parent := range cut.Parents {
		s.Parents = append(s.Parents, parent.ID)
	}
	slices.Sort(s.Parents)
	s.KeyFilterParents = slices.DeleteFunc(slices.Clone(s.Parents), func(id int) bool { return read[id] })

	m, ran := b.metrics.Stage(cut.Output)
	if ran {
		s.StageRun = &StageRun{
			Tasks: len(m.Tasks), Retried: m.Retried, Recomputed: m.Recomputed,
			Millis: millis(m.WallTime), TaskMillis: millis(m.TaskTime), LongestTaskMillis: millis(m.LongestTask),
			Rows:              m.Rows,
			ShuffleWriteBytes: m.ShuffleWriteBytes, ShuffleReadBytes: m.ShuffleReadBytes, SpillBytes: m.SpillBytes,
			Requests: m.Requests, FetchedBytes: m.FetchedBytes,
			PeakMemoryBytes: m.PeakMemory, Skew: math.Round(100*m.Skew) / 100,
		}
	}
	if op, ok := top.Op.(*shuffle.Exchange); ok {
		s.Exchange = describeExchange(op)
		if ran {
			// An Exchange has no RDD to measure. Its time is what is left of its tasks'.
			s.Plan.OperatorRun = &OperatorRun{Rows: m.Rows, Millis: millis(ownTime(top, m.TaskTime))}
		}
	}
	return s
}

func describeExchange(op *shuffle.Exchange) *Exchange {
	e := &Exchange{Kind: op.Kind.String(), Keys: []string{}, Partitions: op.Partitions, Reason: op.Reason}
	for _, key := range op.Keys {
		e.Keys = append(e.Keys, key.Name)
	}
	for _, key := range op.Ranges {
		e.Keys = append(e.Keys, key.Column.Name)
	}
	return e
}

// maxEstimate is the largest count that every reader of JSON holds exactly.
const maxEstimate = 1 << 53

// operator describes n and its inputs in the same stage, and notes the stages whose rows they read.
func (b *builder) operator(n *plan.Node, read map[int]bool) *Operator {
	o := &Operator{Narrow: n.NarrowReason, Adapted: n.Adapted, EstimatedRows: maxEstimate}
	o.Name, o.Detail, _ = strings.Cut(qualified(n).Describe(n), " ")
	if n.Rows < maxEstimate {
		o.EstimatedRows = int64(math.Round(n.Rows))
	}
	if m := n.Metrics; m != nil {
		o.OperatorRun = &OperatorRun{Rows: m.Rows.Load(), Millis: millis(ownTime(n, time.Duration(m.Nanos.Load())))}
		if op, ok := n.Op.(*scan.Scan); ok {
			if pruned, ok := op.Source.(storage.Pruned); ok {
				extent := pruned.Extent(b.ctx)
				o.SkippedRows, o.TableRows = extent.Of-extent.Rows, extent.Of
			}
		}
	}
	for _, input := range n.Inputs {
		source, ok := input.Op.(*shuffle.Exchange)
		if !ok {
			o.Inputs = append(o.Inputs, b.operator(input, read))
			continue
		}
		if o.From = new(b.stageIDs[source.Shuffle.Shuffle]); shuffle.Source(n) != nil {
			read[*o.From] = true
		}
	}
	return o
}

// ownTime takes the time of n's inputs out of a total that includes them.
func ownTime(n *plan.Node, total time.Duration) time.Duration {
	for _, input := range n.Inputs {
		if input.Metrics != nil {
			total -= time.Duration(input.Metrics.Nanos.Load())
		}
	}
	return max(total, 0)
}

func millis(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

func (b *builder) rdds(cut *fragment.Stage) (rdds []RDD) {
	nodes := cut.Nodes()
	for _, node := range slices.Backward(nodes) {
		if _, known := b.rddIDs[node]; !known {
			b.rddIDs[node] = len(b.rddIDs)
		}
	}
	for _, node := range nodes {
		rdd := RDD{ID: b.rddIDs[node], Name: node.Name, Partitions: node.Partitions}
		if node.Partitioner.Kind != 0 {
			rdd.Partitioner = node.Partitioner.Kind.String()
		}
		for _, dependency := range node.Dependencies {
			d := Dependency{Kind: dependency.String(), RDD: b.rddIDs[dependency.Parent()]}
			if wide, ok := dependency.(lineage.Wide); ok {
				d.Stage = new(b.stageIDs[wide.Boundary()])
			}
			rdd.Dependencies = append(rdd.Dependencies, d)
		}
		rdds = append(rdds, rdd)
	}
	return rdds
}
