package history

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Record is an entry in the making. A nil Record records nothing, so callers need not check.
type Record struct {
	// Advice, unless it is nil, plans the query again to find what would make it cheaper. Set it before the record
	// ends. It is called at most once, from any goroutine, when someone first looks at the ended query.
	Advice func() []Advice

	history *History

	mu    sync.Mutex
	entry Entry
	// jobs are those that still run. The stages of the rest are in entry.
	jobs []*job
}

type job struct{ stages func() []Stage }

// Watch adds a job, whose stages may be asked for from any goroutine. Call
// done once its tasks have ended, and before its shuffles are freed.
func (r *Record) Watch(stages func() []Stage) (done func()) {
	if r == nil {
		return func() {}
	}
	watched := &job{stages}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.jobs = append(r.jobs, watched)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if i := slices.Index(r.jobs, watched); i >= 0 {
			r.jobs = slices.Delete(r.jobs, i, i+1)
			r.entry.Add(stages())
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
	entry.Stages = slices.Clip(entry.Stages) // so that adding copies them
	// A job may be planning, and so slow to answer. No lock is held meanwhile.
	for _, j := range jobs {
		entry.Add(j.stages())
	}
	if entry.State == Running {
		entry.End, entry.Rows = time.Now(), NoRows
	}
	return &entry
}

// ErrUnread ends a record whose reader did not want the rest of the rows.
var ErrUnread = errors.New("the rest of the rows were not read")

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
		entry.Add(j.stages())
	}
	if r.jobs = nil; r.Advice != nil {
		entry.Advice = sync.OnceValue(r.Advice)
	}
	entry.End, entry.Rows, entry.State = time.Now(), rows, stateAfter(err)
	if entry.State == Failed || entry.State == Cancelled {
		entry.Error = Shorten(err.Error(), maxDetail)
		if !entry.RDD {
			failure := sqlerr.From(err)
			entry.Error, entry.Code = Shorten(failure.Message, maxDetail), failure.Code
		}
	}
	r.mu.Unlock()
	r.history.shelve(entry)
}

func stateAfter(err error) State {
	switch {
	case err == nil:
		return Finished
	case errors.Is(err, ErrUnread):
		return Closed
	case errors.Is(err, context.Canceled), sqlerr.From(err).Code == sqlerr.QueryCanceled:
		return Cancelled
	}
	return Failed
}
