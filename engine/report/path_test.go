package report

import (
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
)

func TestCriticalPath(t *testing.T) {
	for name, c := range map[string]struct {
		// seconds has each stage's start and end, in a query of 100.
		seconds [][2]int
		want    string
	}{
		"the slower of two inputs": {
			[][2]int{{1, 20}, {1, 60}, {60, 98}},
			"Planning: 1.00 s|Stage 1: 59.00 s|Stage 2: 38.00 s|Sending rows: 2.00 s",
		},
		"not a stage that runs meanwhile": {
			[][2]int{{0, 30}, {0, 50}, {30, 70}, {70, 100}}, "Stage 0: 30.00 s|Stage 2: 40.00 s|Stage 3: 30.00 s",
		},
		"one that holds the workers": {
			[][2]int{{0, 42}, {40, 70}, {71, 100}},
			"Stage 0: 42.00 s|Stage 1: 28.00 s|Waiting: 1.00 s|Stage 2: 29.00 s",
		},
	} {
		start := time.Now()
		at := func(second int) time.Time { return start.Add(time.Duration(second) * time.Second) }
		e := &history.Entry{State: history.Finished, Start: start, End: at(100)}
		stages := make([]history.Stage, len(c.seconds))
		for i, span := range c.seconds {
			stages[i].ID, stages[i].WallTime = i, at(span[1]).Sub(at(span[0]))
			stages[i].Tasks = []fragment.TaskMetrics{{Start: at(span[0]), End: at(span[1])}}
		}
		e.Add(stages)
		r := newRun(e, "")
		var got []string
		for _, part := range r.Path {
			named, _, _ := strings.Cut(part.Tip, ",")
			got = append(got, named)
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%s: got %q", name, got)
		}
		for _, s := range r.Stages {
			if s.Critical != strings.Contains(c.want, "Stage "+s.Number) {
				t.Errorf("%s: stage %s is marked wrongly", name, s.Number)
			}
		}
	}
}
