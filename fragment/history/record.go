package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Record is an entry in the making. A nil Record records nothing, so callers need not check.
type Record struct {
	// Advice, unless it is nil, plans the query again to find what would make it cheaper. Set it before the record
	// ends. It is called at most once, from any goroutine, when someone first looks at the ended query.
	Advice func() []Advice

	history *History

	// given counts the rows that have gone to the client so far.
	given atomic.Int64

	mu    sync.Mutex
	entry Entry
	// jobs are those that still run. The stages of the rest are in entry.
	jobs []*job
	// purpose is that of the next job.
	purpose string
}

type job struct {
	purpose string
	stages  func() []Stage
}

// Announce says what the next job is for, as [Job.Purpose] does.
func (r *Record) Announce(purpose string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.purpose = Detail(purpose)
}

// Give counts rows that go to the client, and returns how many have.
func (r *Record) Give(rows int) int64 { return r.given.Add(int64(rows)) }

// Watch adds a job, whose stages may be asked for from any goroutine. Call
// done once its tasks have ended, and before its shuffles are freed.
func (r *Record) Watch(stages func() []Stage) (done func()) {
	if r == nil {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	watched := &job{r.purpose, stages}
	r.jobs, r.purpose = append(r.jobs, watched), ""
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if i := slices.Index(r.jobs, watched); i >= 0 {
			r.jobs = slices.Delete(r.jobs, i, i+1)
			r.entry.addJob(watched.purpose, stages())
		}
	}
}

// RunsOn says that another engine runs the statement, by a plan that is known only as text.
func (r *Record) RunsOn(engine, plan string) {
	if r == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entry.State == Running {
		r.entry.Remote = &Remote{Engine: engine, Plan: Shorten(plan, maxText)}
	}
}

// Entry returns how things stand now.
func (r *Record) Entry() *Entry {
	r.mu.Lock()
	entry, jobs := r.entry, slices.Clone(r.jobs)
	r.mu.Unlock()
	entry.Stages, entry.Jobs = slices.Clip(entry.Stages), slices.Clip(entry.Jobs) // so that adding copies them
	// A job may be planning, and so slow to answer. No lock is held meanwhile.
	for _, j := range jobs {
		entry.addJob(j.purpose, j.stages())
	}
	if entry.State == Running {
		entry.End, entry.Rows = time.Now(), cmp.Or(r.given.Load(), NoRows)
	}
	return &entry
}

// ErrUnread ends a record whose reader did not want the rest of the rows.
var ErrUnread = errors.New("the rest of the rows were not read")

// ErrRolledBack ends the record of a COMMIT that could only roll back.
var ErrRolledBack = errors.New("nothing was committed, since an earlier statement of the transaction had failed")

// End closes the record, with the rows that were given or changed. Only the first call counts.
func (r *Record) End(rows int64, err error) {
	if r == nil {
		return
	}
	r.mu.Lock()
	entry := &r.entry
	if entry.State != Running {
		r.mu.Unlock()
		return
	}
	for _, j := range r.jobs {
		entry.addJob(j.purpose, j.stages())
	}
	if r.jobs = nil; r.Advice != nil {
		entry.Advice = adviseOnce(r.Advice)
	}
	entry.End, entry.Rows, entry.State = time.Now(), rows, stateAfter(err)
	if entry.State.IsTrouble() {
		entry.Failure, entry.Rows = failureOf(entry, err), cmp.Or(rows, NoRows)
	}
	ended := *entry // which holds nothing else of the record alive
	r.mu.Unlock()
	r.history.shelve(&ended)
}

func failureOf(e *Entry, err error) Failure {
	if e.RDD || e.State == RolledBack {
		return Failure{Error: Detail(err.Error())}
	}
	cause := sqlerr.From(err)
	f := Failure{Error: Detail(cause.Message), Detail: Detail(cause.Detail), Hint: Detail(cause.Hint), Code: cause.Code}
	if cause.Position > 0 && cause.Position <= len(e.Text)+1 && cause.Position <= maxText {
		f.Position = cause.Position
	}
	return f
}

func stateAfter(err error) State {
	switch {
	case err == nil:
		return Finished
	case errors.Is(err, ErrUnread):
		return Closed
	case errors.Is(err, ErrRolledBack):
		return RolledBack
	case errors.Is(err, context.Canceled), sqlerr.From(err).Code == sqlerr.QueryCanceled:
		return Cancelled
	}
	return Failed
}
