package hashtable

import (
	"iter"
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Index finds the rows of a relation that have a given key. It never changes,
// so any number of Probers may read it at once.
//
// Every key becomes a word: its distance from the least key if the keys are
// dense integers, or else its hash. A bitmap first turns away, without a
// branch, most words that are absent. For dense keys it is exact, and the
// number of bits set before a word's own is the word's place in groups. For
// hashes, slots is an open-addressed table, one region per radix partition.
type Index struct {
	keys []*vector.Vector
	// matchesNull says, per key, whether a NULL can find anything.
	matchesNull []bool

	dense bool
	base  int64
	seed  uint64

	present vector.Bitmap
	// filterShift takes a hash to its bit in present.
	filterShift uint
	// ranks[i] is the place in groups of the first key in present[i].
	ranks []int32
	// slots takes the place of groups for hashes. regions[p] is where radix partition p starts in it.
	slots          []slot
	regions        []int32
	partitionShift uint

	groups []Group
	// order lists the rows of keys that have several, those of one key together and ascending.
	order []int32
}

type slot struct {
	hash uint64
	Group
}

// Group is the rows that have one key.
type Group struct {
	// first is the row itself if Len is 1, and otherwise where the rows start in Index.order.
	first int32
	Len   int32
}

// Row returns a group's i-th row.
func (x *Index) Row(g Group, i int32) int32 {
	if g.Len == 1 {
		return g.first
	}
	return x.order[g.first+i]
}

// Groups yields the group of each key.
func (x *Index) Groups() iter.Seq[Group] {
	return func(yield func(Group) bool) {
		for _, group := range x.groups {
			if group.Len > 0 && !yield(group) {
				return
			}
		}
		for _, s := range x.slots {
			if s.Len > 0 && !yield(s.Group) {
				return
			}
		}
	}
}

// Size returns the bytes that the index holds beside its keys.
func (x *Index) Size() int64 {
	return int64(8*(len(x.present)+2*len(x.slots)+len(x.groups)) + 4*(len(x.ranks)+len(x.order)))
}

// rank returns the place in groups of a dense word that is present.
func (x *Index) rank(word uint64) int32 {
	return x.ranks[word>>6] + int32(bits.OnesCount64(x.present[word>>6]&(1<<(word&63)-1)))
}

// home returns the first place in slots at which a hash is looked for.
func (x *Index) home(hash uint64) int32 {
	region := x.regions[hash>>x.partitionShift:][:2]
	return region[0] + int32((hash>>16&0xffffffff)*uint64(region[1]-region[0])>>32)
}

// slot returns the place in slots that holds a hash, or the free one where it belongs.
func (x *Index) slot(hash uint64) int32 {
	at := x.home(hash)
	for x.slots[at].hash != hash && x.slots[at].Len != 0 {
		if at++; at == x.regions[hash>>x.partitionShift+1] {
			at = x.regions[hash>>x.partitionShift]
		}
	}
	return at
}

// hashIsKey reports whether keys are one word, which mix does not confuse with another.
func hashIsKey(keys []*vector.Vector) bool {
	return len(keys) == 1 && (keys[0].Layout() == types.Ints || keys[0].Layout() == types.Floats)
}

// Prober looks up batches of keys for one goroutine.
type Prober struct {
	index     *Index
	narrow    *vector.Vector
	hashes    []uint64
	rows      []int32
	firstRows []int32
	groups    []Group
}

// NewProber returns a prober of x.
func (x *Index) NewProber() *Prober { return &Prober{index: x} }

// Lookup returns the rows whose keys the index has, ascending, and a slice that gives
// each such row's group. Both are valid until the next call.
func (p *Prober) Lookup(keys []*vector.Vector) (rows []int32, groups []Group) {
	n := keys[0].Len
	p.rows, p.groups = vector.Resize(p.rows, n), vector.Resize(p.groups, n)
	if p.index.dense {
		return p.lookupDense(narrowed(keys[0], &p.narrow)), p.groups
	}
	return p.lookupHashed(keys), p.groups
}

func (p *Prober) lookupDense(key *vector.Vector) []int32 {
	x, values := p.index, key.Ints()
	rows := simd.SelectMembers(p.rows, values, x.base, x.present)
	if key.Valid != nil {
		rows = vector.SelectValid(rows, key, rows)
	}
	for _, row := range rows {
		p.groups[row] = x.groups[x.rank(uint64(values[row]-x.base))]
	}
	return rows
}

func (p *Prober) lookupHashed(keys []*vector.Vector) []int32 {
	x, rows := p.index, p.rows
	p.hashes = vector.Resize(p.hashes, len(rows))
	hashRows(p.hashes, keys, 0, x.seed)
	n := 0
	for row, hash := range p.hashes {
		rows[n] = int32(row)
		n += x.present.Bit(int(hash >> x.filterShift))
	}
	rows, n = x.dropNulls(rows[:n], keys), 0
	// Most keys are at home. No branch waits for those loads, so the cache misses overlap.
	p.firstRows = vector.Resize(p.firstRows, len(p.hashes))
	away, hashes, groups := p.firstRows, p.hashes, p.groups
	for _, row := range rows {
		s := &x.slots[x.home(hashes[row])]
		away[n], groups[row] = row, s.Group
		n += vector.Count(s.hash != hashes[row])
	}
	for _, row := range away[:n] {
		groups[row] = x.slots[x.slot(hashes[row])].Group
	}
	n = 0
	for _, row := range rows {
		rows[n] = row
		n += vector.Count(groups[row].Len != 0)
	}
	rows = rows[:n]
	if hashIsKey(keys) && hashIsKey(x.keys) && !x.matchesNull[0] {
		return rows
	}
	for _, row := range rows {
		p.firstRows[row] = x.Row(p.groups[row], 0)
	}
	return keepEqual(rows, keys, x.keys, p.firstRows)
}

// dropNulls removes the rows that a NULL key keeps from matching.
func (x *Index) dropNulls(rows []int32, keys []*vector.Vector) []int32 {
	for i, key := range keys {
		if key.Valid != nil && !x.matchesNull[i] {
			rows = vector.SelectValid(rows, key, rows)
		}
	}
	return rows
}

// narrowed returns key in the Ints layout. A value that does not fit becomes NULL, and so matches nothing.
func narrowed(key *vector.Vector, scratch **vector.Vector) *vector.Vector {
	if key.Layout() == types.Ints {
		return key
	}
	if *scratch == nil {
		*scratch = vector.New(key.Type)
	}
	narrow := *scratch
	narrow.Reset(key.Len)
	narrow.AddNulls(key)
	for row := range key.Len {
		x, isExact := key.Number(row).Floor(int(key.Type.Scale))
		if narrow.Ints()[row] = int64(x.Lo); !isExact || !x.IsNarrow() {
			narrow.SetNull(row)
		}
	}
	return narrow
}
