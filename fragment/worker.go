package fragment

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/rdd/lineage"
)

const (
	noSlot = -1
	// turn is how long a task keeps its slot while another job waits.
	turn = time.Millisecond
)

// Fault makes one task attempt fail for a passing reason. The zero value is no fault.
type Fault struct {
	Fail bool
	// After is the number of checkpoints that the task passes first. With 0 it
	// fails at its start; if it has too few, it succeeds.
	After int
}

var errInjected = &lineage.TransientError{Err: errors.New("injected fault")}

// The states of a worker. It leaves the first once at most.
const (
	preemptible int32 = iota
	pinned
	preempted
)

// worker is the goroutine of one task, and that task's [lineage.Host].
type worker struct {
	job     *Job
	stage   *stageRun
	fault   Fault
	granted chan struct{} // the clock has a slot again, or the job has failed
	clock
	partition, attempt int
	began              time.Time

	state  atomic.Int32
	input  atomic.Int64
	ctx    context.Context
	cancel context.CancelFunc
}

// launch starts the first pending task of a stage in a slot.
func (j *Job) launch(stage *stageRun, slot int) {
	partition := stage.pending[0]
	stage.pending = stage.pending[1:]
	state := &stage.partitions[partition]
	w := &worker{job: j, stage: stage, partition: partition, attempt: state.attempts, granted: make(chan struct{}, 1)}
	w.start(slot)
	w.began = w.since
	state.attempts++
	stage.workers = append(stage.workers, w)
	j.tasks++
	w.ctx, w.cancel = context.WithCancel(w.nesting(j.ctx))
	j.workers = append(j.workers, w)
	if stage.host != nil {
		*stage.host, stage.host = w.run, nil
		return
	}
	go w.run()
}

func (w *worker) run() {
	task := lineage.NewTask(w.ctx, w, w.partition, w.attempt)
	lineage.Guard(func() error {
		if faults := w.job.scheduler.config.Faults; faults != nil {
			w.fault = faults(w.stage.Stage, w.partition, w.attempt)
		}
		if err := w.Checkpoint(); err != nil {
			return err
		}
		return w.stage.run(task)
	}, func(err error) {
		task.End()
		if w.cancel(); !w.Pin() && err != nil {
			err = lineage.ErrPreempted
		}
		w.end(task.Counters, err)
	})
}

func (w *worker) end(counters lineage.Counters, err error) {
	j, stage := w.job, w.stage
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	if len(stage.workers) == 1 && (err != nil || len(stage.pending) == 0 || stage.pending[0] >= stage.horizon) {
		w.releaseShared()
	}
	j.workers = slices.DeleteFunc(j.workers, func(other *worker) bool { return other == w })
	j.tasks--
	stage.workers = slices.DeleteFunc(stage.workers, func(other *worker) bool { return other == w })
	w.leaveSlot()
	record := w.metrics(w.turns)
	record.Counters, record.Failed = counters, err != nil || counters.Fatal
	stage.partitions[record.Partition].scheduled = false
	if err != nil {
		wasSound := j.err == nil && j.caller.Err() == nil
		j.retry(stage, record.Partition, err)
		record.Retried = j.err == nil
		record.Fatal = record.Fatal || wasSound && !record.Retried
	}
	stage.ended = append(stage.ended, record)
	if stage.idle() || j.tasks == 0 {
		j.changed.Broadcast()
	}
	j.scheduler.dispatch()
}

// releaseShared frees what the stage's tasks shared, since no other is about to use it.
// Closing a file takes time, so it lets go of the scheduler's lock meanwhile.
func (w *worker) releaseShared() {
	releases := w.stage.releases
	if len(releases) == 0 {
		return
	}
	w.stage.releases, w.stage.releasing = nil, true
	w.job.scheduler.mu.Unlock()
	for _, release := range releases {
		release()
	}
	w.job.scheduler.mu.Lock()
	w.stage.releasing = false
}

// preempt makes the task unwind, unless it is pinned. It needs no slot for that.
func (w *worker) preempt() {
	if !w.state.CompareAndSwap(preemptible, preempted) {
		return
	}
	w.cancel()
	if i := slices.Index(w.job.resuming, w); i >= 0 {
		w.job.resuming = slices.Delete(w.job.resuming, i, i+1)
		w.granted <- struct{}{}
	}
}

// Pin implements [lineage.Host].
func (w *worker) Pin() bool {
	return w.state.CompareAndSwap(preemptible, pinned) || w.state.Load() == pinned
}

// Checkpoint implements [lineage.Host].
func (w *worker) Checkpoint() error {
	if s := w.job.scheduler; s.contended.Load() && w.slot != noSlot && time.Since(w.since) >= turn && s.takeHandover() {
		w.queue()
	}
	if w.fault.Fail {
		if w.fault.After == 0 {
			return errInjected
		}
		w.fault.After--
	}
	if w.state.Load() == preempted {
		return lineage.ErrPreempted
	}
	return w.job.ctx.Err()
}

// Block implements [lineage.Host].
func (w *worker) Block(wait func()) {
	s := w.job.scheduler
	s.mu.Lock()
	w.leaveSlot()
	s.dispatch()
	s.mu.Unlock()
	wait()
	w.queue()
}

// Computed implements [lineage.Host].
func (w *worker) Computed() time.Duration { return w.read() }

// CountInput implements [lineage.Host].
func (w *worker) CountInput(rows int) { w.input.Add(int64(rows)) }

// StageMemory implements [lineage.Host].
func (w *worker) StageMemory() *memory.Account { return w.stage.memory }

// ReleaseWithJob implements [lineage.Host].
func (w *worker) ReleaseWithJob(reservation *memory.Reservation) {
	w.job.scheduler.mu.Lock()
	defer w.job.scheduler.mu.Unlock()
	w.job.reservations = append(w.job.reservations, reservation)
}

// AtStageEnd implements [lineage.Host].
func (w *worker) AtStageEnd(release func()) {
	w.job.scheduler.mu.Lock()
	defer w.job.scheduler.mu.Unlock()
	w.stage.releases = append(w.stage.releases, release)
}

// queue gives up the task's slot, if it has one, and waits for its next turn.
func (w *worker) queue() {
	j := w.job
	j.scheduler.mu.Lock()
	w.leaveSlot()
	if j.err == nil && w.state.Load() != preempted {
		j.resuming = append(j.resuming, w)
	} else {
		w.granted <- struct{}{}
	}
	j.scheduler.dispatch()
	j.scheduler.mu.Unlock()
	<-w.granted
}

func (w *worker) leaveSlot() {
	if w.slot != noSlot {
		w.job.slots--
		w.job.idleSince = time.Now()
		w.job.scheduler.free = append(w.job.scheduler.free, w.slot)
		w.stop()
	}
}
