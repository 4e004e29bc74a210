package catalog

import (
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Sequence is the definition of a sequence.
type Sequence struct {
	// Bits is the size of its type.
	Bits      int   `json:"bits"`
	Start     int64 `json:"start"`
	Increment int64 `json:"increment"`
	Min       int64 `json:"min"`
	Max       int64 `json:"max"`
	// Cache is only shown, since no number is ever set aside.
	Cache  int64 `json:"cache"`
	Cycles bool  `json:"cycles,omitempty"`
	// OwnedBy and Field, if set, are the table and the column with which it is dropped.
	OwnedBy    uint64 `json:"owned_by,omitempty"`
	Field      string `json:"field,omitempty"`
	IsIdentity bool   `json:"identity,omitempty"`
}

// Position is how far a sequence has come. Last is given next, unless it IsCalled.
type Position struct {
	Last     int64 `json:"last"`
	IsCalled bool  `json:"called,omitempty"`
}

// Counter is the one thing in a catalog that changes in place, whether or not a transaction commits. Each commit
// logs the counters that have moved, so no number that lasts in a row is given again after a crash.
type Counter struct {
	mu sync.Mutex
	at Position
}

// Position returns how far the counter has come.
func (c *Counter) Position() Position {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.at
}

// Restart gives a sequence a new counter, which a rollback takes away again.
func (t *Transaction) Restart(sequence *Relation, at Position) {
	restarted := *sequence
	restarted.Counter = &Counter{at: at}
	t.Reshape(&restarted, func(*Definition) {})
}

// SetPosition moves a sequence's counter. Any goroutine may call it, and Advance.
func (t *Transaction) SetPosition(sequence *Relation, at Position) {
	c := sequence.Counter
	c.mu.Lock()
	c.at = at
	c.mu.Unlock()
	t.moved(sequence)
}

// Advance takes from 1 to n numbers, which lie the sequence's Increment apart.
func (t *Transaction) Advance(sequence *Relation, n int) (first int64, taken int, err error) {
	s, c := sequence.Sequence, sequence.Counter
	limit, restart, step, end := s.Max, s.Min, uint64(s.Increment), "maximum"
	room := func(from int64) uint64 { return uint64(limit - from) }
	if s.Increment < 0 {
		limit, restart, step, end = s.Min, s.Max, -step, "minimum"
		room = func(from int64) uint64 { return uint64(from - limit) }
	}
	defer t.moved(sequence)
	c.mu.Lock()
	defer c.mu.Unlock()
	switch first = c.at.Last; {
	case !c.at.IsCalled:
	case first >= s.Min && first <= s.Max && room(first) >= step:
		first += s.Increment
	case s.Cycles:
		first = restart
	default:
		return 0, 0, sqlerr.New(sqlerr.SequenceLimitExceeded, "nextval: reached %s value of sequence \"%s\" (%d)",
			end, sequence.Name.Name, limit)
	}
	taken = int(min(uint64(n-1), room(first)/step)) + 1
	c.at = Position{Last: first + int64(taken-1)*s.Increment, IsCalled: true}
	return first, taken, nil
}

func (t *Transaction) moved(sequence *Relation) {
	t.hasCounted.Store(true)
	t.store.noteMoved(sequence.ID)
}

func (s *Store) noteMoved(ids ...uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range ids {
		s.moved[id] = true
	}
}

// takeMoved returns the sequences whose counters have moved since the last call.
func (s *Store) takeMoved() []uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer clear(s.moved)
	return slices.Collect(maps.Keys(s.moved))
}
