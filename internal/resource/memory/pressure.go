package memory

// Holders that can spill ask before they grow, and are refused well short of the limit.
// The rest is for those that cannot, such as scans. Each share is measured against what
// is still free, so one holder alone gets much, and many together leave some over.
const (
	// reserveDivisor gives the part of the limit that is not offered to operators.
	reserveDivisor = 8
	// floorDivisor gives the part that an operator may have anyway, so that it spills in pieces of some size.
	floorDivisor = 128
	// storedDivisor gives the part of what is free that all shuffle blocks together may hold.
	storedDivisor = 2
)

// Limit returns the limit of the account's root, or 0 if there is none.
func (a *Account) Limit() int64 { return a.root.limit }

// ForceSpills refuses all that can spill, however much is free. Tests call it before the account is used.
func (a *Account) ForceSpills() { a.root.forced = true }

// TryResize is Resize for an operator that can spill, and reports whether it need not.
func (r *Reservation) TryResize(bytes int64) bool {
	root := r.account.root
	if bytes > r.bytes {
		// As much as the holder then has must stay free. Caches are dropped only if that is enough.
		most := root.limit - root.limit/reserveDivisor - bytes - (bytes - r.bytes)
		if root.forced || root.limit > 0 && bytes > root.limit/floorDivisor && (root.Used()-root.Cached() > most || !root.evictTo(most)) {
			return false
		}
	}
	return r.Resize(bytes) == nil
}

// TryStore is Grow for a shuffle block, and reports whether it may stay in memory. Once
// kept, a block stays until its reservation is released, so blocks get the smaller share.
func (r *Reservation) TryStore(bytes int64) bool {
	root := r.account.root
	if root.forced || root.limit > 0 && root.stored.Load()+bytes > (root.limit-root.Used())/storedDivisor || r.Grow(bytes) != nil {
		return false
	}
	r.store(bytes)
	return true
}
