// Package rddbridge joins the engine to the typed Go API without adding to that API.
package rddbridge

import (
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/rddbridge/hook"
	"github.com/stagecut/stagecut/rdd"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// NewContext returns a context whose jobs share a scheduler's slots and memory.
func NewContext(scheduler *fragment.Scheduler) *rdd.Context {
	return RecordedIn(history.New(scheduler))
}

// RecordedIn returns a context whose jobs run on a history's scheduler, and are entered in it.
func RecordedIn(h *history.History) *rdd.Context { return hook.NewContext(h).(*rdd.Context) }

// History returns the history in which a context's jobs are entered.
func History(c *rdd.Context) *history.History { return hook.History(c) }

// Wrap gives a lineage RDD the typed API. That API keeps the values that it is
// given, so source must emit ones that stay valid, and it must have no
// partitioner, since the API hashes keys in its own way.
func Wrap[T any](context *rdd.Context, source *lineage.RDD[T]) *rdd.RDD[T] {
	wrapped := new(rdd.RDD[T])
	hook.Bind(wrapped, context, source)
	return wrapped
}
