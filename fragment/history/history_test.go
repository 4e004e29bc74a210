package history

import (
	"strings"
	"testing"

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
