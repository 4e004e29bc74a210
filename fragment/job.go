package fragment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// ErrStopped is the error of a job that was closed, or whose stream was closed early.
var ErrStopped = fmt.Errorf("job stopped: %w", context.Canceled)

// Job is the stages of one query or action, with one memory account and one set
// of metrics. Give it work by [Job.Submit], [Job.Run] and [NewStream], in any
// order and as often as needed; a stage whose output is held is never run again.
// The first error fails the whole job. It is safe for concurrent use.
type Job struct {
	scheduler *Scheduler
	ctx       context.Context
	cancel    context.CancelFunc
	caller    context.Context
	unwatch   func() bool
	memory    *memory.Account
	// observer is nil unless someone wants to know of nested jobs, and closed unless this is one.
	observer Observer
	closed   func()

	// The scheduler's mutex guards the rest.
	changed      sync.Cond // a stage went idle, or the job failed
	err          error
	graph        graph
	stages       []*stageRun // by ID
	submitted    []*stageRun // not yet returned by Await
	workers      []*worker   // tasks that have started and not ended
	resuming     []*worker   // those of them that wait for a slot
	tasks        int         // the workers, and whatever else Close must wait for
	slots        int
	lastGrant    int64
	reservations []*memory.Reservation

	// pressure.go uses these.
	width       int       // the most workers
	queued      bool      // it gets no slot until there is more memory
	preemptedAt int64     // the bytes that it held when it was preempted, until it runs again
	idleSince   time.Time // when it last left a slot
	giveWay     func(yielding)
	yielded     yielding
}

// NewJob opens a job, which the caller must close. Cancelling ctx fails it.
func (s *Scheduler) NewJob(ctx context.Context) *Job {
	j := &Job{scheduler: s, caller: ctx, width: math.MaxInt}
	if j.memory = s.config.Memory.ForJob(j.narrow); j.memory.Limit() > 0 {
		j.width = int(max(j.memory.Limit()/bytesPerTask, leastWidth))
	}
	j.ctx, j.cancel = context.WithCancel(ctx)
	j.changed.L = &s.mu
	j.announce()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.jobs = append(s.jobs, j)
	j.unwatch = context.AfterFunc(ctx, func() { _ = j.stop(ctx.Err()) })
	if err := cmp.Or(ctx.Err(), s.closed); err != nil {
		j.fail(err)
	}
	return j
}

// Memory returns the job's account.
func (j *Job) Memory() *memory.Account { return j.memory }

// Submit starts the map stage of a shuffle, after any stages that it needs, and does not wait.
func (j *Job) Submit(shuffle *lineage.Shuffle) {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	j.submitted = append(j.submitted, j.require(shuffle))
	j.scheduler.dispatch()
}

// Await waits until one of the submitted shuffles is complete and returns it,
// once for each call of Submit. It returns nil when none is left.
func (j *Job) Await() (*lineage.Shuffle, error) {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	for j.err == nil && len(j.submitted) > 0 {
		if i := slices.IndexFunc(j.submitted, (*stageRun).idle); i >= 0 {
			shuffle := j.submitted[i].Output
			j.submitted = slices.Delete(j.submitted, i, i+1)
			return shuffle, nil
		}
		j.changed.Wait()
	}
	return nil, j.err
}

// Run runs a ResultStage over the given partitions of final, or all if nil, and
// waits for it. Each task calls run, which computes task.Partition. A task may
// be retried, so run should keep its result only once it has succeeded. When
// Run returns no call of run is still under way.
func (j *Job) Run(final *lineage.Node, partitions []int, run func(*lineage.Task) error) error {
	return j.wait(j.start(final, partitions, false, run))
}

func (j *Job) wait(stage *stageRun) error {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	for !stage.idle() {
		j.changed.Wait()
	}
	return j.err
}

// Close cancels whatever still runs, waits for it to end, and releases the job's
// own reservations. Shuffle output is not the job's: it stays until freed.
func (j *Job) Close() {
	j.unwatch()
	j.stopAndWait(ErrStopped)
	if j.closed != nil {
		j.closed()
	}
	j.releaseShared()
	j.memory.EndJob()
	s := j.scheduler
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reservation := range j.reservations {
		reservation.Release()
	}
	j.reservations = nil
	s.jobs = slices.DeleteFunc(s.jobs, func(open *Job) bool { return open == j })
	s.dispatch()
}

// releaseShared frees what the tasks of unfinished stages shared. Closing a file takes time, so no lock is held.
func (j *Job) releaseShared() {
	var releases []func()
	j.scheduler.mu.Lock()
	for _, stage := range j.stages {
		releases, stage.releases = append(releases, stage.releases...), nil
	}
	j.scheduler.mu.Unlock()
	for _, release := range releases {
		release()
	}
}

// start begins a ResultStage. With host, the caller runs a task of it at once, even if no slot is free.
func (j *Job) start(final *lineage.Node, partitions []int, host bool, run func(*lineage.Task) error) *stageRun {
	if partitions == nil {
		partitions = make([]int, final.Partitions)
		for p := range partitions {
			partitions[p] = p
		}
	}
	hosted := func() {}
	defer func() { hosted() }() // This runs once the lock is released.
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	stage := j.track(j.graph.cut(final, nil))
	if stage.run = run; host {
		stage.host = &hosted
	}
	j.schedule(stage, partitions)
	j.scheduler.dispatch()
	if stage.host != nil && stage.canStart(1) {
		j.launch(stage, noSlot)
	}
	stage.host = nil
	return stage
}

// stop fails the job from outside the scheduler's lock, and returns its first error.
func (j *Job) stop(err error) error {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	j.fail(err)
	j.scheduler.dispatch()
	return j.err
}

func (j *Job) stopAndWait(err error) {
	_ = j.stop(err)
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	for j.tasks > 0 {
		j.changed.Wait()
	}
}

// fail records the job's first error, drops unstarted tasks and cancels the rest.
func (j *Job) fail(err error) {
	if j.err != nil {
		return
	}
	j.err = err
	// After a cancellation, what tasks report is only its consequence.
	if cancelled := j.caller.Err(); cancelled != nil {
		j.err = context.Cause(j.caller)
		if !errors.Is(j.err, cancelled) {
			j.err = fmt.Errorf("%w: %w", cancelled, j.err)
		}
	}
	j.cancel()
	for _, stage := range j.stages {
		stage.pending = nil
	}
	// Tasks need no slot to unwind, so cancelling never waits for another job.
	for _, w := range j.resuming {
		w.granted <- struct{}{}
	}
	j.resuming, j.giveWay = nil, nil
	j.changed.Broadcast()
}

func (j *Job) wantsSlot() bool { return len(j.resuming) > 0 || j.startable() != nil }

// startable returns the first stage that could start a task now.
func (j *Job) startable() *stageRun {
	for _, stage := range j.stages {
		if stage.canStart(startedPerSlot*j.scheduler.config.Threads) && j.hasRoomFor(stage) {
			return stage
		}
	}
	return nil
}

// use gives a slot to a task that has started already, or else starts one.
func (j *Job) use(slot int) {
	if len(j.resuming) == 0 {
		j.launch(j.startable(), slot)
		return
	}
	j.resuming[0].start(slot)
	j.resuming[0].granted <- struct{}{}
	j.resuming = slices.Delete(j.resuming, 0, 1)
}
