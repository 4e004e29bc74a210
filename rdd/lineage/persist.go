package lineage

import (
	"runtime"
	"sync"

	"github.com/stagecut/stagecut/internal/resource/memory"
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

// Persist returns an RDD that keeps each partition of parent once it has been computed, if
// there is room, until its memory is needed, its Cache is freed or nothing can reach it.
// keep returns a lasting copy of a value, and its bytes. The copies are emitted to every
// reader, so none may change them.
func Persist[T any](name string, parent *RDD[T], keep func(T) (T, int64)) *RDD[T] {
	c := &cache[T]{partitions: make([]*keptPartition[T], parent.Partitions), lost: make([]bool, parent.Partitions)}
	node := Node{
		Name: name, Partitions: parent.Partitions, Partitioner: parent.Partitioner,
		Dependencies: []Dependency{OneToOne{Of: parent.Node}}, Cache: c,
	}
	persisted := New(node, func(task *Task, partition int, emit func(T) error) error {
		kept := c.open(partition)
		if kept == nil {
			kept = &keptPartition[T]{readers: 1}
			reservation := task.Reserve("a cached partition")
			defer reservation.Release()
			fits := true
			err := parent.Compute(task, partition, func(value T) error {
				if !fits {
					return emit(value)
				}
				value, bytes := keep(value)
				kept.values = append(kept.values, value)
				if fits = reservation.TryCache(bytes); fits {
					return nil
				}
				err := kept.each(task, emit)
				kept.values = nil
				reservation.Release()
				return err
			})
			if err != nil || !fits {
				return err
			}
			c.add(task, partition, kept, reservation)
		}
		defer c.close(kept)
		task.Unrepeatable = task.Unrepeatable || kept.unrepeatable
		return kept.each(task, emit)
	})
	runtime.AddCleanup(persisted.Node, (*cache[T]).Free, c)
	return persisted
}

// cache implements [Cache].
type cache[T any] struct {
	mu         sync.Mutex
	partitions []*keptPartition[T] // nil if not kept
	// lost marks the partitions that were kept once.
	lost []bool
}

type keptPartition[T any] struct {
	values       []T
	unrepeatable bool
	// readers counts the tasks that use the values. Dropping those would free nothing.
	readers int
	release func()
}

func (k *keptPartition[T]) each(task *Task, emit func(T) error) error {
	for _, value := range k.values {
		if err := task.Checkpoint(); err != nil {
			return err
		}
		if err := emit(value); err != nil {
			return err
		}
	}
	return nil
}

// open returns a partition that the caller must close, or nil.
func (c *cache[T]) open(partition int) *keptPartition[T] {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept := c.partitions[partition]
	if kept != nil {
		kept.readers++
	}
	return kept
}

func (c *cache[T]) close(kept *keptPartition[T]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	kept.readers--
}

// add takes over a partition and its memory. If two jobs race, the first stays.
func (c *cache[T]) add(task *Task, partition int, kept *keptPartition[T], reservation *memory.Reservation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.partitions[partition] != nil {
		return
	}
	task.Counters.Recomputed = task.Counters.Recomputed || c.lost[partition]
	c.partitions[partition], kept.unrepeatable = kept, task.Unrepeatable
	kept.release = reservation.Cache(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.partitions[partition] == kept && kept.readers == 0 {
			c.drop(partition)
		}
	})
}

func (c *cache[T]) Missing() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	var missing []int
	for partition, kept := range c.partitions {
		if kept == nil {
			missing = append(missing, partition)
		}
	}
	return missing
}

func (c *cache[T]) Drop(partition int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.drop(partition)
}

func (c *cache[T]) Free() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for partition := range c.partitions {
		c.drop(partition)
	}
	clear(c.lost)
}

func (c *cache[T]) drop(partition int) {
	if kept := c.partitions[partition]; kept != nil {
		kept.release()
		c.partitions[partition], c.lost[partition] = nil, true
	}
}
