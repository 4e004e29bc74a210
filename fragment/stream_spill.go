package fragment

import (
	"math"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// yielding is how far a stream has given way to other jobs. It lasts until its consumer reaches the next partition.
type yielding int

const (
	flowing yielding = iota
	// suspended has preempted the tasks of later partitions, and keeps its buffer on disk.
	suspended
	// draining also lets the task of the partition being read run to its end, with the rest of its values going to
	// disk.
	draining
)

// drainedPerLimit bounds a stream's file, as a multiple of the memory limit, since a partition may be endless.
const drainedPerLimit = 8

// giveWay frees memory that the stream's job holds while its consumer does not read.
func (s *Stream[T]) giveWay(step yielding) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	s.yielded = step
	s.setHorizon(s.head + 1)
	s.drained.Broadcast()
	for p := s.head; p < len(s.queues) && s.buffer.Codec != nil; p++ {
		if q := &s.queues[p]; p == s.head || q.end != nil {
			for i := range q.held {
				if err := s.setAside(&q.held[i]); err != nil {
					_ = s.job.stop(err)
					return
				}
			}
		}
	}
}

// flow undoes giveWay.
func (s *Stream[T]) flow() {
	if s.yielded != flowing {
		s.yielded = flowing
		s.setHorizon(math.MaxInt)
	}
}

// setHorizon lets only the partitions before horizon be computed.
func (s *Stream[T]) setHorizon(horizon int) {
	j := s.job
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	s.stage.horizon, j.yielded = horizon, s.yielded
	for _, w := range j.workers {
		if w.stage == s.stage && w.partition >= horizon {
			w.preempt()
		}
	}
	j.scheduler.dispatch()
}

// drains reports whether a partition's values go to disk, so that its task need not wait.
func (s *Stream[T]) drains(partition int) bool {
	return s.yielded == draining && partition == s.head && s.buffer.Codec != nil &&
		s.spilled < drainedPerLimit*s.job.memory.Limit()
}

// setAside moves a value to disk, unless it is there.
func (s *Stream[T]) setAside(h *held[T]) error {
	if h.extent != nil {
		return nil
	}
	extent, err := s.buffer.Codec.Write(&s.file, h.value)
	if err != nil {
		return err
	}
	_ = s.reserved.Grow(-h.size.Bytes) // shrinking cannot fail
	s.spilled += extent.Bytes
	*h = held[T]{size: h.size, extent: &extent}
	return nil
}

// load returns a value, wherever it is.
func (s *Stream[T]) load(h held[T]) (T, error) {
	if h.extent == nil {
		return h.value, nil
	}
	value, err := s.buffer.Codec.Read(*h.extent)
	if err != nil {
		return value, sqlerr.New(sqlerr.IOError, "could not read the result back: %v", err).
			WithHint("Run the query again.")
	}
	return value, nil
}
