package column

import (
	"cmp"
	"container/list"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Hot keeps in memory the chunks of unchanging files that are read more than once. Whoever needs the memory takes it
// back. A new chunk displaces only those that have gone unused since its own last use, so scanning a table that is too
// large keeps part of it, where plain LRU would keep nothing useful. It is safe for concurrent use.
type Hot struct {
	account *memory.Account
	limit   int64

	mutex sync.Mutex
	files map[string]*HotFile
	// recent lists the entries that have a chunk, the latest first. They hold used bytes.
	recent list.List
	used   int64
	// uses counts the chunks that have been asked for.
	uses int64
}

// HotFile is one file's part of a Hot.
type HotFile struct {
	hot *Hot
	// entries is nil once the file is forgotten.
	entries map[hotKey]*hotEntry
}

type hotKey struct {
	offset int64
	as     types.Type
}

type hotEntry struct {
	lastUse int64
	// These are nil unless the chunk is in memory.
	chunk   *hotChunk
	element *list.Element
	release func()
}

// NewHot returns an empty cache that counts in an account.
func NewHot(account *memory.Account) *Hot {
	limit := memory.HotData.Of(cmp.Or(account.Limit(), memory.DefaultLimit()))
	return &Hot{account: account, limit: limit, files: map[string]*HotFile{}}
}

// File returns the part for a path. It is nil if h is.
func (h *Hot) File(path string) *HotFile {
	if h == nil {
		return nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.files[path] == nil {
		h.files[path] = &HotFile{hot: h, entries: map[hotKey]*hotEntry{}}
	}
	return h.files[path]
}

// Forget drops all of a file.
func (h *Hot) Forget(path string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.forget(path)
}

// Clear drops every file.
func (h *Hot) Clear() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for path := range h.files {
		h.forget(path)
	}
}

func (h *Hot) forget(path string) {
	if file := h.files[path]; file != nil {
		for _, entry := range file.entries {
			h.drop(entry)
		}
		file.entries = nil
		delete(h.files, path)
	}
}

func (h *Hot) drop(entry *hotEntry) {
	if entry.chunk != nil {
		entry.release()
		h.recent.Remove(entry.element)
		h.used -= entry.chunk.bytes
		entry.chunk, entry.element, entry.release = nil, nil, nil
	}
}

// chunk returns the chunk that a reader has just started, or nil if the reader is to go on with the file.
func (file *HotFile) chunk(f *Flat, group *meta.RowGroup) (*hotChunk, error) {
	chunk := &group.Chunks[f.leaf.Index]
	return file.keep(hotKey{chunk.Start, f.converter.to}, chunk.UncompressedSize, func() (*hotChunk, error) {
		made, err := f.warm(group.Rows)
		return made, cmp.Or(err, f.startCold(group))
	})
}

// bloom returns the bytes of a Bloom filter, or nil if they are to be read from the file. The receiver may be nil.
func (file *HotFile) bloom(source *Source, at meta.Extent) []byte {
	if file == nil {
		return nil
	}
	kept, _ := file.keep(hotKey{offset: at.Offset}, at.Size, func() (*hotChunk, error) {
		return &hotChunk{bloom: source.readIndex(at), bytes: at.Size}, nil
	})
	return cmp.Or(kept, new(hotChunk)).bloom
}

// keep returns what lies under a key. If that is about so many bytes and is worth keeping, it has it made.
func (file *HotFile) keep(key hotKey, bytes int64, warm func() (*hotChunk, error)) (*hotChunk, error) {
	h := file.hot
	entry, found, isWanted := file.use(key, bytes)
	if !isWanted {
		return found, nil
	}
	reservation := h.account.Reserve("hot data")
	defer reservation.Release()
	if !reservation.TryCache(bytes) {
		return nil, nil
	}
	made, err := warm()
	if err != nil {
		return nil, err
	}
	if reservation.Release(); !reservation.TryCache(made.bytes) {
		return made, nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if entry.chunk == nil && file.entries != nil {
		entry.chunk, entry.element, h.used = made, h.recent.PushFront(entry), h.used+made.bytes
		entry.release = reservation.Cache(func() {
			h.mutex.Lock()
			defer h.mutex.Unlock()
			h.drop(entry)
		})
	}
	return made, nil
}

// use notes that a chunk of about so many bytes is read. If it is not found, isWanted says whether to keep it.
func (file *HotFile) use(key hotKey, bytes int64) (entry *hotEntry, found *hotChunk, isWanted bool) {
	h := file.hot
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.uses++; file.entries == nil {
		return nil, nil, false
	}
	if entry = file.entries[key]; entry == nil {
		file.entries[key] = &hotEntry{lastUse: h.uses}
		return nil, nil, false
	}
	before := entry.lastUse
	if entry.lastUse = h.uses; entry.chunk != nil {
		h.recent.MoveToFront(entry.element)
		return entry, entry.chunk, false
	}
	for h.used+bytes > h.limit && h.recent.Len() > 0 && h.recent.Back().Value.(*hotEntry).lastUse < before {
		h.drop(h.recent.Back().Value.(*hotEntry))
	}
	return entry, nil, h.used+bytes <= h.limit
}
