// Package local runs plans on this machine's scheduler. It is an engine part, not supported API.
package local

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/explain"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/listing"
)

// Backend implements [backend.Backend].
type Backend struct{ Scheduler *fragment.Scheduler }

// Runs implements [backend.Backend].
func (Backend) Runs(logical.Query, backend.Reads) bool { return true }

// OpenRemote implements [backend.Backend].
func (Backend) OpenRemote(context.Context, listing.Request) (storage.Table, error) { return nil, nil }

// Start implements [backend.Backend].
func (b Backend) Start(r backend.Request) (vector.Stream, error) {
	if r.Query.IsConstant() {
		return vector.StreamOf(constantRow(r.Query)), nil
	}
	execution, err := b.start(r, false)
	if err != nil {
		return nil, err
	}
	return execution, nil
}

// constantRow returns the result of a query such as SELECT $1, which planning has computed. It needs no job.
func constantRow(query logical.Query) *vector.Batch {
	row, items := vector.NewBatch(expr.Types(query.Output)), query.Root.(*logical.Project).Items
	for i, column := range query.Output {
		at := slices.IndexFunc(items, func(item expr.Assignment) bool { return item.Column == column })
		row.Columns[i].AppendValue(items[at].Expr.(*expr.Constant).Value)
	}
	row.Len = 1
	return row
}

// Write implements [backend.Backend].
func (b Backend) Write(r backend.Request) (rows int64, err error) { return b.write(r, nil) }

// write measures the plan if inspect is not nil, and lets that see it once it has run.
func (b Backend) write(r backend.Request, inspect func(*exec.Execution) error) (rows int64, err error) {
	return backend.Fill(r.Context, r.Query.Root.(*logical.Write).Sink, func() error {
		execution, err := b.start(r, inspect != nil)
		if err != nil {
			return err
		}
		defer execution.Close()
		if err := execution.Run(); err != nil || inspect == nil {
			return err
		}
		return inspect(execution)
	})
}

// Lineage returns a query's result as an RDD for the scheduler's jobs to compute. It runs nothing.
func (b Backend) Lineage(r backend.Request) (*plan.RDD, error) {
	planned, err := exec.NewPlan(r.Query, r.Settings, r.Env)
	if err != nil {
		return nil, err
	}
	return planned.Lineage(b.Scheduler), nil
}

// start opens a job for a plan, and shows its stages in the statement's record.
func (b Backend) start(r backend.Request, measure bool) (*exec.Execution, error) {
	planned, err := exec.NewPlan(r.Query, r.Settings, r.Env)
	if err != nil {
		return nil, err
	}
	execution := planned.Start(r.Context, b.Scheduler, measure)
	// Describing a plan such as that of SELECT $1 would cost about as much as running it.
	if measure || r.Record != nil && !planned.IsBrief() {
		history.WatchRounds(execution.Job())
		execution.Ended = r.Record.Watch(func() []history.Stage { return outline(execution) })
	}
	if ended := execution.Ended; r.Ran != nil {
		execution.Ended = func() {
			if r.Ran(execution); ended != nil {
				ended()
			}
		}
	}
	return execution, nil
}

func outline(execution *exec.Execution) []history.Stage { return explain.Survey(execution) }
