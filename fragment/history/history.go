// Package history remembers the statements and RDD jobs that run, and those that ran
// lately, for the web page and for progress on a terminal. It is an engine part, not supported API.
//
// A task only counts the rows of each batch. While a job runs, a reader asks the job itself how
// it stands. When it ends it is asked once more, and only that answer is kept: numbers and
// text, which hold no lineage or shuffle alive.
package history

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stagecut/stagecut/fragment"
)

// History is the records of one scheduler. It is safe for concurrent use.
type History struct {
	scheduler *fragment.Scheduler
	began     time.Time
	on        atomic.Bool

	mu        sync.Mutex
	lastID    int64
	running   map[int64]*Record
	observers []func(*Entry)
	// Statements that run no stage have a recentEntries of their own, or a
	// driver's BEGINs and health checks would push out every real query.
	staged, plain recentEntries
	// What those two push out goes to the first of these that wants it.
	notable []notableEntries
}

// New returns a history that records nothing until it is enabled.
func New(scheduler *fragment.Scheduler) *History {
	return &History{
		scheduler: scheduler, began: time.Now(), running: map[int64]*Record{},
		staged: recentEntries{maxEntries: 200, maxBytes: 32 << 20},
		plain:  recentEntries{maxEntries: 50, maxBytes: 1 << 20},
		// Each degree of slowness has its own, so that many that are a little slow cannot push out the slowest.
		notable: []notableEntries{
			keeping(lasting(10 * time.Second)), keeping(lasting(time.Second)),
			keeping(func(e *Entry) bool { return e.State.IsTrouble() && len(e.Stages) > 0 }),
			keeping(func(e *Entry) bool { return e.State.IsTrouble() }),
			keeping(lasting(100 * time.Millisecond)),
		},
	}
}

// Began tells this history from that of an earlier process, whose entries had the same IDs.
func (h *History) Began() time.Time { return h.began }

// Scheduler returns the scheduler whose work is recorded.
func (h *History) Scheduler() *fragment.Scheduler { return h.scheduler }

// Enable starts recording.
func (h *History) Enable() { h.on.Store(true) }

// Enabled reports whether anything is recorded.
func (h *History) Enabled() bool { return h.on.Load() }

// Observe has each entry given to observe as it ends.
func (h *History) Observe(observe func(*Entry)) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.observers = append(h.observers, observe)
}

// Begin opens a record, which the caller must end. It returns nil unless the history is enabled.
func (h *History) Begin(origin Origin) *Record {
	if !h.Enabled() {
		return nil
	}
	origin.Text = Shorten(origin.Text, maxText)
	r := &Record{
		history: h, entry: Entry{Origin: origin, Start: time.Now(), State: Running, Threads: h.scheduler.Threads()},
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.lastID++
	r.entry.ID, h.running[h.lastID] = h.lastID, r
	return r
}

func (h *History) shelve(entry *Entry) {
	h.mu.Lock()
	delete(h.running, entry.ID)
	if len(entry.Stages) > 0 || entry.Remote != nil {
		h.staged.add(entry, h.keepIfNotable)
	} else {
		h.plain.add(entry, h.keepIfNotable)
	}
	observers := h.observers
	h.mu.Unlock()
	for _, observe := range observers {
		observe(entry)
	}
}

func (h *History) keepIfNotable(entry *Entry) {
	for i := range h.notable {
		if kept := &h.notable[i]; kept.wants(entry) {
			kept.add(entry, func(*Entry) {})
			return
		}
	}
}

// ended returns all that is kept. The caller holds the mutex.
func (h *History) ended() []*Entry {
	all := slices.Concat(h.staged.entries, h.plain.entries)
	for i := range h.notable {
		all = append(all, h.notable[i].entries...)
	}
	return all
}

// List returns what runs and what has ended, each newest first. Entries must not be changed.
func (h *History) List() (running, ended []*Entry) {
	h.mu.Lock()
	records := make([]*Record, 0, len(h.running))
	for _, r := range h.running {
		records = append(records, r)
	}
	ended = h.ended()
	h.mu.Unlock()
	for _, r := range records {
		running = append(running, r.Entry())
	}
	newestFirst := func(a, b *Entry) int { return int(b.ID - a.ID) }
	slices.SortFunc(running, newestFirst)
	slices.SortFunc(ended, newestFirst)
	return running, ended
}

// Running returns the number of open records.
func (h *History) Running() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.running)
}

// Find returns an entry, or nil if there is none or it has been forgotten.
func (h *History) Find(id int64) *Entry {
	h.mu.Lock()
	r, ended := h.running[id], h.ended()
	h.mu.Unlock()
	if r != nil {
		return r.Entry()
	}
	if i := slices.IndexFunc(ended, func(e *Entry) bool { return e.ID == id }); i >= 0 {
		return ended[i]
	}
	return nil
}

// recentEntries holds the latest entries, oldest first. The newest stays whatever its size.
type recentEntries struct {
	maxEntries, maxBytes int
	entries              []*Entry
	bytes                int
}

func (s *recentEntries) add(entry *Entry, pushedOut func(*Entry)) {
	s.entries, s.bytes = append(s.entries, entry), s.bytes+entry.bytes()
	for len(s.entries) > s.maxEntries || s.bytes > s.maxBytes && len(s.entries) > 1 {
		s.bytes -= s.entries[0].bytes()
		pushedOut(s.entries[0])
		s.entries[0], s.entries = nil, s.entries[1:]
	}
}

// notableEntries holds the latest entries of a kind that is worth keeping longer.
type notableEntries struct {
	recentEntries
	wants func(*Entry) bool
}

func keeping(wants func(*Entry) bool) notableEntries {
	return notableEntries{recentEntries{maxEntries: 50, maxBytes: 8 << 20}, wants}
}

func lasting(least time.Duration) func(*Entry) bool {
	return func(e *Entry) bool { return e.Duration() >= least }
}
