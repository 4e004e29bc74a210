package report

import (
	"fmt"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

// progress is how far a running entry has come. Share means nothing unless IsKnown.
type progress struct {
	Share       float64
	IsKnown     bool
	Brief, Text string
}

func describeProgress(e *history.Entry) progress {
	p := e.Progress()
	shown := progress{Share: p.Share, IsKnown: true, Brief: fmt.Sprintf("%d%%", int(100*p.Share))}
	switch {
	case e.Remote != nil:
		return progress{Brief: "on " + e.Remote.Engine, Text: "Running on " + e.Remote.Engine}
	case p.Stages == 0:
		return progress{
			Text: "No stage has started: it is being planned, waits for a lock or its client, or needs none",
		}
	case p.Round > 0:
		return progress{Brief: "round " + display.Count(int64(p.Round)), Text: "In round " +
			display.Count(int64(p.Round)) + " of a recursion, which ends once a round finds no rows"}
	case p.Rows > 0:
		shown.Text = rowsDone(p.RowsDone, p.Rows)
	default:
		shown.Text = fmt.Sprintf("%d of %s done", p.TasksDone, display.Counted(p.Tasks, "task"))
	}
	return shown
}

func rowsDone(done, expected int64) string {
	return inWords(done) + " of about " + inWords(expected) + " rows read"
}

// inWords is for counts that are watched as they grow, which an exponent would hide.
func inWords(n int64) string {
	if n >= 1e9 && n < 1e15 {
		return fmt.Sprintf("%.2f billion", float64(n)/1e9)
	}
	return display.Count(n)
}
