package lineage

import (
	"errors"
	"sync"
	"sync/atomic"
)

// Parallel calls work for each i in [0, n) and returns the first error. The
// calls are spread over the tasks that wait for a [Shared] value, and each is
// given the task that runs it: it must use no other.
type Parallel func(n int, work func(task *Task, i int) error) error

// Shared is a value that is built once and used by many tasks, such as a
// broadcast hash table. The zero value is ready to use.
type Shared[T any] struct {
	mu       sync.Mutex
	value    *T
	building bool
	loop     *loop         // the build's latest parallel step
	changed  chan struct{} // closed when the build ends or starts a step
}

// Get returns the value. The first task to ask runs build; the others help with
// its parallel steps and otherwise wait without a slot. If build fails or panics
// only its own task sees that, and the next task builds afresh.
func (s *Shared[T]) Get(task *Task, build func(Parallel) (T, error)) (T, error) {
	for {
		s.mu.Lock()
		value, building, loop := s.value, s.building, s.loop
		if value == nil && !building {
			s.building, s.changed = true, make(chan struct{})
		}
		changed := s.changed
		s.mu.Unlock()

		switch {
		case value != nil:
			return *value, nil
		case !building:
			// A helper that is preempted spoils a step, which is no reason for this task to stop.
			if built, err := s.build(task, build); !errors.Is(err, ErrPreempted) || task.Checkpoint() != nil {
				return built, err
			}
			continue
		case loop != nil:
			loop.help(task)
		}
		if err := await(task, changed); err != nil {
			var zero T
			return zero, err
		}
	}
}

// Forget drops the value, so that the next task to ask builds it again.
func (s *Shared[T]) Forget() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.value = nil
}

func (s *Shared[T]) build(task *Task, build func(Parallel) (T, error)) (T, error) {
	defer s.announce(false, nil)
	value, err := build(func(n int, work func(*Task, int) error) error {
		if n == 0 {
			return nil
		}
		step := &loop{n: int64(n), work: work, done: make(chan struct{})}
		s.announce(true, step)
		step.help(task)
		// Helpers may be writing to the value, so wait for them even if cancelled.
		if !closed(step.done) {
			task.host.Block(func() { <-step.done })
		}
		if failure := step.failure.Load(); failure != nil {
			return *failure
		}
		return nil
	})
	if err == nil {
		s.mu.Lock()
		s.value = &value
		s.mu.Unlock()
	}
	return value, err
}

func (s *Shared[T]) announce(building bool, step *loop) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.changed)
	s.building, s.loop, s.changed = building, step, make(chan struct{})
}

// loop is one call of a [Parallel].
type loop struct {
	n              int64
	work           func(*Task, int) error
	next, finished atomic.Int64
	failure        atomic.Pointer[error]
	done           chan struct{}
}

// help runs items until none is left to start. After a failure the rest are passed over.
func (l *loop) help(task *Task) {
	for i := l.next.Add(1) - 1; i < l.n; i = l.next.Add(1) - 1 {
		Guard(func() error {
			if l.failure.Load() != nil {
				return nil
			}
			if err := task.Checkpoint(); err != nil {
				return err
			}
			return l.work(task, int(i))
		}, l.finish)
	}
}

func (l *loop) finish(err error) {
	if err != nil {
		l.failure.CompareAndSwap(nil, &err)
	}
	if l.finished.Add(1) == l.n {
		close(l.done)
	}
}

func await(task *Task, event <-chan struct{}) error {
	if closed(event) {
		return task.Checkpoint()
	}
	return task.Block(func() {
		select {
		case <-event:
		case <-task.ctx.Done():
		}
	})
}

func closed(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}
