package rdd

import (
	"github.com/stagecut/stagecut/rdd/lineage"
)

// ReduceByKey merges the values of each key with merge, which must be
// associative. It merges within each partition first, so only one value per key
// and partition is shuffled.
func ReduceByKey[K comparable, V any](r *RDD[Pair[K, V]], merge func(V, V) V, options ...Option) *RDD[Pair[K, V]] {
	return combineByKey(r, "ReduceByKey", identity, merge, merge, options)
}

// AggregateByKey folds the values of each key into an accumulator. In each
// partition it starts from zero() and calls add; the accumulators are then
// shuffled and joined by merge. add and merge may change their first argument.
func AggregateByKey[K comparable, V, A any](
	r *RDD[Pair[K, V]], zero func() A, add func(A, V) A, merge func(A, A) A, options ...Option,
) *RDD[Pair[K, A]] {
	return combineByKey(r, "AggregateByKey", func(value V) A { return add(zero(), value) }, add, merge, options)
}

// Distinct returns each element once. It needs no shuffle if r has a partitioner,
// unless another number of partitions is asked for.
func Distinct[T comparable](r *RDD[T], options ...Option) *RDD[T] {
	type none = struct{}
	first := func(none, none) none { return none{} }
	// The pairs are no step of the user's, so they borrow r's node.
	node := r.lineage.Node
	pairs := &RDD[Pair[T, none]]{context: r.context, err: r.err, lineage: &lineage.RDD[Pair[T, none]]{
		Node: node,
		Compute: func(task *lineage.Task, partition int, emit func(Pair[T, none]) error) error {
			return r.lineage.Compute(task, partition, func(value T) error { return emit(Pair[T, none]{Key: value}) })
		},
	}}
	if s, err := resolve(options); err == nil && s.partitions == node.Partitions {
		options = nil
	}
	// Equal elements have equal keys, so any partitioner of r's brings them together.
	distinct := combineByKey(pairs, "Distinct", identity, first, first, options)
	result := *distinct.lineage.Node
	if result.Partitioner != node.Partitioner {
		result.Partitioner = unpartitioned // it hashed whole elements, not their keys
	}
	return &RDD[T]{context: r.context, err: distinct.err,
		lineage: lineage.New(result, func(task *lineage.Task, partition int, emit func(T) error) error {
			return distinct.lineage.Compute(task, partition, func(p Pair[T, none]) error { return emit(p.Key) })
		})}
}

func identity[T any](value T) T { return value }

func combineByKey[K comparable, V, A any](
	r *RDD[Pair[K, V]], name string, start func(V) A, add func(A, V) A, merge func(A, A) A, options []Option,
) *RDD[Pair[K, A]] {
	target, err := choosePartitioner(options, r.lineage.Node)
	if err != nil || r.err != nil {
		return invalid[Pair[K, A]](r.context, name, err, r.err)
	}
	own, partial := newSpiller[K, V](r.context), newSpiller[K, A](r.context)
	if r.lineage.Partitioner == target {
		in := narrowInput(r.lineage)
		return keyed(r.context, name, target, combiner[K, V, A]{name, own, start, add}.whole(in), in.dependency)
	}
	mapSide := combiner[K, V, A]{name, own, start, add}.partly(r.lineage.Compute, partial.weighs)
	in, err := hashShuffle(r.context, &lineage.RDD[Pair[K, A]]{Node: r.lineage.Node, Compute: mapSide},
		target.Partitions)
	if err != nil {
		return invalid[Pair[K, A]](r.context, name, err)
	}
	return keyed(r.context, name, target, combiner[K, A, A]{name, partial, identity[A], merge}.whole(in), in.dependency)
}

// combiner folds the values of each key within a partition.
type combiner[K comparable, V, A any] struct {
	name    string
	spiller spiller[K, V]
	start   func(V) A
	add     func(A, V) A
}

// whole gives each key once.
func (c combiner[K, V, A]) whole(in input[Pair[K, V]]) lineage.Compute[Pair[K, A]] {
	return func(task *lineage.Task, partition int, emit func(Pair[K, A]) error) error {
		return c.spiller.inParts(task, c.name, in, partition, func(room *room, in input[Pair[K, V]]) error {
			t := newTable[K, A](room)
			if err := c.fold(task, c.spiller.weighed(room, in).compute, partition, t, t.reserve); err != nil {
				return err
			}
			return emitAll(task, t.entries, emit)
		})
	}
}

// partly gives what it has whenever memory is short, so a key may come more than once.
func (c combiner[K, V, A]) partly(source lineage.Compute[Pair[K, V]], weigh bool) lineage.Compute[Pair[K, A]] {
	return func(task *lineage.Task, partition int, emit func(Pair[K, A]) error) error {
		room := newRoom(task, c.name, canSpill)
		defer room.release()
		in, t := input[Pair[K, V]]{compute: source}, newTable[K, A](room)
		if weigh {
			in = c.spiller.weighed(room, in)
		}
		err := c.fold(task, in.compute, partition, t, func() error {
			if t.reserve() == nil {
				return nil
			}
			task.Unrepeatable = true
			err := emitAll(task, t.entries, emit)
			*t = *newTable[K, A](room)
			room.release()
			return err
		})
		if err != nil {
			return err
		}
		return emitAll(task, t.entries, emit)
	}
}

// fold adds a partition to a table, and calls grown after each batch of it.
func (c combiner[K, V, A]) fold(
	task *lineage.Task, source lineage.Compute[Pair[K, V]], partition int, t *table[K, A], grown func() error,
) error {
	started := 0
	return lookUp(task, source, partition, t, addMissing, func(pairs []Pair[K, V], indexes []int) error {
		for i, index := range indexes {
			if accumulator := &t.entries[index].Value; index < started {
				*accumulator = c.add(*accumulator, pairs[i].Value)
			} else {
				*accumulator = c.start(pairs[i].Value)
				started++
			}
		}
		err := grown()
		started = len(t.entries)
		return err
	})
}
