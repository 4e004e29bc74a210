package shuffle

import (
	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Read starts a stage with the rows of an Exchange, which is its node's input.
type Read struct {
	plan.Anywhere
	plan.Transparent

	// Slices are the partitions. Those of a Range exchange only say how many ranges there are.
	Slices []Slice
	// Broadcast marks a Read whose one partition every task of the stage uses.
	Broadcast bool
	// Scattered marks slices that part rows which the Exchange had brought together.
	Scattered bool
}

// Slice is the blocks that one partition reads: every Parts-th of a run of buckets, from the Part-th on.
type Slice struct {
	FromBucket, ToBucket int
	Part, Parts          int
}

// NewRead returns the ordinary reader of e, with a partition for each of e's.
func NewRead(e *Exchange) *Read {
	slices := make([]Slice, e.Partitions)
	for bucket := range slices {
		slices[bucket] = Slice{FromBucket: bucket, ToBucket: bucket + 1, Parts: 1}
	}
	return &Read{Slices: slices}
}

// NewBroadcastRead returns a reader of all of e, however it was partitioned.
func NewBroadcastRead(e *Exchange) *Read {
	return &Read{Slices: Slice{ToBucket: e.Partitions}.Split(1), Broadcast: true}
}

// Split returns slices that share the blocks of s between them.
func (s Slice) Split(parts int) []Slice {
	slices := make([]Slice, parts)
	for part := range slices {
		slices[part] = Slice{FromBucket: s.FromBucket, ToBucket: s.ToBucket, Part: part, Parts: parts}
	}
	return slices
}

// Source returns the Exchange that n reads, or nil if n is not a Read.
func Source(n *plan.Node) *Exchange {
	if _, ok := n.Op.(*Read); !ok {
		return nil
	}
	return n.Inputs[0].Op.(*Exchange)
}

// Describe implements plan.Operator.
func (r *Read) Describe(*plan.Node) string {
	if r.Broadcast {
		return "BroadcastRead"
	}
	return "ShuffleRead"
}

// IsRetainable implements plan.Retainable.
func (r *Read) IsRetainable(n *plan.Node) bool {
	return !Source(n).Shuffle.HasSpilled()
}

// Gives implements plan.Operator.
func (r *Read) Gives(n *plan.Node) plan.Distribution {
	if r.Broadcast || r.Scattered {
		return plan.Distribution{}
	}
	return n.Inputs[0].Distribution
}

// Lower implements plan.Operator.
func (r *Read) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	source := Source(n)
	shuffle := source.Shuffle
	// What counts is how the rows are read, which adaptive execution may have changed.
	kind := exchange.RoundRobin
	if r.Broadcast {
		kind = exchange.Broadcast
	}
	compute := func(task *plan.Task, emit vector.Emit) error {
		return r.Slices[task.Index].read(task, shuffle, kind, emit)
	}
	if source.Kind == exchange.Range {
		compute = newRangeReader(n, len(r.Slices), l).read
	}
	return l.NewRDD(n, len(r.Slices), []lineage.Dependency{shuffle}, compute)
}

func (s Slice) read(
	task *plan.Task, shuffle *lineage.ShuffleOf[*vector.Batch], kind exchange.Kind, emit vector.Emit,
) error {
	span := shuffle.All()
	span.FromBucket, span.ToBucket = s.FromBucket, s.ToBucket
	return shuffle.PeekEvery(span, s.Part, s.Parts, func(block *vector.Batch) error {
		task.CountRead(kind, block.DataSize())
		if err := task.Checkpoint(); err != nil {
			return err
		}
		return emit(block)
	})
}
