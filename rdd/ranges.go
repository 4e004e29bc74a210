package rdd

import (
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// ranges is a sort's dependency on its shuffle, with the means to place other keys as it does.
type ranges[K any] struct {
	*lineage.Shuffle
	compare func(a, b K) int
	// bounds returns the greatest key of each partition but the last. Its task's stage must depend on the shuffle.
	bounds func(*lineage.Task) ([]K, error)
}

// rangesOf finds the sort from which an RDD has its range partitioner.
func rangesOf[K any](node *lineage.Node) *ranges[K] {
	for _, dependency := range node.Dependencies {
		if sorted, ok := dependency.(*ranges[K]); ok {
			return sorted
		}
		if dependency.Parent().Partitioner == node.Partitioner {
			return rangesOf[K](dependency.Parent())
		}
	}
	panic("rdd: a range partitioner has no sort in its lineage")
}

// rangeShuffle moves r's pairs to where a sort has put their keys. The bounds
// exist only once the sort's map stage has ended, so r's waits for that one.
func rangeShuffle[K comparable, V any](
	r *RDD[Pair[K, V]], sorted *ranges[K], partitions int,
) (input[Pair[K, V]], error) {
	if _, err := hasherFor[K](r.context); err != nil {
		return input[Pair[K, V]]{}, err
	}
	waiting := lineage.New(lineage.Node{
		Name: "PlaceInRanges", Partitions: r.lineage.Partitions,
		Dependencies: []lineage.Dependency{lineage.OneToOne{Of: r.lineage.Node}, sorted},
	}, r.lineage.Compute)
	return shuffle(r.context, waiting, exchange.Range, partitions,
		func(task *lineage.Task, _ int) (func(*Pair[K, V]) int, error) {
			bounds, err := sorted.bounds(task)
			return func(p *Pair[K, V]) int {
				partition, _ := slices.BinarySearchFunc(bounds, p.Key, sorted.compare)
				return partition
			}, err
		})
}
