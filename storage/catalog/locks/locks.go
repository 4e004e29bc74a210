// Package locks lets transactions claim tables, or parts of them, and wait for each other. It knows of a claim only
// whether it conflicts with another. It is an engine part, not supported API.
package locks

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Manager has the claims on one store's tables. It is safe for concurrent use.
type Manager[Claim any] struct {
	conflict func(held, wanted Claim) bool

	mu sync.Mutex
	// byTable has each table's requests, granted or not, in order of arrival.
	byTable map[uint64][]*request[Claim]
	// released is closed, and replaced, when a request ends.
	released chan struct{}
}

// Owner is one transaction's claims. The zero value has none.
type Owner[Claim any] struct {
	held    []*request[Claim]
	waiting *request[Claim]
}

type request[Claim any] struct {
	owner *Owner[Claim]
	table uint64
	claim Claim
}

// New returns a manager without claims.
func New[Claim any](conflict func(held, wanted Claim) bool) *Manager[Claim] {
	return &Manager[Claim]{conflict: conflict, byTable: map[uint64][]*request[Claim]{}}
}

// Wait says how long a claim may be waited for.
type Wait struct {
	Context context.Context
	// Timeout is 0 for no limit.
	Timeout time.Duration
	// Refusal, if not nil, is the error to give in place of waiting.
	Refusal error
}

// Acquire adds a claim, once no other owner's conflicts with it. If guard is not nil, the caller holds it. It is let go
// while Acquire waits.
func (m *Manager[Claim]) Acquire(o *Owner[Claim], table uint64, claim Claim, wait Wait, guard sync.Locker) (
	waited bool, err error,
) {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := &request[Claim]{o, table, claim}
	o.waiting, m.byTable[table] = r, append(m.byTable[table], r)
	var timeout <-chan time.Time
	for err == nil && len(m.blockers(r)) > 0 {
		if !waited && wait.Timeout > 0 {
			timeout = time.After(wait.Timeout)
		}
		if waited, err = true, wait.Refusal; err == nil && m.waitsFor(r, o, map[*Owner[Claim]]bool{}) {
			err = sqlerr.New(sqlerr.DeadlockDetected, "deadlock detected")
		} else if err == nil {
			err = m.sleep(wait.Context, timeout, guard)
		}
	}
	if o.waiting = nil; err != nil {
		m.remove(r)
	} else {
		o.held = append(o.held, r)
	}
	return waited, err
}

func (m *Manager[Claim]) sleep(ctx context.Context, timeout <-chan time.Time, guard sync.Locker) error {
	if m.released == nil {
		m.released = make(chan struct{})
	}
	released := m.released
	m.mu.Unlock()
	defer m.mu.Lock()
	if guard != nil {
		guard.Unlock()
		defer guard.Lock()
	}
	select {
	case <-released:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-timeout:
		return sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")
	}
}

// blockers returns the owners that a request must wait for. It also queues behind earlier requests, so that
// those do not starve, unless its owner holds something that they may be waiting for.
func (m *Manager[Claim]) blockers(r *request[Claim]) (owners []*Owner[Claim]) {
	all := m.byTable[r.table]
	queues := !slices.ContainsFunc(all, func(other *request[Claim]) bool {
		return other.owner == r.owner && other != r
	})
	for _, other := range all {
		queues = queues && other != r
		if other.owner != r.owner && (queues || other != other.owner.waiting) && m.conflict(other.claim, r.claim) {
			owners = append(owners, other.owner)
		}
	}
	return owners
}

// waitsFor reports whether a request waits for an owner, directly or through others.
func (m *Manager[Claim]) waitsFor(r *request[Claim], o *Owner[Claim], seen map[*Owner[Claim]]bool) bool {
	return slices.ContainsFunc(m.blockers(r), func(blocker *Owner[Claim]) bool {
		isNew := !seen[blocker]
		seen[blocker] = true
		return blocker == o || isNew && blocker.waiting != nil && m.waitsFor(blocker.waiting, o, seen)
	})
}

// Others returns the claims that other owners hold on a table.
func (m *Manager[Claim]) Others(o *Owner[Claim], table uint64) (claims []Claim) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.byTable[table] {
		if r.owner != o && r != r.owner.waiting {
			claims = append(claims, r.claim)
		}
	}
	return claims
}

// Count returns how many claims the owner holds. Only its own goroutine may call this, or Holds.
func (o *Owner[Claim]) Count() int { return len(o.held) }

// Holds reports whether the owner has a claim on a table that passes a test.
func (o *Owner[Claim]) Holds(table uint64, test func(Claim) bool) bool {
	return slices.ContainsFunc(o.held, func(r *request[Claim]) bool { return r.table == table && test(r.claim) })
}

// HoldsAny is Holds for any table.
func (o *Owner[Claim]) HoldsAny(test func(Claim) bool) bool {
	return slices.ContainsFunc(o.held, func(r *request[Claim]) bool { return test(r.claim) })
}

// Release ends all but an owner's first so many claims.
func (m *Manager[Claim]) Release(o *Owner[Claim], keep int) {
	if len(o.held) <= keep {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range o.held[keep:] {
		m.remove(r)
	}
	o.held = slices.Delete(o.held, keep, len(o.held))
}

func (m *Manager[Claim]) remove(r *request[Claim]) {
	rest := slices.DeleteFunc(m.byTable[r.table], func(other *request[Claim]) bool { return other == r })
	if m.byTable[r.table] = rest; len(rest) == 0 {
		delete(m.byTable, r.table)
	}
	if m.released != nil {
		close(m.released)
		m.released = nil
	}
}
