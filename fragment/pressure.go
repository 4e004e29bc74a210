package fragment

import (
	"cmp"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/resource/memory"
)

// All jobs share one memory limit. While half of it is free they only take turns. Beyond
// that the scheduler has three means, so that no job fails for what the others hold:
//
//   - A job is queued: it gets no slot, and so stops growing. The largest job is never
//     queued, since its end frees the most. So one can always run, and none waits for ever.
//   - A queued job is preempted: its tasks are unwound, and later run again from lineage.
//   - A job whose consumer has stopped reading is asked to give way. See [Stream.giveWay].

// The thresholds, as parts of the limit or of the room, which is what tables in memory and stalled jobs
// leave of the limit for the active jobs.
const (
	// Below rationFrom of the limit, or of the room, nobody waits.
	rationFrom memory.Share = 1. / 2
	// A job that holds less than lightJob of the limit runs whenever the limit holds.
	lightJob memory.Share = 1. / 128
	// The active jobs count on leastRoom of the limit, however much the others hold.
	leastRoom memory.Share = 1. / 8
	// Jobs besides the largest are let run only into admitUpTo of the room, so that it can still grow.
	admitUpTo memory.Share = 3. / 4
	// From critical of the limit, or of the room, memory is taken back without waiting.
	critical memory.Share = 7. / 8
	// Queued jobs do not use what they hold, and may keep at most queuedHold of the room.
	queuedHold memory.Share = 5. / 8
	// Stalled jobs that hold suspendFrom of the limit together drop the tasks that ran ahead. Those
	// that still hold drainFrom also finish the partition being read, to disk.
	suspendFrom memory.Share = 1. / 8
	drainFrom   memory.Share = 1. / 3
	// A stalled job that holds less than worthRelief of the limit is left alone.
	worthRelief memory.Share = 1. / 1024
)

const (
	// A job may run if so many of its size would still fit.
	peers = 8
	// A consumer has stalled its job if it has left that no work for so long.
	stalledAfter = 50 * time.Millisecond
	// A job begins with a task for every so many bytes of the limit, since each has buffers that cannot spill.
	bytesPerTask = 16 << 20
	leastWidth   = 4
)

func (j *Job) runnable() bool { return j.slots > 0 || j.wantsSlot() }

// claim is the memory that a job holds or, if it was preempted, will soon hold again.
func (j *Job) claim() int64 { return max(j.memory.Used(), j.preemptedAt) }

// ration decides which jobs are queued, and takes memory back from those that cannot use it.
func (s *Scheduler) ration() {
	for _, job := range s.jobs {
		job.queued = false
	}
	limit := s.config.Memory.Limit()
	used := s.config.Memory.Used() - s.config.Memory.Cached()
	if limit == 0 || used <= rationFrom.Of(limit) || len(s.jobs) < 2 {
		return
	}
	var runnable, stalled []*Job
	var active int64
	for _, job := range s.jobs {
		if job.runnable() {
			runnable = append(runnable, job)
		} else if job.giveWay != nil && (used > critical.Of(limit) || time.Since(job.idleSince) > stalledAfter) {
			stalled = append(stalled, job)
			continue
		}
		active += job.memory.Used()
	}
	if len(runnable) == 0 {
		return
	}
	relieve(stalled, used, limit)
	if room := max(limit-(used-active), leastRoom.Of(limit)); active > rationFrom.Of(room) {
		queueLarge(runnable, active, room, limit)
		preemptQueued(runnable, active, room)
	}
}

// queueLarge marks those of jobs, which are in order of age, that must wait.
func queueLarge(jobs []*Job, active, room, limit int64) {
	largest := slices.MaxFunc(jobs, func(a, b *Job) int { return cmp.Compare(a.claim(), b.claim()) })
	spare, eldest := admitUpTo.Of(room)-active, true
	for _, job := range jobs {
		claim := job.claim()
		isLight := claim <= lightJob.Of(limit) && job.preemptedAt == 0
		switch {
		case job == largest, claim*peers <= spare, isLight && active <= room:
		case eldest && spare >= 0: // One more may run, so that two cores have work.
			eldest = false
		default:
			job.queued = true
		}
	}
}

// preemptQueued unwinds the youngest queued job, if those leave too little for the ones that run.
func preemptQueued(jobs []*Job, active, room int64) {
	var held int64
	var youngest *Job
	for _, job := range jobs {
		if job.is(preempted) {
			return // Memory is on its way back.
		}
		if job.queued {
			if held += job.memory.Used(); job.is(preemptible) {
				youngest = job
			}
		}
	}
	if youngest != nil && (held > queuedHold.Of(room) || active > critical.Of(room)) {
		youngest.preemptedAt = youngest.claim()
		for _, w := range youngest.workers {
			w.preempt()
		}
	}
}

// relieve asks the largest stalled job that can to give way, if together they hold too much.
// Their shuffle blocks do not count, since those of all jobs have a share of their own.
func relieve(stalled []*Job, used, limit int64) {
	working := func(job *Job) int64 { return job.memory.Used() - job.memory.Stored() }
	var held int64
	for _, job := range stalled {
		if job.tasks > len(job.workers) || job.is(preempted) {
			return // One is giving way already.
		}
		held += working(job)
	}
	slices.SortFunc(stalled, func(a, b *Job) int { return cmp.Compare(working(b), working(a)) })
	ask := func(step yielding) bool {
		i := slices.IndexFunc(stalled, func(job *Job) bool {
			return job.yielded < step && working(job) > worthRelief.Of(limit)
		})
		if i >= 0 {
			stalled[i].yield(step)
		}
		return i >= 0
	}
	isOver := used > limit
	if !isOver && held <= suspendFrom.Of(limit) {
		return
	}
	if !ask(suspended) && (isOver || held > drainFrom.Of(limit)) {
		ask(draining)
	}
}

// yield has the job's stream give way. That may write to disk, so it is not done under the scheduler's lock.
func (j *Job) yield(step yielding) {
	j.yielded = step
	j.tasks++
	go func(giveWay func(yielding)) {
		giveWay(step)
		j.scheduler.mu.Lock()
		defer j.scheduler.mu.Unlock()
		j.tasks--
		j.changed.Broadcast()
		j.scheduler.dispatch()
	}(j.giveWay)
}

// is reports whether any of the job's tasks is in a state.
func (j *Job) is(state int32) bool {
	return slices.ContainsFunc(j.workers, func(w *worker) bool { return w.state.Load() == state })
}

// narrow is called when the job would not fit in memory even alone. From then on it has half
// as many tasks at a time. It reports whether that frees anything.
func (j *Job) narrow() bool {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	if !j.is(preempted) && len(j.workers) > 1 {
		j.width = len(j.workers) / 2
		slices.SortFunc(j.workers, func(a, b *worker) int {
			return cmp.Or(a.stage.ID-b.stage.ID, a.partition-b.partition)
		})
		for _, w := range j.workers[j.width:] {
			w.preempt()
		}
	}
	if j.is(preempted) || j.memory.Used() >= j.memory.Limit() {
		return j.is(preempted)
	}
	// The others have grown since memory was last rationed. It may go on while one of them gives way.
	j.scheduler.dispatch()
	return slices.ContainsFunc(j.scheduler.jobs, func(job *Job) bool { return job.is(preempted) })
}

// hasRoomFor reports whether the job's width lets a stage start a task. If all its tasks are
// blocked, one that comes before those of its stage always may, since they could be waiting for it.
func (j *Job) hasRoomFor(stage *stageRun) bool {
	return len(j.workers) < j.width || j.slots+len(j.resuming) == 0 && !j.is(preempted) &&
		!slices.ContainsFunc(j.workers, func(w *worker) bool {
			return w.stage == stage && w.partition < stage.pending[0]
		})
}
