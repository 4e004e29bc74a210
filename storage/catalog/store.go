package catalog

import (
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/catalog/locks"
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
	locks   *locks.Manager[claim]
	// compacting lets one compaction run at a time, so that a part moves only once.
	compacting *semaphore.Weighted

	// committing is held for a whole commit, and mu only briefly, so readers never wait for a disk.
	// Either is enough to read current.
	committing sync.Mutex
	mu         sync.Mutex
	current    *State
	version    uint64
	// readers counts the open transactions by the version that they see.
	readers map[uint64]int
	// retired parts have left the current state, but some reader may see them.
	retired []*Part
	// moved has the sequences whose counters have moved since the last commit.
	moved map[uint64]bool
}

func newStore(m medium, account *memory.Account, initial *State, lastID uint64) *Store {
	s := &Store{
		medium: m, account: account, lastID: new(atomic.Uint64), locks: locks.New(claim.conflictsWith),
		compacting: semaphore.NewWeighted(1), readers: map[uint64]int{}, moved: map[uint64]bool{},
	}
	s.lastID.Store(lastID)
	s.replaceCurrent(initial, initial.partsSince(new(State)), nil)
	return s
}

// InMemory returns an empty store whose rows count in account.
func InMemory(account *memory.Account) *Store {
	return newStore(inMemory{account}, account, newState(PublicSchema, PublicID), PublicID)
}

// ForSession returns an empty store in memory whose one schema is [TempSchema].
// Its IDs differ from those of every other store.
func ForSession(account *memory.Account) *Store {
	lastTempID.CompareAndSwap(0, firstTempID)
	s := newStore(inMemory{account}, account, newState(TempSchema, firstTempID), 0)
	s.lastID = &lastTempID
	return s
}

// Close releases the store's memory and its lock. Every transaction must have ended.
func (s *Store) Close() error {
	if len(s.moved) > 0 {
		_ = s.Begin().publish(s.current) // Only numbers that no commit has used would be given again.
	}
	return s.medium.close(s.current, s.lastID.Load())
}

// Latest returns the current state, whose parts may be freed at any moment.
func (s *Store) Latest() *State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// pin returns the current state, whose parts stay until unpin.
func (s *Store) pin() (*State, uint64) {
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

func (s *Store) replaceCurrent(next *State, born, dead []*Part) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = next
	s.version++
	for _, part := range born {
		part.born = s.version
	}
	for _, part := range dead {
		part.died = s.version
	}
	s.retired = append(s.retired, dead...)
}
