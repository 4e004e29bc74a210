package fragment

import (
	"slices"
	"time"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Metrics describes a job's stages, in order of ID. It keeps no shuffle alive.
type Metrics []StageMetrics

// StageMetrics is what one stage did. Rows and bytes count each partition's
// latest run that was not retried, so failures do not inflate them.
type StageMetrics struct {
	ID         int
	Name       string // of the stage's last RDD
	Shuffle    int64  // the ID of the shuffle that it writes; 0 in a ResultStage
	Parents    []int
	Partitions int
	// Skipped is set if the stage has had nothing to run, since its output was held or not needed.
	Skipped bool

	// Wanted counts the partitions that the job has asked for, and Done those of them that are computed.
	Wanted, Done int
	// Tasks has every ended attempt, in the order in which they ended, and Running the rest, without task.
	Tasks, Running []TaskMetrics
	// Buckets has the size of each partition of the shuffle that the stage writes.
	Buckets []exchange.Size
	// Retried counts attempts that failed and were queued again, and Recomputed
	// those that rebuilt lost shuffle output or a lost cached partition.
	Retried, Recomputed int
	// WallTime runs from the first task's start to the last one's end. TaskTime adds up
	// the time in which they held a slot, and so leaves out all waiting.
	WallTime, TaskTime time.Duration
	// LongestTask is the largest part of TaskTime.
	LongestTask time.Duration

	Rows, ShuffleWriteBytes, ShuffleReadBytes, SpillBytes, PeakMemory int64
	Requests, FetchedBytes                                            int64
	// InputRows takes in the tasks that still run.
	InputRows int64
	// Skew is the largest partition over the median one: by shuffle bytes read,
	// broadcasts aside, or by rows if there are none. It is 0 for an empty stage.
	Skew float64
}

// TaskMetrics is one attempt at one partition.
type TaskMetrics struct {
	Partition, Attempt int
	Start, End         time.Time
	// Turns are the times in which it computed, in the order of their ends.
	Turns           []Turn
	Failed, Retried bool
	// InputRows counts what it has taken from tables and shuffles, if their values are batches.
	InputRows int64
	lineage.Counters
}

func (w *worker) metrics(turns []Turn) TaskMetrics {
	return TaskMetrics{
		Partition: w.partition, Attempt: w.attempt, Start: w.began, End: time.Now(), Turns: turns,
		InputRows: w.input.Load(),
	}
}

// Computed returns the time for which the task held a slot.
func (t *TaskMetrics) Computed() (total time.Duration) {
	for _, turn := range t.Turns {
		total += turn.Held
	}
	return total
}

// Stage returns the stage that writes a shuffle or, given nil, the latest ResultStage.
func (m Metrics) Stage(shuffle *lineage.Shuffle) (StageMetrics, bool) {
	var id int64
	if shuffle != nil {
		id = shuffle.ID
	}
	for _, stage := range slices.Backward(m) {
		if stage.Shuffle == id {
			return stage, true
		}
	}
	return StageMetrics{}, false
}

// Stages returns the stages that the job has cut so far, in order of ID.
func (j *Job) Stages() []*Stage {
	j.scheduler.mu.Lock()
	defer j.scheduler.mu.Unlock()
	return slices.Clone(j.graph.stages)
}

// Metrics returns a snapshot. It may be taken while the job runs, and after it is closed.
func (j *Job) Metrics() Metrics {
	j.scheduler.mu.Lock()
	stages := j.stages
	metrics := make(Metrics, len(stages))
	for i, stage := range stages {
		m := &metrics[i]
		*m = StageMetrics{
			ID: stage.ID, Name: stage.Final.Name, Partitions: stage.Final.Partitions,
			Tasks: slices.Clip(stage.ended), PeakMemory: stage.memory.Peak(),
		}
		for _, p := range stage.partitions {
			if p.scheduled || p.attempts > 0 {
				m.Wanted++
			}
		}
		m.Skipped = m.Wanted == 0
		for _, w := range stage.workers {
			m.Running = append(m.Running, w.metrics(w.soFar()))
		}
		if stage.Output != nil {
			m.Shuffle = stage.Output.ID
		}
		for _, parent := range stage.Parents {
			m.Parents = append(m.Parents, parent.ID)
		}
	}
	j.scheduler.mu.Unlock()
	for i, stage := range stages {
		metrics[i].summarize()
		if shuffle := stage.Output; shuffle != nil {
			metrics[i].Buckets = make([]exchange.Size, shuffle.Buckets)
			for bucket := range shuffle.Buckets {
				metrics[i].Buckets[bucket] = shuffle.Size(shuffle.Bucket(bucket))
			}
		}
	}
	return metrics
}

func (m *StageMetrics) summarize() {
	var start, end time.Time
	for _, task := range slices.Concat(m.Tasks, m.Running) {
		if start.IsZero() || task.Start.Before(start) {
			start = task.Start
		}
		if task.End.After(end) {
			end = task.End
		}
		m.TaskTime, m.LongestTask = m.TaskTime+task.Computed(), max(m.LongestTask, task.Computed())
	}
	m.WallTime = end.Sub(start)

	latest := map[int]*TaskMetrics{}
	for i, task := range m.Tasks {
		if task.Recomputed {
			m.Recomputed++
		}
		if task.Retried {
			m.Retried++
		} else {
			latest[task.Partition] = &m.Tasks[i]
		}
	}
	for _, task := range m.Running {
		m.InputRows += task.InputRows
	}
	var read, rows []int64
	for _, task := range latest {
		if !task.Failed {
			m.Done++
		}
		m.Rows, m.InputRows = m.Rows+task.Rows, m.InputRows+task.InputRows
		m.ShuffleWriteBytes += task.WrittenBytes
		m.ShuffleReadBytes += task.ReadBytes
		m.SpillBytes += task.SpillBytes
		m.Requests, m.FetchedBytes = m.Requests+task.Requests, m.FetchedBytes+task.FetchedBytes
		read = append(read, task.ReadBytes-task.BroadcastBytes)
		rows = append(rows, task.Rows)
	}
	if m.Skew = skew(read); m.Skew == 0 {
		m.Skew = skew(rows)
	}
}

func skew(sizes []int64) float64 {
	if len(sizes) == 0 {
		return 0
	}
	slices.Sort(sizes)
	median := float64(sizes[(len(sizes)-1)/2]+sizes[len(sizes)/2]) / 2
	if median == 0 {
		// Most partitions are empty, so the mean stands in.
		for _, size := range sizes {
			median += float64(size) / float64(len(sizes))
		}
	}
	if median == 0 {
		return 0
	}
	return float64(sizes[len(sizes)-1]) / median
}
