package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/display"
)

// A stage's table has at most maxListed tasks, and fewer if the page would pass maxListedInAll.
const maxListed, maxListedInAll = 64, 1024

// task is one attempt, as every part of the page names it: by the partition of its own stage that it computes.
type task struct {
	*fragment.TaskMetrics
	Stage     *stage
	isRunning bool
}

func (s *stage) tasks() []task {
	tasks := make([]task, 0, len(s.Tasks)+len(s.Running))
	for i := range s.Tasks {
		tasks = append(tasks, task{&s.Tasks[i], s, false})
	}
	for i := range s.Running {
		tasks = append(tasks, task{&s.Running[i], s, true})
	}
	return tasks
}

// Name returns the task's number, and what it reads.
func (t task) Name() string {
	if reads := t.Reads(); reads != "" {
		return fmt.Sprintf("task %d (%s)", t.Partition, reads)
	}
	return fmt.Sprint("task ", t.Partition)
}

// Reads names the partitions of other stages that the task takes, by the numbers that their writers gave them.
func (t task) Reads() string {
	var text, before, first string
	for _, input := range t.Stage.Inputs {
		source := t.Stage.all[input.Stage]
		if !partitioned(source) || t.Partition >= len(input.Spans) {
			continue
		}
		span := input.Spans[t.Partition]
		part := numbered("partition", int(span.From), int(span.To)-1)
		if span.IsPart {
			part = "part of " + part
		}
		if part == before { // as for the two sides of a join
			text = strings.TrimSuffix(text, "stage "+first) + "stages " + first + " and " + source.Number
			before = ""
		} else {
			text, before, first = text+", "+part+" of stage "+source.Number, part, source.Number
		}
	}
	return strings.TrimPrefix(text, ", ")
}

// Trouble is "failed", "slow", "spilled" or empty.
func (t task) Trouble() string {
	switch {
	case t.Retried || t.Fatal && t.Stage.failed:
		return "failed"
	case t.TaskMetrics == t.Stage.slow:
		return "slow"
	case t.SpillBytes > 0:
		return "spilled"
	}
	return ""
}

// Outcome is empty for a task that ended well and in good time.
func (t task) Outcome() string {
	switch {
	case t.Retried:
		return "failed and ran again"
	case t.Trouble() == "failed":
		return "failed"
	case t.isRunning:
		return "running"
	case t.Failed:
		return "stopped"
	case t.Trouble() == "slow":
		return "slow"
	}
	return ""
}

// Tip has all the task's figures.
func (t task) Tip() string {
	tip := fmt.Sprintf("Stage %s, %s: computed for %s", t.Stage.Number, t.Name(), duration(t.Computed()))
	if t.InputRows > 0 {
		tip += ", read " + counted(t.InputRows, "row")
	}
	if t.Rows > 0 {
		tip += ", gave " + counted(t.Rows, "row")
	}
	if t.Attempt > 0 {
		tip += fmt.Sprint(", attempt ", t.Attempt+1)
	}
	if t.SpillBytes > 0 {
		tip += ", spilled " + display.Bytes(t.SpillBytes)
	}
	if outcome := t.Outcome(); outcome != "" {
		tip += ", " + outcome
	}
	return tip
}

// taskTable lists a stage's tasks or, if they are many, those in trouble and the longest.
type taskTable struct {
	Stage  *stage
	Listed []task
	Count  int
	// Origin is the time from which starts are counted.
	Origin          time.Time
	Median, Longest time.Duration
}

func listTasks(r *run) (tables []taskTable) {
	for _, s := range r.Stages {
		tasks := s.tasks()
		if len(tasks) == 0 {
			continue
		}
		slices.SortFunc(tasks, func(a, b task) int { return cmp.Compare(b.Computed(), a.Computed()) })
		table := taskTable{
			Stage: s, Count: len(tasks), Origin: r.Start,
			Median: tasks[len(tasks)/2].Computed(), Longest: tasks[0].Computed(),
		}
		urgency := map[string]int{"failed": 2, "slow": 2, "spilled": 1}
		slices.SortStableFunc(tasks, func(a, b task) int { return urgency[b.Trouble()] - urgency[a.Trouble()] })
		table.Listed = tasks[:min(len(tasks), maxListed, max(maxListedInAll/len(r.Stages), 1))]
		slices.SortFunc(table.Listed, func(a, b task) int {
			return cmp.Or(a.Partition-b.Partition, a.Attempt-b.Attempt)
		})
		tables = append(tables, table)
	}
	return tables
}
