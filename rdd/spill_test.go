package rdd_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/rdd"
)

const smallLimit = 256 << 10

func tightContext() *rdd.Context {
	return rdd.NewContext(rdd.Config{Threads: 2, MemoryLimit: smallLimit})
}

// wide has 40,000 pairs, in several times the small limit.
func wide(c *rdd.Context, keys int) *rdd.RDD[entry] {
	return rdd.Map(numbers(c, 40000, 2), func(i int) entry { return entry{i * 7919 % keys, fmt.Sprint(i, ";")} })
}

func printed[T any](r *rdd.RDD[T]) *rdd.RDD[string] {
	return rdd.Map(r, func(row T) string { return fmt.Sprint(row) })
}

func TestSpillingChangesNoResult(t *testing.T) {
	concat := func(a, b string) string { return a + b }
	for name, build := range map[string]func(*rdd.Context) *rdd.RDD[string]{
		"Repartition": func(c *rdd.Context) *rdd.RDD[string] { return printed(wide(c, 99).Repartition(3)) },
		"ReduceByKey": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.ReduceByKey(wide(c, 15000), concat))
		},
		"narrow ReduceByKey": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.ReduceByKey(rdd.PartitionBy(wide(c, 15000), 2), concat))
		},
		"Distinct": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.Distinct(wide(c, 9).Union(wide(c, 9))))
		},
		"GroupByKey": func(c *rdd.Context) *rdd.RDD[string] { return printed(rdd.GroupByKey(wide(c, 5000))) },
		"Cogroup": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.Cogroup(wide(c, 5000), wide(c, 30000)))
		},
		"FullOuterJoin": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.FullOuterJoin(wide(c, 20000), wide(c, 50000)))
		},
		"giant key": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.RightOuterJoin(wide(c, 1), wide(c, 40000)))
		},
		"SortByKey": func(c *rdd.Context) *rdd.RDD[string] {
			return printed(rdd.SortByKey(wide(c, 3000), rdd.Partitions(1)))
		},
	} {
		want, _ := collect(t, build(newContext()))
		got, job := collect(t, build(tightContext()))
		if name != "SortByKey" {
			slices.Sort(got)
			slices.Sort(want)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %d rows, which differ from the %d wanted", name, len(got), len(want))
		}
		for _, stage := range job.Stages {
			if stage.PeakMemoryBytes > smallLimit {
				t.Errorf("%s held %d bytes in %s", name, stage.PeakMemoryBytes, stage.Name)
			}
		}
	}
}

func TestOneGroupMustFit(t *testing.T) {
	if _, err := rdd.GroupByKey(wide(tightContext(), 1)).Count(t.Context()); err == nil ||
		!strings.Contains(err.Error(), "out of memory: GroupByKey") {
		t.Errorf("got %v", err)
	}
}

func TestPersistedPartitionsGiveWay(t *testing.T) {
	c := tightContext()
	var computed atomic.Int64
	const length = smallLimit * 5 / 8 / 8
	kept := rdd.Map(numbers(c, length, 4), func(i int) int {
		computed.Add(1)
		return i
	}).Persist()
	count := func(r *rdd.RDD[int], want int64) {
		t.Helper()
		if got, err := r.Count(t.Context()); got != want || err != nil {
			t.Fatalf("got %d, %v", got, err)
		}
	}
	count(kept, length)
	if count(kept, length); computed.Load() != length {
		t.Fatalf("%d values were computed", computed.Load())
	}
	count(rdd.Map(rdd.Glom(numbers(c, smallLimit/2/8, 1)), func(all []int) int { return len(all) }), 1)
	if count(kept, length); computed.Load() == length {
		t.Error("no partition was dropped")
	}
	count(numbers(c, smallLimit, 2).Persist(), smallLimit)
}
