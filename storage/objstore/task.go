package objstore

import (
	"cmp"
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Task is whom a remote store works for. Each field may be nil.
type Task struct {
	// Block gives the task's thread slot up while wait runs.
	Block func(wait func()) error
	// Memory is charged for the bytes that wait to be read.
	Memory *memory.Account
	Usage  *Usage
}

// Usage counts requests, and the bytes that they fetched.
type Usage struct{ Requests, Bytes atomic.Int64 }

type taskKey struct{}

// WithTask returns a context under which stores work for a task.
func WithTask(ctx context.Context, task Task) context.Context {
	return context.WithValue(ctx, taskKey{}, task)
}

// TaskOf returns the task of a context, or the zero Task.
func TaskOf(ctx context.Context) Task {
	task, _ := ctx.Value(taskKey{}).(Task)
	return task
}

// Wait runs a function that takes no CPU, and must return once the task's context ends.
func (t Task) Wait(wait func()) error {
	if t.Block == nil {
		wait()
		return nil
	}
	return t.Block(wait)
}

// Count notes a request.
func (t Task) Count(bytes int64) {
	if t.Usage != nil {
		t.Usage.Requests.Add(1)
		t.Usage.Bytes.Add(bytes)
	}
}

// remoteWidth is how many requests one caller has under way. Their time is nearly all waiting.
const remoteWidth = 64

// Each does work on n files at once, and returns the error of the first that fails. Those that are remote are waited
// for without a thread slot.
func Each(ctx context.Context, n int, areRemote bool, work func(ctx context.Context, i int) error) error {
	task := TaskOf(ctx)
	if n <= 1 || !areRemote && task.Block != nil {
		for i := range n {
			if err := cmp.Or(ctx.Err(), work(ctx, i)); err != nil {
				return err
			}
		}
		return nil
	}
	width, errs := runtime.GOMAXPROCS(0), make([]error, n)
	if areRemote {
		width = remoteWidth
	}
	var next atomic.Int64
	var workers sync.WaitGroup
	apart := WithTask(ctx, Task{Usage: task.Usage})
	try := func(i int) (err error) {
		defer sqlerr.Contain(&err) // Nothing else would keep a panic here from ending the process.
		return work(apart, i)
	}
	for range min(width, n) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(n) && ctx.Err() == nil; i = next.Add(1) - 1 {
				if errs[i] = try(int(i)); errs[i] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	return cmp.Or(task.Wait(workers.Wait), ctx.Err(), cmp.Or(errs...))
}
