package web

import (
	"net/http"
	"runtime"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/stagecut/stagecut/fragment/history"
)

// metrics counts each entry as it ends.
func metrics(h *history.History) http.Handler {
	registry := prometheus.NewRegistry()
	add := promauto.With(prometheus.WrapRegistererWithPrefix("stagecut_", registry))
	gauge := func(name, help string, read func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(read()) })
	}
	gauge("queries_running", "Statements and RDD jobs that are running.", func() int64 { return int64(h.Running()) })
	gauge("threads", "Tasks that may compute at once.", func() int64 { return int64(h.Scheduler().Threads()) })
	gauge("memory_reserved_bytes", "Memory that counts against the limit.", h.Scheduler().Memory().Used)
	gauge("goroutines", "Goroutines in the process.", func() int64 { return int64(runtime.NumGoroutine()) })

	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	tasks := counter("tasks_total", "Attempts at tasks.")
	retries := counter("task_retries_total", "Tasks that failed and ran again.")
	computed := counter("task_seconds_total", "Time in which tasks computed.")
	shuffled := counter("shuffle_written_bytes_total", "Bytes written to shuffles.")
	spilled := counter("spilled_bytes_total", "Bytes spilled to disk.")
	queries := add.NewCounterVec(prometheus.CounterOpts{Name: "queries_total",
		Help: "Statements and RDD jobs that have ended."}, []string{"state"})
	for _, state := range []history.State{
		history.Finished, history.Closed, history.Cancelled, history.Failed, history.RolledBack,
	} {
		queries.WithLabelValues(string(state))
	}
	durations := add.NewHistogram(prometheus.HistogramOpts{
		Name: "query_duration_seconds", Help: "Time from start to last row.",
		Buckets: []float64{0.001, 0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600},
	})
	h.Observe(func(e *history.Entry) {
		queries.WithLabelValues(string(e.State)).Inc()
		durations.Observe(e.Duration().Seconds())
		tasks.Add(float64(e.Totals.Tasks))
		retries.Add(float64(e.Totals.Retried))
		computed.Add(e.Totals.TaskTime.Seconds())
		shuffled.Add(float64(e.Totals.Shuffled))
		spilled.Add(float64(e.Totals.Spilled))
	})
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}
