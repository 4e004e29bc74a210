package storage

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Sink is where a plan's rows go: a table, or files. Nobody sees them until it is
// committed, after every task has succeeded. It serves one run of one statement.
type Sink interface {
	// String says what happens to the rows, as EXPLAIN shows it.
	String() string
	// Bucketed tells how the sink divides rows. It finds each row's bucket itself, but makes fewer
	// files if the rows of one bucket arrive in one task.
	Bucketed
	// Write takes all the rows of one partition. Partitions are written at once, and one may be
	// written again: only its last call counts.
	Write(write Write, rows vector.Rows) error

	// Open comes before any Write. A plan that is only explained is not opened.
	Open() error
	// Commit makes the rows seen, and returns their number.
	Commit(ctx context.Context) (rows int64, err error)
	// Close gives up whatever was not committed. It is called even if Open failed.
	Close()
}

// Write is one task's writing of one partition.
type Write struct {
	Partition int
	Memory    *memory.Account
	// Checkpoint fails if the task must stop. A sink calls it in long work between batches.
	Checkpoint func() error
}

// Written keeps what a sink made of each partition. It is safe for concurrent use.
type Written[T any] struct {
	mu          sync.Mutex
	byPartition map[int]T
}

// Set records a partition's output, in place of an earlier attempt's.
func (w *Written[T]) Set(partition int, output T) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byPartition == nil {
		w.byPartition = map[int]T{}
	}
	w.byPartition[partition] = output
}

// InOrder returns the outputs by partition, once no task runs.
func (w *Written[T]) InOrder() (outputs []T) {
	for _, partition := range slices.Sorted(maps.Keys(w.byPartition)) {
		outputs = append(outputs, w.byPartition[partition])
	}
	return outputs
}

// NullViolation is the error for a NULL in a column that is NOT NULL.
func NullViolation(table, column string) *sqlerr.Error {
	return sqlerr.New(sqlerr.NotNullViolation,
		"null value in column \"%s\" of relation \"%s\" violates not-null constraint", column, table)
}

// Sorted is a sink that may want its rows in order.
type Sorted interface {
	// SortColumns returns the columns to sort by, ascending, or nil.
	SortColumns() []int
}
