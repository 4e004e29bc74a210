package rdd_test

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/rdd"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// everyShuffle uses each kind of dependency, and a cache.
func everyShuffle(c *rdd.Context) *rdd.RDD[string] {
	pairs := byRemainder(numbers(c, 3000, 5).Repartition(4), 700).Persist()
	joined := rdd.FullOuterJoin(rdd.ReduceByKey(pairs, add, rdd.Partitions(3)), pairs.Union(pairs).Coalesce(5, false))
	sorted := rdd.MapValues(rdd.SortByKey(joined.Repartition(6), rdd.Partitions(4)),
		func(j rdd.Joined[rdd.Optional[int], rdd.Optional[int]]) int {
			return j.Left.Value*3000 + j.Right.Value
		})
	return rdd.Map(rdd.Join(byRemainder(numbers(c, 700, 3), 700), sorted),
		func(row rdd.Pair[int, rdd.Joined[int, int]]) string {
			return fmt.Sprint(row.Key, row.Value.Left, row.Value.Right)
		})
}

func TestRandomFaultsChangeNoResult(t *testing.T) {
	want, _ := collect(t, everyShuffle(newContext()))
	var retried, recomputed int
	ctx := rdd.WithObserver(t.Context(), func(job rdd.Job) {
		for _, stage := range job.Stages {
			retried += stage.Retried
			recomputed += stage.Recomputed
		}
	})
	for seed := range uint64(20) {
		r := everyShuffle(contextOn(fragment.NewScheduler(fragment.Config{
			Threads: 1 + int(seed%4), Faults: faults.Random(seed, 0.3),
		})))
		if got, err := drain(ctx, r); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: All gave %d of %d rows, %v", seed, len(got), len(want), err)
		}
		if got, err := r.Collect(ctx); err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: Collect gave %d of %d rows, %v", seed, len(got), len(want), err)
		}
	}
	if retried == 0 || recomputed == 0 {
		t.Errorf("%d tasks were retried and %d recomputed", retried, recomputed)
	}
}

func TestConcurrentJobsShareAnRDD(t *testing.T) {
	want, _ := collect(t, everyShuffle(newContext()))
	r := everyShuffle(newContext())
	var jobs sync.WaitGroup
	for range 6 {
		jobs.Go(func() {
			if got, err := r.Collect(t.Context()); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %d of %d rows, %v", len(got), len(want), err)
			}
		})
	}
	jobs.Wait()
}

func TestPersistRecomputesOnlyWhatIsLost(t *testing.T) {
	var lose atomic.Bool
	c := contextOn(fragment.NewScheduler(fragment.Config{Faults: func(stage *fragment.Stage, partition,
		_ int) fragment.Fault {
		if partition == 2 && lose.Swap(false) {
			stage.Final.Cache.Drop(2)
		}
		return fragment.Fault{}
	}}))
	var calls atomic.Int64
	r := counted(numbers(c, 40, 4).Repartition(4), &calls).Persist()
	check := func(wantCalls int64, skipped bool, recomputed int) {
		t.Helper()
		got, job := collect(t, r)
		if n := calls.Swap(0); len(got) != 40 || n != wantCalls || job.Stages[0].Skipped != skipped ||
			job.Stages[1].Recomputed != recomputed {
			t.Errorf("%d values after %d calls: %+v", len(got), n, job)
		}
	}
	check(40, false, 0)
	check(0, true, 0)
	lose.Store(true)
	check(10, true, 1)
	r.Unpersist()
	check(40, true, 0)
}

func TestUnreachableOutputIsFreed(t *testing.T) {
	scheduler := fragment.NewScheduler(fragment.Config{})
	r := everyShuffle(contextOn(scheduler))
	collect(t, r)
	runtime.GC()
	if _, job := collect(t, r); !job.Stages[len(job.Stages)-2].Skipped || scheduler.Memory().Used() == 0 {
		t.Fatalf("reachable output was freed: %+v", job)
	}
	for collections := 0; scheduler.Memory().Used() > 0; collections++ {
		if collections == 1000 {
			t.Fatalf("%d bytes are still held", scheduler.Memory().Used())
		}
		runtime.GC()
	}
}

func TestWrappedLineage(t *testing.T) {
	source := lineage.New(lineage.Node{Name: "Query", Partitions: 3},
		func(_ *lineage.Task, partition int, emit func(int) error) error {
			return emit(partition % 2)
		})
	c := contextOn(fragment.NewScheduler(fragment.Config{}))
	sameRows(t, rdd.Distinct(rdd.FromLineage(c, source)), []string{"0", "1"})
}

func contextOn(scheduler *fragment.Scheduler) *rdd.Context {
	return rdd.NewContextOn(history.New(scheduler))
}
