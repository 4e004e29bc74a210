// Package activity lists a database's sessions and what each is doing, and lets one
// stop another. It is an engine part, not supported API.
package activity

import (
	"cmp"
	"math"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// State is what a session is doing, as pg_stat_activity spells it.
type State string

// The states.
const (
	Active                  State = "active"
	Idle                    State = "idle"
	IdleInTransaction       State = "idle in transaction"
	IdleInFailedTransaction State = "idle in transaction (aborted)"
)

// Status is a session at one moment. A time that does not apply is zero.
type Status struct {
	// ID is positive, and is what clients know as the process ID.
	ID                          int32
	User, Database, Application string
	// Role is the ID of the one that the client logged in as.
	Role uint64
	// Client is not valid for a session inside the process.
	Client netip.AddrPort
	State  State
	// Query is the text that runs, or that ran last.
	Query                                                   string
	SessionStart, TransactionStart, QueryStart, StateChange time.Time
}

// Registry holds the open sessions. The zero value is empty. It is safe for concurrent use.
type Registry struct {
	mu      sync.Mutex
	entries map[int32]*Entry
	lastID  int32
}

// Entry is one session's place in a registry.
type Entry struct {
	id        int32
	terminate func()

	mu     sync.Mutex
	status Status
	// cancel is nil unless the session is active.
	cancel func()
}

// Add registers an idle session and gives it an ID. Terminate, unless it is nil, ends the session.
func (r *Registry) Add(status Status, terminate func()) *Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.entries == nil {
		r.entries = map[int32]*Entry{}
	}
	for taken := true; taken; _, taken = r.entries[r.lastID] {
		r.lastID = r.lastID%math.MaxInt32 + 1
	}
	now := time.Now()
	status.ID, status.State, status.SessionStart, status.StateChange = r.lastID, Idle, now, now
	entry := &Entry{id: status.ID, terminate: terminate, status: status}
	r.entries[entry.id] = entry
	return entry
}

// Remove forgets a session.
func (r *Registry) Remove(entry *Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.entries, entry.id)
}

// List returns every session in order of ID.
func (r *Registry) List() []Status {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := make([]Status, 0, len(r.entries))
	for _, entry := range r.entries {
		entry.mu.Lock()
		list = append(list, entry.status)
		entry.mu.Unlock()
	}
	slices.SortFunc(list, func(a, b Status) int { return cmp.Compare(a.ID, b.ID) })
	return list
}

// Cancel stops the statement, if any, that a session runs. It reports whether there is such a session.
func (r *Registry) Cancel(id int32) bool {
	entry := r.find(id)
	if entry == nil {
		return false
	}
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.cancel != nil {
		entry.cancel()
	}
	return true
}

// Terminate ends a session, and reports whether there is one that can be ended.
func (r *Registry) Terminate(id int32) bool {
	entry := r.find(id)
	if entry == nil || entry.terminate == nil {
		return false
	}
	entry.terminate()
	return true
}

func (r *Registry) find(id int32) *Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.entries[id]
}

// ID returns the session's number.
func (e *Entry) ID() int32 { return e.id }

// Work marks the session as running a query, which cancel stops.
func (e *Entry) Work(query string, transactionStart time.Time, cancel func()) {
	now := time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &e.status
	s.State, s.Query, s.TransactionStart, s.QueryStart, s.StateChange = Active, query, transactionStart, now, now
	e.cancel = cancel
}

// Rest marks the session as waiting for its client.
func (e *Entry) Rest(state State, transactionStart time.Time, application string) {
	now := time.Now()
	e.mu.Lock()
	defer e.mu.Unlock()
	s := &e.status
	s.State, s.TransactionStart, s.Application, s.StateChange = state, transactionStart, application, now
	e.cancel = nil
}
