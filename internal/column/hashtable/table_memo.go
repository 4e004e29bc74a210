package hashtable

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const (
	maxMemoEntries = 1 << 16
	// memoRest is how many batches pass before keys that did not fit are looked at again.
	memoRest = 64
)

// memo stands in front of a Table whose keys each have few values: dictionary codes,
// booleans, or integers in a small range. The keys become the digits of one number,
// which indexes an array of ids, so only a combination's first rows are ever hashed.
type memo struct {
	digits []digit
	// ids holds each combination's id plus one.
	ids  []int32
	rest int

	numbers, missed, missedIDs []int32
	missedKeys                 *vector.Batch
}

// digit is the domain of one key. Its last value stands for NULL.
type digit struct {
	dict   *vector.Vector
	bounds bounds
	radix  int
}

// insert does the table's Insert, unless the keys have too many combinations.
func (m *memo) insert(t *Table, keys []*vector.Vector, ids []int32) bool {
	if m.rest > 0 {
		m.rest--
		return false
	}
	if !m.fit(keys) {
		m.digits, m.rest = nil, memoRest
		return false
	}
	m.numbers = vector.Resize(m.numbers, len(ids))
	clear(m.numbers)
	for i, key := range keys {
		m.digits[i].appendTo(m.numbers, key)
	}
	var misses int32
	for row, number := range m.numbers {
		id := m.ids[number] - 1
		ids[row] = id
		misses |= id
	}
	if misses < 0 {
		m.learn(t, keys, ids)
	}
	return true
}

// learn hashes the rows whose combination is not in the array yet.
func (m *memo) learn(t *Table, keys []*vector.Vector, ids []int32) {
	m.missed = m.missed[:0]
	for row, id := range ids {
		if id == Missing {
			m.missed = append(m.missed, int32(row))
		}
	}
	if m.missedKeys == nil {
		m.missedKeys = vector.NewBatch(t.keys.Types())
	}
	m.missedKeys.Gather(&vector.Batch{Columns: keys}, m.missed)
	m.missedIDs = vector.Resize(m.missedIDs, len(m.missed))
	t.search(m.missedKeys.Columns, m.missedIDs, true)
	for i, row := range m.missed {
		ids[row], m.ids[m.numbers[row]] = m.missedIDs[i], m.missedIDs[i]+1
	}
}

// fit makes the digits cover a batch's keys, and forgets all ids if that changes one.
func (m *memo) fit(keys []*vector.Vector) bool {
	for len(m.digits) < len(keys) {
		m.digits = append(m.digits, digit{bounds: noBounds})
	}
	changed, entries := false, 1
	for i, key := range keys {
		next := digit{dict: key.Dict, bounds: noBounds}
		switch {
		case key.Dict != nil:
			next.radix = key.Dict.Len + 1
		case key.Layout() == types.Bools:
			next.radix = 3
		case key.Layout() == types.Ints:
			next.bounds = m.digits[i].bounds.including(key)
			next.radix = next.bounds.size() + 1
		default:
			return false
		}
		if entries *= next.radix; entries > maxMemoEntries {
			return false
		}
		changed = changed || next != m.digits[i]
		m.digits[i] = next
	}
	if changed {
		m.ids = vector.Resize(m.ids, entries)
		clear(m.ids)
	}
	return true
}

// appendTo shifts each number up by one place and puts the key's digit there.
func (d digit) appendTo(numbers []int32, key *vector.Vector) {
	radix := int32(d.radix)
	switch {
	case key.Valid != nil || key.Layout() == types.Bools:
		for row := range numbers {
			numbers[row] = numbers[row]*radix + d.of(key, row)
		}
	case key.Dict != nil:
		for row, code := range key.Codes()[:len(numbers)] {
			numbers[row] = numbers[row]*radix + code
		}
	default:
		for row, x := range key.Ints()[:len(numbers)] {
			numbers[row] = numbers[row]*radix + int32(x-d.bounds.low)
		}
	}
}

func (d digit) of(key *vector.Vector, row int) int32 {
	switch {
	case key.IsNull(row):
		return int32(d.radix - 1)
	case key.Dict != nil:
		return key.Codes()[row]
	case key.Layout() == types.Bools:
		return int32(vector.Count(key.Bools()[row]))
	}
	return int32(key.Ints()[row] - d.bounds.low)
}
