package rdd_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/rdd"
)

func fails[T any](t *testing.T, r *rdd.RDD[T], message string) {
	t.Helper()
	if _, err := r.Count(t.Context()); err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got error %v, want %q", err, message)
	}
}

func counted[T any](r *rdd.RDD[T], calls *atomic.Int64) *rdd.RDD[T] {
	return r.Filter(func(T) bool { return calls.Add(1) > 0 })
}

// endless has partitions that count up for ever.
func endless(c *rdd.Context, partitions int) *rdd.RDD[int] {
	return rdd.FlatMap(numbers(c, partitions, partitions), func(int) iter.Seq[int] {
		return func(yield func(int) bool) {
			for i := 0; yield(i); {
				i++
			}
		}
	})
}

func drain[T any](ctx context.Context, r *rdd.RDD[T]) (values []T, err error) {
	for value, err := range r.All(ctx) {
		if err != nil {
			return values, err
		}
		values = append(values, value)
	}
	return values, nil
}

func TestCountReduceAndAll(t *testing.T) {
	r := numbers(newContext(), 100_000, 7)
	if count, err := r.Count(t.Context()); count != 100_000 || err != nil {
		t.Errorf("Count: %d, %v", count, err)
	}
	if sum, err := r.Reduce(t.Context(), add); sum != 99_999*100_000/2 || err != nil {
		t.Errorf("Reduce: %d, %v", sum, err)
	}
	if _, err := numbers(newContext(), 0, 3).Reduce(t.Context(), add); !errors.Is(err, rdd.ErrEmpty) {
		t.Errorf("Reduce of nothing: %v", err)
	}
	if all, err := drain(t.Context(), r); !slices.Equal(all, upTo(100_000)) || err != nil {
		t.Errorf("All: %d values, %v", len(all), err)
	}
}

func TestTakeComputesOnlyWhatItNeeds(t *testing.T) {
	for _, n := range []int{0, 3, 25, 100, 200} {
		var calls atomic.Int64
		got, err := counted(numbers(newContext(), 100, 10), &calls).Take(t.Context(), n)
		if want := min(n, 100); err != nil || !slices.Equal(got, upTo(want)) || calls.Load() != int64(want) {
			t.Errorf("Take(%d) = %v, %v after %d calls", n, got, err, calls.Load())
		}
	}
}

func TestFusedChainHoldsNoWholePartition(t *testing.T) {
	// The partitions have no end, so any step that gathered one would never pass a value on.
	var made atomic.Int64
	doubled := rdd.Map(counted(endless(newContext(), 1), &made), func(i int) int { return 2 * i })
	chain := rdd.MapPartitions(doubled.Union(doubled).Coalesce(1, false),
		func(_ context.Context, in iter.Seq[int], yield func(int) bool) error {
			for value := range in {
				if ahead := made.Load() - int64(value/2); ahead != 1 {
					return fmt.Errorf("%d values are in flight", ahead)
				}
				if !yield(value) {
					break
				}
			}
			return nil
		})
	ctx, job := observed(t)
	if got, err := chain.Take(ctx, 10_000); err != nil || len(got) != 10_000 || job.Stages[0].PeakMemoryBytes != 0 {
		t.Errorf("%d values, %v, %+v", len(got), err, job)
	}
}

func TestLeavingTheLoopStopsTheJob(t *testing.T) {
	for value, err := range endless(newContext(), 5).All(t.Context()) {
		if err != nil {
			t.Fatal(err)
		}
		if value == 1000 {
			break
		}
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := rdd.Map(endless(newContext(), 4), func(i int) int {
		if i == 1000 {
			cancel()
		}
		return i % 3
	})
	if _, err := rdd.Distinct(r).Collect(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	if _, err := drain(ctx, r); !errors.Is(err, context.Canceled) {
		t.Errorf("already cancelled: got %v", err)
	}
}

func TestFailuresOfUserFunctions(t *testing.T) {
	c := newContext()
	fails(t, rdd.Map(numbers(c, 10, 2), func(i int) int { return 1 / (i - 7) }).Repartition(2), "divide by zero")
	if _, err := numbers(c, 2, 2).Reduce(t.Context(), func(int, int) int { panic("in the last merge") }); err == nil {
		t.Error("the panic was lost")
	}

	var calls atomic.Int64
	failing := func(err error, times int64) *rdd.RDD[int] {
		calls.Store(0)
		return rdd.MapPartitionsWithIndex(numbers(c, 3000, 3),
			func(_ context.Context, index int, in iter.Seq[int], yield func(int) bool) error {
				in(yield)
				if index == 1 && calls.Add(1) <= times {
					return err
				}
				return nil
			})
	}
	if _, err := drain(t.Context(), failing(io.EOF, 1)); err == nil || calls.Load() != 1 {
		t.Errorf("ordinary error: %v after %d calls", err, calls.Load())
	}
	if got, err := drain(t.Context(), failing(rdd.Retryable(io.EOF), 3)); err != nil || !slices.Equal(got, upTo(3000)) {
		t.Errorf("passing error: %d values, %v", len(got), err)
	}
	if _, err := failing(rdd.Retryable(io.EOF), 9).Count(t.Context()); !errors.Is(err, io.EOF) || calls.Load() != 4 {
		t.Errorf("lasting error: %v after %d calls", err, calls.Load())
	}
}

func TestMisuseFailsTheAction(t *testing.T) {
	c := newContext()
	missing := rdd.Map(rdd.TextFile(c, filepath.Join(t.TempDir(), "absent")), withValue(1))
	if _, err := rdd.SortByKey(rdd.Join(keyed(c, "a", 1), rdd.Distinct(missing))).
		Take(t.Context(), 1); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
	fails(t, numbers(c, 1, 0).Coalesce(1, false), "rdd: Parallelize: the number of partitions")
	fails(t, numbers(c, 1, 1).Repartition(-1), "rdd: Repartition: the number of partitions")
	fails(t, numbers(c, 1, 1).Union(numbers(newContext(), 1, 1)), "different contexts")
	fails(t, rdd.Join(keyed(c, "a", 1), keyed(newContext(), "a", 1)), "different contexts")
}

func TestTextFileSplitsAtLineEnds(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	path := filepath.Join(t.TempDir(), "lines")
	for range 60 {
		var text strings.Builder
		var want []string
		text.WriteString([]string{"", "\ufeff"}[random.IntN(2)])
		for i := range 1 + random.IntN(30) {
			want = append(want, strings.Repeat(fmt.Sprint(i), random.IntN(1<<random.IntN(18))))
			text.WriteString(want[i] + []string{"\n", "\r\n"}[random.IntN(2)])
		}
		if random.IntN(2) == 0 {
			want = append(want, "no line end")
			text.WriteString("no line end")
		}
		if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, _ := collect(t,
			rdd.TextFile(newContext(), path, rdd.Partitions(1+random.IntN(40)))); !slices.Equal(got, want) {
			t.Fatalf("got %d lines, want %d", len(got), len(want))
		}
	}
}

func TestSaveAsTextFile(t *testing.T) {
	c, dir := newContext(), filepath.Join(t.TempDir(), "out")
	if err := rdd.Map(numbers(c, 3, 3), func(i int) int { return 1 / i }).SaveAsTextFile(t.Context(), dir); err == nil {
		t.Fatal("the panic was lost")
	}
	if err := keyed(c, "a b c", 1).SaveAsTextFile(t.Context(), dir); err != nil {
		t.Fatal(err)
	}
	if err := keyed(c, "z", 1).SaveAsTextFile(t.Context(), dir); !errors.Is(err, os.ErrExist) {
		t.Errorf("saving again: %v", err)
	}
	if got, _ := collect(t, rdd.TextFile(c, dir, rdd.Partitions(5))); fmt.Sprint(got) != "[(a,1) (b,1) (c,1)]" {
		t.Errorf("read back %v", got)
	}
}

func TestWordCountAllocatesNothingPerWord(t *testing.T) {
	const lines = 20_000
	path := filepath.Join(t.TempDir(), "words")
	if err := os.WriteFile(path, []byte(strings.Repeat("word\n", lines)), 0o600); err != nil {
		t.Fatal(err)
	}
	allocations := testing.AllocsPerRun(1, func() {
		ones := rdd.Map(rdd.TextFile(newContext(), path), withValue(1))
		collect(t, rdd.ReduceByKey(rdd.PartitionBy(ones, 2), add))
	})
	if allocations > lines/20 {
		t.Errorf("%v allocations for %d lines", allocations, lines)
	}
}
