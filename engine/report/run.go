package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/display"
)

// run is an entry, with what all parts of a page say alike of its stages.
type run struct {
	*history.Entry
	Stages []*stage
	Plans  []plan
	Advice []advice
	// Path is the critical path. A running entry has none yet.
	Path []share
	// Culprit is the task that failed the entry, if one did.
	Culprit *task
}

// plan is the stages of one job.
type plan struct {
	// Heading is empty if the entry has no other.
	Heading string
	Stages  []*stage
}

type stage struct {
	*history.Stage
	// Number is EXPLAIN's. A letter goes before it in any plan but the statement's own.
	Number string
	// Anchor is the id of its box, and Colour its class all over the page.
	Anchor, Colour string
	// Critical is set on the critical path, where the stage took PathShare percent of the time.
	Critical  bool
	PathShare int
	Findings  []finding
	Advice    []advice

	// state is the entry's.
	state history.State
	// all are the stages that its IDs refer to.
	all []*stage
	// failed is set if one of its tasks failed the entry, and slow is one that took far longer than the rest.
	failed bool
	slow   *fragment.TaskMetrics
}

type advice struct {
	history.Advice
	Anchor string
	// On is nil if there is no such stage.
	On *stage
}

// newRun names an entry's stages. The ids of its elements begin with prefix.
func newRun(e *history.Entry, prefix string) *run {
	r := &run{Entry: e, Stages: newStages(e.Stages, e.State)}
	own, letters := slices.IndexFunc(e.Jobs, func(job history.Job) bool { return job.Purpose == "" }), 0
	for i, job := range e.Jobs {
		p, letter := plan{Heading: job.Purpose, Stages: r.Stages[job.From:job.To]}, ""
		if i != own {
			letter, letters = lettered(letters), letters+1
		}
		if p.Heading == "" && len(e.Jobs) > 1 {
			if p.Heading = "The statement itself"; i != own {
				p.Heading = "A further plan of the statement"
			}
		}
		for k, s := range p.Stages {
			s.Number = fmt.Sprint(letter, k)
			s.Anchor = prefix + "stage-" + s.Number
		}
		r.Plans = append(r.Plans, p)
	}
	if e.State == history.Failed && len(r.Plans) > 0 {
		r.Culprit = blame(r.Plans[len(r.Plans)-1].Stages)
	}
	for _, s := range r.Stages {
		s.examine()
	}
	if e.State != history.Running {
		r.Path = criticalPath(r)
	}
	return r
}

// colours is how many page.css has for stages.
const colours = 8

func newStages(from []history.Stage, state history.State) []*stage {
	all := make([]*stage, len(from))
	for i := range from {
		all[i] = &stage{Stage: &from[i], Colour: fmt.Sprint("c", i%colours), state: state, all: all}
	}
	return all
}

// lettered counts A to Z, and then AA.
func lettered(n int) string {
	const letters = 26
	if n >= letters {
		return lettered(n/letters-1) + lettered(n%letters)
	}
	return string(rune('A' + n))
}

// blame marks the stages that have a failed task, and returns the first such task.
func blame(stages []*stage) (first *task) {
	for _, s := range stages {
		for i := range s.Tasks {
			if !s.Tasks[i].Fatal {
				continue
			}
			if s.failed = true; first == nil || first.Stage == s && s.Tasks[i].Partition < first.Partition {
				first = &task{TaskMetrics: &s.Tasks[i], Stage: s}
			}
		}
	}
	return first
}

// advise puts the entry's advice on the stages of its own plan.
func (r *run) advise() {
	if r.Entry.Advice == nil {
		return
	}
	for i, given := range r.Entry.Advice() {
		a := advice{Advice: given, Anchor: fmt.Sprint("advice-", i)}
		if k := slices.IndexFunc(r.Stages, func(s *stage) bool { return s.Number == fmt.Sprint(a.Stage) }); k >= 0 {
			a.On = r.Stages[k]
			a.On.Advice = append(a.On.Advice, a)
		}
		r.Advice = append(r.Advice, a)
	}
}

// Last returns the stage that was planned last, or nil.
func (r *run) Last() *stage {
	if len(r.Stages) == 0 {
		return nil
	}
	return r.Stages[len(r.Stages)-1]
}

// Output names what leaves the stage.
func (s *stage) Output() string {
	switch {
	case s.Cut == nil:
		return cmp.Or(s.Writes, "result")
	case s.Cut.Keys == "":
		return s.Cut.Kind.String()
	}
	return s.Cut.Kind.String() + "(" + s.Cut.Keys + ")"
}

// Saving is empty unless the advice saves bytes.
func (a advice) Saving() string {
	if a.SavesBytes <= 0 {
		return ""
	}
	return "saves " + display.Bytes(a.SavesBytes)
}
