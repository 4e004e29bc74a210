package history

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/fragment"
)

func TestHistoryIsBounded(t *testing.T) {
	h := New(fragment.NewScheduler(fragment.Config{}))
	run := func(text string, stages int) {
		record := h.Begin(Origin{Text: text})
		record.Watch(func() []Stage {
			return []Stage{{Steps: []Step{{Detail: text}}}}[:stages]
		})
		record.End(0, nil)
	}
	run("before it is enabled", 1)
	h.Enable()
	run("a query", 1)
	for range 1000 {
		run("BEGIN", 0)
	}
	if _, ended := h.List(); len(ended) != h.plain.maxEntries+1 || h.Find(1).Text != "a query" || h.Find(2) != nil {
		t.Errorf("%d entries are kept", len(ended))
	}
	long := strings.Repeat("é", 1<<19)
	for range 100 {
		run(long, 1)
	}
	if _, ended := h.List(); len(h.staged.entries) > 32 || len(ended[0].Text) > maxText+len("…") || h.Running() != 0 {
		t.Errorf("%d large entries are kept, with texts of %d bytes", len(h.staged.entries), len(ended[0].Text))
	}
}

func TestSlowAndFailedAreKeptLonger(t *testing.T) {
	h := New(fragment.NewScheduler(fragment.Config{}))
	h.Enable()
	run := func(took time.Duration, stages int, err error) {
		record := h.Begin(Origin{})
		record.entry.Start = record.entry.Start.Add(-took)
		record.Watch(func() []Stage { return make([]Stage, stages) })
		record.End(0, err)
	}
	failure := errors.New("failure")
	run(time.Minute, 1, nil)
	run(2*time.Second, 0, nil)
	run(0, 1, failure)
	for range 1000 {
		run(0, 1, nil)
		run(0, 0, failure)
		run(200*time.Millisecond, 1, nil)
	}
	if _, ended := h.List(); h.Find(1) == nil || h.Find(2) == nil || h.Find(3) == nil || h.Find(4) != nil ||
		len(ended) > 500 {
		t.Errorf("%d are kept, and not the right ones", len(ended))
	}
}
