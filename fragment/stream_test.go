package fragment_test

import (
	"errors"
	"io"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/rdd/lineage"
)

var smallBuffer = fragment.Buffer[int]{Bytes: 32, Keep: func(i int) (int, exchange.Size) {
	return i, exchange.Size{Rows: 1, Bytes: 8}
}}

func drain(job *fragment.Job, final *lineage.RDD[int]) (values []int, err error) {
	stream := fragment.NewStream(job, final, smallBuffer)
	defer stream.Close()
	for {
		value, err := stream.Next()
		if errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return values, err
		}
		values = append(values, value)
	}
}

func TestSuspendedStreamsHoldNoSlot(t *testing.T) {
	scheduler := newScheduler(2)
	var streams []*fragment.Stream[int]
	var made atomic.Int64
	endless := lineage.New(lineage.Node{Partitions: 1000}, func(_ *lineage.Task, _ int, emit func(int) error) error {
		for {
			made.Add(1)
			if err := emit(7); err != nil {
				return err
			}
		}
	})
	for range 3 {
		stream := fragment.NewStream(newJob(t, scheduler), endless, smallBuffer)
		if value, err := stream.Next(); value != 7 || err != nil {
			t.Fatal(value, err)
		}
		streams = append(streams, stream)
	}
	if got, err := drain(newJob(t, scheduler), numbers(50, 20)); len(got) != 1000 ||
		!slices.IsSorted(got) || err != nil {
		t.Errorf("got %d values, %v", len(got), err)
	}
	if made.Load() > 3*16 || runtime.NumGoroutine() > 50 {
		t.Errorf("%d values were made, by %d goroutines", made.Load(), runtime.NumGoroutine())
	}
	for _, stream := range streams {
		stream.Close()
		if _, err := stream.Next(); !errors.Is(err, fragment.ErrStopped) {
			t.Errorf("after Close: %v", err)
		}
	}
	if used := scheduler.Memory().Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
}

func TestErrorComesAfterTheRowsBeforeIt(t *testing.T) {
	failure := errors.New("bad row")
	bad := lineage.New(lineage.Node{Partitions: 1}, func(*lineage.Task, int, func(int) error) error { return failure })
	got, err := drain(newJob(t, newScheduler(2)), lineage.Union("union", numbers(1, 100), bad, numbers(1, 100)))
	if len(got) != 100 || !errors.Is(err, failure) {
		t.Errorf("got %d values, %v", len(got), err)
	}
}

func TestRetriedStreamRepeatsAndLosesNothing(t *testing.T) {
	final := func() *lineage.RDD[int] { return read(scatter(read(scatter(numbers(6, 40), 5)), 12)) }
	want, _ := drain(newJob(t, newScheduler(1)), final())
	for seed := range uint64(100) {
		scheduler := fragment.NewScheduler(fragment.Config{Threads: 1 + int(seed%3), Faults: faults.Random(seed, 0.5)})
		if got, err := drain(newJob(t, scheduler), final()); err != nil || len(got) != 240 || !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, %v", seed, got, err)
		}
	}
}

func TestRetryThatDivergesIsAnError(t *testing.T) {
	fickle := lineage.New(lineage.Node{Partitions: 1}, func(task *lineage.Task, _ int, emit func(int) error) error {
		if task.Attempt > 0 {
			return nil
		}
		return &lineage.TransientError{Err: errors.Join(numbers(1, 50).Compute(task, 0, emit), errors.New("flaky"))}
	})
	if got, err := drain(newJob(t, newScheduler(1)), fickle); err == nil {
		t.Errorf("got %d values and no error", len(got))
	}
}

func TestBriefStreamIsComputedAtOnceAndPastItsBound(t *testing.T) {
	brief := smallBuffer
	brief.Brief = true
	job := newJob(t, newScheduler(1))
	stream := fragment.NewStream(job, numbers(1, 100), brief)
	defer stream.Close()
	if held := job.Memory().Used(); held != 100*8 {
		t.Errorf("%d bytes are held", held)
	}
	for want := range 100 {
		if got, err := stream.Next(); got != want || err != nil {
			t.Fatal(got, err)
		}
	}
}
