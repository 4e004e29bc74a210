// Package rdd computes over partitioned collections on all cores, in the manner
// of Spark's RDDs and on the scheduler that runs Stagecut's SQL.
//
// A transformation, such as [Map] or [ReduceByKey], only describes an [RDD]. An
// action, such as [RDD.Collect], runs a job: the description is cut into stages
// at each shuffle, and each stage runs one task per partition. A transformation
// returns no error; one that is misused yields an RDD whose actions all fail.
//
// The functions that you supply are called from many goroutines, and again if
// output is lost. Each must give the same results in the same order every time,
// must not change a value that it has received or passed on, and must not call
// an action. A panic in one is the action's error.
//
// Values that are shuffled or persisted are held encoded. [RegisterCodec] says
// which types need a codec.
package rdd

import (
	"errors"
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// RDD is an immutable collection of T, split into partitions and described by
// how to compute them. It is safe for concurrent use.
type RDD[T any] struct {
	context *Context
	lineage *lineage.RDD[T]
	err     error // why it cannot be computed
}

// Pair is an element of a keyed RDD.
type Pair[K, V any] struct {
	Key   K
	Value V
}

// String formats the pair as (key,value).
func (p Pair[K, V]) String() string { return fmt.Sprintf("(%v,%v)", p.Key, p.Value) }

// Option adjusts a source or a shuffle.
type Option struct{ apply func(*settings) error }

type settings struct {
	partitions int // 0 if not chosen
}

// Partitions sets the number of partitions, which must be positive.
//
// Without it a keyed operation keeps the partitioner with the most partitions
// among its inputs. If there is none, or an input has ten times as many
// partitions, it hashes into as many as the widest input has.
func Partitions(n int) Option {
	return Option{func(s *settings) error {
		s.partitions = n
		return checkPartitions(n)
	}}
}

func resolve(options []Option) (s settings, err error) {
	for _, option := range options {
		if option.apply != nil {
			err = errors.Join(err, option.apply(&s))
		}
	}
	return s, err
}

func checkPartitions(n int) error {
	const most = 1 << 20
	if n < 1 || n > most {
		return fmt.Errorf("the number of partitions must be from 1 to %d, not %d", most, n)
	}
	return nil
}

// invalid returns the RDD of a misused operation. Its inputs' errors come first,
// and pass through unchanged.
func invalid[T any](c *Context, name string, err error, inputs ...error) *RDD[T] {
	if err != nil {
		err = fmt.Errorf("rdd: %s: %w", name, err)
	}
	for _, input := range inputs {
		if input != nil {
			err = input
			break
		}
	}
	return &RDD[T]{context: c, lineage: lineage.New[T](lineage.Node{Name: name}, nil), err: err}
}

var errMixedContexts = errors.New("the RDDs belong to different contexts")

// narrow returns a one-to-one child of r.
func narrow[T, U any](r *RDD[T], name string, partitioner exchange.Partitioner, compute lineage.Compute[U]) *RDD[U] {
	node := lineage.Node{
		Name: name, Partitions: r.lineage.Partitions, Partitioner: partitioner,
		Dependencies: []lineage.Dependency{lineage.OneToOne{Of: r.lineage.Node}},
	}
	return &RDD[U]{context: r.context, lineage: lineage.New(node, compute), err: r.err}
}

// unpartitioned is the partitioner of an RDD that promises nothing.
var unpartitioned exchange.Partitioner

const checkpointEvery = 32 // values

// paced returns emit with a checkpoint every few values. Whatever makes values,
// rather than passing them on, uses it.
func paced[T any](task *lineage.Task, emit func(T) error) func(T) error {
	var count uint
	return func(value T) error {
		if count++; count%checkpointEvery == 1 {
			if err := task.Checkpoint(); err != nil {
				return err
			}
		}
		return emit(value)
	}
}

func emitAll[T any](task *lineage.Task, values []T, emit func(T) error) error {
	emit = paced(task, emit)
	for _, value := range values {
		if err := emit(value); err != nil {
			return err
		}
	}
	return nil
}
