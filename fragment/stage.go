package fragment

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd/lineage"
)

const (
	// maxFailures is how often one task may fail for a passing reason before its job does.
	maxFailures = 4
	// maxLosses is how often one task may find its input lost. It is not the
	// task's fault, and one loss stops many readers, so the bound is generous.
	maxLosses = 32
	// startedPerSlot bounds a stage's started tasks, since a blocked one frees its slot for another.
	startedPerSlot = 2
)

// stageRun is the progress of a stage within one job.
type stageRun struct {
	*Stage
	run    func(*lineage.Task) error
	memory *memory.Account

	partitions []partitionRun
	pending    []int       // partitions to start, ascending
	workers    []*worker   // tasks that have begun and not ended
	waitsFor   []*stageRun // writers of the shuffles that pending tasks will read
	ended      []TaskMetrics
	releases   []func() // of what its tasks share
	// horizon is the first partition that may not start.
	horizon int
	// releasing says that releases are under way, so that no task may start.
	releasing bool
	// host, if not nil, takes the next task that starts, to run it without a new goroutine.
	host *func()
}

type partitionRun struct {
	scheduled                  bool // pending or started
	attempts, failures, losses int
}

func (r *stageRun) idle() bool { return len(r.pending) == 0 && len(r.workers) == 0 }

func (r *stageRun) canStart(limit int) bool {
	return len(r.pending) > 0 && r.pending[0] < r.horizon && len(r.workers) < limit && !r.releasing &&
		!slices.ContainsFunc(r.waitsFor, func(parent *stageRun) bool { return !parent.idle() })
}

// track returns the progress of a stage of the job's graph, and begins that of any new ones.
func (j *Job) track(stage *Stage) *stageRun {
	for _, added := range j.graph.stages[len(j.stages):] {
		run := &stageRun{Stage: added, memory: j.memory.Child(), horizon: math.MaxInt,
			partitions: make([]partitionRun, added.Final.Partitions)}
		if added.Output != nil {
			run.run = added.Output.Write
		}
		j.stages = append(j.stages, run)
	}
	return j.stages[stage.ID]
}

// require schedules the map tasks of a shuffle whose output is not held.
func (j *Job) require(shuffle *lineage.Shuffle) *stageRun {
	stage := j.track(j.graph.writer(shuffle))
	j.schedule(stage, shuffle.Missing())
	return stage
}

// schedule queues a stage's tasks, and before them whatever they need and is not held.
func (j *Job) schedule(stage *stageRun, partitions []int) {
	if j.err != nil {
		return
	}
	before := len(stage.pending)
	for _, p := range partitions {
		if !stage.partitions[p].scheduled {
			stage.partitions[p].scheduled = true
			stage.pending = append(stage.pending, p)
		}
	}
	if len(stage.pending) == before {
		return
	}
	slices.Sort(stage.pending)
	uncached := func(node *lineage.Node) bool { return node.Cache == nil || len(node.Cache.Missing()) > 0 }
	for _, shuffle := range inputs(stage.Final, uncached) {
		stage.waitFor(j.require(shuffle))
	}
}

func (r *stageRun) waitFor(parent *stageRun) {
	if !slices.Contains(r.waitsFor, parent) {
		r.waitsFor = append(r.waitsFor, parent)
	}
}

// retryable reports whether a task that ended with err could succeed if run again.
func retryable(err error) bool {
	if _, lost := errors.AsType[*lineage.LostError](err); lost {
		return true
	}
	_, transient := errors.AsType[*lineage.TransientError](err)
	_, sql := errors.AsType[*sqlerr.Error](err)
	return transient && !sql
}

// retry queues a failed task again, or fails the job.
func (j *Job) retry(stage *stageRun, partition int, err error) {
	if j.err != nil || !retryable(err) {
		j.fail(err)
		return
	}
	state := &stage.partitions[partition]
	if lost, ok := errors.AsType[*lineage.LostError](err); ok {
		state.losses++
		stage.waitFor(j.require(lost.Shuffle))
	} else if !errors.Is(err, lineage.ErrPreempted) {
		state.failures++
	}
	if state.failures == maxFailures || state.losses == maxLosses {
		j.fail(fmt.Errorf("stage %d, partition %d, failed %d times: %w", stage.ID, partition,
			state.failures+state.losses, err))
		return
	}
	j.schedule(stage, []int{partition})
}
