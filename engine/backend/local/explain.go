package local

import (
	"context"
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/report"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/explain"
	"github.com/stagecut/stagecut/physical/plan"
)

// Explain implements [backend.Backend].
func (b Backend) Explain(r backend.Request, options backend.Explain) (lines []string, err error) {
	entry := history.Entry{
		State: history.Planned, Start: time.Now(), Rows: history.NoRows, Threads: b.Scheduler.Threads(),
	}
	if !options.Analyze {
		planned, err := exec.NewPlan(r.Query, r.Settings, r.Env)
		if err != nil {
			return nil, err
		}
		root := planned.Tree()
		return show(r.Context, options, &entry, root, nil, func() []history.Stage { return explain.Outline(root, nil) })
	}
	err = b.measure(r, func(execution *exec.Execution) (err error) {
		entry.State = history.Finished
		lines, err = show(r.Context, options, &entry, execution.Tree(), execution.Metrics(),
			func() []history.Stage { return outline(execution) })
		return err
	})
	return lines, err
}

// measure runs a plan, drops its rows, and lets inspect see how it went.
func (b Backend) measure(r backend.Request, inspect func(*exec.Execution) error) error {
	if _, isWrite := r.Query.Root.(*logical.Write); isWrite {
		_, err := b.write(r, inspect)
		return err
	}
	execution, err := b.start(r, true)
	if err != nil {
		return err
	}
	defer execution.Close()
	// The rows are read as a client reads them, so that the plan is the same.
	if err := vector.Drain(execution, vector.Discard); err != nil {
		return err
	}
	return inspect(execution)
}

// show returns the lines of a plan, which has run if there are metrics, or its page as one value.
func show(
	ctx context.Context, options backend.Explain, entry *history.Entry, root *plan.Node, metrics fragment.Metrics,
	stages func() []history.Stage,
) (_ []string, err error) {
	var advice []history.Advice
	if entry.End = time.Now(); options.Advise != nil {
		if advice, err = options.Advise(root, metrics); err != nil {
			return nil, err
		}
	}
	if options.Page == nil {
		graph := explain.NewGraph(ctx, root, metrics)
		graph.Advice = advice
		return graph.Lines(options.Format)
	}
	entry.Origin, entry.Advice = *options.Page, func() []history.Advice { return advice }
	entry.Add(stages())
	var page strings.Builder
	err = report.File(&page, entry)
	return []string{strings.TrimSpace(page.String())}, err
}
