package memory

import (
	"container/list"
	"sync"
	"sync/atomic"
)

// caches are the reservations whose contents can be computed again, the oldest first.
type caches struct {
	account *Account
	mu      sync.Mutex
	drops   list.List // of func()
}

// allCached is the bytes of all caches in the process. They make no garbage.
var allCached atomic.Int64

// TryCache is Grow for what is only kept to save work, and reports whether there is room for that.
func (r *Reservation) TryCache(bytes int64) bool {
	root := r.account.root
	return (root.Limit() == 0 || root.Used()+bytes <= root.Limit()-keptFromCaches.Of(root.Limit())) &&
		r.Grow(bytes) == nil
}

// Cache moves the reservation's bytes to the caches, where they stay until release is called.
// Whoever is short of memory calls drop, which should call release unless the contents are being read.
func (r *Reservation) Cache(drop func()) (release func()) {
	c, bytes := &r.account.root.caches, r.bytes
	r.Release()
	c.account.add(bytes)
	allCached.Add(bytes)
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.drops.PushBack(drop)
	return func() {
		c.account.add(-bytes)
		allCached.Add(-bytes)
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drops.Remove(entry)
	}
}

// Cached returns the bytes of all caches under the account's root.
func (a *Account) Cached() int64 { return a.root.caches.account.Used() }

// evictTo drops caches until a root uses at most so many bytes, and reports whether it does.
func (a *Account) evictTo(bytes int64) bool {
	if a.Used() <= bytes || a.Cached() == 0 {
		return a.Used() <= bytes
	}
	var drops []func()
	a.caches.mu.Lock()
	for entry := a.caches.drops.Front(); entry != nil; entry = entry.Next() {
		drops = append(drops, entry.Value.(func()))
	}
	a.caches.mu.Unlock()
	for _, drop := range drops {
		if drop(); a.Used() <= bytes {
			return true
		}
	}
	return false
}
