package column

import (
	"fmt"
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/kernel"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Flat is the Reader of a column that lies in no list.
type Flat struct {
	leafPages
	// The page holds the rows from first up to end, of which count are not NULL.
	first, end int64
	count      int
	loaded     bool
	// valid has a bit for each row of a page with NULLs, and ranks counts the bits before each word.
	valid                    vector.Bitmap
	ranks                    []uint32
	validMemory, ranksMemory buffer

	// hot has the chunk's further pages if it is in memory, and current the one under way.
	hot     []hotPage
	current *hotPage

	offsets     []int32
	pickedValid vector.Bitmap
}

// Start implements [Reader].
func (f *Flat) Start(group *meta.RowGroup) error {
	if err := f.startCold(group); err != nil || f.source.Hot == nil {
		return err
	}
	hot, err := f.source.Hot.chunk(f, group)
	if hot != nil {
		f.hot, f.dictionary, f.hasDictionary = hot.pages, hot.dictionary, hot.dictionary != nil
		if f.hasDictionary {
			f.dictionaryPage.Values = hot.dictionary.Len
		}
	}
	return err
}

func (f *Flat) startCold(group *meta.RowGroup) error {
	chunk := &group.Chunks[f.leaf.Index]
	f.first, f.end, f.hot, f.current = 0, 0, nil, nil
	if err := f.start(chunk); err != nil || chunk.Values == group.Rows {
		return err
	}
	return fmt.Errorf("column chunk has %d values for %d rows", chunk.Values, group.Rows)
}

// Advance implements [Reader]. It reads only page headers.
func (f *Flat) Advance(row int64) (int64, error) {
	for row >= f.end {
		if len(f.hot) > 0 {
			f.current, f.hot = &f.hot[0], f.hot[1:]
			f.page.Values, f.page.Encoding = f.current.rows, f.current.encoding
		} else if err := f.nextPage(); err != nil {
			return 0, err
		}
		f.first, f.end, f.loaded = f.end, f.end+int64(f.page.Values), false
	}
	return f.end, nil
}

// load reads the page when the first of its rows is wanted.
func (f *Flat) load() error {
	if f.loaded {
		return nil
	}
	if f.current != nil {
		f.loadHot()
		return nil
	}
	data, err := f.loadLevels()
	if err != nil {
		return err
	}
	f.count, f.valid = f.page.Values, nil
	if f.leaf.MaxDefinition > 0 && !f.definition.All(f.leaf.MaxDefinition) {
		if err := f.loadNulls(); err != nil {
			return err
		}
	}
	f.loaded = true
	return f.loadValues(data, f.count)
}

func (f *Flat) loadNulls() (err error) {
	words := f.page.Values/64 + 2
	if f.valid, err = resizeAs[uint64](f.source, &f.validMemory, words); err != nil {
		return err
	}
	if f.ranks, err = resizeAs[uint32](f.source, &f.ranksMemory, words); err != nil {
		return err
	}
	if f.leaf.MaxDefinition == 1 {
		err = f.definition.Bits(f.valid)
	} else {
		err = f.markDefined()
	}
	f.count = 0
	for i, word := range f.valid {
		f.ranks[i] = uint32(f.count)
		f.count += bits.OnesCount64(word)
	}
	if f.count == f.page.Values {
		f.valid = nil
	}
	return err
}

// markDefined fills valid for a field within structs, which has more than one level of NULL.
func (f *Flat) markDefined() error {
	clear(f.valid)
	for first := 0; first < f.page.Values; first += cursorStep {
		f.picked = vector.Resize(f.picked, min(cursorStep, f.page.Values-first))
		if err := readLevels(&f.definition, f.picked, first, f.leaf.MaxDefinition); err != nil {
			return err
		}
		for i, level := range f.picked {
			f.valid[(first+i)>>6] |= uint64(vector.Count(level == f.leaf.MaxDefinition)) << (i & 63)
		}
	}
	return nil
}

// rank counts the values before a row of a page with NULLs.
func (f *Flat) rank(row uint) int32 {
	return int32(f.ranks[row>>6]) + int32(bits.OnesCount64(f.valid[row>>6]&(1<<(row&63)-1)))
}

// locate finds the values of rows in a page that has some. A NULL row gets a neighbour's,
// so that no decoder has to know of NULLs. If there are any, it says which rows are valid.
func (f *Flat) locate(rows Rows) (at picks, valid vector.Bitmap) {
	n, first := len(rows.Offsets), int(rows.First-f.first)
	start := first + int(rows.Offsets[0])
	dense := int(rows.Offsets[n-1]-rows.Offsets[0]) == n-1
	if f.valid == nil && dense {
		return picks{start, vector.Sequence(n), true}, nil
	}
	if f.valid == nil {
		return picks{first: first, offsets: rows.Offsets}, nil
	}
	f.pickedValid = vector.Resize(f.pickedValid, (n+63)/64)
	f.offsets = vector.Resize(f.offsets, 64*len(f.pickedValid))[:n]
	base := min(f.rank(uint(start)), int32(f.count-1))
	if dense {
		f.locateRun(uint(start), base)
	} else {
		f.locateEach(first, rows.Offsets, base)
	}
	// NULLs at the end of the page have no value after them.
	last := int32(f.count-1) - base
	for i := n - 1; i >= 0 && f.offsets[i] > last; i-- {
		f.offsets[i] = last
	}
	if f.pickedValid.Count(n) == n {
		return picks{int(base), f.offsets, dense}, nil
	}
	return picks{first: int(base), offsets: f.offsets}, f.pickedValid
}

// bitsBefore counts the set bits before each bit of a byte, two counts to a word.
var bitsBefore = func() (table [256][4]uint64) {
	for b := range table {
		for bit := range 8 {
			table[b][bit/2] |= uint64(bits.OnesCount(uint(b)&(1<<bit-1))) << (bit % 2 * 32)
		}
	}
	return table
}()

func (f *Flat) locateRun(start uint, base int32) {
	next := uint64(f.rank(start) - base)
	pairs := recast[uint64](f.offsets[:64*len(f.pickedValid)])
	for i := range f.pickedValid {
		row := start + 64*uint(i)
		word := f.valid[row>>6]>>(row&63) | f.valid[row>>6+1]<<1<<(63-row&63)
		f.pickedValid[i] = word
		for range 8 {
			before, both := &bitsBefore[uint8(word)], next|next<<32
			*(*[4]uint64)(pairs) = [4]uint64{both + before[0], both + before[1], both + before[2], both + before[3]}
			next, word, pairs = next+uint64(bits.OnesCount8(uint8(word))), word>>8, pairs[4:]
		}
	}
}

func (f *Flat) locateEach(first int, rows []int32, base int32) {
	offsets, valid, ranks := f.offsets[:len(rows)], f.valid, f.ranks[:len(f.valid)]
	kernel.Shift(offsets, rows, int32(first))
	simd.GatherBits(f.pickedValid, valid, offsets)
	for i, row := range offsets {
		word := uint32(row) >> 6
		offsets[i] = int32(ranks[word]) - base + int32(bits.OnesCount64(valid[word]&(1<<(row&63)-1)))
	}
}

// Read implements [Reader].
func (f *Flat) Read(out *vector.Vector, rows Rows) error {
	if err := f.load(); err != nil {
		return err
	}
	if f.count == 0 {
		out.Fill(types.Null, len(rows.Offsets))
		return nil
	}
	at, valid := f.locate(rows)
	if f.current != nil && f.current.isPacked {
		f.readPacked(out, at)
	} else if err := f.readValues(out, at); err != nil {
		return err
	}
	if valid != nil {
		copy(out.MakeNullable(), valid)
	}
	return nil
}

// DictionarySize returns how many entries the page's codes choose from. It is 0 for a page of values.
func (f *Flat) DictionarySize() int {
	if !f.hasDictionary || !f.page.Encoding.IsDictionary() {
		return 0
	}
	return f.dictionaryPage.Values
}

// Dictionary returns the entries of a page that has a DictionarySize. It does not load the page.
func (f *Flat) Dictionary() (*vector.Vector, error) {
	err := f.loadDictionary()
	return f.dictionary, err
}

// Select writes to out, which may be rows.Offsets, the offsets of the rows whose codes
// pass. Passes has a 0 or a 1 for each entry of the Dictionary, then one for NULL,
// and then [kernel.LookupPadding] of capacity.
func (f *Flat) Select(out []int32, rows Rows, passes []uint8) ([]int32, error) {
	if err := f.load(); err != nil {
		return nil, err
	}
	n, null := len(rows.Offsets), uint32(len(passes)-1)
	if f.count == 0 {
		return out[:copy(out[:n*int(passes[null])], rows.Offsets)], nil
	}
	at, valid := f.locate(rows)
	f.picked = vector.Resize(f.picked, n)
	if err := f.readCodes(f.picked, at); err != nil {
		return nil, err
	}
	for i, word := range valid {
		for nulls := ^word; nulls != 0; nulls &= nulls - 1 {
			if row := 64*i + bits.TrailingZeros64(nulls); row < n {
				f.picked[row] = null
			}
		}
	}
	return kernel.Passing(out, rows.Offsets, f.picked, passes), nil
}
