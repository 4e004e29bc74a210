package rdd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// NumPartitions returns the number of partitions.
func (r *RDD[T]) NumPartitions() int { return r.lineage.Partitions }

// Partitioner is the rule by which a keyed RDD's pairs are placed in its partitions.
type Partitioner string

// The partitioners.
const (
	NoPartitioner    Partitioner = "none"
	HashPartitioner  Partitioner = "hash"
	RangePartitioner Partitioner = "range"
)

// Partitioner returns what is known of where each key is.
func (r *RDD[T]) Partitioner() Partitioner {
	switch r.lineage.Partitioner.Kind {
	case exchange.Hash:
		return HashPartitioner
	case exchange.Range:
		return RangePartitioner
	}
	return NoPartitioner
}

// DependencyKind is how an RDD's partitions are made from a parent's.
type DependencyKind string

// The kinds of dependency. All but the last are narrow: they cut no stage.
const (
	OneToOneDependency DependencyKind = "one-to-one"
	RangeDependency    DependencyKind = "range"
	CoalesceDependency DependencyKind = "coalesce"
	ShuffleDependency  DependencyKind = "shuffle"
)

// Dependency describes one parent of an RDD.
type Dependency struct {
	Kind DependencyKind
	// Parent names the operation that made the parent, and Partitions is how many it has.
	Parent     string
	Partitions int
}

// Dependencies returns the RDD's parents, in the order in which they were given.
func (r *RDD[T]) Dependencies() []Dependency {
	var dependencies []Dependency
	for _, d := range r.lineage.Dependencies {
		kind := ShuffleDependency
		switch d.(type) {
		case lineage.OneToOne:
			kind = OneToOneDependency
		case lineage.Range:
			kind = RangeDependency
		case lineage.Coalesce:
			kind = CoalesceDependency
		}
		dependencies = append(dependencies, Dependency{kind, d.Parent().Name, d.Parent().Partitions})
	}
	return dependencies
}

// DebugString draws the RDD above its ancestors, for people to read. Each line has
// a partition count, and "+-" marks a shuffle: what is below it is another stage.
func (r *RDD[T]) DebugString() string {
	if r.err != nil {
		return r.err.Error() + "\n"
	}
	var text strings.Builder
	numbers := map[*lineage.Node]int{}
	var draw func(node *lineage.Node, indent, lead, via string)
	draw = func(node *lineage.Node, indent, lead, via string) {
		number, drawn := numbers[node]
		if !drawn {
			number = len(numbers)
			numbers[node] = number
		}
		fmt.Fprintf(&text, "%s%s(%d) %s #%d", indent, lead, node.Partitions, node.Name, number)
		if node.Partitioner != unpartitioned {
			fmt.Fprintf(&text, " by %v", node.Partitioner.Kind)
		}
		if drawn {
			fmt.Fprintf(&text, "%s, as above\n", via)
			return
		}
		fmt.Fprintln(&text, via)
		for _, d := range node.Dependencies {
			mark := "| "
			if _, wide := d.(lineage.Wide); wide {
				mark = "+-"
			}
			draw(d.Parent(), indent+strings.Repeat(" ", len(lead)), mark, "  ["+d.String()+"]")
		}
	}
	draw(r.lineage.Node, "", "", "")
	return text.String()
}

// Job is the record of one action.
type Job struct {
	// Action names the method that ran the job.
	Action string
	// Stages has parents before children, and the stage that gave the result last.
	Stages []Stage
}

// Stage is the record of the tasks between two shuffles.
type Stage struct {
	// Name is the operation that made the stage's last RDD.
	Name string
	// Parents are indexes in [Job.Stages] of the stages whose shuffles this one reads.
	Parents    []int
	Partitions int
	// Skipped is set if nothing had to run, since an earlier job's output was still held.
	Skipped bool
	// Tasks counts every attempt. Retried counts those that failed and were run
	// again, and Recomputed those that rebuilt lost output.
	Tasks, Retried, Recomputed int
	// WallTime runs from the first task's start to the last one's end. TaskTime adds them all up.
	WallTime, TaskTime time.Duration
	// Rows counts what the stage gave to its shuffle or to the action.
	Rows int64

	ShuffleWriteBytes, ShuffleReadBytes, PeakMemoryBytes int64
	// Skew is the size of the largest partition over that of the median one.
	Skew float64
}

type observerKey struct{}

// WithObserver returns a context that makes each action given it call observe
// just before returning, whether its job succeeded or not.
func WithObserver(ctx context.Context, observe func(Job)) context.Context {
	if outer, ok := ctx.Value(observerKey{}).(func(Job)); ok {
		inner := observe
		observe = func(job Job) {
			inner(job)
			outer(job)
		}
	}
	return context.WithValue(ctx, observerKey{}, observe)
}

func report(ctx context.Context, action string, job *fragment.Job) {
	observe, ok := ctx.Value(observerKey{}).(func(Job))
	if !ok {
		return
	}
	record := Job{Action: action}
	for _, m := range job.Metrics() {
		record.Stages = append(record.Stages, Stage{
			Name: m.Name, Parents: m.Parents, Partitions: m.Partitions, Skipped: m.Skipped,
			Tasks: len(m.Tasks), Retried: m.Retried, Recomputed: m.Recomputed,
			WallTime: m.WallTime, TaskTime: m.TaskTime, Rows: m.Rows, Skew: m.Skew,
			ShuffleWriteBytes: m.ShuffleWriteBytes, ShuffleReadBytes: m.ShuffleReadBytes, PeakMemoryBytes: m.PeakMemory,
		})
	}
	observe(record)
}
