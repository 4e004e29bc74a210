package fragment

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd/lineage"
)

var errDiverged = errors.New("a retried task did not repeat the rows that it had already delivered")

func unrepeatable() error {
	return sqlerr.New(sqlerr.IOError,
		"a task failed after some of its rows were sent, and spilling has changed their order").
		WithHint("Run the query again.")
}

// Buffer says how a [Stream] holds values that its consumer has not taken yet.
type Buffer[T any] struct {
	// Keep returns a lasting copy of a value, and its size.
	Keep func(T) (T, exchange.Size)
	// Tasks wait once this many values, or this many bytes, are held. Zero is no bound.
	Values int
	Bytes  int64
	// Brief says that the work is one short task with few values. NewStream then runs that task on
	// its caller's goroutine, which costs less than waiting for a slot and waking a thread. The
	// task cannot wait for its own consumer, so no bound applies.
	Brief bool
	// Codec, if not nil, lets values wait on disk when their consumer has stalled and memory is short.
	Codec exchange.Codec[T]
	// Computed, if not nil, is called once every partition has been, which may be long before the consumer has it all.
	Computed func()
}

// Stream delivers an RDD's values in partition order while later partitions are
// computed ahead, as far as its buffer allows. An error takes its place in that
// order too, so a consumer that stops early never sees one from beyond where it
// stopped. One goroutine uses a stream at a time.
type Stream[T any] struct {
	job     *Job
	stage   *stageRun
	buffer  Buffer[T]
	unwatch func() bool

	mu       sync.Mutex
	arrived  sync.Cond // the head queue has news
	drained  sync.Cond // a task may have room
	queues   []queue[T]
	head     int // the partition being consumed
	values   int
	reserved *memory.Reservation
	closed   bool
	computed int // partitions

	yielded yielding
	file    spill.File
	spilled int64
}

// queue is one partition's values on their way to the consumer.
type queue[T any] struct {
	held []held[T]
	// taken and takenRows count what the consumer has had, which a retry must pass over.
	taken, takenRows int64
	end              error // io.EOF, or the partition's failure
	// unrepeatable is that of the attempt that delivered them.
	unrepeatable bool
	// pin, if not nil, is that of the attempt that is filling held.
	pin func() bool
}

type held[T any] struct {
	value T
	size  exchange.Size
	// extent, if not nil, is where the value is instead.
	extent *spill.Extent
}

// NewStream starts a ResultStage over all of final. The caller must close the stream.
func NewStream[T any](job *Job, final *lineage.RDD[T], buffer Buffer[T]) *Stream[T] {
	s := &Stream[T]{
		job: job, buffer: buffer,
		queues: make([]queue[T], final.Partitions), reserved: job.memory.Reserve("the result buffer"),
	}
	s.arrived.L, s.drained.L = &s.mu, &s.mu
	s.unwatch = context.AfterFunc(job.ctx, s.wake)
	s.stage = job.start(final.Node, nil, buffer.Brief, func(task *lineage.Task) error { return s.produce(task, final) })
	job.scheduler.mu.Lock()
	defer job.scheduler.mu.Unlock()
	if job.err == nil {
		job.giveWay = s.giveWay
	}
	return s
}

func (s *Stream[T]) wake() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrived.Broadcast()
	s.drained.Broadcast()
}

// Next returns the next value, which the caller owns, or [io.EOF] after the last.
func (s *Stream[T]) Next() (T, error) {
	value, err := s.take()
	switch {
	case err == nil:
	case s.head == len(s.queues):
		_ = s.job.wait(s.stage) // every row is out; this only completes the metrics
	default:
		err = s.job.stop(err)
	}
	return value, err
}

// Close releases the stream. Before the end of the values it also stops the job
// and waits for its tasks; after it the job can take more work.
func (s *Stream[T]) Close() {
	if s.closed {
		return
	}
	if s.head < len(s.queues) {
		s.job.stopAndWait(ErrStopped)
	}
	s.unwatch()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.file.Close()
	clear(s.queues)
	s.reserved.Release()
}

func (s *Stream[T]) take() (value T, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.head < len(s.queues) {
		q := &s.queues[s.head]
		switch {
		case s.job.ctx.Err() != nil:
			return value, s.job.ctx.Err()
		case len(q.held) > 0 && (q.pin == nil || q.pin()):
			first := q.held[0]
			q.held[0] = held[T]{}
			q.held = q.held[1:]
			q.taken++
			q.takenRows += first.size.Rows
			s.forget(first)
			return s.load(first)
		case q.end == nil:
			s.arrived.Wait()
		case q.end == io.EOF: //nolint:errorlint // a task's error may wrap io.EOF, and is no end
			s.head++
			s.flow()
			s.drained.Broadcast()
		default:
			return value, q.end
		}
	}
	return value, io.EOF
}

func (s *Stream[T]) forget(h held[T]) {
	s.values--
	if h.extent == nil {
		_ = s.reserved.Grow(-h.size.Bytes) // shrinking cannot fail
	}
	s.drained.Broadcast()
}

// discard drops the values of an attempt that has failed.
func (s *Stream[T]) discard(q *queue[T]) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stale := range q.held {
		s.forget(stale)
	}
	q.held = nil
}

// produce is the stream's task.
func (s *Stream[T]) produce(task *lineage.Task, final *lineage.RDD[T]) error {
	q := &s.queues[task.Partition]
	s.mu.Lock()
	q.pin = task.Pin
	skip, skipRows := q.taken, q.takenRows
	s.mu.Unlock()

	err := final.Compute(task, task.Partition, func(value T) error {
		kept, size := s.buffer.Keep(value)
		task.Counters.Rows += size.Rows
		if skip == 0 {
			return s.put(task, held[T]{value: kept, size: size})
		}
		if q.unrepeatable || task.Unrepeatable {
			return unrepeatable()
		}
		if skip--; skip == 0 && task.Counters.Rows != skipRows {
			return errDiverged
		}
		return task.Checkpoint()
	})
	if !task.Pin() {
		err = lineage.ErrPreempted
	}
	switch {
	case retryable(err):
		s.discard(q)
		q.unrepeatable = task.Unrepeatable || q.unrepeatable && skip > 0
		return err
	case err == io.EOF: //nolint:errorlint // only io.EOF itself would pass for the end
		err = io.ErrUnexpectedEOF
	case err == nil && skip > 0:
		err = errDiverged
	case err == nil:
		err = io.EOF
	}
	task.Counters.Fatal = err != io.EOF && task.Context().Err() == nil //nolint:errorlint // as above
	s.mu.Lock()
	q.end, q.pin = err, nil
	s.computed++
	last := s.computed == len(s.queues)
	s.arrived.Signal()
	s.mu.Unlock()
	if last && s.buffer.Computed != nil {
		s.buffer.Computed()
	}
	return task.Context().Err()
}

// put queues a value, and then waits without a slot until there is room for another.
func (s *Stream[T]) put(task *lineage.Task, h held[T]) error {
	s.mu.Lock()
	err := s.reserved.Grow(h.size.Bytes)
	if err == nil && s.drains(task.Partition) {
		err = s.setAside(&h)
	}
	if err != nil {
		s.mu.Unlock()
		return err
	}
	s.values++
	q := &s.queues[task.Partition]
	q.held = append(q.held, h)
	if task.Partition == s.head {
		s.arrived.Signal()
	}
	full := s.full(task.Partition)
	s.mu.Unlock()
	if !full {
		return task.Checkpoint()
	}
	return task.Block(func() {
		defer context.AfterFunc(task.Context(), s.wake)()
		s.mu.Lock()
		defer s.mu.Unlock()
		for s.full(task.Partition) && task.Context().Err() == nil {
			s.drained.Wait()
		}
	})
}

// full reports whether a partition's task must wait. The head may always run a
// little ahead of the consumer, or later partitions could fill the buffer and starve it.
func (s *Stream[T]) full(partition int) bool {
	const headroom = 2
	if s.buffer.Brief || s.drains(partition) || partition == s.head && len(s.queues[partition].held) < headroom {
		return false
	}
	return s.yielded != flowing || (s.buffer.Values > 0 && s.values >= s.buffer.Values) ||
		(s.buffer.Bytes > 0 && s.reserved.Bytes() >= s.buffer.Bytes)
}
