package exec

import (
	"context"
	"io"
	"sync"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Tasks may run ahead of whoever reads the result by at most this many bytes.
const resultBufferBytes = 16 << 20

// Execution is one run of a plan, as one job. One goroutine uses it at a time, and must close it.
type Execution struct {
	// Ended, if set, is called by Close once no task runs, while the shuffles' sizes are still known.
	Ended func()

	*distributor
	plan    *Plan
	job     *fragment.Job
	lowerer *lowerer
	// exchangeOf finds the Exchange of a shuffle that adaptive execution started.
	exchangeOf map[*lineage.Shuffle]*shuffle.Exchange

	// planning is held while the plan changes. It guards draft, the plan as it stands.
	planning sync.Mutex
	draft    *plan.Node

	root   *plan.Node
	stream *fragment.Stream[*vector.Batch]
	err    error
}

// Start opens a job for the plan. Work begins with the first call of Next or Run.
// With measure, each operator counts its rows and time.
func (p *Plan) Start(ctx context.Context, scheduler *fragment.Scheduler, measure bool) *Execution {
	return &Execution{
		plan: p, job: scheduler.NewJob(ctx), lowerer: p.newLowerer(scheduler, measure),
		exchangeOf: map[*lineage.Shuffle]*shuffle.Exchange{},
	}
}

// prepare settles the plan, and leaves in root the lineage of the result.
func (e *Execution) prepare(streamed bool) (err error) {
	e.planning.Lock()
	defer e.planning.Unlock()
	e.distributor = newDistributor(e.plan, streamed)
	if !e.settings.Adaptive {
		e.root = e.distribute()
	} else if e.root, err = e.runAdaptively(); err != nil {
		return err
	}
	e.lowerer.lower(e.root)
	e.draft = e.root
	return nil
}

// Next returns the next batch of the result, which is flat, dense and the caller's own, or io.EOF.
func (e *Execution) Next() (*vector.Batch, error) {
	if e.distributor == nil {
		if e.err = e.prepare(true); e.err == nil {
			e.stream = fragment.NewStream(e.job, e.root.RDD, e.resultBuffer())
		}
	}
	for e.err == nil {
		var batch *vector.Batch
		if batch, e.err = e.stream.Next(); e.err != nil {
			break
		}
		if batch.Sel = e.kept.Take(batch.Rows()); e.kept.To == 0 {
			e.stream.Close()
			e.err = io.EOF
		}
		if len(batch.Sel) == batch.Len {
			batch.Sel = nil
			return batch, nil
		} else if len(batch.Sel) > 0 {
			return batch.Clone(), nil
		}
	}
	return nil, e.err
}

func (e *Execution) resultBuffer() fragment.Buffer[*vector.Batch] {
	buffer := fragment.Buffer[*vector.Batch]{Keep: keep, Bytes: resultBufferBytes, Brief: isBrief(e.root)}
	if limit := e.job.Memory().Limit(); limit > 0 && !buffer.Brief {
		buffer.Bytes = min(buffer.Bytes, memory.ResultBuffer.Of(limit))
		buffer.Codec, buffer.Computed = spill.Batches(expr.Types(e.root.Columns)), e.releaseAll
	}
	return buffer
}

// IsBrief reports whether the plan only computes on rows that stand in the statement's text.
func (p *Plan) IsBrief() bool { return isBrief(p.template) }

func isBrief(n *plan.Node) bool {
	switch n.Op.(type) {
	case *scan.Values:
		return n.RDD == nil || n.RDD.Partitions == 1
	case *rowwise.Project, *rowwise.Filter:
		return isBrief(n.Inputs[0])
	}
	return false
}

// batchOverhead stands for a batch's headers, so that tiny batches also fill the buffer.
const batchOverhead = 1 << 10

func keep(batch *vector.Batch) (*vector.Batch, exchange.Size) {
	kept := batch.Clone()
	return kept, exchange.Size{Rows: int64(kept.Len), Bytes: kept.Size() + batchOverhead}
}

// Run computes every partition of the result for its effect, in place of Next.
func (e *Execution) Run() error {
	if err := e.prepare(false); err != nil {
		return err
	}
	return e.job.Run(e.root.RDD.Node, nil, func(task *lineage.Task) error {
		return e.root.RDD.Compute(task, task.Partition, func(batch *vector.Batch) error {
			task.Counters.Rows += int64(batch.Count())
			return nil
		})
	})
}

// Tree returns the plan as it ran, or nil if its ResultStage has not begun.
func (e *Execution) Tree() *plan.Node { return e.root }

// Inspect shows look the plan as it stands, if there is one yet. Any goroutine may call it at any time.
func (e *Execution) Inspect(look func(root *plan.Node)) {
	e.planning.Lock()
	defer e.planning.Unlock()
	if e.draft != nil {
		look(e.draft)
	}
}

// Metrics returns what each stage has done.
func (e *Execution) Metrics() fragment.Metrics { return e.job.Metrics() }

// Close stops what still runs and frees the shuffles.
func (e *Execution) Close() {
	if e.stream != nil {
		e.stream.Close()
	}
	e.job.Close()
	if e.Ended != nil {
		e.Ended()
	}
	for _, written := range e.lowerer.shuffles {
		written.Free()
	}
}
