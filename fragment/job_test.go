package fragment_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd/lineage"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// numbers counts up from 0, with each values in a partition.
func numbers(partitions, each int) *lineage.RDD[int] {
	return lineage.New(lineage.Node{Name: "numbers", Partitions: partitions},
		func(_ *lineage.Task, partition int, emit func(int) error) error {
			for i := range each {
				if err := emit(partition*each + i); err != nil {
					return err
				}
			}
			return nil
		})
}

func scatter(parent *lineage.RDD[int], buckets int) *lineage.ShuffleOf[int] {
	return lineage.NewShuffle(parent.Node, exchange.Hash, buckets,
		func(task *lineage.Task, partition int, out *exchange.Output[int]) error {
			return parent.Compute(task, partition, func(i int) error {
				return out.Add(i%buckets, i, exchange.Size{Rows: 1, Bytes: 8})
			})
		})
}

func read(shuffle *lineage.ShuffleOf[int]) *lineage.RDD[int] {
	node := lineage.Node{Name: "read", Partitions: shuffle.Buckets, Dependencies: []lineage.Dependency{shuffle}}
	return lineage.New(node, func(task *lineage.Task, partition int, emit func(int) error) error {
		return shuffle.Read(task, shuffle.Bucket(partition), emit)
	})
}

func newScheduler(threads int) *fragment.Scheduler {
	return fragment.NewScheduler(fragment.Config{Threads: threads})
}

func newJob(t *testing.T, scheduler *fragment.Scheduler) *fragment.Job {
	job := scheduler.NewJob(t.Context())
	t.Cleanup(job.Close)
	return job
}

func runTasks(job *fragment.Job, partitions int, run func(*lineage.Task) error) error {
	return job.Run(&lineage.Node{Partitions: partitions}, nil, run)
}

func spin(task *lineage.Task) error {
	for {
		if err := task.Checkpoint(); err != nil {
			return err
		}
		runtime.Gosched()
	}
}

func TestCutGivesEachShuffleOneStage(t *testing.T) {
	shared := scatter(numbers(3, 1), 2)
	final := lineage.Union("union", read(scatter(read(shared), 4)), read(shared), read(shared))
	job := newJob(t, newScheduler(2))
	if _, err := drain(job, final); err != nil {
		t.Fatal(err)
	}
	var got []string
	for i, stage := range fragment.Cut(final.Node) {
		var parents []int
		for _, parent := range stage.Parents {
			parents = append(parents, parent.ID)
		}
		got = append(got, fmt.Sprint(stage.ID, " ", stage.Kind(), " ", stage.Final.Partitions, parents))
		if ran, _ := job.Metrics().Stage(stage.Output); ran.ID != i || !slices.Equal(ran.Parents, parents) ||
			len(ran.Tasks) != stage.Final.Partitions {
			t.Errorf("stage %d ran as %+v", i, ran)
		}
	}
	if want := []string{"0 ShuffleMapStage 3 []", "1 ShuffleMapStage 2 [0]",
		"2 ResultStage 8 [1 0]"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestSlotsBoundAllJobsTogether(t *testing.T) {
	scheduler := newScheduler(3)
	var running atomic.Int64
	var jobs sync.WaitGroup
	for range 4 {
		job := newJob(t, scheduler)
		jobs.Go(func() {
			err := runTasks(job, 50, func(task *lineage.Task) error {
				for range 5 {
					if running.Add(1) > 3 {
						return errors.New("more tasks than slots")
					}
					runtime.Gosched()
					running.Add(-1)
					if err := task.Block(runtime.Gosched); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
}

func TestChosenPartitionsStartInOrder(t *testing.T) {
	var order []int
	err := newJob(t, newScheduler(1)).Run(&lineage.Node{Partitions: 9}, []int{7, 2, 4}, func(task *lineage.Task) error {
		order = append(order, task.Partition)
		return nil
	})
	if err != nil || !slices.Equal(order, []int{2, 4, 7}) {
		t.Errorf("got %v, %v", order, err)
	}
}

func TestEndlessJobTakesTurnsAndIsCancelled(t *testing.T) {
	scheduler := newScheduler(2)
	ctx, cancel := context.WithCancelCause(t.Context())
	heavy := scheduler.NewJob(ctx)
	defer heavy.Close()
	started, ended := make(chan struct{}, 100), make(chan error)
	go func() {
		ended <- runTasks(heavy, 100, func(task *lineage.Task) error {
			started <- struct{}{}
			return spin(task)
		})
	}()
	<-started
	<-started
	if got, err := drain(newJob(t, scheduler), read(scatter(numbers(3, 2), 2))); err != nil || len(got) != 6 {
		t.Errorf("the short job gave %v, %v", got, err)
	}
	cause := errors.New("shutting down")
	cancel(cause)
	if err := <-ended; !errors.Is(err, context.Canceled) || !errors.Is(err, cause) || len(started) != 0 {
		t.Errorf("got %v, with %d more tasks started", err, len(started))
	}
}

func TestPanicFailsItsJobAlone(t *testing.T) {
	scheduler := newScheduler(2)
	for _, crash := range []func(){func() { panic("boom") }, runtime.Goexit} {
		err := runTasks(newJob(t, scheduler), 4, func(task *lineage.Task) error {
			if err := task.Reserve("test").Grow(100); err != nil {
				return err
			}
			if task.Partition == 1 {
				crash()
			}
			return spin(task)
		})
		if panicked, ok := errors.AsType[*lineage.PanicError](err); !ok || len(panicked.Stack) == 0 {
			t.Errorf("got %v", err)
		}
	}
	if _, err := drain(newJob(t, scheduler), numbers(4, 1)); err != nil || scheduler.Memory().Used() != 0 {
		t.Errorf("afterwards: %v, %d bytes reserved", err, scheduler.Memory().Used())
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	plain, sql := errors.New("plain"), sqlerr.New(sqlerr.InternalError, "sql")
	for failure, want := range map[error]int{
		plain: 1, sql: 1, &lineage.TransientError{Err: sql}: 1, &lineage.TransientError{Err: plain}: 4,
	} {
		attempts := 0
		err := runTasks(newJob(t, newScheduler(2)), 1, func(*lineage.Task) error {
			attempts++
			return failure
		})
		if !errors.Is(err, failure) || attempts != want {
			t.Errorf("%T: got %v after %d attempts", failure, err, attempts)
		}
	}
}

func TestSubmittedStagesRunTogetherAndOnce(t *testing.T) {
	scheduler := newScheduler(2)
	job := newJob(t, scheduler)
	release := make(chan struct{})
	slow := scatter(lineage.New(lineage.Node{Partitions: 1}, func(_ *lineage.Task, _ int, emit func(int) error) error {
		<-release
		return emit(9)
	}), 1)
	quick := scatter(numbers(3, 3), 2)
	job.Submit(slow.Shuffle)
	job.Submit(quick.Shuffle)
	for i, want := range []*lineage.Shuffle{quick.Shuffle, slow.Shuffle, nil} {
		if got, err := job.Await(); got != want || err != nil {
			t.Errorf("Await %d gave %v, %v", i, got, err)
		}
		if i == 0 {
			close(release)
		}
	}
	if size := quick.Size(quick.Bucket(0)); size != (exchange.Size{Rows: 5, Bytes: 40}) {
		t.Errorf("bucket 0 has %+v", size)
	}
	if got, err := drain(job,
		lineage.Union("union", read(quick), read(slow))); fmt.Sprint(got) != "[0 2 4 6 8 1 3 5 7 9]" {
		t.Errorf("got %v, %v", got, err)
	}
	written, _ := job.Metrics().Stage(quick.Shuffle)
	result, _ := job.Metrics().Stage(nil)
	if len(written.Tasks) != 3 || written.Rows != 9 || written.ShuffleWriteBytes != 72 || written.PeakMemory != 72 ||
		result.Rows != 10 || result.ShuffleReadBytes != 80 || result.Skew != 40.0/32 {
		t.Errorf("got %+v\nand %+v", written, result)
	}
	quick.Free()
	slow.Free()
	if used := scheduler.Memory().Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
}

func TestOnlyTheLostMapPartitionIsRecomputed(t *testing.T) {
	first := scatter(numbers(4, 5), 3)
	second := scatter(read(first), 2)
	job := newJob(t, fragment.NewScheduler(fragment.Config{Threads: 1,
		Faults: func(stage *fragment.Stage, partition, attempt int) fragment.Fault {
			if stage.Output == nil && partition == 1 && attempt == 0 {
				first.Drop(3)
				second.Drop(1)
			}
			return fragment.Fault{}
		}}))
	if got, err := drain(job, read(second)); len(got) != 20 || err != nil {
		t.Fatalf("got %v, %v", got, err)
	}
	var got [][3]int
	for _, stage := range job.Metrics() {
		got = append(got, [3]int{len(stage.Tasks), stage.Recomputed, stage.Retried})
	}
	if want := [][3]int{{5, 1, 0}, {4, 1, 0}, {3, 0, 1}}; !slices.Equal(got, want) {
		t.Errorf("tasks, recomputed and retried: got %v, want %v", got, want)
	}
}

func TestSharedValueIsBuiltOnceWithHelp(t *testing.T) {
	scheduler := newScheduler(2)
	var shared lineage.Shared[int]
	get := func(build func(*lineage.Task, lineage.Parallel) (int, error)) error {
		job := scheduler.NewJob(t.Context())
		defer job.Close()
		return runTasks(job, 20, func(task *lineage.Task) error {
			value, err := shared.Get(task, func(parallel lineage.Parallel) (int, error) {
				return build(task, parallel)
			})
			if err == nil && value != 42 {
				return fmt.Errorf("got %d", value)
			}
			return err
		})
	}
	for _, build := range []func(*lineage.Task, lineage.Parallel) (int, error){
		func(*lineage.Task, lineage.Parallel) (int, error) { panic("in the build") },
		func(_ *lineage.Task, parallel lineage.Parallel) (int, error) {
			return 0, parallel(8, func(*lineage.Task, int) error { panic("in a step") })
		},
	} {
		if err := get(build); !errors.As(err, new(*lineage.PanicError)) {
			t.Errorf("got %v", err)
		}
	}

	builds := 0
	err := get(func(task *lineage.Task, parallel lineage.Parallel) (int, error) {
		builds++
		// Neither item can end until the other has begun, so a second task must help.
		var both sync.WaitGroup
		both.Add(2)
		return 42, errors.Join(task.ReserveForJob("test").Grow(100), parallel(2, func(*lineage.Task, int) error {
			both.Done()
			both.Wait()
			return nil
		}))
	})
	if err != nil || builds != 1 || scheduler.Memory().Used() != 0 {
		t.Errorf("%v after %d builds, with %d bytes reserved", err, builds, scheduler.Memory().Used())
	}
}
