// Package write holds the operator that hands a plan's rows to a table or to files. It is an engine part,
// not supported API.
package write

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/storage"
)

// maxOpenBuckets is the most buckets that one task fills side by side, each with buffers of its own.
const maxOpenBuckets = 16

// Write gives columns From of its input to a sink, in the input's own tasks. Its own rows have no columns.
type Write struct {
	Sink storage.Sink
	From []*expr.Column
	// Threads is the number of tasks that fill a few buckets.
	Threads int
}

// Describe implements plan.Operator.
func (w *Write) Describe(*plan.Node) string {
	return fmt.Sprintf("Write %s [%s]", w.Sink, expr.List(w.From))
}

// Requires implements plan.Operator. If the buckets are many, a shuffle gives each task one.
func (w *Write) Requires(*plan.Node) []plan.Requirement {
	var r plan.Requirement
	if sorted, ok := w.Sink.(storage.Sorted); ok {
		for _, column := range sorted.SortColumns() {
			r.Order = append(r.Order, expr.SortKey{Column: w.From[column]})
		}
	}
	switch columns, buckets := w.Sink.Bucketing(); {
	case buckets > maxOpenBuckets:
		r.Kind, r.Partitions = exchange.Hash, buckets
		for _, column := range columns {
			r.Keys = append(r.Keys, w.From[column])
		}
		r.Reason = fmt.Sprintf("each of the table's %d buckets by %s is written by one task", buckets,
			expr.List(r.Keys))
	case r.Order != nil:
		r.Kind, r.Ranges, r.Reason = exchange.Range, r.Order, "a sorted table needs a range of keys per file"
	default:
		return nil
	}
	return []plan.Requirement{r}
}

// Gives implements plan.Operator.
func (w *Write) Gives(*plan.Node) plan.Distribution { return plan.Distribution{} }

// Lower implements plan.Operator. If the buckets are few, each task makes a file of each, so the tasks are few too.
func (w *Write) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	input, positions := n.Inputs[0].RDD, n.Inputs[0].Positions(w.From)
	if _, buckets := w.Sink.Bucketing(); buckets > 0 && buckets <= maxOpenBuckets {
		input = lineage.Merge("Coalesce", input, w.Threads)
	}
	dependencies := []lineage.Dependency{lineage.OneToOne{Of: input.Node}}
	return l.NewRDD(n, input.Partitions, dependencies, func(task *plan.Task, emit vector.Emit) error {
		picker := plan.NewPicker(positions)
		write := storage.Write{Partition: task.Index, Memory: task.Memory(), Checkpoint: task.Checkpoint}
		return w.Sink.Write(write, func(store vector.Emit) error {
			return input.Compute(task.Task, task.Index, func(batch *vector.Batch) error {
				if err := store(picker.Pick(batch, batch.Sel)); err != nil {
					return err
				}
				return emit(&vector.Batch{Len: batch.Count()})
			})
		})
	})
}
