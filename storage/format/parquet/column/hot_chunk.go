package column

import (
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
	"github.com/stagecut/stagecut/storage/format/parquet/kernel"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// hotChunk is a flat column's chunk in memory, in forms that need no decoding but unpacking. It keeps the pages and
// the dictionary of the file, so a scan gives the same batches whether it finds the chunk here or not.
type hotChunk struct {
	pages      []hotPage
	dictionary *vector.Vector
	// bloom is set in place of the others, for a chunk's Bloom filter.
	bloom []byte
	bytes int64
}

type hotPage struct {
	rows, count int
	encoding    meta.Encoding
	valid       vector.Bitmap
	ranks       []uint32
	// codes are a dictionary's or, if isPacked, the distances of whole numbers from base. Other values are in plain.
	codes    encoding.Hybrid
	isPacked bool
	base     int64
	plain    plain
}

// warm reads all of a chunk that has been started.
func (f *Flat) warm(rows int64) (*hotChunk, error) {
	hot, values := &hotChunk{}, vector.New(f.converter.to)
	for f.end < rows {
		if _, err := f.Advance(f.end); err != nil {
			return nil, err
		}
		if err := f.load(); err != nil {
			return nil, err
		}
		page, err := f.keepPage(values)
		if err != nil {
			return nil, err
		}
		hot.pages = append(hot.pages, page)
		hot.bytes += int64(page.codes.Size() + cap(page.plain.data) + 4*cap(page.plain.bounds) + 12*len(page.valid))
	}
	if f.hasDictionary {
		if err := f.loadDictionary(); err != nil {
			return nil, err
		}
		hot.dictionary = vector.New(f.converter.to)
		hot.dictionary.Append(f.dictionary, nil)
		hot.bytes += hot.dictionary.Size()
	}
	return hot, nil
}

// keepPage copies the page that is loaded.
func (f *Flat) keepPage(scratch *vector.Vector) (hotPage, error) {
	page := hotPage{rows: f.page.Values, count: f.count, encoding: f.page.Encoding}
	if f.valid != nil {
		page.valid, page.ranks = slices.Clone(f.valid), slices.Clone(f.ranks)
	}
	switch {
	case f.count == 0:
		return page, nil
	case page.encoding.IsDictionary():
		page.codes = f.codes.Shared()
		return page, nil
	}
	if err := f.readValues(scratch, picks{offsets: vector.Sequence(f.count), dense: true}); err != nil {
		return page, err
	}
	if scratch.Layout() == types.Ints && f.pack(&page, scratch.Ints()) {
		return page, nil
	}
	from := &f.plain
	page.plain = plain{
		data: slices.Clone(from.data[:len(from.data)+encoding.Padding])[:len(from.data)], width: from.width,
		gap: from.gap, located: from.located, lengthBits: from.lengthBits,
	}
	if from.width == 0 {
		page.plain.bounds = slices.Clone(from.bounds)
	}
	return page, nil
}

// pack keeps whole numbers as their distances from the least, if those fit 32 bits.
func (f *Flat) pack(page *hotPage, values []int64) bool {
	low, high := simd.Widen(values[0], values[0], values)
	width := bits.Len64(uint64(high - low))
	if width > 32 {
		return false
	}
	f.picked = vector.Resize(f.picked, len(values))
	for i, x := range values {
		f.picked[i] = uint32(x - low)
	}
	var codes encoding.Hybrid
	defer codes.Release()
	data := encoding.AppendHybrid(make([]byte, 0, len(values)*width/8+2*encoding.Padding), f.picked, width)
	if codes.Reset(slices.Grow(data, encoding.Padding), width, len(values)) != nil {
		return false
	}
	page.codes, page.isPacked, page.base = codes.Shared(), true, low
	return true
}

// loadHot is load for a page in memory.
func (f *Flat) loadHot() {
	page, p := f.current, &f.plain
	f.codes.Release()
	f.loaded, f.count, f.valid, f.ranks, f.codes = true, page.count, page.valid, page.ranks, page.codes
	p.data, p.width, p.bounds = page.plain.data, page.plain.width, page.plain.bounds
	p.gap, p.located, p.lengthBits = page.plain.gap, page.plain.located, page.plain.lengthBits
}

func (f *Flat) readPacked(out *vector.Vector, at picks) {
	f.picked = vector.Resize(f.picked, len(at.offsets))
	f.unpack(f.picked, at)
	out.Reset(len(f.picked))
	kernel.Rebase(out.Ints(), f.picked, f.current.base)
}
