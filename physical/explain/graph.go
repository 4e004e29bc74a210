package explain

import "github.com/stagecut/stagecut/fragment/history"

// Graph is a query's stages, parents before children and the ResultStage last.
type Graph struct {
	Stages []*Stage `json:"stages"`
	// Advice is nil unless it was asked for.
	Advice []history.Advice `json:"advice,omitzero"`
}

// Stage is the operators that run fused, as one task per partition.
type Stage struct {
	// ID is the stage's index in its Graph.
	ID         int    `json:"id"`
	Kind       string `json:"kind"`
	Partitions int    `json:"partitions"`
	Parents    []int  `json:"parents"`
	// KeyFilterParents are those of Parents whose rows the stage does not read. It waits
	// for them only so that its scans can skip rows.
	KeyFilterParents []int `json:"key_filter_parents,omitempty"`
	// Exchange is nil in the ResultStage.
	Exchange *Exchange `json:"exchange,omitempty"`
	// StageRun is nil unless the query has run.
	*StageRun
	Plan *Operator `json:"plan"`
	// RDDs begins with the one whose partitions the tasks compute.
	RDDs []RDD `json:"rdds"`
}

// Exchange is the cut that ends a ShuffleMapStage.
type Exchange struct {
	Kind       string   `json:"kind"`
	Keys       []string `json:"keys"`
	Partitions int      `json:"partitions"`
	Reason     string   `json:"reason"`
}

// StageRun is what a stage did.
type StageRun struct {
	// Tasks counts all attempts, Retried those that failed and ran again, and
	// Recomputed those that rebuilt lost output.
	Tasks      int `json:"tasks"`
	Retried    int `json:"retried_tasks"`
	Recomputed int `json:"recomputed_tasks"`
	// Millis runs from the first task's start to the last one's end. TaskMillis adds up the time in which they
	// computed.
	Millis            float64 `json:"time_ms"`
	TaskMillis        float64 `json:"task_time_ms"`
	LongestTaskMillis float64 `json:"longest_task_ms"`
	Rows              int64   `json:"rows"`
	ShuffleWriteBytes int64   `json:"shuffle_write_bytes"`
	ShuffleReadBytes  int64   `json:"shuffle_read_bytes"`
	SpillBytes        int64   `json:"spill_bytes"`
	PeakMemoryBytes   int64   `json:"peak_memory_bytes"`
	// Requests went to an object store, and gave FetchedBytes.
	Requests     int64 `json:"requests,omitempty"`
	FetchedBytes int64 `json:"fetched_bytes,omitempty"`
	// Skew is the largest partition over the median one.
	Skew float64 `json:"skew"`
}

// Operator is one step of a stage.
type Operator struct {
	Name   string `json:"operator"`
	Detail string `json:"detail,omitempty"`
	// From is the stage whose output the operator reads, or nil.
	From *int `json:"from_stage,omitempty"`
	// Narrow says why the operator needs no Exchange where one might be expected.
	Narrow string `json:"narrow,omitempty"`
	// Adapted says what adaptive execution changed.
	Adapted       string `json:"adapted,omitempty"`
	EstimatedRows int64  `json:"estimated_rows"`
	// OperatorRun is nil unless the operator was measured.
	*OperatorRun
	// Inputs are in the same stage.
	Inputs []*Operator `json:"inputs,omitempty"`
}

// OperatorRun is what an operator did, over all its tasks.
type OperatorRun struct {
	Rows int64 `json:"rows"`
	// Millis leaves out the time of the operator's inputs.
	Millis float64 `json:"time_ms"`
	// SkippedRows are those of a scan's table that bounds ruled out unread, of TableRows.
	SkippedRows int64 `json:"skipped_rows,omitempty"`
	TableRows   int64 `json:"table_rows,omitempty"`
}

// RDD is one node of the lineage.
type RDD struct {
	ID         int    `json:"id"`
	Name       string `json:"name"`
	Partitions int    `json:"partitions"`
	// Partitioner is the kind of rule that places its rows, if there is one.
	Partitioner  string       `json:"partitioner,omitempty"`
	Dependencies []Dependency `json:"dependencies,omitempty"`
}

// Dependency is an RDD's link to one parent.
type Dependency struct {
	Kind string `json:"kind"`
	RDD  int    `json:"rdd"`
	// Stage is the parent's if the dependency is wide, and otherwise nil.
	Stage *int `json:"stage,omitempty"`
}
