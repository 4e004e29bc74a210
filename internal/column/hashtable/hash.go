// Package hashtable holds the structures that find rows by key:
//
//   - [Table] numbers distinct keys as they come, for grouping and IN lists;
//   - [Index] finds the rows of a finished relation, for joins;
//   - [KeySet] remembers only which keys exist, for filtering scans.
//
// All are pointer-free and work a batch at a time. Integer keys in a dense
// range are not hashed at all, but index an array. Keys are equal as in GROUP
// BY: NULL equals NULL, NaN equals NaN, and -0 equals 0.
package hashtable

import (
	"cmp"
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const nullWord = 0x5bd1e9955bd1e995

// mix is a bijection, so one word's hash can stand for the word. Its high bits are the good ones.
func mix(x uint64) uint64 {
	x *= 0x9e3779b97f4a7c15
	return (x ^ x>>32) * 0xd6e8feb86659fd93
}

// hashRows writes to out the hash of the keys of rows first to first+len(out).
func hashRows(out []uint64, keys []*vector.Vector, first int, seed uint64) {
	for i := range out {
		out[i] = seed
	}
	for _, key := range keys {
		hashColumn(out, key, first, seed)
	}
}

// hashColumn folds one more key into the hashes.
func hashColumn(out []uint64, key *vector.Vector, first int, seed uint64) {
	null := nullHash(seed)
	switch {
	case key.Layout() == types.Ints && key.Valid == nil:
		for i, x := range key.Ints()[first:][:len(out)] {
			out[i] = mix(out[i] ^ uint64(x))
		}
	case key.Layout() == types.Ints:
		for i, x := range key.Ints()[first:][:len(out)] {
			out[i] = mix(out[i] ^ orNull(uint64(x), key.Valid.Bit(first+i), null))
		}
	case key.Layout() != types.Bytes || key.NeedsKey():
		for i := range out {
			out[i] = mix(out[i] ^ fixedWord(key, first+i, seed))
		}
	case key.Dict == nil && key.Valid == nil:
		views := key.Views()[first:][:len(out)]
		for i := range views {
			if view := &views[i]; view.Len() <= vector.InlineBytes {
				out[i] = mix(out[i] ^ mix(view.Head^seed) ^ view.Tail)
			} else {
				out[i] = mix(out[i] ^ longStringWord(key.Deref(view), seed))
			}
		}
	default:
		for i := range out {
			word := null
			if !key.IsNull(first + i) {
				flat, entry := key.Entry(first + i)
				word = stringWord(flat, &flat.Views()[entry], seed)
			}
			out[i] = mix(out[i] ^ word)
		}
	}
}

func nullHash(seed uint64) uint64 { return mix(nullWord ^ seed) }

// orNull returns word if valid is 1, and null if it is 0.
func orNull(word uint64, valid int, null uint64) uint64 { return null ^ (word^null)&-uint64(valid) }

func stringWord(v *vector.Vector, view *vector.View, seed uint64) uint64 {
	if view.Len() <= vector.InlineBytes {
		return mix(view.Head^seed) ^ view.Tail
	}
	return longStringWord(v.Deref(view), seed)
}

func longStringWord(s []byte, seed uint64) uint64 {
	switch n := len(s); {
	case seed != 0:
		return xxh3.HashSeed(s, seed)
	case n > 32:
		return maphash.Bytes(processSeed, s)
	case n > 16:
		return fold(s, processWord) + fold(s[n-16:], processWord*uint64(n))
	default:
		hi, lo := bits.Mul64(binary.LittleEndian.Uint64(s)^processWord,
			binary.LittleEndian.Uint64(s[n-8:])^bits.RotateLeft64(processWord, 32))
		return hi ^ lo + uint64(n)
	}
}

// fold hashes 16 bytes with one multiplication.
func fold(s []byte, key uint64) uint64 {
	hi, lo := bits.Mul64(binary.LittleEndian.Uint64(s)^key,
		binary.LittleEndian.Uint64(s[8:])^bits.RotateLeft64(key, 32))
	return hi ^ lo
}

// processSeed keys the runtime's own hash of strings, which uses the processor's AES instructions.
var (
	processSeed = maphash.MakeSeed()
	processWord = maphash.Bytes(processSeed, nil) | 1
)

func fixedWord(key *vector.Vector, row int, seed uint64) uint64 {
	if key.IsNull(row) {
		return nullHash(seed)
	}
	var wide types.Int128
	switch layout := key.Layout(); {
	case key.NeedsKey():
		var packed []byte
		if wide, packed = key.Canonical(row); packed != nil {
			return xxh3.HashSeed(packed, seed)
		}
	case layout == types.Bools:
		return uint64(vector.Count(key.Bools()[row]))
	case layout == types.Floats:
		return vector.FloatKey(key.Floats()[row])
	case layout == types.Intervals:
		wide = key.Intervals()[row].Length()
	default:
		wide = key.Wides()[row]
	}
	if wide.IsNarrow() {
		return wide.Lo
	}
	return wide.Lo ^ mix(uint64(wide.Hi)^seed^nullWord)
}

// keepEqual removes from rows each row whose keys differ from those of stored row ids[row].
func keepEqual(rows []int32, keys, stored []*vector.Vector, ids []int32) []int32 {
	for i, key := range keys {
		rows = keepEqualColumn(rows, key, stored[i], ids)
	}
	return rows
}

func keepEqualColumn(rows []int32, key, stored *vector.Vector, ids []int32) []int32 {
	n := 0
	noNulls := key.Valid == nil && stored.Valid == nil
	switch {
	case key.Layout() == types.Ints && stored.Layout() == types.Ints:
		mine, theirs := key.Ints(), stored.Ints()
		if noNulls {
			for _, row := range rows {
				rows[n] = row
				n += vector.Count(mine[row] == theirs[ids[row]])
			}
			break
		}
		for _, row := range rows {
			isNull := key.IsNull(int(row))
			rows[n] = row
			n += vector.Count(isNull == stored.IsNull(int(ids[row]))) & (vector.Count(isNull) |
				vector.Count(mine[row] == theirs[ids[row]]))
		}
	case key.Layout() == types.Bytes && !key.NeedsKey():
		return keepEqualStrings(rows, key, stored, ids)
	default:
		for _, row := range rows {
			rows[n] = row
			n += vector.Count(vector.SameKey(key, int(row), stored, int(ids[row])))
		}
	}
	return rows[:n]
}

// keepEqualStrings first fetches some stored strings in loops without branches, so that their cache misses overlap.
func keepEqualStrings(rows []int32, key, stored *vector.Vector, ids []int32) []int32 {
	const step = 128
	var mine, theirs [step]vector.View
	var isEqual [step]bool
	flat, hasNulls, n := cmp.Or(key.Dict, key), key.Valid != nil || stored.Valid != nil, 0
	views, storedViews := flat.Views(), stored.Views()
	for first := 0; first < len(rows); first += step {
		some := rows[first:min(first+step, len(rows))]
		for i, row := range some {
			theirs[i] = storedViews[ids[row]]
		}
		if key.Dict == nil {
			for i, row := range some {
				mine[i] = views[row]
			}
		} else {
			codes := key.Codes()
			for i, row := range some {
				mine[i] = views[codes[row]]
			}
		}
		vector.EqualPairs(isEqual[:len(some)], flat, mine[:], stored, theirs[:])
		for i := 0; hasNulls && i < len(some); i++ {
			isNull := key.IsNull(int(some[i]))
			isEqual[i] = isNull == stored.IsNull(int(ids[some[i]])) && (isNull || isEqual[i])
		}
		for i, row := range some {
			rows[n] = row
			n += vector.Count(isEqual[i])
		}
	}
	return rows[:n]
}

// bounds is a closed range of integers, empty if low > high.
type bounds struct{ low, high int64 }

var noBounds = bounds{low: math.MaxInt64, high: math.MinInt64}

// including returns b widened to hold the values of a vector in the Ints layout.
func (b bounds) including(v *vector.Vector) bounds {
	if v.Valid == nil {
		b.low, b.high = simd.Widen(b.low, b.high, v.Ints())
		return b
	}
	for row, x := range v.Ints() {
		if v.Valid.Get(row) {
			b.low, b.high = min(b.low, x), max(b.high, x)
		}
	}
	return b
}

// size returns how many integers b holds, capped at a number far too large for an array.
func (b bounds) size() int {
	if b.low > b.high {
		return 0
	}
	return int(min(uint64(b.high-b.low), 1<<40)) + 1
}
