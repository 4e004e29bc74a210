package rdd

import (
	"fmt"
	"reflect"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// PartitionBy hashes pairs by key into n partitions, unless they are there already.
// Strings and integers go where Spark puts them.
func PartitionBy[K comparable, V any](r *RDD[Pair[K, V]], n int) *RDD[Pair[K, V]] {
	if err := checkPartitions(n); err != nil || r.err != nil {
		return invalid[Pair[K, V]](r.context, "PartitionBy", err, r.err)
	}
	if r.lineage.Partitioner == hashed(n) {
		return r
	}
	in, err := hashShuffle(r.context, r.lineage, n)
	if err != nil {
		return invalid[Pair[K, V]](r.context, "PartitionBy", err)
	}
	return keyed(r.context, "PartitionBy", hashed(n), in.compute, in.dependency)
}

// Repartition deals the elements evenly into n partitions, by a shuffle.
func (r *RDD[T]) Repartition(n int) *RDD[T] { return r.roundRobin("Repartition", n) }

func (r *RDD[T]) roundRobin(name string, n int) *RDD[T] {
	if err := checkPartitions(n); err != nil || r.err != nil {
		return invalid[T](r.context, name, err, r.err)
	}
	in, err := shuffle(r.context, r.lineage, exchange.RoundRobin, n,
		func(_ *lineage.Task, partition int) (func(*T) int, error) {
			// Where a partition starts depends on it alone, so a rerun deals the same hands.
			dealt := partition * n / r.lineage.Partitions
			return func(*T) int {
				dealt++
				return (dealt - 1) % n
			}, nil
		})
	if err != nil {
		return invalid[T](r.context, name, err)
	}
	node := lineage.Node{Name: name, Partitions: n, Dependencies: []lineage.Dependency{in.dependency}}
	return &RDD[T]{context: r.context, lineage: lineage.New(node, in.compute)}
}

// input is one parent of an operation, as that operation's partitions see it.
type input[T any] struct {
	dependency lineage.Dependency
	compute    lineage.Compute[T]
	// length is that of an input that was set aside on disk, and so has no dependency.
	length int64
}

func narrowInput[T any](r *lineage.RDD[T]) input[T] {
	return input[T]{dependency: lineage.OneToOne{Of: r.Node}, compute: r.Compute}
}

// rows returns the length of a partition, which is known only after a shuffle or a spill.
func (in input[T]) rows(partition int) (rows int64, known bool) {
	wide, known := in.dependency.(lineage.Wide)
	if !known {
		return in.length, in.dependency == nil
	}
	return wide.Boundary().Size(wide.Boundary().Bucket(partition)).Rows, true
}

// shuffle moves parent's values to the buckets chosen by placer's result for each map partition.
func shuffle[T any](c *Context, parent *lineage.RDD[T], kind exchange.Kind, buckets int,
	placer func(task *lineage.Task, partition int) (func(*T) int, error),
) (input[T], error) {
	coder, err := codecFor[T](c)
	if err != nil {
		return input[T]{}, err
	}
	s := lineage.NewShuffle(parent.Node, kind, buckets,
		func(task *lineage.Task, partition int, out *exchange.Output[block]) error {
			place, err := placer(task, partition)
			if err != nil {
				return err
			}
			return shuffleWriter(task, coder, buckets, out).copy(task, parent.Compute, partition, place)
		})
	s.SpillWith(blockCodec{})
	return input[T]{dependency: s, compute: func(task *lineage.Task, partition int, emit func(T) error) error {
		return s.Read(task, s.Bucket(partition), blockReader(task, coder, emit))
	}}, nil
}

// hasherFor refuses keys that a shuffle would make unequal.
func hasherFor[K comparable](c *Context) (func(*K) int32, error) {
	hash, err := codec.Hasher[K](c.codecs)
	if err != nil {
		err = fmt.Errorf("cannot use %v as a key: %w", reflect.TypeFor[K](), err)
	}
	return hash, err
}

func hashShuffle[K comparable, V any](
	c *Context, parent *lineage.RDD[Pair[K, V]], buckets int,
) (input[Pair[K, V]], error) {
	hash, err := hasherFor[K](c)
	if err != nil {
		return input[Pair[K, V]]{}, err
	}
	place := func(p *Pair[K, V]) int {
		bucket := hash(&p.Key) % int32(buckets)
		if bucket < 0 {
			bucket += int32(buckets)
		}
		return int(bucket)
	}
	return shuffle(c, parent, exchange.Hash, buckets, func(*lineage.Task, int) (func(*Pair[K, V]) int, error) {
		return place, nil
	})
}

// align brings r's pairs to where target wants them: by a narrow dependency if
// they are there already, and otherwise by a shuffle. A target that is a range
// partitioner is r's or else other's.
func align[K comparable, V any](
	r *RDD[Pair[K, V]], target exchange.Partitioner, other *lineage.Node,
) (input[Pair[K, V]], error) {
	if r.lineage.Partitioner == target {
		return narrowInput(r.lineage), nil
	}
	if target.Kind == exchange.Range {
		return rangeShuffle(r, rangesOf[K](other), target.Partitions)
	}
	return hashShuffle(r.context, r.lineage, target.Partitions)
}

func hashed(partitions int) exchange.Partitioner {
	return exchange.Partitioner{Kind: exchange.Hash, Partitions: partitions}
}

// choosePartitioner applies the rule stated at [Partitions].
func choosePartitioner(options []Option, inputs ...*lineage.Node) (exchange.Partitioner, error) {
	s, err := resolve(options)
	if err != nil || s.partitions > 0 {
		return hashed(s.partitions), err
	}
	widest, largest := 1, unpartitioned
	for _, input := range inputs {
		widest = max(widest, input.Partitions)
		if input.Partitioner.Partitions > largest.Partitions {
			largest = input.Partitioner
		}
	}
	if largest.Partitions*10 <= widest {
		return hashed(widest), nil
	}
	return largest, nil
}

// keyed returns the result of a keyed operation.
func keyed[T any](
	c *Context, name string, partitioner exchange.Partitioner, compute lineage.Compute[T],
	dependencies ...lineage.Dependency,
) *RDD[T] {
	node := lineage.Node{
		Name: name, Partitions: partitioner.Partitions, Partitioner: partitioner, Dependencies: dependencies,
	}
	return &RDD[T]{context: c, lineage: lineage.New(node, compute)}
}
