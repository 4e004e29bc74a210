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
	// RolledBack is a COMMIT that found its transaction failed.
	RolledBack State = "rolled_back"
)

// IsTrouble reports whether the entry did not do what was asked.
func (s State) IsTrouble() bool { return s == Failed || s == Cancelled || s == RolledBack }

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
	// PID is that of the session, or 0.
	PID int32
	// Params are the first of the bound parameters, as SQL would spell them, and MoreParams counts the rest.
	Params     []string
	MoreParams int
}

// Entry is a statement or an RDD job at one moment.
type Entry struct {
	ID int64
	Origin
	State State
	// End is the present, for an entry that still runs.
	Start, End time.Time
	Rows       int64
	Failure
	// Stages has parents before children, and one job after another.
	Stages []Stage
	Jobs   []Job
	Totals Totals
	// Threads is the number of slots that its tasks could have had.
	Threads int
	// Remote is nil unless another engine runs the statement.
	Remote *Remote
	// Advice is nil unless the entry has ended, and its record had some. The first call may take as long as planning.
	Advice func() []Advice
}

// Failure is why an entry ended early. It is zero if nothing went wrong.
type Failure struct {
	Error, Detail, Hint string
	Code                sqlerr.Code
	// Position is one more than a byte offset into the entry's text, or 0.
	Position int
}

// Job is one of the plans that a statement runs in turn. Its stages are the entry's from From up to To.
type Job struct {
	// Purpose is empty for the statement's own plan, and else is its heading in EXPLAIN.
	Purpose  string
	From, To int
}

// Totals adds up the work of stages.
type Totals struct {
	Tasks, Retried    int
	TaskTime          time.Duration
	Shuffled, Spilled int64
}

func (t *Totals) add(more Totals) {
	t.Tasks, t.Retried, t.TaskTime = t.Tasks+more.Tasks, t.Retried+more.Retried, t.TaskTime+more.TaskTime
	t.Shuffled, t.Spilled = t.Shuffled+more.Shuffled, t.Spilled+more.Spilled
}

func totalsOf(m *fragment.StageMetrics) Totals {
	return Totals{len(m.Tasks), m.Retried, m.TaskTime, m.ShuffleWriteBytes, m.SpillBytes}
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
	// Writes says what a ResultStage does with its rows, unless they are for the client.
	Writes string
	// Surplus counts the rows that a ResultStage computed for a LIMIT or an OFFSET to drop. Rows leaves them out.
	Surplus int64
	// Expected is the planner's figure for InputRows. IsGuess says that it rests on how much a filter will pass.
	Expected int64
	IsGuess  bool
	// Inputs are the shuffles whose partitions the stage's tasks share out.
	Inputs []Input
	// Recursions are those that the stage's tasks run.
	Recursions []Recursion
}

// Input says which partitions of another stage's shuffle each task reads.
type Input struct {
	Stage int
	// Spans has one for each task.
	Spans []Span
}

// Span is the partitions from From up to To. IsPart says that other tasks share their rows.
type Span struct {
	From, To int32
	IsPart   bool
}

// Totals returns the stage's work, with that of its recursions' rounds.
func (s *Stage) Totals() Totals {
	t := totalsOf(&s.StageMetrics)
	for i := range s.Recursions {
		t.add(s.Recursions[i].Totals)
	}
	return t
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

// Add takes a job's stages, and numbers them after those of earlier jobs.
func (e *Entry) Add(stages []Stage) { e.addJob("", stages) }

func (e *Entry) addJob(purpose string, stages []Stage) {
	if len(stages) == 0 {
		return
	}
	first := len(e.Stages)
	shift := func(ids []int) {
		for i := range ids {
			ids[i] += first
		}
	}
	for i := range stages {
		s := &stages[i]
		e.Totals.add(s.Totals())
		s.ID += first
		shift(s.Parents)
		for _, step := range s.Steps {
			shift(step.Reads)
		}
		for k := range s.Inputs {
			s.Inputs[k].Stage += first
		}
	}
	e.Stages = append(e.Stages, stages...)
	e.Jobs = append(e.Jobs, Job{purpose, first, len(e.Stages)})
}

// bytes estimates the memory that the entry holds.
func (e *Entry) bytes() int {
	total := int(unsafe.Sizeof(*e)) + len(e.Text) + len(e.Error) + len(e.Detail) + len(e.Hint) + len(e.User) +
		len(e.Application) + bytesOf(e.Params) + bytesOf(e.Jobs) + stageBytes(e.Stages)
	if e.Remote != nil {
		total += len(e.Remote.Plan)
	}
	for _, param := range e.Params {
		total += len(param)
	}
	return total
}

func stageBytes(stages []Stage) int {
	total := bytesOf(stages)
	for i := range stages {
		s := &stages[i]
		total += bytesOf(s.Buckets) + bytesOf(s.Steps) + bytesOf(s.Tasks)
		for _, step := range s.Steps {
			total += len(step.Detail)
		}
		for _, task := range s.Tasks {
			total += bytesOf(task.Turns)
		}
		for _, input := range s.Inputs {
			total += bytesOf(input.Spans)
		}
		for k := range s.Recursions {
			total += s.Recursions[k].bytes()
		}
	}
	return total
}

func bytesOf[T any](items []T) int {
	var item T
	return len(items) * int(unsafe.Sizeof(item))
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
