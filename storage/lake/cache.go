package lake

import (
	"container/list"
	"sync"
)

// maxCachedFiles bounds how many files' entries a cache holds, at about a kilobyte each.
const maxCachedFiles = 200_000

// Cache keeps decoded metadata. The zero value is empty. It is safe for concurrent use.
type Cache[Key comparable, Value any] struct {
	mu      sync.Mutex
	entries map[Key]*list.Element
	recent  list.List
	files   int
}

type cached[Key comparable, Value any] struct {
	key   Key
	value Value
	files int
}

// Get returns what is kept under a key, or the zero Value.
func (c *Cache[Key, Value]) Get(key Key) (value Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if element := c.entries[key]; element != nil {
		c.recent.MoveToFront(element)
		value = element.Value.(cached[Key, Value]).value
	}
	return value
}

// Put keeps a value that describes so many files. The latest stays, however large.
func (c *Cache[Key, Value]) Put(key Key, value Value, files int) {
	const overhead = 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil {
		c.entries = map[Key]*list.Element{}
	}
	c.remove(c.entries[key])
	c.entries[key], c.files = c.recent.PushFront(cached[Key, Value]{key, value, files + overhead}),
		c.files+files+overhead
	for c.files > maxCachedFiles && c.recent.Len() > 1 {
		c.remove(c.recent.Back())
	}
}

func (c *Cache[Key, Value]) remove(element *list.Element) {
	if element != nil {
		old := c.recent.Remove(element).(cached[Key, Value])
		c.files -= old.files
		delete(c.entries, old.key)
	}
}
