package hashtable

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// maxCodedEntries is the largest dictionary for which a Table keeps a word per entry.
const maxCodedEntries = 1 << 18

// codedKey lets a Table treat a string key that comes with a dictionary much like an
// integer. Each entry is hashed once, and a stored key that was found equal to an entry
// is stamped with it, so that the strings are not compared again.
type codedKey struct {
	dict *vector.Vector
	// words has each entry's hash, or 0 until that is needed.
	words []uint64
	// stamps has, by id, base plus the code of an equal entry. Each dictionary has a new
	// base, which voids the earlier stamps.
	stamps []int32
	base   int32

	unsure, equal []int32
}

// hash is hashColumn.
func (c *codedKey) hash(out []uint64, key *vector.Vector) {
	if key.Dict == nil || key.Dict.Len > maxCodedEntries || key.NeedsKey() {
		c.dict = nil
		hashColumn(out, key, 0, 0)
		return
	}
	if key.Dict != c.dict {
		if c.base += int32(len(c.words)) + 1; c.base > math.MaxInt32-2*maxCodedEntries {
			c.base, c.stamps = 1, c.stamps[:0]
		}
		c.dict, c.words = key.Dict, vector.Resize(c.words, key.Dict.Len)
		clear(c.words)
	}
	words, entries, null := c.words, c.dict.Views(), nullHash(0)
	for row, code := range key.Codes()[:len(out)] {
		word := words[code]
		if word == 0 {
			word = stringWord(c.dict, &entries[code], 0)
			words[code] = word
		}
		if key.Valid != nil {
			word = orNull(word, key.Valid.Bit(row), null)
		}
		out[row] = mix(out[row] ^ word)
	}
}

// keepEqual is keepEqualColumn, for the key that was last hashed.
func (c *codedKey) keepEqual(rows []int32, key, stored *vector.Vector, ids []int32) []int32 {
	if c.dict == nil {
		return keepEqualColumn(rows, key, stored, ids)
	}
	if known := len(c.stamps); known < stored.Len {
		c.stamps = slices.Grow(c.stamps, stored.Len-known)[:stored.Len]
		clear(c.stamps[known:])
	}
	codes, stamps := key.Codes(), c.stamps
	c.unsure = vector.Resize(c.unsure, len(rows))
	n := 0
	for _, row := range rows {
		c.unsure[n] = row
		n += vector.Count(stamps[ids[row]] != c.base+codes[row]) | vector.Count(key.IsNull(int(row)))
	}
	c.equal = keepEqualColumn(append(c.equal[:0], c.unsure[:n]...), key, stored, ids)
	for _, row := range c.equal {
		if !key.IsNull(int(row)) {
			stamps[ids[row]] = c.base + codes[row]
		}
	}
	if len(c.equal) == n {
		return rows
	}
	return vector.Subtract(rows, rows, vector.Subtract(c.unsure, c.unsure[:n], c.equal))
}
