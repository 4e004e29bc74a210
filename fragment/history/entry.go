package history

import (
	"strings"
	"time"
	"unsafe"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// State is how an entry stands, as the page and the metrics spell it.
type State string

// The states.
const (
	Planned   State = "planned" // explained, and not run
	Running   State = "running"
	Finished  State = "finished"
	Closed    State = "closed" // by its reader, before the last row
	Cancelled State = "cancelled"
	Failed    State = "failed"
)

// NoRows is the count of a statement that has none to report.
const NoRows = -1

// Origin is what is known of an entry as it begins.
type Origin struct {
	// Text is the SQL or, if RDD is set, the action and where it was called.
	Text              string
	RDD               bool
	User, Application string
	// Role is the ID of the one that the client logged in as.
	Role uint64
}

// Entry is a statement or an RDD job at one moment.
type Entry struct {
	ID int64
	Origin
	State State
	// End is the present, for an entry that still runs.
	Start, End time.Time
	Rows       int64
	Error      string
	Code       sqlerr.Code
	// Stages has parents before children, and one job after another.
	Stages []Stage
	Totals Totals
	// Threads is the number of slots that its tasks could have had.
	Threads int
	// Remote is nil unless another engine runs the statement.
	Remote *Remote
	// Advice is nil unless the entry has ended, and its record had some. The first call may take as long as planning.
	Advice func() []Advice
}

// Totals adds up an entry's stages.
type Totals struct {
	Tasks, Retried    int
	TaskTime          time.Duration
	Shuffled, Spilled int64
}

// Remote is a plan of another engine.
type Remote struct{ Engine, Plan string }

// Stage is what a stage is made of and what it has done. ID is its index in its entry.
// Partitions is 0 while adaptive execution has yet to choose the number.
type Stage struct {
	fragment.StageMetrics
	// Steps are in the order in which rows pass through them.
	Steps []Step
	// Cut is nil in a ResultStage.
	Cut *Cut
}

// Cut is the shuffle that ends a stage.
type Cut struct {
	Kind         exchange.Kind
	Keys, Reason string
}

// Step is an operator, or an RDD, within a stage.
type Step struct {
	Name, Detail string
	// Depth is 0 on the stage's main line, and one more for each input that joins it from the side.
	Depth int
	// Reads lists the stages whose output the step takes: rows or, if KeysOnly is set, a key filter.
	Reads    []int
	KeysOnly bool
	// Narrow says why no shuffle is needed, and Adapted what adaptive execution changed.
	Narrow, Adapted string
	// Rows and Time are known only if Measured is set.
	Measured bool
	Rows     int64
	Time     time.Duration
}

// Duration returns how long the entry has run.
func (e *Entry) Duration() time.Duration { return e.End.Sub(e.Start) }

// Progress is how much of an entry's work is done.
type Progress struct {
	Stages, StagesDone int
	// Tasks counts those of the stages whose size is settled.
	Tasks, TasksDone int
	// Share is from 0 to 1. Every stage weighs the same.
	Share float64
}

// Progress returns how far the entry has come.
func (e *Entry) Progress() Progress {
	p := Progress{Stages: len(e.Stages)}
	for i := range e.Stages {
		s := &e.Stages[i]
		p.Tasks, p.TasksDone = p.Tasks+s.Wanted, p.TasksDone+s.Done
		p.Share += s.Share() / float64(p.Stages)
		if s.Share() == 1 {
			p.StagesDone++
		}
	}
	if e.State == Finished {
		p.StagesDone, p.Share = p.Stages, 1 // A LIMIT may have needed only some of the tasks.
	}
	return p
}

// Share returns the part of the stage's tasks that are done.
func (s *Stage) Share() float64 {
	if s.Skipped {
		return 1
	}
	return float64(s.Done) / float64(max(s.Wanted, 1))
}

// Add takes a job's stages, and numbers them after those of earlier jobs.
func (e *Entry) Add(stages []Stage) {
	for i := range stages {
		s, t := &stages[i], &e.Totals
		t.Tasks, t.Retried, t.TaskTime = t.Tasks+len(s.Tasks), t.Retried+s.Retried, t.TaskTime+s.TaskTime
		t.Shuffled, t.Spilled = t.Shuffled+s.ShuffleWriteBytes, t.Spilled+s.SpillBytes
	}
	shift := func(ids []int) {
		for i := range ids {
			ids[i] += len(e.Stages)
		}
	}
	for i := range stages {
		stages[i].ID += len(e.Stages)
		shift(stages[i].Parents)
		for _, step := range stages[i].Steps {
			shift(step.Reads)
		}
	}
	e.Stages = append(e.Stages, stages...)
}

// bytes estimates the memory that the entry holds.
func (e *Entry) bytes() int {
	total := int(unsafe.Sizeof(*e)) + len(e.Text) + len(e.Error) + len(e.User) + len(e.Application)
	if e.Remote != nil {
		total += len(e.Remote.Plan)
	}
	for i := range e.Stages {
		s := &e.Stages[i]
		total += int(unsafe.Sizeof(*s)) + len(s.Buckets)*int(unsafe.Sizeof(exchange.Size{}))
		for _, step := range s.Steps {
			total += int(unsafe.Sizeof(step)) + len(step.Detail)
		}
		for _, task := range s.Tasks {
			total += int(unsafe.Sizeof(task)) + len(task.Turns)*int(unsafe.Sizeof(fragment.Turn{}))
		}
	}
	return total
}

// The most that is kept of a statement, and of any one thing said about it.
const (
	maxText   = 64 << 10
	maxDetail = 2 << 10
)

// Shorten cuts text to about a number of bytes. The result does not hold the rest alive.
func Shorten(text string, bytes int) string {
	if len(text) <= bytes {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + "…"
}

// Detail cuts what is said about a step or a cut to the length that is kept.
func Detail(text string) string { return Shorten(text, maxDetail) }
