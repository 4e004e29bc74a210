// Package memory counts the bytes that queries hold.
//
// Accounts form a tree: the process has one, each job a child of it, each
// stage a child of that, so every account knows the use and the peak of everything beneath it.
//
// Vectors and hash tables grow through an [Allocator], which charges them first. What keeps memory of
// another kind holds a [Reservation]. The arbiter in arbiter.go answers both, and decides who spills.
package memory

import (
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Account is a running total of reserved bytes. It is safe for concurrent use.
type Account struct {
	parent, root *Account
	// job is the account, at or above this one, that [Account.ForJob] made, or nil.
	job        *Account
	used, peak atomic.Int64
	// stored is the part of used that is shuffle blocks.
	stored atomic.Int64
	// shed is a job's.
	shed atomic.Pointer[func() bool]
	// The rest is a root's. Its child jobs is the parent of every job's account.
	limit  atomic.Int64
	jobs   *Account
	caches caches
	forced bool
}

// NewAccount returns a root account. A limit of 0 means none.
func NewAccount(limit int64) *Account {
	a := &Account{}
	a.limit.Store(limit)
	a.root = a
	a.jobs, a.caches.account = a.Child(), a.Child()
	return a
}

// Child returns an account whose bytes also count in a.
func (a *Account) Child() *Account { return &Account{parent: a, root: a.root, job: a.job} }

// ForJob returns the account of a new job. A job that would fit if it were alone may
// overdraw the limit, and its scheduler must then get memory back from the others. One that
// would not is asked to shed some, and goes on only if it reports that it is doing so.
func (a *Account) ForJob(shed func() bool) *Account {
	job := a.root.jobs.Child()
	job.job = job
	job.shed.Store(&shed)
	return job
}

// EndJob lets go of the job, whose shuffle output may outlive it in this account.
func (a *Account) EndJob() { a.shed.Store(nil) }

// Used returns the bytes reserved now.
func (a *Account) Used() int64 { return a.used.Load() }

// Peak returns the most bytes that were ever reserved at once.
func (a *Account) Peak() int64 { return a.peak.Load() }

// Stored returns the part of Used that is shuffle blocks.
func (a *Account) Stored() int64 { return a.stored.Load() }

// add changes the total of a and its ancestors.
func (a *Account) add(delta int64) {
	for ; a != nil; a = a.parent {
		used := a.used.Add(delta)
		for peak := a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
			peak = a.peak.Load()
		}
	}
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

// Resize sets the reserved size. If there is no way to find that much, it fails and changes nothing.
func (r *Reservation) Resize(bytes int64) error {
	if bytes == r.bytes {
		return nil
	}
	if bytes > r.bytes && !r.account.affords(bytes-r.bytes) {
		return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s needs %d more bytes", r.holder, bytes-r.bytes).
			WithHint("Raise --memory-limit.")
	}
	r.account.add(bytes - r.bytes)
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
	r.store(-r.stored)
	r.bytes = 0
}

func (r *Reservation) store(delta int64) {
	r.stored += delta
	for a := r.account; a != nil && delta != 0; a = a.parent {
		a.stored.Add(delta)
	}
}
