package fragment

import (
	"context"
	"sync"
)

// Observer is told of the jobs that a job's tasks open with their contexts, as a recursive query does for each
// round, and of those that their tasks open in turn.
type Observer interface {
	// Opened is called before the job has any work. What it returns is called once none of the job's tasks runs.
	Opened(job *Job, by Opener) (closed func())
}

// Opener is the task of the observed job that a nested job works for.
type Opener struct {
	// Shuffle names its stage, as in [StageMetrics].
	Shuffle            int64
	Partition, Attempt int
	// Depth is 1 if that task itself opened the job.
	Depth int
}

// Observe sets the job's observer. Call it before the job has any work.
func (j *Job) Observe(observer Observer) { j.observer = observer }

// Observer returns the job's observer, or nil.
func (j *Job) Observer() Observer { return j.observer }

// nesting is what the context of an observed task carries.
type nesting struct {
	scheduler *Scheduler
	observer  Observer
	opener    Opener
}

type nestingKey struct{}

// nesting returns the context in which a job that the task opens is observed.
func (w *worker) nesting(ctx context.Context) context.Context {
	if w.job.observer == nil {
		return ctx
	}
	n := nesting{w.job.scheduler, w.job.observer, Opener{Partition: w.partition, Attempt: w.attempt, Depth: 1}}
	if w.stage.Output != nil {
		n.opener.Shuffle = w.stage.Output.ID
	}
	return context.WithValue(ctx, nestingKey{}, n)
}

// announce tells the observer, if there is one, of a new job.
func (j *Job) announce() {
	n, ok := j.ctx.Value(nestingKey{}).(nesting)
	if !ok || n.scheduler != j.scheduler {
		return
	}
	j.closed = sync.OnceFunc(n.observer.Opened(j, n.opener))
	n.opener.Depth++
	j.ctx = context.WithValue(j.ctx, nestingKey{}, n)
}
