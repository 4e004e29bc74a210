package rdd

import (
	"errors"
	"hash/maphash"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// A keyed operation fills its tables before it emits anything. So one that finds no room can
// start over: it splits its inputs on disk by key, and takes one part at a time.
const (
	splitParts = 16
	maxSplits  = 8
)

var errNoRoom = errors.New("the table does not fit in memory")

// Whether the holder of a room has anywhere else to put its values.
const (
	canSpill = true
	mustFit  = false
)

// room is the memory of one attempt at an operation.
type room struct {
	reserved *memory.Reservation
	spills   bool
	// weighs says that estimates count, which is only where they can lead to a spill.
	weighs bool
	// estimated is bytes that values point to, which are reserved with the next growth.
	estimated int64
	refused   bool
}

func newRoom(task *lineage.Task, holder string, spills bool) *room {
	return &room{reserved: task.Reserve(holder), spills: spills, weighs: spills && task.Memory().Limit() > 0}
}

func (r *room) grow(bytes int64) error {
	if !r.spills {
		return r.reserved.Grow(bytes)
	}
	if !r.reserved.TryResize(r.reserved.Bytes() + r.estimated + bytes) {
		r.refused = true
		return errNoRoom
	}
	r.estimated = 0
	return nil
}

func (r *room) shrink(bytes int64) { _ = r.reserved.Grow(-bytes) } // Shrinking cannot fail.

func (r *room) release() {
	r.reserved.Release()
	r.estimated = 0
}

// weigh returns source, with what its values point to counted in a room. It goes by the encoded size of a sample.
func weigh[T any](room *room, c codec.Codec[T], source lineage.Compute[T]) lineage.Compute[T] {
	const sampleEvery = 31
	if !room.weighs {
		return source
	}
	return func(task *lineage.Task, partition int, emit func(T) error) error {
		var sample T
		var encoded []byte
		count := 0
		return source(task, partition, func(value T) error {
			if count%sampleEvery == 0 {
				sample = value
				// An error matters only if the value spills, and is reported then.
				encoded, _ = c.Append(encoded[:0], &sample)
			}
			count++
			room.estimated += int64(len(encoded))
			return emit(value)
		})
	}
}

// spiller is how the pairs of a keyed operation's input go to disk.
type spiller[K comparable, V any] struct {
	codec codec.Codec[Pair[K, V]]
	// able is false for types that need no codec since they are not shuffled, and have none.
	able bool
	// weighs says that a value points to memory of its own. Keys do not, once a table has them.
	weighs bool
}

func newSpiller[K comparable, V any](c *Context) spiller[K, V] {
	pairs, err := codecFor[Pair[K, V]](c)
	if _, keyErr := hasherFor[K](c); err != nil || keyErr != nil {
		return spiller[K, V]{}
	}
	values, _ := codecFor[V](c) // The pairs have a codec.
	return spiller[K, V]{codec: pairs, able: true, weighs: !values.IsFlat()}
}

// weighed returns an input whose values the caller means to keep in a room.
func (s spiller[K, V]) weighed(room *room, in input[Pair[K, V]]) input[Pair[K, V]] {
	if s.weighs {
		in.compute = weigh(room, s.codec, in.compute)
	}
	return in
}

// split spools an input by the hash of its keys, and also returns its length.
func (s spiller[K, V]) split(
	task *lineage.Task, in input[Pair[K, V]], partition int, seed maphash.Seed,
) (parts []input[Pair[K, V]], rows int64, err error) {
	spools, err := setAside(task, s.codec, in.compute, partition, splitParts, func(p *Pair[K, V]) int {
		return int(maphash.Comparable(seed, p.Key) % splitParts)
	})
	for _, part := range spools {
		parts, rows = append(parts, input[Pair[K, V]]{compute: part.compute, length: part.rows}), rows+part.rows
	}
	return parts, rows, err
}

// inParts is [sides.inParts] for an operation with one input.
func (s spiller[K, V]) inParts(task *lineage.Task, name string, in input[Pair[K, V]], partition int,
	operation func(*room, input[Pair[K, V]]) error,
) error {
	whole := sides[K, V, V]{in, input[Pair[K, V]]{compute: computeOf[Pair[K, V]](nil)}, s, s}
	return whole.inParts(task, name, partition, maxSplits, func(room *room, part sides[K, V, V]) error {
		return operation(room, part.left)
	})
}

// sides is the two inputs of a keyed operation.
type sides[K comparable, L, R any] struct {
	left         input[Pair[K, L]]
	right        input[Pair[K, R]]
	leftSpiller  spiller[K, L]
	rightSpiller spiller[K, R]
}

// inParts runs an operation on a partition or else, if that finds no room, on each part of it. It splits at most so
// many times.
func (s sides[K, L, R]) inParts(
	task *lineage.Task, name string, partition, splits int, operation func(*room, sides[K, L, R]) error,
) error {
	room := newRoom(task, name, splits > 0 && s.leftSpiller.able && s.rightSpiller.able)
	err := operation(room, s)
	if room.release(); !room.refused {
		return err
	}
	task.Unrepeatable = true
	seed := maphash.MakeSeed()
	lefts, leftRows, err := s.leftSpiller.split(task, s.left, partition, seed)
	if err != nil {
		return err
	}
	rights, rightRows, err := s.rightSpiller.split(task, s.right, partition, seed)
	for i := 0; err == nil && i < splitParts; i++ {
		s.left, s.right = lefts[i], rights[i]
		// A part that hardly shrank is mostly one key, which no split divides.
		if rows := s.left.length + s.right.length; rows > lookupRows &&
			(4*s.left.length < 3*leftRows || 4*s.right.length < 3*rightRows) {
			err = s.inParts(task, name, partition, splits-1, operation)
		} else if rows > 0 {
			err = s.inParts(task, name, partition, 0, operation)
		}
	}
	return err
}
