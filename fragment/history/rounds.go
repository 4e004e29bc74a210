package history

import (
	"slices"
	"sync"
	"time"

	"github.com/stagecut/stagecut/fragment"
)

// maxRounds bounds what is kept of a recursion. Past it, neighbouring rounds are added together.
const maxRounds = 128

// Recursion is the jobs that one task has run, a job for each round.
type Recursion struct {
	// Partition is the task's.
	Partition int
	// Count takes in a round that is under way.
	Count  int
	Rounds []Round
	Totals Totals
	// First is round 1, and Later the later one with the most task time or, if there is one, with an error.
	First, Later Sample
}

// Round is the rounds from First to Last, counting from 1.
type Round struct {
	First, Last int
	Start, End  time.Time
	// Rows is what their queries gave, before UNION drops those that it has seen.
	Rows int64
	// Turns has one for each slot that their tasks held.
	Turns []fragment.Turn
}

// Sample is the stages of one round. Round is 0 if there is none.
type Sample struct {
	Round  int
	Stages []Stage

	taskTime time.Duration
}

func (r *Recursion) bytes() int {
	total := bytesOf(r.Rounds) + stageBytes(r.First.Stages) + stageBytes(r.Later.Stages)
	for _, round := range r.Rounds {
		total += bytesOf(round.Turns)
	}
	return total
}

// hold adds the time in a slot.
func (r *Round) hold(turn fragment.Turn) {
	i := slices.IndexFunc(r.Turns, func(held fragment.Turn) bool { return held.Slot == turn.Slot })
	if i < 0 {
		r.Turns = append(r.Turns, turn)
		return
	}
	held := &r.Turns[i]
	if held.Held += turn.Held; turn.Start.Before(held.Start) {
		held.Start = turn.Start
	}
	if turn.End.After(held.End) {
		held.End = turn.End
	}
}

// begin counts a new round.
func (r *Recursion) begin(now time.Time) {
	if r.Count++; len(r.Rounds) > 1 {
		if last := &r.Rounds[len(r.Rounds)-1]; last.Last-last.First < r.Rounds[0].Last-1 {
			last.Last = r.Count
			return
		}
	}
	if len(r.Rounds) == maxRounds {
		for i := range maxRounds / 2 {
			both, second := r.Rounds[2*i], r.Rounds[2*i+1]
			both.Last, both.End, both.Rows = second.Last, second.End, both.Rows+second.Rows
			for _, turn := range second.Turns {
				both.hold(turn)
			}
			r.Rounds[i] = both
		}
		r.Rounds = r.Rounds[:maxRounds/2]
	}
	r.Rounds = append(r.Rounds, Round{First: r.Count, Last: r.Count, Start: now, End: now})
}

// add counts a job's work in the latest round. One that is not the round's own belongs to a recursion within it.
func (r *Recursion) add(job nestedJob, metrics fragment.Metrics) {
	round, before, failed := &r.Rounds[len(r.Rounds)-1], r.Totals.TaskTime, false
	round.End = time.Now()
	for i := range metrics {
		m := &metrics[i]
		r.Totals.add(totalsOf(m))
		for _, tasks := range [...][]fragment.TaskMetrics{m.Tasks, m.Running} {
			for k := range tasks {
				failed = failed || tasks[k].Fatal
				for _, turn := range tasks[k].Turns {
					round.hold(turn)
				}
			}
		}
	}
	if !job.isOwn {
		return
	}
	result, _ := metrics.Stage(nil)
	round.Rows += result.Rows
	sample, taskTime := &r.Later, r.Totals.TaskTime-before
	if r.Count == 1 {
		sample = &r.First
	}
	if failed || taskTime > sample.taskTime {
		*sample = Sample{r.Count, lineageStages(job.Job, metrics), taskTime}
		for _, s := range sample.Stages {
			if s.Cut != nil {
				s.Cut.Reason = "" // Lineage names the reader of a shuffle, which in SQL tells nothing.
			}
		}
	}
}

// roundLog follows the recursions of one job.
type roundLog struct {
	mu    sync.Mutex
	tasks []*openingTask
}

// openingTask is the latest attempt of a task that runs rounds.
type openingTask struct {
	fragment.Opener
	recursion Recursion
	open      []nestedJob
}

type nestedJob struct {
	*fragment.Job
	isOwn bool
}

// WatchRounds has a job's recursions followed. Call it before the job has any work.
func WatchRounds(job *fragment.Job) { job.Observe(new(roundLog)) }

// Opened implements [fragment.Observer].
func (l *roundLog) Opened(job *fragment.Job, by fragment.Opener) (closed func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	task, nested := l.taskOf(by), nestedJob{job, by.Depth == 1}
	if task.open = append(task.open, nested); nested.isOwn {
		task.recursion.begin(time.Now())
	}
	return func() {
		metrics := job.Metrics()
		l.mu.Lock()
		defer l.mu.Unlock()
		task.open = slices.DeleteFunc(task.open, func(other nestedJob) bool { return other == nested })
		task.recursion.add(nested, metrics)
	}
}

func (l *roundLog) taskOf(by fragment.Opener) *openingTask {
	i := slices.IndexFunc(l.tasks, func(t *openingTask) bool {
		return t.Shuffle == by.Shuffle && t.Partition == by.Partition
	})
	if i < 0 {
		i, l.tasks = len(l.tasks), append(l.tasks, nil)
	}
	if l.tasks[i] == nil || l.tasks[i].Attempt != by.Attempt {
		l.tasks[i] = &openingTask{Opener: by, recursion: Recursion{Partition: by.Partition}}
	}
	return l.tasks[i]
}

// AddRounds gives a job's stages the recursions that they have run so far, if those are followed.
func AddRounds(job *fragment.Job, stages []Stage) {
	l, ok := job.Observer().(*roundLog)
	if !ok {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, task := range l.tasks {
		i := slices.IndexFunc(stages, func(s Stage) bool { return s.Wanted > 0 && s.Shuffle == task.Shuffle })
		if i < 0 {
			continue
		}
		r := task.recursion
		r.Rounds = slices.Clone(r.Rounds)
		for k := range r.Rounds {
			r.Rounds[k].Turns = slices.Clone(r.Rounds[k].Turns)
		}
		for _, nested := range task.open {
			r.add(nested, nested.Metrics())
		}
		stages[i].Recursions = append(stages[i].Recursions, r)
	}
}
