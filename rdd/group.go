package rdd

import (
	"github.com/stagecut/stagecut/rdd/lineage"
)

// GroupByKey gathers the values of each key. It shuffles every pair, so prefer
// [ReduceByKey] or [AggregateByKey] where one will do.
func GroupByKey[K comparable, V any](r *RDD[Pair[K, V]], options ...Option) *RDD[Pair[K, []V]] {
	const name = "GroupByKey"
	target, err := choosePartitioner(options, r.lineage.Node)
	if err != nil || r.err != nil {
		return invalid[Pair[K, []V]](r.context, name, err, r.err)
	}
	in, err := align(r, target, nil)
	if err != nil {
		return invalid[Pair[K, []V]](r.context, name, err)
	}
	spiller := newSpiller[K, V](r.context)
	return keyed(r.context, name, target, func(task *lineage.Task, partition int, emit func(Pair[K, []V]) error) error {
		emit = paced(task, emit)
		return spiller.inParts(task, name, in, partition, func(room *room, in input[Pair[K, V]]) error {
			keys := newTable[K, struct{}](room)
			values, err := group(task, keys, spiller.weighed(room, in), partition)
			for i := 0; err == nil && i < len(keys.entries); i++ {
				err = emit(Pair[K, []V]{keys.entries[i].Key, values.of(i)})
			}
			return err
		})
	}, in.dependency)
}

// Cogroup gathers the values of each key that is in either RDD.
func Cogroup[K comparable, L, R any](
	left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options ...Option,
) *RDD[Pair[K, Joined[[]L, []R]]] {
	type row = Pair[K, Joined[[]L, []R]]
	return binary("Cogroup", left, right, options,
		func(task *lineage.Task, partition int, room *room, in sides[K, L, R], emit func(row) error) error {
			keys := newTable[K, struct{}](room)
			lefts, err := group(task, keys, in.leftSpiller.weighed(room, in.left), partition)
			if err != nil {
				return err
			}
			rights, err := group(task, keys, in.rightSpiller.weighed(room, in.right), partition)
			emit = paced(task, emit)
			for i := 0; err == nil && i < len(keys.entries); i++ {
				err = emit(row{keys.entries[i].Key, Joined[[]L, []R]{lefts.of(i), rights.of(i)}})
			}
			return err
		})
}

// binary aligns two RDDs on one partitioner and returns what operation makes of them. That
// is called for a whole partition or else, if it finds no room, for each part of one.
func binary[K comparable, L, R, O any](name string, left *RDD[Pair[K, L]], right *RDD[Pair[K, R]], options []Option,
	operation func(task *lineage.Task, partition int, room *room, in sides[K, L, R], emit func(O) error) error,
) *RDD[O] {
	c := left.context
	target, err := choosePartitioner(options, left.lineage.Node, right.lineage.Node)
	if right.context != c {
		err = errMixedContexts
	}
	if err != nil || left.err != nil || right.err != nil {
		return invalid[O](c, name, err, left.err, right.err)
	}
	l, err := align(left, target, right.lineage.Node)
	if err != nil {
		return invalid[O](c, name, err)
	}
	r, err := align(right, target, left.lineage.Node)
	if err != nil {
		return invalid[O](c, name, err)
	}
	whole := sides[K, L, R]{l, r, newSpiller[K, L](c), newSpiller[K, R](c)}
	return keyed(c, name, target, func(task *lineage.Task, partition int, emit func(O) error) error {
		return whole.inParts(task, name, partition, maxSplits, func(room *room, in sides[K, L, R]) error {
			return operation(task, partition, room, in, emit)
		})
	}, l.dependency, r.dependency)
}

// groups is a partition's values in one array, ordered by the index of their key in a table.
type groups[V any] struct {
	list[V]
	// ends says where each key's values end. It is nil if value i is simply key i's only one.
	ends []int
}

// group reads a partition, adding its keys to a table.
func group[K comparable, V any](
	task *lineage.Task, keys *table[K, struct{}], in input[Pair[K, V]], partition int,
) (*groups[V], error) {
	g, owners := &groups[V]{list: list[V]{room: keys.room}}, list[uint32]{room: keys.room}
	rows, _ := in.rows(partition)
	if err := g.grow(int(rows)); err != nil {
		return g, err
	}
	if err := owners.grow(int(rows)); err != nil {
		return g, err
	}
	inOrder := true
	err := lookUp(task, in.compute, partition, keys, addMissing, func(pairs []Pair[K, V], indexes []int) error {
		for i, index := range indexes {
			inOrder = inOrder && index == len(g.values)
			if err := owners.add(uint32(index)); err != nil {
				return err
			}
			if err := g.add(pairs[i].Value); err != nil {
				return err
			}
		}
		return keys.reserve()
	})
	if err == nil && !inOrder {
		err = g.sort(owners.values, len(keys.entries))
	}
	g.room.shrink(bytesOf(owners.values))
	return g, err
}

// sort is a counting sort of the values by the key that owns each.
func (g *groups[V]) sort(owners []uint32, keys int) error {
	g.ends = make([]int, keys)
	if err := g.room.grow(bytesOf(g.values) + bytesOf(g.ends)); err != nil {
		return err
	}
	for _, owner := range owners {
		g.ends[owner]++
	}
	start := 0
	for key, count := range g.ends {
		g.ends[key] = start
		start += count
	}
	sorted := make([]V, len(g.values))
	for i, owner := range owners {
		sorted[g.ends[owner]] = g.values[i]
		g.ends[owner]++
	}
	g.room.shrink(2*bytesOf(g.values) - bytesOf(sorted))
	g.values = sorted
	return nil
}

// of returns the values of a key, or nil. Appending to them leaves other keys' alone.
func (g *groups[V]) of(key int) []V {
	from, to := 0, 0
	switch {
	case g.ends == nil && key < len(g.values):
		from, to = key, key+1
	case key < len(g.ends):
		if to = g.ends[key]; key > 0 {
			from = g.ends[key-1]
		}
	}
	if from == to {
		return nil
	}
	return g.values[from:to:to]
}
