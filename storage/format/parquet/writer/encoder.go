package writer

import (
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/storage/format/parquet/encoding"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// A page ends at whichever limit comes first. Small pages let a scan skip more.
const (
	pageSlots = 20_480
	pageBytes = 1 << 20
)

// leastSketchedRows keeps sketches from outweighing the rows of small files.
const leastSketchedRows = 4096

// Encoder holds the memory in which one goroutine encodes row groups. The zero value is ready.
type Encoder struct {
	shredder   shredder
	dictionary dictionary
	pages      pages
	entries    vector.Vector
	body       []byte
	// blooms has the row group's Bloom filters, which follow its pages.
	blooms []byte
}

// Size returns the bytes of memory that the encoder holds.
func (e *Encoder) Size() int64 {
	return e.shredder.size() + e.dictionary.size() + e.entries.Size() +
		int64(cap(e.body)+cap(e.blooms)+cap(e.pages.data)+cap(e.pages.packed))
}

// encode makes a row group of a flat batch. The pages are valid until the next call.
func (e *Encoder) encode(schema *Schema, rows *vector.Batch) (Group, []byte, error) {
	group := Group{rows: rows.Len, chunks: make([]chunk, len(schema.leaves))}
	e.pages.data, e.blooms = e.pages.data[:0], e.blooms[:0]
	for i := range schema.leaves {
		leaf := &schema.leaves[i]
		levels, values, err := e.shredder.shred(leaf, rows.Columns[leaf.column], schema.options.IsStored)
		if err != nil {
			return Group{}, nil, sqlerr.InColumn(schema.columns[leaf.column].Name, err)
		}
		if !schema.options.IsStored && values.Type.TravelsAsText() {
			values = textform.Texts(values)
		}
		if leaf.Meaning == meta.Interval && slices.ContainsFunc(values.Intervals(), isMisfit) {
			group.chunks[i].misfit = true
		} else if err := e.encodeChunk(&group.chunks[i], leaf, levels, values, schema.options); err != nil {
			return Group{}, nil, err
		}
	}
	for i := range group.chunks {
		group.chunks[i].bloom.Offset += int64(len(e.pages.data))
	}
	e.pages.data = append(e.pages.data, e.blooms...)
	return group, e.pages.data, nil
}

func (e *Encoder) encodeChunk(c *chunk, leaf *leaf, levels levels, values *vector.Vector, options Options) error {
	c.start, c.slots, c.nulls = len(e.pages.data), levels.slots, levels.slots-values.Len
	codes, firsts := e.dictionary.build(values)
	c.encoding, c.codec = chooseEncoding(leaf, values, codes != nil, options)
	if codes == nil {
		leaf.describe(c, values)
		e.addBloom(c, leaf, values, slices.Contains(options.Indexed, leaf.column))
	} else if err := e.addDictionary(c, leaf, values, firsts); err != nil {
		return err
	}
	if options.IsStored && leaf.maxRepetition == 0 && levels.slots >= leastSketchedRows {
		if c.sketch = new(hashtable.Sketch); codes == nil {
			firsts = vector.Sequence(values.Len)
		}
		c.sketch.Add(values, firsts)
	}
	for slot, value := 0, 0; slot < levels.slots; {
		room := pageSlots
		if codes == nil && values.Layout() >= types.Bytes {
			room = fittingStrings(values.Views()[value:])
		}
		slots, n := levels.page(slot, room)
		e.body = levels.append(e.body[:0], slot, slots)
		switch c.encoding {
		case meta.RLEDictionary:
			width := max(bits.Len(uint(c.distinct-1)), 1)
			e.body = encoding.AppendHybrid(append(e.body, byte(width)), codes[value:value+n], width)
		case meta.DeltaBinaryPacked:
			e.body = encoding.AppendDelta(e.body, values.Ints()[value:value+n])
		default:
			e.body = leaf.appendPlain(e.body, values, value, value+n)
		}
		start := c.size
		if err := e.pages.add(c, meta.DataPage, c.encoding, slots, e.body); err != nil {
			return err
		}
		if leaf.maxRepetition == 0 {
			page := indexedPage{start: start, size: c.size - start, first: slot, nulls: slots - n, isNull: n == 0}
			page.min, page.max = leaf.pageBounds(c, values, value, value+n)
			c.pages = append(c.pages, page)
		}
		slot, value = slot+slots, value+n
	}
	return nil
}

// chooseEncoding follows the options, but for a stored table's whole numbers and codes. Packed into their bits, those
// are about as small as they would be compressed, and several times as quick to read.
func chooseEncoding(leaf *leaf, values *vector.Vector, hasCodes bool, options Options) (meta.Encoding, meta.Codec) {
	isNumbers := options.IsStored && (leaf.Physical == meta.Int32 || leaf.Physical == meta.Int64)
	switch {
	case hasCodes && isNumbers:
		return meta.RLEDictionary, meta.Uncompressed
	case hasCodes:
		return meta.RLEDictionary, options.Codec
	case isNumbers && values.Layout() == types.Ints && values.Len > 0:
		if low, high := simd.Widen(values.Ints()[0], values.Ints()[0], values.Ints()); uint64(high-low) < 1<<30 {
			return meta.DeltaBinaryPacked, meta.Uncompressed
		}
	}
	return meta.Plain, options.Codec
}

func (e *Encoder) addDictionary(c *chunk, leaf *leaf, values *vector.Vector, firsts []int32) error {
	e.entries.Type = values.Type
	e.entries.Gather(values, firsts)
	if leaf.describe(c, &e.entries); c.nans > 0 {
		c.nans = countNaNs(values.Floats())
	}
	e.body = leaf.appendPlain(e.body[:0], &e.entries, 0, len(firsts))
	err := e.pages.add(c, meta.DictionaryPage, meta.Plain, len(firsts), e.body)
	c.distinct, c.dictionarySize = len(firsts), c.size
	return err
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
