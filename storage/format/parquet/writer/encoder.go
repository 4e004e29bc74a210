package writer

import (
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// A page ends at whichever limit comes first. Small pages let a scan skip more.
const (
	pageSlots = 20_480
	pageBytes = 1 << 20
)

// Encoder holds the memory in which one goroutine encodes row groups. The zero value is ready.
type Encoder struct {
	shredder   shredder
	dictionary dictionary
	pages      pages
	entries    vector.Vector
	body       []byte
}

// Size returns the bytes of memory that the encoder holds.
func (e *Encoder) Size() int64 {
	return e.shredder.size() + e.dictionary.size() + e.entries.Size() +
		int64(cap(e.body)+cap(e.pages.data)+cap(e.pages.packed))
}

// encode makes a row group of a flat batch. The pages are valid until the next call.
func (e *Encoder) encode(schema *Schema, rows *vector.Batch) (Group, []byte, error) {
	group := Group{rows: rows.Len, chunks: make([]chunk, len(schema.leaves))}
	e.pages.codec, e.pages.data = schema.options.Codec, e.pages.data[:0]
	for i := range schema.leaves {
		leaf := &schema.leaves[i]
		levels, values, err := e.shredder.shred(leaf, rows.Columns[leaf.column], schema.options.IsStored)
		if err != nil {
			return Group{}, nil, sqlerr.InColumn(schema.columns[leaf.column].Name, err)
		}
		if leaf.Meaning == meta.Interval && slices.ContainsFunc(values.Intervals(), isMisfit) {
			group.chunks[i].misfit = true
		} else if err := e.encodeChunk(&group.chunks[i], leaf, levels, values); err != nil {
			return Group{}, nil, err
		}
	}
	return group, e.pages.data, nil
}

func (e *Encoder) encodeChunk(c *chunk, leaf *leaf, levels levels, values *vector.Vector) error {
	c.start, c.slots, c.nulls = len(e.pages.data), levels.slots, levels.slots-values.Len
	codes, firsts := e.dictionary.build(values)
	if codes == nil {
		leaf.describe(c, values)
	} else {
		e.entries.Type = values.Type
		e.entries.Gather(values, firsts)
		if leaf.describe(c, &e.entries); c.nans > 0 {
			c.nans = countNaNs(values.Floats())
		}
		e.body = leaf.appendPlain(e.body[:0], &e.entries, 0, len(firsts))
		if err := e.pages.add(c, meta.DictionaryPage, meta.Plain, len(firsts), e.body); err != nil {
			return err
		}
		c.distinct, c.dictionarySize = len(firsts), c.size
	}
	for slot, value := 0, 0; slot < levels.slots; {
		room := pageSlots
		if codes == nil && values.Layout() >= types.Bytes {
			room = fittingStrings(values.Views()[value:])
		}
		slots, n := levels.page(slot, room)
		e.body = levels.append(e.body[:0], slot, slots)
		encoding := meta.Plain
		if codes == nil {
			e.body = leaf.appendPlain(e.body, values, value, value+n)
		} else {
			width := max(bits.Len(uint(c.distinct-1)), 1)
			encoding, e.body = meta.RLEDictionary,
				appendHybrid(append(e.body, byte(width)), codes[value:value+n], width)
		}
		if err := e.pages.add(c, meta.DataPage, encoding, slots, e.body); err != nil {
			return err
		}
		slot, value = slot+slots, value+n
	}
	return nil
}

// fittingStrings returns how many of the strings fill a page.
func fittingStrings(views []vector.View) int {
	size := 0
	for i, view := range views[:min(len(views), pageSlots)] {
		if size += view.Len(); size >= pageBytes {
			return i + 1
		}
	}
	return pageSlots
}
