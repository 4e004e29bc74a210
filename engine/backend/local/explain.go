package local

import (
	"strings"
	"time"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/report"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/explain"
)

// Explain implements [backend.Backend].
func (b Backend) Explain(r backend.Request, options backend.Explain) (lines []string, err error) {
	began := time.Now()
	if options.Analyze {
		err := b.measure(r, func(execution *exec.Execution) (err error) {
			if options.Page != nil {
				lines, err = b.page(*options.Page, history.Finished, began, outline(execution))
			} else {
				lines, err = explain.Analyze(execution, options.Format)
			}
			return err
		})
		return lines, err
	}
	planned, err := exec.NewPlan(r.Query, r.Settings, r.Env)
	switch {
	case err != nil:
		return nil, err
	case options.Page != nil:
		return b.page(*options.Page, history.Planned, began, explain.Outline(planned.Tree(), nil))
	}
	return explain.Plan(planned, options.Format)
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

// page returns, as one value, the page that shows a statement's stages.
func (b Backend) page(
	origin history.Origin, state history.State, began time.Time, stages []history.Stage,
) ([]string, error) {
	entry := history.Entry{
		Origin: origin, State: state, Start: began, End: time.Now(),
		Rows: history.NoRows, Threads: b.Scheduler.Threads(),
	}
	entry.Add(stages)
	var page strings.Builder
	err := report.File(&page, &entry)
	return []string{strings.TrimSpace(page.String())}, err
}
