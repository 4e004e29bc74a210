package column

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/prune"
)

// Page indexes and Bloom filters only save work, so one that cannot be read counts as absent.

// maxIndexBytes is the size of the largest half of a page index that is used.
const maxIndexBytes = 1 << 20

func (s *Source) readIndex(at meta.Extent) []byte {
	if at.Offset <= 0 || at.Size <= 0 || at.Size > min(maxIndexBytes, s.Size-at.Offset) {
		return nil
	}
	data := make([]byte, at.Size)
	if s.readAt(data, at.Offset) != nil {
		return nil
	}
	return data
}

// PageBounds is what is certain of a row group's rows from First up to End.
type PageBounds struct {
	First, End int64
	prune.Bounds
}

// PageBounds returns the bounds of each page in a row group, if the file has an index of them.
func (f *Flat) PageBounds(footer *meta.Footer, group *meta.RowGroup) []PageBounds {
	chunk := &group.Chunks[f.leaf.Index]
	if chunk.ColumnIndex.Offset == 0 || chunk.Elsewhere {
		return nil
	}
	pages, err := meta.ParsePageIndex(f.source.readIndex(chunk.OffsetIndex),
		f.source.readIndex(chunk.ColumnIndex), group.Rows)
	if err != nil {
		return nil
	}
	to := f.converter.to
	decode, all := f.leaf.boundsDecoder(f.leaf.trustIn(footer, to), to), make([]PageBounds, len(pages))
	for i, p := range pages {
		all[i] = PageBounds{p.First, p.End, decode(&p.Statistics, p.End-p.First)}
	}
	return all
}

// Lacks reports whether a row group's Bloom filter shows that it has none of some values.
func (f *Flat) Lacks(group *meta.RowGroup, values []types.Value) bool {
	chunk := &group.Chunks[f.leaf.Index]
	if chunk.Bloom <= 0 || chunk.Elsewhere {
		return false
	}
	whole := f.source.Hot.bloom(f.source, meta.Extent{Offset: chunk.Bloom, Size: chunk.BloomSize})
	read := func(offset, size int64) []byte {
		if offset+size <= int64(len(whole)) {
			return whole[offset:][:size]
		}
		return f.source.readIndex(meta.Extent{Offset: chunk.Bloom + offset, Size: size})
	}
	header := read(0, min(meta.MaxBloomHeaderBytes, f.source.Size-chunk.Bloom))
	length, blocks := meta.ParseBloomHeader(header)
	if blocks == 0 {
		return false
	}
	for _, value := range values {
		if value.Null {
			continue
		}
		stored, isKnown := f.converter.stored(value)
		hash := xxhash.Sum64(stored)
		block := read(length+meta.BloomBlock(hash, blocks), meta.BloomBlockBytes)
		if !isKnown || block == nil {
			return false
		}
		found := byte(1)
		for word := range meta.BloomBlockBytes / 4 {
			bit := meta.BloomBit(hash, word)
			found &= block[bit/8] >> (bit % 8)
		}
		if found == 1 {
			return false
		}
	}
	return true
}

// stored returns the plain bytes of a value, if no others are read as an equal one.
func (c *converter) stored(value types.Value) (_ []byte, isKnown bool) {
	switch kind := c.to.Kind; {
	case c.leaf.counts != nil, c.leaf.hybrid != nil, kind == types.Numeric && value.Bytes != "":
		return nil, false
	case c.leaf.Physical >= meta.ByteArray:
		isVerbatim := kind == types.Text || kind == types.Varchar || kind == types.Bytea || kind == types.UUID
		return []byte(value.Bytes), isVerbatim && c.from == c.to
	case c.leaf.Physical != meta.Int32 && c.leaf.Physical != meta.Int64:
		return nil, false
	}
	scratch := vector.New(c.to)
	// encode also reports whether the bytes are read back as the same number.
	encode := func(x int64) ([]byte, bool) {
		raw := binary.LittleEndian.AppendUint64(nil, uint64(x))[:c.leaf.width()]
		return raw, !c.bound(scratch, raw).Null && scratch.Layout() == types.Ints && scratch.Ints()[0] == x
	}
	x := value.Int
	if c.to.IsFixedPoint() {
		x = int64(value.Numeric.Lo)
	}
	raw, isSame := encode(x)
	_, keepsUnit := encode(1)
	return raw, isSame && keepsUnit && (!c.to.IsFixedPoint() || value.Numeric.IsNarrow())
}
