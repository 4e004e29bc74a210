// Package memory counts the bytes that queries hold.
//
// Accounts form a tree: the process has one, each job a child of it, each
// stage a child of that. Whatever keeps rows beyond one batch holds a
// [Reservation] and resizes it as it grows, so every account knows the use and
// the peak of everything beneath it.
package memory

import (
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Account is a running total of reserved bytes. It is safe for concurrent use.
type Account struct {
	parent, root *Account
	limit        int64
	used, peak   atomic.Int64
	// Only a root has these: the part of used that is shuffle blocks, and whether all that can spill must.
	stored atomic.Int64
	forced bool
}

// NewAccount returns a root account. A limit of 0 means none.
func NewAccount(limit int64) *Account {
	a := &Account{limit: limit}
	a.root = a
	return a
}

// Child returns an account whose bytes also count in a.
func (a *Account) Child() *Account { return &Account{parent: a, root: a.root} }

// Used returns the bytes reserved now.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most bytes that were ever reserved at once.
func (a *Account) Peak() int64 { return a.peak.Load() }

// add changes the total of a and its ancestors, or of none if one would pass its limit.
func (a *Account) add(delta int64) bool {
	if a == nil {
		return true
	}
	used := a.used.Add(delta)
	if (delta > 0 && a.limit > 0 && used > a.limit) || !a.parent.add(delta) {
		a.used.Add(-delta)
		return false
	}
	for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
		peak = a.peak.Load()
	}
	return true
}

// Reservation is one holder's share of an account. One goroutine uses it at a time.
type Reservation struct {
	account *Account
	holder  string
	bytes   int64
	// stored is the part of bytes that came from TryStore.
	stored int64
}

// Reserve starts an empty reservation. The holder's name appears in errors.
func (a *Account) Reserve(holder string) *Reservation {
	return &Reservation{account: a, holder: holder}
}

// Resize sets the reserved size. If that passes a limit it fails and changes nothing.
func (r *Reservation) Resize(bytes int64) error {
	if bytes != r.bytes && !r.account.add(bytes-r.bytes) {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s needs %d more bytes", r.holder, bytes-r.bytes).
			WithHint("Raise --memory-limit.")
	}
	r.bytes = bytes
	return nil
}

// Grow adds to the reserved size.
func (r *Reservation) Grow(bytes int64) error { return r.Resize(r.bytes + bytes) }

// Bytes returns the reserved size.
func (r *Reservation) Bytes() int64 { return r.bytes }

// Release gives everything back. The reservation may be used again.
func (r *Reservation) Release() {
	r.account.add(-r.bytes)
	r.account.root.stored.Add(-r.stored)
	r.bytes, r.stored = 0, 0
}
