package memory

// The arbiter answers two questions. A holder that cannot spill asks whether the limit affords it more.
// One that can asks whether it may keep what it has, and is refused well short of the limit. Its share is
// measured against what is still free, so one holder alone gets much, and many together leave some over.

// affords reports whether a may have more bytes.
func (a *Account) affords(bytes int64) bool {
	root := a.root
	if root.Limit() == 0 || root.evictTo(root.Limit()-bytes) {
		return true
	}
	if a.job == nil {
		return root.tables()+bytes <= root.Limit()
	}
	fits := func() bool {
		limit := root.Limit()
		return root.tables()+a.job.Used()+bytes <= limit && root.Used()+bytes <= limit+overdraft.Of(limit)
	}
	// A task that ends meanwhile can make a first look wrong, and leave the job nothing to shed.
	shed := a.job.shed.Load()
	return fits() || shed != nil && root.tables()+bytes <= root.Limit() && (*shed)() || fits()
}

// tables returns what a root holds for tables in memory, which are all that never gives way.
func (a *Account) tables() int64 { return a.Used() - a.jobs.Used() - a.Cached() }

// mayKeep reports whether a holder that can spill may have so many bytes, of which some are not yet counted.
// As much again must stay free, since growing doubles it. Caches are dropped only if that is enough.
func (a *Account) mayKeep(bytes, uncounted int64) bool {
	root := a.root
	if root.forced || root.Limit() == 0 || bytes <= spillFloor.Of(root.Limit()) {
		return !root.forced
	}
	mostUsed := root.Limit() - keptForBuffers.Of(root.Limit()) - bytes - uncounted
	return root.Used()-root.Cached() <= mostUsed && root.evictTo(mostUsed)
}

// Limit returns the limit of the account's root, or 0 if there is none.
func (a *Account) Limit() int64 { return a.root.limit.Load() }

// SetLimit changes it. What is held beyond a lower one spills, or is evicted, as more is asked for.
func (a *Account) SetLimit(limit int64) {
	a.root.limit.Store(limit)
	boundHeap(limit)
}

// ForceSpills refuses all that can spill, however much is free. Tests call it before the account is used.
func (a *Account) ForceSpills() { a.root.forced = true }

// TryResize is Resize for an operator that can spill, and reports whether it need not.
func (r *Reservation) TryResize(bytes int64) bool {
	return (bytes <= r.bytes || r.account.mayKeep(bytes, bytes-r.bytes)) && r.Resize(bytes) == nil
}

// TryStore is Grow for a shuffle block, and reports whether it may stay in memory. Once
// kept, a block stays until its reservation is released, so all blocks together hold at most
// half of what is free, which is a third of the limit.
func (r *Reservation) TryStore(bytes int64) bool {
	root := r.account.root
	if root.forced || root.Limit() > 0 && root.stored.Load()+bytes > (root.Limit()-root.Used())/2 ||
		r.Grow(bytes) != nil {
		return false
	}
	r.store(bytes)
	return true
}
