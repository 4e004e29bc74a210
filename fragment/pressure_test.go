package fragment_test

import (
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd/lineage"
)

const limit = 1 << 20

func limitedScheduler(threads int) *fragment.Scheduler {
	return fragment.NewScheduler(fragment.Config{Threads: threads, Memory: memory.NewAccount(limit)})
}

// hoard is a task that cannot spill. It grows to a part of the limit over several turns.
func hoard(percent int) func(*lineage.Task) error {
	return func(task *lineage.Task) error {
		reservation := task.Reserve("hoard")
		for range percent {
			if err := reservation.Grow(limit / 100); err != nil {
				return err
			}
			for start := time.Now(); time.Since(start) < 100*time.Microsecond; {
				runtime.Gosched()
			}
			if err := task.Checkpoint(); err != nil {
				return err
			}
		}
		return nil
	}
}

func TestJobsThatFitAloneFitTogether(t *testing.T) {
	scheduler := limitedScheduler(2)
	var clients sync.WaitGroup
	for client := range 16 {
		clients.Go(func() {
			job := scheduler.NewJob(t.Context())
			defer job.Close()
			if err := runTasks(job, 3, hoard(15+5*client)); err != nil {
				t.Error(err)
			}
		})
	}
	clients.Wait()
	if used := scheduler.Memory().Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
}

func TestJobRunsFewerTasksToFit(t *testing.T) {
	scheduler := limitedScheduler(4)
	if err := runTasks(newJob(t, scheduler), 8, hoard(70)); err != nil {
		t.Error(err)
	}
	if err := runTasks(newJob(t, scheduler), 8, hoard(110)); err == nil || sqlerr.From(err).Code != sqlerr.OutOfMemory {
		t.Errorf("got %v", err)
	}
}

func TestBriefStreamNeedsNoSlot(t *testing.T) {
	scheduler := newScheduler(1)
	started, release := make(chan struct{}), make(chan struct{})
	var hog sync.WaitGroup
	defer hog.Wait()
	defer close(release)
	job := newJob(t, scheduler)
	hog.Go(func() {
		_ = runTasks(job, 1, func(*lineage.Task) error {
			close(started)
			<-release
			return nil
		})
	})
	<-started
	brief := smallBuffer
	brief.Brief = true
	stream := fragment.NewStream(newJob(t, scheduler), numbers(1, 1), brief)
	defer stream.Close()
	if _, err := stream.Next(); err != nil {
		t.Error(err)
	}
}
