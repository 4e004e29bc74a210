package fragment

import (
	"slices"
	"time"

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

	// Tasks has every ended attempt, in the order in which they ended.
	Tasks []TaskMetrics
	// Retried counts attempts that failed and were queued again, and Recomputed
	// those that rebuilt lost shuffle output or a lost cached partition.
	Retried, Recomputed int
	// WallTime runs from the first task's start to the last one's end. TaskTime adds them all up.
	WallTime, TaskTime time.Duration

	Rows, ShuffleWriteBytes, ShuffleReadBytes, SpillBytes, PeakMemory int64
	// Skew is the largest partition over the median one: by shuffle bytes read,
	// broadcasts aside, or by rows if there are none. It is 0 for an empty stage.
	Skew float64
}

// TaskMetrics is one attempt at one partition.
type TaskMetrics struct {
	Partition, Attempt int
	// Slot is the one in which the task started.
	Slot            int
	Start, End      time.Time
	Failed, Retried bool
	lineage.Counters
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

// Metrics returns a snapshot. It may be taken while the job runs, and after it is closed.
func (j *Job) Metrics() Metrics {
	j.scheduler.mu.Lock()
	metrics := make(Metrics, len(j.stages))
	for i, stage := range j.stages {
		m := &metrics[i]
		*m = StageMetrics{
			ID: stage.ID, Name: stage.Final.Name, Partitions: stage.Final.Partitions,
			Skipped:    !slices.ContainsFunc(stage.partitions, func(p partitionRun) bool { return p.scheduled || p.attempts > 0 }),
			Tasks:      slices.Clone(stage.ended),
			PeakMemory: stage.memory.Peak(),
		}
		if stage.Output != nil {
			m.Shuffle = stage.Output.ID
		}
		for _, parent := range stage.Parents {
			m.Parents = append(m.Parents, parent.ID)
		}
	}
	j.scheduler.mu.Unlock()
	for i := range metrics {
		metrics[i].summarize()
	}
	return metrics
}

func (m *StageMetrics) summarize() {
	if len(m.Tasks) == 0 {
		return
	}
	start, end := m.Tasks[0].Start, m.Tasks[0].End
	latest := map[int]lineage.Counters{}
	for _, task := range m.Tasks {
		if task.Start.Before(start) {
			start = task.Start
		}
		if task.End.After(end) {
			end = task.End
		}
		m.TaskTime += task.End.Sub(task.Start)
		if task.Recomputed {
			m.Recomputed++
		}
		if task.Retried {
			m.Retried++
		} else {
			latest[task.Partition] = task.Counters
		}
	}
	m.WallTime = end.Sub(start)

	var read, rows []int64
	for _, counters := range latest {
		m.Rows += counters.Rows
		m.ShuffleWriteBytes += counters.WrittenBytes
		m.ShuffleReadBytes += counters.ReadBytes
		m.SpillBytes += counters.SpillBytes
		read = append(read, counters.ReadBytes-counters.BroadcastBytes)
		rows = append(rows, counters.Rows)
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
