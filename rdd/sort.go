package rdd

import (
	"bytes"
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
	s := &rangeSort[K, V]{
		parent: r.lineage, compare: compare, partitions: cmp.Or(settings.partitions, r.lineage.Partitions, 1),
	}
	if s.codec, err = codecFor[Pair[K, V]](r.context); err != nil {
		return invalid[Pair[K, V]](r.context, name, err)
	}
	shuffle := lineage.NewShuffle(r.lineage.Node, exchange.Range, 1, s.write)
	shuffle.SpillWith(blockCodec{})
	var bounds lineage.Shared[[]K]
	sorted := &ranges[K]{Shuffle: shuffle.Shuffle, compare: compare, bounds: func(task *lineage.Task) ([]K, error) {
		return bounds.Get(task, func(lineage.Parallel) ([]K, error) { return s.chooseBounds(shuffle) })
	}}
	partitioner := exchange.Partitioner{
		Kind: exchange.Range, Partitions: s.partitions, Keys: strconv.FormatInt(shuffle.ID, 10),
	}
	return keyed(r.context, name, partitioner,
		func(task *lineage.Task, partition int, emit func(Pair[K, V]) error) error {
			uppers, err := sorted.bounds(task)
			if err != nil || partition > len(uppers) {
				return err
			}
			return s.read(task, shuffle, uppers, partition, emit)
		}, sorted)
}

// rangeSort needs no job to sample its input. Each map task writes its partition
// as sorted runs of short blocks, whose last keys are the sample. Bounds are
// chosen once all have ended, and a reader merges the blocks that overlap its range.
type rangeSort[K, V any] struct {
	parent     *lineage.RDD[Pair[K, V]]
	compare    func(a, b K) int
	codec      codec.Codec[Pair[K, V]]
	partitions int
}

func (s *rangeSort[K, V]) write(task *lineage.Task, partition int, out *exchange.Output[block]) error {
	const samplesPerRange = 20
	w := shuffleWriter(task, s.codec, 1, out)
	return s.sortInRuns(task, s.parent.Compute, partition, func(run []Pair[K, V], _ bool) error {
		for piece := range slices.Chunk(run, len(run)/(samplesPerRange*s.partitions)+1) {
			if err := w.copy(task, computeOf(piece), partition, firstBucket); err != nil {
				return err
			}
		}
		return nil
	})
}

func computeOf[T any](values []T) lineage.Compute[T] {
	return func(task *lineage.Task, _ int, emit func(T) error) error { return emitAll(task, values, emit) }
}

// sortInRuns passes a partition of source to visit as sorted runs, each as long as memory allows.
func (s *rangeSort[K, V]) sortInRuns(task *lineage.Task, source lineage.Compute[Pair[K, V]], partition int,
	visit func(run []Pair[K, V], last bool) error,
) error {
	room := newRoom(task, "SortByKey", canSpill)
	defer room.release()
	var pairs []Pair[K, V]
	end := func(last bool) error {
		defer room.release()
		run, err := s.sort(task, pairs)
		if pairs = nil; err != nil {
			return err
		}
		return visit(run, last)
	}
	if !s.codec.IsFlat() {
		source = weigh(room, s.codec, source)
	}
	err := source(task, partition, func(p Pair[K, V]) error {
		// Sorting takes a second array, so doubling this one adds twice its size.
		if len(pairs)%lookupRows == 0 {
			var more int64
			if len(pairs) == cap(pairs) {
				more = 2 * bytesOf(pairs)
			}
			if len(pairs) > 0 && room.grow(more) != nil {
				if err := end(false); err != nil {
					return err
				}
			}
			if len(pairs) == cap(pairs) {
				pairs = append(make([]Pair[K, V], 0, max(2*len(pairs), lookupRows)), pairs...)
			}
		}
		pairs = append(pairs, p)
		return nil
	})
	if err != nil {
		return err
	}
	return end(true)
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
		// A key shares the bytes that it is decoded from, and must not keep its whole block in memory.
		key, err := s.keyAt(bytes.Clone(b.data[b.last:]))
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
		if n < s.partitions-1 && seen*s.partitions >= (n+1)*total &&
			(n == 0 || s.compare(sample.Key, bounds[n-1]) > 0) {
			bounds = append(bounds, sample.Key)
		}
	}
	return bounds, err
}

func (s *rangeSort[K, V]) read(
	task *lineage.Task, shuffle *lineage.ShuffleOf[block], bounds []K, partition int, emit func(Pair[K, V]) error,
) error {
	below := func(key K) bool { return partition > 0 && s.compare(key, bounds[partition-1]) <= 0 }
	above := func(key K) bool { return partition < len(bounds) && s.compare(key, bounds[partition]) > 0 }
	inRange := func(task *lineage.Task, _ int, emit func(Pair[K, V]) error) error {
		decode := blockReader(task, s.codec, func(p Pair[K, V]) error {
			if below(p.Key) || above(p.Key) {
				return nil
			}
			return emit(p)
		})
		return shuffle.Peek(shuffle.All(), func(b block) error {
			if err := task.Checkpoint(); err != nil {
				return err
			}
			if first, err := s.keyAt(b.data); err != nil || above(first) {
				return err
			}
			if last, err := s.keyAt(b.data[b.last:]); err != nil || below(last) {
				return err
			}
			task.CountRead(exchange.Range, b.size().Bytes)
			return decode(b)
		})
	}
	var runs []spool[Pair[K, V]]
	err := s.sortInRuns(task, inRange, partition, func(run []Pair[K, V], last bool) error {
		if last && runs == nil {
			return emitAll(task, run, emit)
		}
		spooled, err := setAside(task, s.codec, computeOf(run), partition, 1, firstBucket)
		runs = append(runs, spooled...)
		return err
	})
	if err != nil {
		return err
	}
	return s.mergeRuns(task, runs, emit)
}

// sort is a merge sort of the ascending runs that pairs has. Unlike the
// library's stable sort it is quick on a few long runs, and can be cancelled.
func (s *rangeSort[K, V]) sort(task *lineage.Task, pairs []Pair[K, V]) ([]Pair[K, V], error) {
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
