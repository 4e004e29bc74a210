package memory

import "github.com/stagecut/stagecut/internal/sqlerr"

// maxLease is what an allocator takes at a time under a large limit.
const maxLease = 64 << 10

// Allocator is what one holder's vectors and hash tables grow through. They charge it before they grow, and
// it leases memory from its account in chunks, so that most charges touch nothing shared. One goroutine
// uses it at a time. A nil allocator counts nothing.
type Allocator struct {
	leased *Reservation
	chunk  int64
	// used is what was charged and what was reported, and kept the most that TryKeep has agreed to.
	used, reported, kept int64
}

// NewAllocator returns an allocator that leases into an empty reservation.
func NewAllocator(leased *Reservation) *Allocator {
	return &Allocator{leased: leased, chunk: min(lease.Of(leased.account.Limit()), maxLease)}
}

// Charge counts bytes that are about to be taken or, if negative, were given up. If the limit does not afford
// them it raises 53200; see [sqlerr.Catch].
func (a *Allocator) Charge(bytes int64) {
	if a == nil {
		return
	}
	if err := a.use(a.used + bytes); err != nil {
		sqlerr.Raise(err)
	}
}

func (a *Allocator) use(bytes int64) error {
	if spare := a.leased.bytes - bytes; spare < 0 || spare > 2*a.chunk {
		if err := a.leased.Resize(max(bytes, 0) + a.chunk); err != nil {
			return err
		}
	}
	a.used = bytes
	return nil
}

// Report sets how much the holder has beside what it charges, such as the states of aggregates.
func (a *Allocator) Report(bytes int64) error {
	err := a.use(a.used + bytes - a.reported)
	if err == nil {
		a.reported = bytes
	}
	return err
}

// TryKeep is Report for a holder that can spill, and reports whether it need not.
func (a *Allocator) TryKeep(reported int64) bool {
	total := a.used + reported - a.reported
	if total > a.kept && !a.leased.account.mayKeep(total, reported-a.reported) || a.Report(reported) != nil {
		return false
	}
	a.kept = total
	return true
}

// Release gives everything back. Nothing that was charged to the allocator may grow afterwards.
func (a *Allocator) Release() {
	a.leased.Release()
	a.used, a.reported, a.kept = 0, 0, 0
}

// Used returns the bytes that are counted.
func (a *Allocator) Used() int64 {
	if a == nil {
		return 0
	}
	return a.used
}

// Rewind forgets all that was charged since Used gave some bytes, which must have become garbage.
func (a *Allocator) Rewind(used int64) {
	if a != nil {
		_ = a.use(min(used, a.used)) // Shrinking cannot fail.
	}
}
