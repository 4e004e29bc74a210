package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

const (
	// maxMarks bounds the page. Past it, a worker's short tasks are drawn together.
	maxMarks = 4000
	// labelledShare is the least of the timeline in which a stage's number fits.
	labelledShare = 0.018
)

// timeline shows who held each of the scheduler's slots, which the page calls workers.
// Positions are shares of the query's duration.
type timeline struct {
	Lanes []lane
	Ticks []tick
	// Busy is the percentage of all workers' time that the query's tasks had.
	Busy int
	// Lead is where the first task starts.
	Lead float64
}

type lane struct {
	Marks []mark
	Busy  int
}

type mark struct {
	Stage    int
	From, To float64
	// Trouble is "failed", "spilled" or empty.
	Trouble string
	Tip     string
	tasks   int
}

// Width is never too small to be seen.
func (m mark) Width() float64 { return max(m.To-m.From, 0.0015) }

// Labelled reports whether the stage's number fits.
func (m mark) Labelled() bool { return m.Width() > labelledShare }

type tick struct {
	At    float64
	Label string
}

func drawTimeline(e *history.Entry) (t timeline) {
	total := e.Duration()
	if e.Progress().Tasks == 0 || total <= 0 {
		return t
	}
	t.Lanes, t.Ticks, t.Lead = make([]lane, e.Threads), ticks(total), 1
	held := make([]time.Duration, e.Threads)
	at := func(moment time.Time) float64 { return min(float64(moment.Sub(e.Start))/float64(total), 1) }
	for i := range e.Stages {
		s := &e.Stages[i]
		for _, task := range slices.Concat(s.Tasks, s.Running) {
			t.Lead = min(t.Lead, at(task.Start))
			trouble, tip := describeTask(s.ID, &task)
			for _, turn := range task.Turns {
				l := &t.Lanes[turn.Slot]
				l.Marks = append(l.Marks, mark{s.ID, at(turn.Start), at(turn.End), trouble, tip, 1})
				held[turn.Slot] += turn.Held
			}
		}
	}
	var all time.Duration
	for i := range t.Lanes {
		t.Lanes[i].Busy, all = int(100*held[i]/total), all+held[i]
		t.Lanes[i].thin(max(maxMarks/e.Threads, 20))
	}
	t.Busy = int(100 * all / total / time.Duration(e.Threads))
	return t
}

func describeTask(stage int, task *fragment.TaskMetrics) (trouble, tip string) {
	tip = fmt.Sprintf("Stage %d, partition %d: computed for %s", stage, task.Partition, duration(task.Computed()))
	if task.Rows > 0 {
		tip += ", gave " + display.Counted(int(task.Rows), "row")
	}
	if task.Attempt > 0 {
		tip += fmt.Sprint(", attempt ", task.Attempt+1)
	}
	if task.SpillBytes > 0 {
		trouble, tip = "spilled", tip+", spilled "+display.Bytes(task.SpillBytes)
	}
	if task.Retried {
		trouble, tip = "failed", tip+", failed and ran again"
	}
	return trouble, tip
}

// thin puts the marks in order and, if they are more than limit, joins neighbours that together are short.
func (l *lane) thin(limit int) {
	slices.SortFunc(l.Marks, func(a, b mark) int { return cmp.Compare(a.From, b.From) })
	if len(l.Marks) <= limit {
		return
	}
	kept := l.Marks[:1]
	for _, m := range l.Marks[1:] {
		last := &kept[len(kept)-1]
		if m.To-last.From > 2/float64(limit) {
			kept = append(kept, m)
			continue
		}
		if last.To, last.tasks = m.To, last.tasks+1; m.Trouble != "" {
			last.Trouble = m.Trouble
		}
		last.Tip = fmt.Sprintf("%d short tasks, the first of stage %d", last.tasks, last.Stage)
	}
	l.Marks = kept
}

// ticks marks up to ten round times.
func ticks(total time.Duration) (marks []tick) {
	step := time.Microsecond
	for i := 0; total/step >= 10; i++ {
		step = step * [...]time.Duration{4, 5, 4}[i%3] / 2
	}
	for at := time.Duration(0); at < total-total/20; at += step {
		marks = append(marks, tick{float64(at) / float64(total), at.String()})
	}
	return marks
}
