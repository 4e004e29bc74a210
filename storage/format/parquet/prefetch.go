package parquet

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	// A task fetches up to so many row groups, or bytes, ahead of the one that it reads.
	maxGroupsAhead, maxBytesAhead = 32, 32 << 20
	// headerSlack covers what reading a chunk's last page header takes beyond the chunk.
	headerSlack = 4 << 10
)

// fetching is a piece whose bytes are on their way.
type fetching struct {
	handle objstore.Reader
	bytes  int64
	// awaitsBloom says that only its Bloom filters are, which may spare the pages.
	awaitsBloom bool
}

// readAhead reads pieces of remote files. Each has a handle of its own, whose closing frees its bytes.
func (t *task) readAhead(pieces []piece) error {
	var ahead []fetching
	defer func() {
		for _, f := range ahead {
			f.handle.Close()
		}
	}()
	var bytes int64
	for i, p := range pieces {
		t.closeFile()
		// Several start at once, so that one wait brings all their Bloom filters.
		had, hasRoom := len(ahead), len(ahead) <= maxGroupsAhead/2 && bytes <= maxBytesAhead/2
		for hasRoom && i+len(ahead) < len(pieces) && len(ahead) < maxGroupsAhead && bytes < maxBytesAhead {
			next, fits, err := t.fetch(pieces[i+len(ahead)])
			if err != nil {
				return err
			}
			ahead, bytes, hasRoom = append(ahead, next), bytes+next.bytes, fits
		}
		for n := had; n < len(ahead); n++ {
			t.fetchPages(pieces[i+n], ahead[n])
		}
		t.useFile(p.file, ahead[0].handle)
		ahead, bytes = ahead[1:], bytes-ahead[0].bytes
		if err := t.readPiece(p); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) fetch(p piece) (f fetching, hasRoom bool, err error) {
	if f.handle, err = p.file.open(t.read.Context); err != nil {
		return f, false, p.file.blame("", err)
	}
	ranges := t.rangesOf(p, false)
	for _, r := range ranges {
		f.bytes += r.End - r.First
	}
	if blooms := t.rangesOf(p, true); blooms != nil {
		ranges, f.awaitsBloom = blooms, true
	}
	fetcher, ok := f.handle.(objstore.Prefetcher)
	return f, !ok || fetcher.Prefetch(ranges), nil
}

// fetchPages starts on those of a piece that its Bloom filters do not rule out.
func (t *task) fetchPages(p piece, f fetching) {
	fetcher, ok := f.handle.(objstore.Prefetcher)
	if !ok || !f.awaitsBloom {
		return
	}
	t.useFile(p.file, f.handle)
	if t.chain.start(p); !t.isRefuted(&p.file.footer.Groups[p.group]) {
		fetcher.Prefetch(t.rangesOf(p, false))
	}
	t.handle = nil // It stays open for the piece's turn.
}

// rangesOf returns the bytes that reading a piece takes: the Bloom filters that it asks, or else the rest.
func (t *task) rangesOf(p piece, ofBlooms bool) (ranges []objstore.Range) {
	add := func(offset, size int64) {
		if offset > 0 && size > 0 {
			ranges = append(ranges, objstore.Range{First: offset, End: offset + size})
		}
	}
	for _, c := range t.Columns {
		isFiltered, isLookedUp := t.useOf(c.Column, p)
		p.file.fields[c.Index].EachLeaf(func(leaf *column.Leaf) {
			switch chunk := &p.file.footer.Groups[p.group].Chunks[leaf.Index]; {
			case ofBlooms && isLookedUp:
				add(chunk.Bloom, chunk.BloomSize+headerSlack)
			case ofBlooms:
			case isFiltered && chunk.ColumnIndex.Offset > 0:
				add(chunk.ColumnIndex.Offset, chunk.ColumnIndex.Size)
				add(chunk.OffsetIndex.Offset, chunk.OffsetIndex.Size)
				fallthrough
			case isFiltered || slices.Contains(t.Output, c.Column):
				add(chunk.Start, chunk.Size+headerSlack)
			}
		})
	}
	return ranges
}

// useOf says whether a piece's filters read a column, and whether one compares it with a few values.
func (t *task) useOf(c *expr.Column, p piece) (isFiltered, isLookedUp bool) {
	for _, f := range t.chain.filters {
		if !slices.Contains(f.columns, c) {
			continue
		}
		isFiltered, isLookedUp = isFiltered || f.isKeys(), isLookedUp || f.isKeys() && f.keys.Values() != nil
		for _, i := range f.conditions {
			isFiltered, isLookedUp = isFiltered || !p.settled[i], isLookedUp || !p.settled[i] && isLookup(t.Filters[i])
		}
	}
	return isFiltered, isLookedUp
}
