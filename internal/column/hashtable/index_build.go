package hashtable

import (
	"errors"
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const (
	// partitionRows is about how many rows one unit of parallel work has: few enough for the cache.
	partitionRows    = 1 << 15
	maxPartitionBits = 10
	// A bitmap of this many bits per row is still smaller than a hash table.
	indexSpread = 256
	// smallBitmap is a number of bits that costs next to nothing, however few are set.
	smallBitmap = 1 << 18
)

// Parallel runs work(0) to work(n-1), in any order and perhaps at once, and returns the first error.
type Parallel = func(n int, work func(i int) error) error

// Serially is the Parallel that runs the work in turn.
func Serially(n int, work func(i int) error) error {
	for i := range n {
		if err := work(i); err != nil {
			return err
		}
	}
	return nil
}

var errCollision = errors.New("different keys have one hash")

// BuildIndex indexes flat key columns, which it keeps. A NULL key matches nothing, unless nullSafe says so.
func BuildIndex(keys []*vector.Vector, nullSafe []bool, parallel Parallel) (*Index, error) {
	// Rows are grouped by hash alone, so a collision, rare as it is, means starting again.
	for seed := uint64(0); ; seed++ {
		b := indexBuilder{Index: &Index{keys: keys, seed: mix(seed)}, parallel: parallel, len: keys[0].Len}
		for i, key := range keys {
			b.matchesNull = append(b.matchesNull, nullSafe[i] && key.Valid != nil)
		}
		if err := b.build(); !errors.Is(err, errCollision) {
			return b.Index, err
		}
	}
}

type indexBuilder struct {
	*Index
	parallel Parallel
	len      int

	// rowWords has each row's word. The rows of partition p are rows[starts[p]:starts[p+1]].
	rowWords   []uint64
	partitions int
	rows       []int32
	starts     []int32
}

func (b *indexBuilder) build() error {
	b.chooseShape()
	if err := b.partitionRows(); err != nil {
		return err
	}
	b.order = make([]int32, len(b.rows))
	if b.dense {
		b.groups = make([]Group, len(b.rows))
		return b.parallel(b.partitions, b.buildDense)
	}
	b.regions = make([]int32, len(b.starts))
	for p, start := range b.starts {
		b.regions[p] = 2*start + int32(p)
	}
	b.slots = make([]slot, b.regions[b.partitions])
	return b.parallel(b.partitions, b.buildHashed)
}

// chooseShape sizes the bitmap, so that no two partitions share a word of it.
func (b *indexBuilder) chooseShape() {
	partitionBits := min(bits.Len(uint(b.len/partitionRows)), maxPartitionBits)
	if key := b.keys[0]; len(b.keys) == 1 && key.Layout() == types.Ints && !b.matchesNull[0] {
		seen := noBounds.including(key)
		if size := seen.size(); size <= max(smallBitmap, indexSpread*b.len) {
			b.dense, b.base = true, seen.low
			b.present = vector.NewBitmap(size + 1)
			b.ranks = make([]int32, len(b.present))
			b.partitionShift = uint(max(bits.Len(uint(size))-partitionBits, 6))
			b.partitions = size>>b.partitionShift + 1
			return
		}
	}
	filterBits := max(bits.Len(uint(b.len))+3, 12)
	b.present, b.filterShift = vector.NewBitmap(1<<filterBits), uint(64-filterBits)
	b.partitions, b.partitionShift = 1<<partitionBits, uint(64-partitionBits)
}

// partitionRows computes the words, and sorts the rows that can match by their word's top bits.
func (b *indexBuilder) partitionRows() error {
	b.rowWords = make([]uint64, b.len)
	chunkRows := max(partitionRows, b.len>>maxPartitionBits)
	chunks := make([]struct{ rows, next []int32 }, (b.len+chunkRows-1)/chunkRows)
	err := b.parallel(len(chunks), func(c int) error {
		chunks[c].rows = b.computeWords(c*chunkRows, min((c+1)*chunkRows, b.len))
		counts := make([]int32, b.partitions)
		for _, row := range chunks[c].rows {
			counts[b.rowWords[row]>>b.partitionShift]++
		}
		chunks[c].next = counts
		return nil
	})
	if err != nil {
		return err
	}
	b.starts = make([]int32, b.partitions+1)
	var total int32
	for p := range b.partitions {
		for _, chunk := range chunks {
			chunk.next[p], total = total, total+chunk.next[p]
		}
		b.starts[p+1] = total
	}
	if len(chunks) == 1 && b.partitions == 1 {
		b.rows = chunks[0].rows
		return nil
	}
	b.rows = make([]int32, total)
	return b.parallel(len(chunks), func(c int) error {
		for _, row := range chunks[c].rows {
			next := &chunks[c].next[b.rowWords[row]>>b.partitionShift]
			b.rows[*next] = row
			*next++
		}
		return nil
	})
}

// computeWords fills rowWords from first to end, and returns those of the rows that can match.
func (b *indexBuilder) computeWords(first, end int) []int32 {
	words := b.rowWords[first:end]
	if b.dense {
		for i, x := range b.keys[0].Ints()[first:end] {
			words[i] = uint64(x - b.base)
		}
	} else {
		hashRows(words, b.keys, first, b.seed)
	}
	rows := make([]int32, len(words))
	for i := range rows {
		rows[i] = int32(first + i)
	}
	return b.dropNulls(rows, b.keys)
}

func (b *indexBuilder) buildDense(p int) error {
	rows := b.rows[b.starts[p]:b.starts[p+1]]
	for _, row := range rows {
		b.present.Set(int(b.rowWords[row]))
	}
	next := b.starts[p]
	for i := p << (b.partitionShift - 6); i < min((p+1)<<(b.partitionShift-6), len(b.present)); i++ {
		b.ranks[i] = next
		next += int32(bits.OnesCount64(b.present[i]))
	}
	for _, row := range rows {
		at := b.rank(b.rowWords[row])
		b.add(row, &b.groups[at], at)
	}
	if next < b.starts[p+1] {
		b.listDuplicates(p, b.starts[p], next)
	}
	return nil
}

func (b *indexBuilder) buildHashed(p int) error {
	rows, unique := b.rows[b.starts[p]:b.starts[p+1]], true
	for _, row := range rows {
		hash := b.rowWords[row]
		b.present.Set(int(hash >> b.filterShift))
		at := b.slot(hash)
		if known := b.slots[at]; known.Len != 0 {
			if unique = false; !b.sameKeys(row, known.first) {
				return errCollision
			}
		}
		b.slots[at].hash = hash
		b.add(row, &b.slots[at].Group, at)
	}
	if !unique {
		b.listDuplicates(p, b.regions[p], b.regions[p+1])
	}
	return nil
}

// add counts a row into its group, and keeps the group's place where the row's word was.
func (b *indexBuilder) add(row int32, group *Group, at int32) {
	*group = Group{first: row, Len: group.Len + 1}
	b.rowWords[row] = uint64(at)
}

func (b *indexBuilder) groupAt(at int32) *Group {
	if b.dense {
		return &b.groups[at]
	}
	return &b.slots[at].Group
}

func (b *indexBuilder) sameKeys(row, other int32) bool {
	for _, key := range b.keys {
		if !vector.SameKey(key, int(row), key, int(other)) {
			return false
		}
	}
	return true
}

// listDuplicates is a counting sort of partition p's rows into order. Each group's
// first starts at its end, and steps back as the rows are placed, last row first.
func (b *indexBuilder) listDuplicates(p int, from, to int32) {
	end := b.starts[p]
	for at := from; at < to; at++ {
		if group := b.groupAt(at); group.Len > 1 {
			end += group.Len
			group.first = end
		}
	}
	for i := b.starts[p+1] - 1; i >= b.starts[p]; i-- {
		row := b.rows[i]
		if group := b.groupAt(int32(b.rowWords[row])); group.Len > 1 {
			group.first--
			b.order[group.first] = row
		}
	}
}
