package report

import (
	"fmt"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

// summary says, at the head of a query's page, where to look.
type summary struct {
	// Shares divide the task time among the stages.
	Shares   []share
	Findings []finding
}

type share struct {
	Stage       int
	From, Width float64
	Tip, Label  string
}

// finding is something wrong with a stage.
type finding struct {
	Stage        int
	Badge, Means string
}

func summarize(e *history.Entry) (sum summary) {
	from := 0.0
	for i := range e.Stages {
		s := &e.Stages[i]
		if sum.Findings = append(sum.Findings, findings(s)...); s.TaskTime == 0 {
			continue
		}
		part := share{Stage: s.ID, From: from, Width: float64(s.TaskTime) / float64(e.Totals.TaskTime)}
		part.Tip = fmt.Sprintf("Stage %d: %s, %.0f%% of the task time", s.ID, duration(s.TaskTime), 100*part.Width)
		if part.Width > 0.1 {
			part.Label = fmt.Sprintf("Stage %d · %.0f%%", s.ID, 100*part.Width)
		} else if part.Width > 0.025 {
			part.Label = fmt.Sprint(s.ID)
		}
		sum.Shares, from = append(sum.Shares, part), from+part.Width
	}
	return sum
}

func findings(s *history.Stage) (found []finding) {
	if spread := spreadOf(s); spread.skewed() {
		found = append(found,
			finding{s.ID, "skew " + spread.Ratio(), fmt.Sprintf("partition %d has %s of the %s that it wrote",
				spread.Largest, display.Bytes(spread.Most), display.Bytes(spread.total))})
	}
	if s.SpillBytes > 0 {
		found = append(found, finding{
			s.ID, "spilled", display.Bytes(s.SpillBytes) + " went to disk for lack of memory",
		})
	}
	if s.Retried > 0 {
		found = append(found, finding{
			s.ID, "retried", display.Counted(s.Retried, "task") + " failed or ran out of memory, and ran again",
		})
	}
	if s.Recomputed > 0 {
		found = append(found, finding{
			s.ID, "recomputed", display.Counted(s.Recomputed, "task") + " rebuilt lost output",
		})
	}
	return found
}
