package lineage

import (
	"runtime"

	"github.com/stagecut/stagecut/exchange"
)

// Cache is the kept partitions of an RDD made by [Persist].
type Cache interface {
	// Missing lists the partitions that are not kept.
	Missing() []int
	// Drop loses one partition.
	Drop(partition int)
	// Free releases every partition. They are kept again when next computed.
	Free()
}

// Persist returns an RDD that keeps each partition of parent once it has been
// computed, until its Cache is freed or nothing can reach it. keep returns a
// lasting copy of a value, and its bytes. The copies are emitted to every
// reader, so none may change them.
func Persist[T any](name string, parent *RDD[T], keep func(T) (T, int64)) *RDD[T] {
	// Kept partitions are a shuffle's grid with one bucket, each row read on its own.
	store := exchange.NewStore[T](parent.Partitions, 1)
	fill := func(task *Task, partition int) (values []T, err error) {
		out := store.NewOutput(task.StageMemory(), "a cached partition")
		defer out.Discard()
		err = parent.Compute(task, partition, func(value T) error {
			kept, bytes := keep(value)
			values = append(values, kept)
			return out.Add(0, kept, exchange.Size{Bytes: bytes})
		})
		if err != nil {
			return nil, err
		}
		return values, Publish(task, store, partition, out)
	}
	node := Node{
		Name: name, Partitions: parent.Partitions, Partitioner: parent.Partitioner,
		Dependencies: []Dependency{OneToOne{Of: parent.Node}}, Cache: store,
	}
	persisted := New(node, func(task *Task, partition int, emit func(T) error) error {
		var values []T
		err := store.Read(exchange.Span{FromMap: partition, ToMap: partition + 1, ToBucket: 1}, func(value T) error {
			values = append(values, value)
			return nil
		})
		if err != nil {
			if values, err = fill(task, partition); err != nil {
				return err
			}
		}
		for _, value := range values {
			if err := task.Checkpoint(); err != nil {
				return err
			}
			if err := emit(value); err != nil {
				return err
			}
		}
		return nil
	})
	runtime.AddCleanup(persisted.Node, (*exchange.Store[T]).Free, store)
	return persisted
}
