package rdd

import (
	"context"
	"errors"
	"iter"

	"github.com/stagecut/stagecut/rdd/lineage"
)

// errEnough ends a parent's computation once no more of its values are wanted.
var errEnough = errors.New("no more values are wanted")

// Map returns f of each element. It forgets r's partitioner; [MapValues] keeps it.
func Map[T, U any](r *RDD[T], f func(T) U) *RDD[U] {
	return narrow(r, "Map", unpartitioned, func(task *lineage.Task, partition int, emit func(U) error) error {
		return r.lineage.Compute(task, partition, func(value T) error { return emit(f(value)) })
	})
}

// MapValues replaces each pair's value by f of it, and keeps r's partitioner.
func MapValues[K, V, W any](r *RDD[Pair[K, V]], f func(V) W) *RDD[Pair[K, W]] {
	return narrow(r, "MapValues", r.lineage.Partitioner,
		func(task *lineage.Task, partition int, emit func(Pair[K, W]) error) error {
			return r.lineage.Compute(task, partition, func(p Pair[K, V]) error {
				return emit(Pair[K, W]{p.Key, f(p.Value)})
			})
		})
}

// Filter returns the elements that keep accepts, and keeps r's partitioner.
func (r *RDD[T]) Filter(keep func(T) bool) *RDD[T] {
	return narrow(r, "Filter", r.lineage.Partitioner,
		func(task *lineage.Task, partition int, emit func(T) error) error {
			return r.lineage.Compute(task, partition, func(value T) error {
				if !keep(value) {
					return nil
				}
				return emit(value)
			})
		})
}

// FlatMap returns the values of f of each element, in order.
func FlatMap[T, U any](r *RDD[T], f func(T) iter.Seq[U]) *RDD[U] {
	return narrow(r, "FlatMap", unpartitioned, func(task *lineage.Task, partition int, emit func(U) error) error {
		yield, failure := yielder(task, emit)
		return r.lineage.Compute(task, partition, func(value T) error {
			f(value)(yield)
			return *failure
		})
	})
}

// yielder turns emit into an iterator's yield, which stops at the first error and leaves it in *failure.
func yielder[T any](task *lineage.Task, emit func(T) error) (yield func(T) bool, failure *error) {
	var state struct {
		count uint
		err   error
	}
	return func(value T) bool {
		if state.count++; state.count%checkpointEvery == 0 && state.err == nil {
			state.err = task.Checkpoint()
		}
		if state.err == nil {
			state.err = emit(value)
		}
		return state.err == nil
	}, &state.err
}

// MapPartitions calls f once for each partition. f ranges over in, which is
// computed as it goes, passes results to yield, and should return once yield
// gives false. It must use both from its own goroutine only. An error from f
// fails the job, unless it is [Retryable]; ctx is cancelled when the job ends.
func MapPartitions[T, U any](r *RDD[T], f func(ctx context.Context, in iter.Seq[T], yield func(U) bool) error) *RDD[U] {
	return mapPartitions(r, "MapPartitions",
		func(ctx context.Context, _ int, in iter.Seq[T], yield func(U) bool) error {
			return f(ctx, in, yield)
		})
}

// MapPartitionsWithIndex is [MapPartitions] with the partition's number, from 0.
func MapPartitionsWithIndex[T, U any](
	r *RDD[T], f func(ctx context.Context, index int, in iter.Seq[T], yield func(U) bool) error,
) *RDD[U] {
	return mapPartitions(r, "MapPartitionsWithIndex", f)
}

func mapPartitions[T, U any](
	r *RDD[T], name string, f func(context.Context, int, iter.Seq[T], func(U) bool) error,
) *RDD[U] {
	return narrow(r, name, unpartitioned, func(task *lineage.Task, partition int, emit func(U) error) error {
		yield, failure := yielder(task, emit)
		in := func(accept func(T) bool) {
			if *failure != nil {
				return
			}
			err := r.lineage.Compute(task, partition, func(value T) error {
				if !accept(value) || *failure != nil {
					return errEnough
				}
				return nil
			})
			// Once the input has failed, yield refuses whatever f made of the part that it saw.
			if *failure == nil && !errors.Is(err, errEnough) {
				*failure = err
			}
		}
		err := f(task.Context(), partition, in, yield)
		if *failure != nil {
			return *failure
		}
		return err
	})
}

// Glom returns each partition as one slice.
func Glom[T any](r *RDD[T]) *RDD[[]T] {
	return narrow(r, "Glom", unpartitioned, func(task *lineage.Task, partition int, emit func([]T) error) error {
		values, err := gather(task, r.lineage, partition)
		if err != nil {
			return err
		}
		return emit(values)
	})
}

// Union returns the elements of all the RDDs, duplicates included, without a
// shuffle. If all have one partitioner it is kept, and their equally numbered
// partitions are merged. Otherwise the result has the partitions of each in turn.
func (r *RDD[T]) Union(others ...*RDD[T]) *RDD[T] {
	aligned := lineage.Node{Name: "Union", Partitions: r.lineage.Partitions, Partitioner: r.lineage.Partitioner}
	var parents []*lineage.RDD[T]
	for _, input := range append([]*RDD[T]{r}, others...) {
		if input.err != nil || input.context != r.context {
			return invalid[T](r.context, "Union", errMixedContexts, input.err)
		}
		if input.lineage.Partitioner != aligned.Partitioner {
			aligned.Partitioner = unpartitioned
		}
		aligned.Dependencies = append(aligned.Dependencies, lineage.OneToOne{Of: input.lineage.Node})
		parents = append(parents, input.lineage)
	}
	if aligned.Partitioner == unpartitioned {
		return &RDD[T]{context: r.context, lineage: lineage.Union("Union", parents...)}
	}
	return &RDD[T]{context: r.context, lineage: lineage.Concat(aligned, parents...)}
}

// Coalesce merges neighbouring partitions so that at most n remain. With shuffle
// it is [RDD.Repartition], and so can also add partitions.
func (r *RDD[T]) Coalesce(n int, shuffle bool) *RDD[T] {
	if shuffle {
		return r.roundRobin("Coalesce", n)
	}
	if err := checkPartitions(n); err != nil || r.err != nil {
		return invalid[T](r.context, "Coalesce", err, r.err)
	}
	return &RDD[T]{context: r.context, lineage: lineage.Merge("Coalesce", r.lineage, n)}
}
