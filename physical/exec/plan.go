// Package exec decides how a logical plan runs, and runs it. It is an engine
// part, not supported API.
//
// A query takes three steps:
//
//  1. translate.go picks an operator for each logical node. The result, the
//     template, has no Exchanges.
//  2. distribute.go copies the template, and inserts an Exchange wherever an
//     input is not distributed as its operator requires.
//  3. lower.go turns each operator into an RDD, and each Exchange into a shuffle
//     dependency. From there the scheduler cuts the stages.
//
// Adaptive execution (adaptive.go) repeats step 2 whenever a stage ends, with
// the Exchanges that have started held fixed and their real sizes known.
package exec

import (
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// Settings steer planning. None changes a result.
type Settings struct {
	// Threads is how many tasks are expected to run at once.
	Threads int
	// ShufflePartitions is the number of partitions that an Exchange makes, or 0 to choose it for each query.
	ShufflePartitions int
	// BroadcastThreshold is the size in bytes from which a join's build side is shuffled instead.
	BroadcastThreshold int64
	// Adaptive lets the real sizes of finished stages change the rest of the plan.
	Adaptive bool
	// BatchRows is lowered for a query whose rows are so wide that a batch would pass BatchBytes,
	// or an operator's vectors ScratchBytes.
	BatchRows                int
	BatchBytes, ScratchBytes int64
}

// Four partitions per thread even out tasks, yet are few enough for partial aggregation to reduce well. Each
// partition also adds a block to every bucket of a shuffle, so past fewThreads a thread adds only one.
const partitionsPerThread, fewThreads = 4, 8

// DefaultSettings returns the settings for a number of threads.
func DefaultSettings(threads int) Settings {
	return Settings{
		Threads:            threads,
		BroadcastThreshold: 256 << 20,
		Adaptive:           true,
		BatchRows:          vector.BatchRows,
		BatchBytes:         2 << 20,
		ScratchBytes:       64 << 20,
	}
}

// Within returns the settings fitted to a memory limit, which 0 is not.
func (s Settings) Within(limit int64) Settings {
	s.BroadcastThreshold = min(s.BroadcastThreshold, memory.Broadcast.Of(limit))
	s.BatchBytes = min(s.BatchBytes, memory.Batch.Of(limit))
	s.ScratchBytes = min(s.ScratchBytes, memory.Scratch.Of(limit))
	return s
}

func (s Settings) parallelism() int {
	return s.Threads + (partitionsPerThread-1)*min(s.Threads, fewThreads)
}

// tasksFor returns into how many tasks to cut so many rows. Past the first few, each must have enough work.
func (s Settings) tasksFor(rows float64) int {
	const fewTasks = 8
	return int(min(max(rows/float64(2*taskBatches*s.BatchRows), fewTasks), float64(s.parallelism())))
}

// Plan is a query whose operators are chosen. It may be run any number of times.
type Plan struct {
	template *plan.Node
	settings Settings
	env      *function.Env
	widths   widths
}

// NewPlan plans a query that has been optimized.
func NewPlan(query logical.Query, settings Settings, env *function.Env) (_ *Plan, err error) {
	defer sqlerr.Catch(&err)
	widths, widest := scannedWidths(query.Root)
	settings.BatchRows = min(settings.BatchRows, max(int(float64(settings.BatchBytes)/max(widest, 1)), 1))
	settings.BatchRows = min(settings.BatchRows,
		max(int(settings.ScratchBytes/scratchPerRow(query.Root)), leastBatchRows))
	t := newTranslator(settings, env, nil)
	t.cancellable, t.widths = true, widths
	return t.plan(query.Root, query.Output)
}

// Tree returns the plan as it runs without adaptive execution, lowered to lineage. It runs nothing.
func (p *Plan) Tree() *plan.Node {
	root := newDistributor(p, true).distribute()
	p.newLowerer(nil, false).lower(root)
	return root
}

// Lineage returns the query's result as an RDD for the scheduler's jobs to compute. It runs nothing.
func (p *Plan) Lineage(scheduler *fragment.Scheduler) *plan.RDD {
	root := newDistributor(p, false).distribute()
	p.newLowerer(scheduler, false).lower(root)
	return root.RDD
}
