package rdd

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// SortByKey sorts pairs by ascending key, into partitions that each hold a range
// of keys: by default as many as r has. Pairs with equal keys keep their order.
func SortByKey[K cmp.Ordered, V any](r *RDD[Pair[K, V]], options ...Option) *RDD[Pair[K, V]] {
	return SortByKeyFunc(r, cmp.Compare[K], options...)
}

// SortByKeyFunc is [SortByKey] in the order of compare, which is as for [slices.SortFunc].
func SortByKeyFunc[K, V any](r *RDD[Pair[K, V]], compare func(a, b K) int, options ...Option) *RDD[Pair[K, V]] {
	const name = "SortByKey"
	settings, err := resolve(options)
	if err != nil || r.err != nil {
		return invalid[Pair[K, V]](r.context, name, err, r.err)
	}
	s := &rangeSort[K, V]{parent: r.lineage, compare: compare, partitions: cmp.Or(settings.partitions, r.lineage.Partitions, 1)}
	if s.codec, err = codecFor[Pair[K, V]](r.context); err != nil {
		return invalid[Pair[K, V]](r.context, name, err)
	}
	shuffle := lineage.NewShuffle(r.lineage.Node, exchange.Range, 1, s.write)
	var bounds lineage.Shared[[]K]
	sorted := &ranges[K]{Shuffle: shuffle.Shuffle, compare: compare, bounds: func(task *lineage.Task) ([]K, error) {
		return bounds.Get(task, func(lineage.Parallel) ([]K, error) { return s.chooseBounds(shuffle) })
	}}
	partitioner := exchange.Partitioner{Kind: exchange.Range, Partitions: s.partitions, Keys: strconv.FormatInt(shuffle.ID, 10)}
	return keyed(r.context, name, partitioner, func(task *lineage.Task, partition int, emit func(Pair[K, V]) error) error {
		uppers, err := sorted.bounds(task)
		if err != nil || partition > len(uppers) {
			return err
		}
		return s.read(task, shuffle, uppers, partition, emit)
	}, sorted)
}

// rangeSort needs no job to sample its input. Each map task writes its partition
// as one sorted run of short blocks, whose last keys are the sample. Bounds are
// chosen once all have ended, and a reader merges the blocks that overlap its range.
type rangeSort[K, V any] struct {
	parent     *lineage.RDD[Pair[K, V]]
	compare    func(a, b K) int
	codec      codec.Codec[Pair[K, V]]
	partitions int
}

func (s *rangeSort[K, V]) write(task *lineage.Task, partition int, out *exchange.Output[block]) error {
	const samplesPerRange = 20
	pairs, err := gather(task, s.parent, partition)
	if err != nil {
		return err
	}
	if pairs, err = s.sort(task, pairs); err != nil {
		return err
	}
	w := shuffleWriter(s.codec, 1, out)
	for run := range slices.Chunk(pairs, len(pairs)/(samplesPerRange*s.partitions)+1) {
		each := func(task *lineage.Task, _ int, emit func(Pair[K, V]) error) error { return emitAll(task, run, emit) }
		if err := w.copy(task, each, partition, func(*Pair[K, V]) int { return 0 }); err != nil {
			return err
		}
	}
	return nil
}

// keyAt decodes the key at the front of data.
func (s *rangeSort[K, V]) keyAt(data []byte) (K, error) {
	var pair Pair[K, V]
	_, err := s.codec.Decode(data, &pair)
	return pair.Key, err
}

// chooseBounds returns the greatest key of each partition but the last, or fewer if keys are few.
func (s *rangeSort[K, V]) chooseBounds(shuffle *lineage.ShuffleOf[block]) ([]K, error) {
	var samples []Pair[K, int]
	total := 0
	err := shuffle.Peek(shuffle.All(), func(b block) error {
		key, err := s.keyAt(b.data[b.last:])
		samples = append(samples, Pair[K, int]{key, b.rows})
		total += b.rows
		return err
	})
	slices.SortFunc(samples, func(a, b Pair[K, int]) int { return s.compare(a.Key, b.Key) })
	var bounds []K
	seen := 0
	for _, sample := range samples {
		seen += sample.Value
		n := len(bounds)
		if n < s.partitions-1 && seen*s.partitions >= (n+1)*total && (n == 0 || s.compare(sample.Key, bounds[n-1]) > 0) {
			bounds = append(bounds, sample.Key)
		}
	}
	return bounds, err
}

func (s *rangeSort[K, V]) read(task *lineage.Task, shuffle *lineage.ShuffleOf[block], bounds []K, partition int, emit func(Pair[K, V]) error) error {
	below := func(key K) bool { return partition > 0 && s.compare(key, bounds[partition-1]) <= 0 }
	above := func(key K) bool { return partition < len(bounds) && s.compare(key, bounds[partition]) > 0 }
	pairs := list[Pair[K, V]]{reserved: task.Reserve("SortByKey")}
	defer pairs.reserved.Release()
	decode := blockReader(task, s.codec, func(p Pair[K, V]) error {
		if below(p.Key) || above(p.Key) {
			return nil
		}
		return pairs.add(p)
	})
	err := shuffle.Peek(shuffle.All(), func(b block) error {
		if first, err := s.keyAt(b.data); err != nil || above(first) {
			return err
		}
		if last, err := s.keyAt(b.data[b.last:]); err != nil || below(last) {
			return err
		}
		task.CountRead(exchange.Range, b.size().Bytes)
		return decode(b)
	})
	if err != nil {
		return err
	}
	sorted, err := s.sort(task, pairs.values)
	if err != nil {
		return err
	}
	return emitAll(task, sorted, emit)
}

// sort is a merge sort of the ascending runs that pairs has. Unlike the
// library's stable sort it is quick on a few long runs, and can be cancelled.
func (s *rangeSort[K, V]) sort(task *lineage.Task, pairs []Pair[K, V]) ([]Pair[K, V], error) {
	reserved := task.Reserve("SortByKey")
	defer reserved.Release()
	if err := reserved.Resize(bytesOf(pairs)); err != nil {
		return nil, err
	}
	edges := []int{0}
	for i := 1; i <= len(pairs); i++ {
		if i == len(pairs) || s.compare(pairs[i-1].Key, pairs[i].Key) > 0 {
			edges = append(edges, i)
		}
	}
	spare := make([]Pair[K, V], len(pairs))
	for len(edges) > 2 {
		merged := edges[:1]
		for i := 0; i+1 < len(edges); i += 2 {
			if err := task.Checkpoint(); err != nil {
				return nil, err
			}
			from, middle, to := edges[i], edges[i+1], edges[min(i+2, len(edges)-1)]
			s.merge(spare[from:to], pairs[from:middle], pairs[middle:to])
			merged = append(merged, to)
		}
		pairs, spare, edges = spare, pairs, merged
	}
	return pairs, nil
}

func (s *rangeSort[K, V]) merge(out, a, b []Pair[K, V]) {
	for i := range out {
		if len(b) == 0 || (len(a) > 0 && s.compare(a[0].Key, b[0].Key) <= 0) {
			out[i], a = a[0], a[1:]
		} else {
			out[i], b = b[0], b[1:]
		}
	}
}
