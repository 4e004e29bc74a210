package hashtable

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// An array is worth its empty entries while it has at most denseSpread of them
// per key. Keys in random order look sparse at first, so up to denseTrial entries
// it is enough that it has at most denseTrialSpread per row seen.
const (
	denseSpread      = 12
	denseTrial       = 1 << 20
	denseTrialSpread = 256
)

// denseIDs finds the ids of one integer key in an array, for as long as the keys lie close together.
type denseIDs struct {
	active bool
	seen   bounds
	rows   int
	base   int64
	// ids[key-base] is the key's id plus one. The last entry is NULL's.
	ids []int32
}

func (d *denseIDs) reset(active bool) {
	*d = denseIDs{active: active, seen: noBounds, ids: append(d.ids[:0], 0)}
}

// cover extends the array over a batch's keys, or reports that they are too far apart.
func (d *denseIDs) cover(key, stored *vector.Vector) bool {
	if key.Layout() != types.Ints {
		return false
	}
	d.seen, d.rows = d.seen.including(key), d.rows+key.Len
	size, room := d.seen.size(), uint64(len(d.ids)-1)
	if size == 0 || d.seen.low >= d.base && uint64(d.seen.high-d.base) < room {
		return true
	}
	limit := max(denseSpread*stored.Len, min(denseTrial, denseTrialSpread*d.rows))
	if size > limit || d.seen.low < math.MinInt64/2 || d.seen.high > math.MaxInt64/2 {
		return false
	}
	// Leave as much room again, most of it on the side that overflowed.
	base := d.seen.low - int64(size/16)
	if room > 0 && d.seen.low < d.base {
		base = d.seen.low - int64(size-size/16)
	}
	d.base, d.ids = base, vector.Resize(d.ids, 2*size+1)
	clear(d.ids)
	for id := range stored.Len {
		d.ids[d.entry(stored, id)] = int32(id + 1)
	}
	return true
}

func (d *denseIDs) entry(key *vector.Vector, row int) int64 {
	if key.IsNull(row) {
		return int64(len(d.ids) - 1)
	}
	return key.Ints()[row] - d.base
}

// insert numbers new keys from known on, and returns in fresh the rows that had them.
func (d *denseIDs) insert(key *vector.Vector, out []int32, known int, fresh []int32) []int32 {
	if key.Valid == nil {
		for row, x := range key.Ints() {
			out[row] = int32(x - d.base)
		}
	} else {
		for row := range out {
			out[row] = int32(d.entry(key, row))
		}
	}
	ids, n := d.ids, 0
	for row, entry := range out {
		id := ids[entry]
		isNew := vector.Count(id == 0)
		id += int32(known+n+1) & -int32(isNew)
		ids[entry], out[row], fresh[n] = id, id-1, int32(row)
		n += isNew
	}
	return fresh[:n]
}

func (d *denseIDs) find(key *vector.Vector, out []int32) {
	room := uint64(len(d.ids) - 1)
	for row, x := range key.Ints() {
		switch offset := uint64(x - d.base); {
		case key.IsNull(row):
			out[row] = d.ids[room] - 1
		case offset < room:
			out[row] = d.ids[offset] - 1
		default:
			out[row] = Missing
		}
	}
}
