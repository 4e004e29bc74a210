package writer

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// indexedPage is what the page index says of a data page.
type indexedPage struct {
	// start counts from the chunk's, and first is the page's first row in the row group.
	start, size, first, nulls int
	isNull                    bool
	// min is nil without bounds.
	min, max []byte
}

// pageBounds returns the bounds of a page's values. Strings have only those of their chunk, unless they ascend, since
// comparing them all again would seldom let a scan skip a page.
func (l *leaf) pageBounds(whole *chunk, values *vector.Vector, first, end int) (low, high []byte) {
	if first == end || whole.min == nil {
		return nil, nil
	}
	var page chunk
	switch values.Layout() {
	case types.Ints, types.Floats:
		l.describeRange(&page, values, first, end)
		return page.min, page.max
	case types.Bytes:
		for row := first + 1; row < end; row++ {
			if vector.CompareRows(values, row-1, values, row) > 0 {
				return whole.min, whole.max
			}
		}
		if max(len(values.Bytes(first)), len(values.Bytes(end-1))) <= maxBoundBytes {
			l.setBounds(&page, values, first, end-1)
			return page.min, page.max
		}
	}
	return whole.min, whole.max
}

// pageIndexes returns the indexes of the pages, for a place in the file, and a copy of the
// groups that refers to them.
func (s *Schema) pageIndexes(groups []Group, offset int64) (_ []Group, indexes []byte) {
	t, chosen := &thrift{}, s.chosenLeaves(groups)
	add := func(fields func()) meta.Extent {
		start := len(t.data)
		t.object(fields)
		return meta.Extent{Offset: offset + int64(start), Size: int64(len(t.data) - start)}
	}
	groups = slices.Clone(groups)
	for i := range groups {
		group := &groups[i]
		group.chunks = slices.Clone(group.chunks)
		for _, leaf := range chosen {
			c := &group.chunks[leaf]
			if len(c.pages) == 0 {
				continue
			}
			if c.min != nil && len(c.pages) > 1 {
				c.columnIndex = add(func() { t.columnIndex(c.pages) })
			}
			c.offsetIndex = add(func() { t.offsetIndex(c.pages, group.offset+int64(c.start)) })
		}
	}
	return groups, t.data
}

func (t *thrift) columnIndex(pages []indexedPage) {
	t.list(1, wireTrue, len(pages))
	for _, page := range pages {
		t.data = append(t.data, byte(wireFalse-vector.Count(page.isNull)))
	}
	t.list(2, wireBinary, len(pages))
	for _, page := range pages {
		t.text(string(page.min))
	}
	t.list(3, wireBinary, len(pages))
	for _, page := range pages {
		t.text(string(page.max))
	}
	t.int32(4, 0) // The pages are in no known order.
	t.list(5, wireI64, len(pages))
	for _, page := range pages {
		t.varint(int64(page.nulls))
	}
}

func (t *thrift) offsetIndex(pages []indexedPage, chunkOffset int64) {
	t.list(1, wireStruct, len(pages))
	for _, page := range pages {
		t.object(func() {
			t.int64(1, chunkOffset+int64(page.start))
			t.int32(2, int32(page.size))
			t.int64(3, int64(page.first))
		})
	}
}
