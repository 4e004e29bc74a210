package rdd_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/stagecut/stagecut/rdd"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type pair = rdd.Pair[string, int]

func newContext() *rdd.Context { return rdd.NewContext(rdd.Config{Threads: 2}) }

func add(a, b int) int { return a + b }

func withValue(value int) func(string) pair {
	return func(key string) pair { return pair{key, value} }
}

func keyed(c *rdd.Context, keys string, value int) *rdd.RDD[pair] {
	var pairs []pair
	for key := range strings.FieldsSeq(keys) {
		pairs = append(pairs, pair{key, value})
	}
	return rdd.Parallelize(c, pairs, rdd.Partitions(2))
}

func upTo(n int) []int {
	values := make([]int, n)
	for i := range values {
		values[i] = i
	}
	return values
}

func numbers(c *rdd.Context, n, partitions int) *rdd.RDD[int] {
	return rdd.Parallelize(c, upTo(n), rdd.Partitions(partitions))
}

func byRemainder(r *rdd.RDD[int], divisor int) *rdd.RDD[rdd.Pair[int, int]] {
	return rdd.Map(r, func(i int) rdd.Pair[int, int] { return rdd.Pair[int, int]{i % divisor, i} })
}

func observed(t *testing.T) (context.Context, *rdd.Job) {
	job := new(rdd.Job)
	return rdd.WithObserver(t.Context(), func(j rdd.Job) { *job = j }), job
}

func collect[T any](t *testing.T, r *rdd.RDD[T]) ([]T, rdd.Job) {
	t.Helper()
	ctx, job := observed(t)
	values, err := r.Collect(ctx)
	if err != nil {
		t.Fatal(err)
	}
	return values, *job
}

// expect checks a job's stage count and its partitions, each sorted as text.
func expect[T any](t *testing.T, r *rdd.RDD[T], stages int, placement string) {
	t.Helper()
	partitions, job := collect(t, rdd.Glom(r))
	var texts []string
	for _, partition := range partitions {
		rows := make([]string, len(partition))
		for i, row := range partition {
			rows[i] = fmt.Sprint(row)
		}
		slices.Sort(rows)
		texts = append(texts, fmt.Sprint(rows))
	}
	if got := strings.Join(texts, " "); got != placement || len(job.Stages) != stages {
		t.Errorf("got %d stages, %s\nwant %d stages, %s", len(job.Stages), got, stages, placement)
	}
}

func expectLineage[T any](t *testing.T, r *rdd.RDD[T], partitioner rdd.Partitioner, kinds ...rdd.DependencyKind) {
	t.Helper()
	var got []rdd.DependencyKind
	for _, dependency := range r.Dependencies() {
		got = append(got, dependency.Kind)
	}
	if r.Partitioner() != partitioner || !slices.Equal(got, kinds) {
		t.Errorf("got %v %v, want %v %v", r.Partitioner(), got, partitioner, kinds)
	}
}

const (
	oneToOne = rdd.OneToOneDependency
	shuffled = rdd.ShuffleDependency
)

// The stage counts and placements in this file are Spark 4.1's.

func TestJoinMapUnionAndFullOuterJoin(t *testing.T) {
	c := newContext()
	r3 := rdd.Join(keyed(c, "a b c d", 1), keyed(c, "a d e f", 2))
	expect(t, r3, 3, "[(d,(1,2))] [(a,(1,2))]")
	expectLineage(t, r3, rdd.HashPartitioner, shuffled, shuffled)

	r5 := rdd.Map(rdd.Parallelize(c, []string{"a", "b", "c", "d"}, rdd.Partitions(2)), withValue(4))
	expect(t, r5, 1, "[(a,4) (b,4)] [(c,4) (d,4)]")
	expectLineage(t, r5, rdd.NoPartitioner, oneToOne)

	r7 := r5.Union(keyed(c, "a d e f", 6))
	expect(t, r7, 1, "[(a,4) (b,4)] [(c,4) (d,4)] [(a,6) (d,6)] [(e,6) (f,6)]")
	expectLineage(t, r7, rdd.NoPartitioner, rdd.RangeDependency, rdd.RangeDependency)

	expect(t, rdd.FullOuterJoin(r7, r3, rdd.Partitions(4)), 5,
		"[(d,(4,(1,2))) (d,(6,(1,2)))] [(a,(4,(1,2))) (a,(6,(1,2))) (e,(6,-))] [(b,(4,-)) (f,(6,-))] [(c,(4,-))]")
}

func TestWordCountStages(t *testing.T) {
	lines := rdd.Parallelize(newContext(), []string{"a b a", "c a b"}, rdd.Partitions(2))
	ones := rdd.Map(rdd.FlatMap(lines, strings.FieldsSeq), withValue(1))
	expect(t, ones.Filter(func(p pair) bool { return p.Key != "a" }), 1, "[(b,1)] [(b,1) (c,1)]")

	counts := rdd.ReduceByKey(ones, add)
	expect(t, counts, 2, "[(b,2)] [(a,3) (c,1)]")
	expect(t, counts.Filter(func(p pair) bool { return p.Value > 1 }), 2, "[(b,2)] [(a,3)]")

	sorted := rdd.SortByKey(rdd.Map(counts, func(p pair) rdd.Pair[int, string] {
		return rdd.Pair[int, string]{p.Value, p.Key}
	}))
	expect(t, sorted, 3, "[(1,c) (2,b)] [(3,a)]")
	expectLineage(t, sorted, rdd.RangePartitioner, shuffled)
}

func TestPartitionersSaveShuffles(t *testing.T) {
	c := newContext()
	r1, r2 := keyed(c, "a b c d", 1), keyed(c, "a d e f", 2)
	reduced := func(r *rdd.RDD[pair], n int) *rdd.RDD[pair] { return rdd.ReduceByKey(r, add, rdd.Partitions(n)) }

	aligned := rdd.Join(reduced(r1, 2), reduced(r2, 2))
	expect(t, aligned, 3, "[(d,(1,2))] [(a,(1,2))]")
	expectLineage(t, aligned, rdd.HashPartitioner, oneToOne, oneToOne)

	misaligned := rdd.Join(reduced(r1, 2), reduced(r2, 3))
	expect(t, misaligned, 4, "[] [(a,(1,2)) (d,(1,2))] []")
	expectLineage(t, misaligned, rdd.HashPartitioner, shuffled, oneToOne)

	placed := rdd.PartitionBy(r1, 2)
	united := placed.Union(rdd.PartitionBy(r2, 2))
	expect(t, united, 3, "[(b,1) (d,1) (d,2) (f,2)] [(a,1) (a,2) (c,1) (e,2)]")
	expectLineage(t, united, rdd.HashPartitioner, oneToOne, oneToOne)

	const r1Hashed = "[(b,1) (d,1)] [(a,1) (c,1)]"
	expect(t, rdd.ReduceByKey(rdd.MapValues(placed, func(v int) int { return v }), add), 2, r1Hashed)
	expect(t, rdd.ReduceByKey(rdd.Map(placed, func(p pair) pair { return p }), add), 3, r1Hashed)
	expect(t, rdd.PartitionBy(placed, 2), 2, r1Hashed)
	expect(t, rdd.Distinct(placed.Union(placed)), 2, r1Hashed)
	expect(t, rdd.GroupByKey(placed), 2, "[(b,[1]) (d,[1])] [(a,[1]) (c,[1])]")

	// Distinct places whole pairs, which says nothing of where their keys are.
	expectLineage(t, rdd.Distinct(r1), rdd.NoPartitioner, shuffled)
	expectLineage(t, rdd.Distinct(placed, rdd.Partitions(3)), rdd.NoPartitioner, shuffled)
	expectLineage(t, rdd.Join(rdd.SortByKey(r1), rdd.SortByKey(r2)), rdd.RangePartitioner, oneToOne, shuffled)
	expectLineage(t, rdd.Join(r1, rdd.SortByKey(r2).Persist()), rdd.RangePartitioner, shuffled, oneToOne)
	expectLineage(t, rdd.ReduceByKey(rdd.SortByKey(r1), add), rdd.RangePartitioner, oneToOne)
}

func TestDefaultPartitionerYieldsToTenTimesWiderInput(t *testing.T) {
	c := newContext()
	placed := rdd.PartitionBy(byRemainder(numbers(c, 9, 1), 3), 2)
	for width, want := range map[int]int{19: 2, 20: 20} {
		if got := rdd.Join(placed, byRemainder(numbers(c, 9, width), 3)).NumPartitions(); got != want {
			t.Errorf("beside %d partitions: got %d, want %d", width, got, want)
		}
	}
}

func TestCoalesceAndRepartition(t *testing.T) {
	c := newContext()
	const inTwos = "[0 1] [2 3] [4 5] [6 7] [8 9] [10 11] [12 13] [14 15] [16 17] [18 19]"
	expect(t, numbers(c, 20, 20).Coalesce(10, false), 1, inTwos)
	expectLineage(t, numbers(c, 20, 20).Coalesce(10, false), rdd.NoPartitioner, rdd.CoalesceDependency)
	expect(t, numbers(c, 4, 4).Coalesce(10, false), 1, "[0] [1] [2] [3]")
	expect(t, numbers(c, 10, 4).Coalesce(10, true), 2, "[0] [1] [2] [3] [4] [5] [6] [7] [8] [9]")
	expect(t, numbers(c, 20, 20).Repartition(10), 2, inTwos)
}

func TestSharedShuffleRunsOnce(t *testing.T) {
	b := rdd.ReduceByKey(keyed(newContext(), "a b c d", 1), add)
	both := rdd.Map(b, func(p pair) pair { return p }).Union(b.Filter(func(p pair) bool { return p.Key < "c" }))
	if _, job := collect(t, both); job.Stages[0].Tasks != 2 {
		t.Errorf("the map stage ran %d tasks, want 2", job.Stages[0].Tasks)
	}
	expect(t, both, 2, "[(b,1) (d,1)] [(a,1) (c,1)] [(b,1)] [(a,1)]")

	const want = `(4) Union #0
| (2) Map #1  [range]
  | (2) ReduceByKey #2 by hash  [one-to-one]
    +-(2) Parallelize #3  [hash shuffle]
| (2) Filter #4 by hash  [range]
  | (2) ReduceByKey #2 by hash  [one-to-one], as above
`
	if got := both.DebugString(); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
