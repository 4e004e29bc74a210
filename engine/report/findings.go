package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/display"
)

const (
	// A task is slow if it took this many times the median of the others, and long enough to matter.
	slowRatio = 5
	slowTime  = 50 * time.Millisecond
)

// finding is something wrong with a stage.
type finding struct{ Badge, Means string }

func (s *stage) examine() {
	add := func(badge, means string) { s.Findings = append(s.Findings, finding{badge, means}) }
	if spread := spreadOf(s); spread.skewed() {
		add("skew "+spread.Ratio(), fmt.Sprintf("partition %d has %s of the %s that it wrote%s",
			spread.Largest, display.Bytes(spread.Most), display.Bytes(spread.total), s.readersOf(spread.Largest)))
	}
	if means := s.findSlowTask(); means != "" {
		add("slow task", means)
	}
	totals := s.Totals()
	if totals.Spilled > 0 {
		add("spilled", display.Bytes(totals.Spilled)+" went to disk for lack of memory")
	}
	if totals.Retried > 0 {
		add("retried", display.Counted(totals.Retried, "task")+" failed or ran out of memory, and ran again")
	}
	if s.Recomputed > 0 {
		add("recomputed", display.Counted(s.Recomputed, "task")+" rebuilt lost output")
	}
}

// readersOf says which tasks read one of the stage's partitions, since merging and splitting number them anew.
func (s *stage) readersOf(partition int) (text string) {
	for _, reader := range s.all[s.ID+1:] {
		for _, input := range reader.Inputs {
			if input.Stage != s.ID {
				continue
			}
			var tasks []int
			for i, span := range input.Spans {
				if int(span.From) <= partition && partition < int(span.To) {
					tasks = append(tasks, i)
				}
			}
			if len(tasks) > 0 {
				text += ", read by " + numbered("task", tasks[0], tasks[len(tasks)-1]) + " of stage " + reader.Number
			}
		}
	}
	return text
}

// numbered returns "task 3", or "tasks 3–5".
func numbered(noun string, first, last int) string {
	if first == last {
		return fmt.Sprint(noun, " ", first)
	}
	return fmt.Sprint(noun, "s ", first, "–", last)
}

// findSlowTask compares the longest task, which may still run, with those that are done.
func (s *stage) findSlowTask() (means string) {
	tasks := slices.DeleteFunc(s.tasks(), func(t task) bool { return t.Failed })
	if len(tasks) < 2 {
		return ""
	}
	slices.SortFunc(tasks, func(a, b task) int { return cmp.Compare(a.Computed(), b.Computed()) })
	longest := tasks[len(tasks)-1]
	others := slices.DeleteFunc(tasks[:len(tasks)-1], func(t task) bool { return t.isRunning })
	if len(others) == 0 {
		return ""
	}
	took, usual := longest.Computed(), others[len(others)/2].Computed()
	if took < max(slowTime, slowRatio*usual) {
		return ""
	}
	s.slow = longest.TaskMetrics
	means = fmt.Sprintf("%s computed for %s, %s the others' median of %s", longest.Name(), duration(took),
		times(float64(took), float64(usual)), duration(usual))
	slices.SortFunc(others, func(a, b task) int { return cmp.Compare(a.InputRows, b.InputRows) })
	switch rows, usual := longest.InputRows, others[len(others)/2].InputRows; {
	case rows > 2*usual:
		means += ". It read " + counted(rows, "row") + " to their " + display.Count(usual)
	case rows > 0:
		means += ". It read no more than twice their rows, so look for rows that cost more"
	}
	return means
}

// times returns a ratio.
func times(large, small float64) string {
	if large >= 100*small {
		return ">99×"
	}
	return fmt.Sprintf("%.1f×", large/small)
}
