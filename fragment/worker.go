package fragment

import (
	"errors"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/memory"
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

// worker is the goroutine of one task, and that task's [lineage.Host].
type worker struct {
	job     *Job
	stage   *stageRun
	fault   Fault
	granted chan struct{} // the clock has a slot again, or the job has failed
	clock
	partition, attempt int
	began              time.Time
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
	if stage.host != nil {
		*stage.host, stage.host = w.run, nil
		return
	}
	go w.run()
}

func (w *worker) run() {
	task := lineage.NewTask(w.job.ctx, w, w.partition, w.attempt)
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
		w.end(task.Counters, err)
	})
}

func (w *worker) end(counters lineage.Counters, err error) {
	j, stage := w.job, w.stage
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	j.tasks--
	stage.workers = slices.DeleteFunc(stage.workers, func(other *worker) bool { return other == w })
	w.leaveSlot()
	record := w.metrics(w.turns)
	record.Counters, record.Failed = counters, err != nil
	stage.partitions[record.Partition].scheduled = false
	if err != nil {
		j.retry(stage, record.Partition, err)
		record.Retried = j.err == nil
	}
	stage.ended = append(stage.ended, record)
	if stage.idle() {
		j.changed.Broadcast()
	}
	j.scheduler.dispatch()
}

// Checkpoint implements [lineage.Host].
func (w *worker) Checkpoint() error {
	if w.job.contended.Load() && time.Since(w.since) >= turn {
		w.queue()
	}
	if w.fault.Fail {
		if w.fault.After == 0 {
			return errInjected
		}
		w.fault.After--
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
	if j.err == nil {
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
		w.job.scheduler.free = append(w.job.scheduler.free, w.slot)
		w.stop()
	}
}
