package rdd

import (
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// The functions below join the API to the engine. They are engine parts, not supported API.

// NewContextOn returns a context whose jobs run on a history's scheduler, and are entered in it.
func NewContextOn(jobs *history.History) *Context {
	return &Context{scheduler: jobs.Scheduler(), history: jobs, codecs: codec.NewRegistry()}
}

// HistoryOf returns the history in which a context's jobs are entered.
func HistoryOf(c *Context) *history.History { return c.history }

// FromLineage gives lineage the typed API. The API keeps the values that source emits, so they must stay
// valid. It hashes keys in its own way, so source must have no partitioner.
func FromLineage[T any](c *Context, source *lineage.RDD[T]) *RDD[T] {
	return &RDD[T]{context: c, lineage: source}
}
