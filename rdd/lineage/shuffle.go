package lineage

import (
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/stagecut/stagecut/exchange"
)

var lastShuffleID atomic.Int64

// ShuffleOf is a shuffle together with the means to read its blocks. An RDD
// that reads it lists it among its dependencies.
type ShuffleOf[B any] struct {
	*Shuffle
	store *exchange.Store[B]
}

// NewShuffle returns a shuffle of parent. Its map side, write, computes one
// partition of parent and adds blocks to out, which is published only if write
// succeeds. Output is held until Free, or until nothing can reach the shuffle.
func NewShuffle[B any](parent *Node, kind exchange.Kind, buckets int,
	write func(task *Task, partition int, out *exchange.Output[B]) error,
) *ShuffleOf[B] {
	store := exchange.NewStore[B](parent.Partitions, buckets)
	shuffle := &Shuffle{ID: lastShuffleID.Add(1), Kind: kind, Buckets: buckets, Of: parent, Ledger: store}
	shuffle.Write = func(task *Task) error {
		out := exchange.NewOutput[B](buckets, task.host.StageMemory(), "shuffle output")
		defer out.Discard()
		if err := write(task, task.Partition, out); err != nil {
			return err
		}
		if err := task.Checkpoint(); err != nil {
			return err
		}
		size := out.Size()
		task.Counters.Rows, task.Counters.WrittenBytes = size.Rows, size.Bytes
		if store.Publish(task.Partition, out) {
			task.Counters.Recomputed = true
		}
		return nil
	}
	runtime.AddCleanup(shuffle, (*exchange.Store[B]).Free, store)
	return &ShuffleOf[B]{Shuffle: shuffle, store: store}
}

// Read visits the blocks of a span in the order of [exchange.Store.Read], with a
// checkpoint before each, and counts them as read by task. Blocks are shared and
// must not be changed. If any is missing it visits none and returns a [*LostError].
func (s *ShuffleOf[B]) Read(task *Task, span exchange.Span, visit func(B) error) error {
	task.CountRead(s.Kind, s.Size(span).Bytes)
	return s.Peek(span, func(block B) error {
		if err := task.Checkpoint(); err != nil {
			return err
		}
		return visit(block)
	})
}

// Peek is Read without checkpoints or counting.
func (s *ShuffleOf[B]) Peek(span exchange.Span, visit func(B) error) error {
	err := s.store.Read(span, visit)
	if errors.Is(err, exchange.ErrMissing) {
		return &LostError{Shuffle: s.Shuffle}
	}
	return err
}
