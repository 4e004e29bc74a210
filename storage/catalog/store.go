package catalog

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/resource/memory"
)

const (
	// PublicID is the ID of [PublicSchema].
	PublicID = 1
	// firstTempID keeps the IDs of temporary relations apart from all others.
	firstTempID = 1 << 40
)

var lastTempID atomic.Uint64

// Store is the committed catalog. It is safe for concurrent use.
type Store struct {
	medium  medium
	account *memory.Account
	lastID  *atomic.Uint64

	// committing is held for a whole commit, and mu only briefly, so readers never wait for a disk.
	committing sync.Mutex
	mu         sync.Mutex
	current    *state
	version    uint64
	// readers counts the open transactions by the version that they see.
	readers map[uint64]int
	// retired parts have left the current state, but some reader may see them.
	retired []*Part
}

func newStore(m medium, account *memory.Account, initial *state, lastID uint64) *Store {
	s := &Store{medium: m, account: account, current: initial, version: 1, readers: map[uint64]int{},
		lastID: new(atomic.Uint64)}
	s.lastID.Store(lastID)
	for part := range initial.parts() {
		part.born = s.version
	}
	return s
}

// InMemory returns an empty store whose rows count in account.
func InMemory(account *memory.Account) *Store {
	return newStore(inMemory{account}, account, newState(PublicSchema, PublicID), PublicID)
}

// Temporary returns an empty store in memory whose one schema is [TempSchema].
// Its IDs differ from those of every other store.
func Temporary(account *memory.Account) *Store {
	lastTempID.CompareAndSwap(0, firstTempID)
	s := newStore(inMemory{account}, account, newState(TempSchema, firstTempID), 0)
	s.lastID = &lastTempID
	return s
}

// Close releases the store's memory and its lock. Every transaction must have ended.
func (s *Store) Close() error {
	for part := range s.current.parts() {
		if part.reserved != nil {
			s.medium.free(part)
		}
	}
	return s.medium.close()
}

// Has reports whether a relation with that ID is committed.
func (s *Store) Has(id uint64) bool { return s.latest().byID(id) != nil }

// latest returns the current state, whose parts may be freed at any moment.
func (s *Store) latest() *state {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// pin returns the current state, whose parts stay until unpin.
func (s *Store) pin() (*state, uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.readers[s.version]++
	return s.current, s.version
}

func (s *Store) unpin(version uint64) {
	var unseen []*Part
	s.mu.Lock()
	if s.readers[version]--; s.readers[version] == 0 {
		delete(s.readers, version)
		s.retired = slices.DeleteFunc(s.retired, func(part *Part) bool {
			if s.isSeen(part) {
				return false
			}
			unseen = append(unseen, part)
			return true
		})
	}
	s.mu.Unlock()
	for _, part := range unseen {
		s.medium.free(part)
	}
}

func (s *Store) isSeen(part *Part) bool {
	for version := range s.readers {
		if part.born <= version && version < part.died {
			return true
		}
	}
	return false
}

// isShared reports, during a commit, whether another transaction is open.
func (s *Store) isShared() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	const committerPins = 2 // Its own snapshot, and the state that it merges into.
	open := 0
	for _, readers := range s.readers {
		open += readers
	}
	return open > committerPins
}

// publish makes next the current state. The caller holds s.committing.
func (s *Store) publish(next *state) {
	before, after := s.current.parts(), next.parts()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = next
	s.version++
	for part := range after {
		if !before[part] {
			part.born = s.version
		}
	}
	for part := range before {
		if !after[part] {
			part.died = s.version
			s.retired = append(s.retired, part)
		}
	}
}
