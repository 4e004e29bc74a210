package lineage

import (
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/sqlerr"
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
	shuffle := &Shuffle{ID: lastShuffleID.Add(1), Kind: kind, Buckets: buckets, Of: parent, Directory: store}
	shuffle.Write = func(task *Task) error {
		out := store.NewOutput(task.StageMemory(), "shuffle output")
		defer out.Discard()
		if err := write(task, task.Partition, out); err != nil {
			return err
		}
		if err := task.Checkpoint(); err != nil {
			return err
		}
		size := out.Size()
		task.Counters.Rows, task.Counters.WrittenBytes = size.Rows, size.Bytes
		return Publish(task, store, task.Partition, out)
	}
	runtime.AddCleanup(shuffle, (*exchange.Store[B]).Free, store)
	return &ShuffleOf[B]{Shuffle: shuffle, store: store}
}

// Publish gives a task's output to its store, and counts what that took.
func Publish[B any](task *Task, store *exchange.Store[B], partition int, out *exchange.Output[B]) error {
	out.Unrepeatable = task.Unrepeatable
	task.Counters.SpillBytes += out.Spilled
	replaced, err := store.Publish(partition, out)
	if err != nil {
		return sqlerr.New(sqlerr.IOError, "%v", err).WithHint("Run the query again.")
	}
	task.Counters.Recomputed = task.Counters.Recomputed || replaced
	return nil
}

// SpillWith lets the shuffle's blocks go to disk. Call it before any task runs.
func (s *ShuffleOf[B]) SpillWith(codec exchange.Codec[B]) { s.store.Codec = codec }

// HasSpilled reports whether any block may be on disk.
func (s *ShuffleOf[B]) HasSpilled() bool { return s.store.HasSpilled() }

// Read visits the blocks of a span in the order of [exchange.Store.Read], with a
// checkpoint before each, and counts them as read by task. Blocks are shared and
// must not be changed. If any is missing or damaged it returns a [*LostError].
func (s *ShuffleOf[B]) Read(task *Task, span exchange.Region, visit func(B) error) error {
	task.CountRead(s.Kind, s.Size(span).Bytes)
	return s.Peek(span, func(block B) error {
		if err := task.Checkpoint(); err != nil {
			return err
		}
		return visit(block)
	})
}

// Peek is Read without checkpoints or counting.
func (s *ShuffleOf[B]) Peek(span exchange.Region, visit func(B) error) error {
	return s.PeekEvery(span, 0, 1, visit)
}

// PeekEvery is Peek for every step-th block, from the first-th on.
func (s *ShuffleOf[B]) PeekEvery(span exchange.Region, first, step int, visit func(B) error) error {
	blocks, err := s.store.Blocks(span)
	for i := first; err == nil && i < len(blocks); i += step {
		var value B
		if value, err = s.store.Load(blocks[i]); err == nil {
			err = visit(value)
		}
	}
	if errors.Is(err, exchange.ErrMissing) {
		return &LostError{Shuffle: s.Shuffle}
	}
	return err
}
