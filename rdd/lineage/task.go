package lineage

import (
	"context"
	"time"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
)

// Host is the scheduler as one task sees it.
type Host interface {
	// Checkpoint lets a waiting job use the task's slot, and returns an error if the task must stop.
	Checkpoint() error
	// Block gives the task's slot up while wait runs.
	Block(wait func())
	// Computed returns the time for which the task has held a slot.
	Computed() time.Duration
	// CountInput adds to the rows of its input that the task is done with.
	CountInput(rows int)
	// Pin keeps the task from being preempted, and reports whether that was in time. Any goroutine may call it.
	Pin() bool
	// StageMemory returns the account of the task's stage.
	StageMemory() *memory.Account
	// ReleaseWithJob releases a reservation when the task's job is closed.
	ReleaseWithJob(*memory.Reservation)
	// AtStageEnd calls release once the stage is known to be over, at the latest when the job is closed.
	AtStageEnd(release func())
}

// Counters is what one task did.
type Counters struct {
	// Rows counts what the task gave to its shuffle or its result.
	Rows int64
	// ReadBytes counts shuffle blocks read, and BroadcastBytes those of them that were broadcast.
	ReadBytes, BroadcastBytes int64
	WrittenBytes, SpillBytes  int64
	// Requests counts those to an object store, and FetchedBytes what they gave.
	Requests, FetchedBytes int64
	// Recomputed is set if the task rebuilt lost shuffle output or a lost cached partition.
	Recomputed bool
	// Fatal is set if the task met an error of its own, which no retry mends, and was not just stopped.
	Fatal bool
}

// Task is one attempt at one partition of a stage. Only its own goroutine may use it.
type Task struct {
	// Partition is of the stage's last RDD. A parent's, under a union or a coalesce, can differ.
	Partition int
	// Attempt counts earlier runs of this partition in this job.
	Attempt  int
	Counters Counters
	// Unrepeatable is set once a shortage of memory has changed the order of the task's rows.
	// Another attempt need not meet the same shortage, and so cannot take over part of the way.
	Unrepeatable bool
	// Spill is where the task's operators set rows aside.
	Spill spill.File

	ctx          context.Context
	host         Host
	memory       *memory.Account
	reservations []*memory.Reservation
}

// NewTask starts a task. The scheduler calls End when it is over.
func NewTask(ctx context.Context, host Host, partition, attempt int) *Task {
	return &Task{Partition: partition, Attempt: attempt, ctx: ctx, host: host, memory: host.StageMemory().Child()}
}

// End releases what was reserved by [Task.Reserve], and the spill file.
func (t *Task) End() {
	t.Spill.Close()
	for _, reservation := range t.reservations {
		reservation.Release()
	}
}

// Context is cancelled when the task is preempted, or its job fails or is stopped.
func (t *Task) Context() context.Context { return t.ctx }

// Checkpoint returns an error if the task must stop, and takes turns with other
// jobs that wait for a slot. It costs a few nanoseconds: call it once per batch.
func (t *Task) Checkpoint() error { return t.host.Checkpoint() }

// Block gives the task's slot up while wait runs, and then is a checkpoint.
// wait must return once the task's context is cancelled.
func (t *Task) Block(wait func()) error {
	t.host.Block(wait)
	return t.Checkpoint()
}

// Computed returns the time for which the task has held a slot: a clock that stands still while it waits.
func (t *Task) Computed() time.Duration { return t.host.Computed() }

// Pin is [Host.Pin], for a task whose values are about to be used, so that it cannot simply start over.
func (t *Task) Pin() bool { return t.host.Pin() }

// Memory returns the task's account, a child of its stage's.
func (t *Task) Memory() *memory.Account { return t.memory }

// Reserve starts a reservation that lasts no longer than the task.
func (t *Task) Reserve(holder string) *memory.Reservation {
	reservation := t.memory.Reserve(holder)
	t.reservations = append(t.reservations, reservation)
	return reservation
}

// StageMemory returns the account for what outlasts the task.
func (t *Task) StageMemory() *memory.Account { return t.host.StageMemory() }

// AtStageEnd calls release once the task's stage is over, for a [Shared] value that no other stage uses.
func (t *Task) AtStageEnd(release func()) { t.host.AtStageEnd(release) }

// ReserveForJob starts a reservation that lasts no longer than the job, for a
// [Shared] value. It counts in the task's stage.
func (t *Task) ReserveForJob(holder string) *memory.Reservation {
	reservation := t.host.StageMemory().Reserve(holder)
	t.host.ReleaseWithJob(reservation)
	return reservation
}

// CountRead records bytes taken from a shuffle, for a reader that uses part of what it peeks at.
func (t *Task) CountRead(kind exchange.Kind, bytes int64) {
	t.Counters.ReadBytes += bytes
	if kind == exchange.Broadcast {
		t.Counters.BroadcastBytes += bytes
	}
}
