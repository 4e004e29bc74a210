package parquet

import (
	"bytes"
	"container/list"
	"sync"

	"github.com/zeebo/xxh3"
)

// decodedRatio is about how much larger a footer gets when it is decoded and summarized.
const decodedRatio = 6

// Cache keeps decoded footers, and the statistics drawn from them, up to a size.
// It is safe for concurrent use.
//
// A footer is found by its own bytes, since reading them costs little beside
// decoding them. So the cache cannot go stale, even when a file is replaced by
// one of the same size and modification time.
type Cache struct {
	mutex       sync.Mutex
	limit, used int64
	entries     map[cacheKey]*list.Element
	recent      list.List // of *cacheEntry, the latest first
}

type cacheKey struct {
	digest   xxh3.Uint128
	fileSize int64
	path     string
}

type cacheEntry struct {
	key    cacheKey
	data   []byte
	footer *footer
}

func (e *cacheEntry) size() int64 { return decodedRatio * int64(len(e.data)) }

// NewCache returns a cache that holds about that many bytes.
func NewCache(bytes int64) *Cache {
	return &Cache{limit: bytes, entries: map[cacheKey]*list.Element{}}
}

// byPath returns the footer that was decoded with a path, or nil.
func (c *Cache) byPath(path string) *footer {
	if c != nil && path != "" {
		if entry := c.find(cacheKey{path: path}); entry != nil {
			return entry.footer
		}
	}
	return nil
}

// decode returns the footer that data holds. It keeps no reference to data. Path is empty unless the file never
// changes.
func (c *Cache) decode(data []byte, fileSize int64, path string) (*footer, error) {
	if c == nil {
		return parseFooter(bytes.Clone(data), fileSize)
	}
	key := cacheKey{path: path}
	if path == "" {
		key = cacheKey{digest: xxh3.Hash128(data), fileSize: fileSize}
	}
	if entry := c.find(key); entry != nil && bytes.Equal(entry.data, data) {
		return entry.footer, nil
	}
	data = bytes.Clone(data)
	decoded, err := parseFooter(data, fileSize)
	if err == nil {
		c.add(&cacheEntry{key, data, decoded})
	}
	return decoded, err
}

func (c *Cache) find(key cacheKey) *cacheEntry {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	element := c.entries[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(*cacheEntry)
}

func (c *Cache) add(entry *cacheEntry) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries[entry.key] != nil || entry.size() > c.limit {
		return
	}
	c.entries[entry.key] = c.recent.PushFront(entry)
	for c.used += entry.size(); c.used > c.limit; {
		oldest := c.recent.Remove(c.recent.Back()).(*cacheEntry)
		delete(c.entries, oldest.key)
		c.used -= oldest.size()
	}
}
