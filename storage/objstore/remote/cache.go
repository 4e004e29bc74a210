package remote

import (
	"cmp"
	"container/list"
	"slices"
	"sort"
	"sync"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/objstore"
)

// cache keeps fetched bytes under their object's version, so it cannot be stale. Whoever needs the memory takes it
// back. It is safe for concurrent use.
type cache struct {
	account *memory.Account
	limit   int64

	mu sync.Mutex
	// objects has each one's entries in order. None lies within another.
	objects map[objstore.Object][]*entry
	recent  list.List
	used    int64
}

type entry struct {
	*extent
	object  objstore.Object
	element *list.Element
	release func()
}

func newCache(account *memory.Account) *cache {
	account = cmp.Or(account, memory.NewAccount(0))
	limit := memory.RemoteData.Of(cmp.Or(account.Limit(), memory.DefaultLimit()))
	return &cache{account: account, limit: limit, objects: map[objstore.Object][]*entry{}}
}

// after returns the place of an object's first entry that starts after an offset.
func (c *cache) after(object objstore.Object, offset int64) ([]*entry, int) {
	entries := c.objects[object]
	return entries, sort.Search(len(entries), func(i int) bool { return entries[i].First > offset })
}

func (c *cache) find(object objstore.Object, offset int64) *extent {
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, i := c.after(object, offset)
	if i == 0 || !entries[i-1].has(offset) {
		return nil
	}
	c.recent.MoveToFront(entries[i-1].element)
	return entries[i-1].extent
}

func (c *cache) add(object objstore.Object, e *extent) {
	reservation := c.account.Reserve("fetched bytes")
	defer reservation.Release()
	if !reservation.TryCache(int64(len(e.data))) {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entries, i := c.after(object, e.First)
	if c.objects == nil || i > 0 && entries[i-1].End >= e.End {
		return
	}
	for _, old := range slices.Clone(entries[max(i-1, 0):]) {
		if old.First >= e.First && old.End <= e.End {
			c.drop(old)
		}
	}
	added := &entry{extent: e, object: object}
	entries, i = c.after(object, e.First)
	c.objects[object], added.element = slices.Insert(entries, i, added), c.recent.PushFront(added)
	added.release = reservation.Cache(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drop(added)
	})
	for c.used += int64(len(e.data)); c.used > c.limit; {
		c.drop(c.recent.Back().Value.(*entry))
	}
}

func (c *cache) drop(e *entry) {
	if e.element == nil {
		return
	}
	c.recent.Remove(e.element)
	e.element, c.used = nil, c.used-int64(len(e.data))
	e.release()
	entries, i := c.after(e.object, e.First)
	if c.objects[e.object] = slices.Delete(entries, i-1, i); len(entries) == 1 {
		delete(c.objects, e.object)
	}
}

// clear empties the cache for good.
func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.recent.Len() > 0 {
		c.drop(c.recent.Back().Value.(*entry))
	}
	c.objects = nil
}
