package rdd

import "github.com/stagecut/stagecut/rdd/lineage"

// Persist returns an RDD with r's elements that keeps each partition in memory
// once a job has computed it, if there is room. Only jobs that use the result benefit. The
// memory is freed by [RDD.Unpersist], when jobs run short, or when nothing can reach the result.
func (r *RDD[T]) Persist() *RDD[T] {
	c, err := codecFor[T](r.context)
	if err != nil || r.err != nil {
		return invalid[T](r.context, "Persist", err, r.err)
	}
	// Encoding and decoding are no steps of the user's, so they borrow their neighbours' nodes.
	encoded := &lineage.RDD[block]{Node: r.lineage.Node,
		Compute: func(task *lineage.Task, partition int, emit func(block) error) error {
			w := newBlockWriter(task, c, 1, func(_ int, b block) error { return emit(b) })
			return w.copy(task, r.lineage.Compute, partition, firstBucket)
		}}
	kept := lineage.Persist("Persist", encoded, func(b block) (block, int64) { return b, b.size().Bytes })
	decoded := &lineage.RDD[T]{Node: kept.Node,
		Compute: func(task *lineage.Task, partition int, emit func(T) error) error {
			return kept.Compute(task, partition, blockReader(task, c, emit))
		}}
	return &RDD[T]{context: r.context, lineage: decoded}
}

// Unpersist frees the partitions that a result of [RDD.Persist] holds now; a
// later job would compute and keep them again. On any other RDD it does nothing.
func (r *RDD[T]) Unpersist() {
	if cache := r.lineage.Cache; cache != nil {
		cache.Free()
	}
}
