package column

import (
	"errors"
	"fmt"
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
	"github.com/stagecut/stagecut/storage/format/parquet/kernel"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// sparseRatio is the distance between wanted codes above which it is faster to
// extract each than to unpack them all.
const sparseRatio = 12

// leafPages gives the levels and the values of one data page after another.
type leafPages struct {
	pages
	leaf      *Leaf
	converter converter

	page page
	// left counts the chunk's values after this page.
	left                    int64
	repetitions, definition encoding.Hybrid
	// Once loaded, the values are in codes or in plain.
	codes      encoding.Hybrid
	plain      plain
	pageMemory buffer

	dictionaryPage   page
	hasDictionary    bool
	dictionary       *vector.Vector // nil until it is needed
	entries          vector.Vector
	entriesCharged   int64
	plainEntries     plain
	dictionaryMemory buffer

	picked, unpacked []uint32
	hasStarted       bool
}

func (l *leafPages) bind(source *Source, leaf *Leaf, to types.Type) {
	l.source, l.leaf, l.converter = source, leaf, newConverter(leaf, to)
	l.converter.trusted = source.Trusted
}

func (l *leafPages) start(chunk *meta.Chunk) error {
	if !l.hasStarted {
		l.hasStarted, l.source.hybrids = true, append(l.source.hybrids, &l.repetitions, &l.definition, &l.codes)
	}
	l.left, l.hasDictionary, l.dictionary = chunk.Values, false, nil
	return l.pages.start(chunk)
}

// nextPage moves to the next data page that is not empty, and reads only its header.
func (l *leafPages) nextPage() error {
	for {
		if err := l.advance(&l.page); err != nil {
			return err
		}
		switch {
		case l.page.Kind == meta.DictionaryPage:
			if l.hasDictionary {
				return errors.New("column chunk has two dictionaries")
			}
			l.dictionaryPage, l.hasDictionary = l.page, true
		case l.page.Kind == meta.IndexPage:
			return errors.New("page is neither data nor a dictionary")
		case l.page.Values > 0:
			if l.left -= int64(l.page.Values); l.left < 0 {
				return errors.New("pages hold more values than the footer says")
			}
			return nil
		}
	}
}

// loadLevels reads the page and its levels, and returns the bytes of its values.
func (l *leafPages) loadLevels() ([]byte, error) {
	data, err := l.body(&l.page, &l.pageMemory)
	if err != nil {
		return nil, err
	}
	data, err = l.levels(&l.repetitions, data, l.leaf.MaxRepetition, l.page.RepetitionEncoding, l.page.RepetitionSize)
	if err != nil {
		return nil, err
	}
	return l.levels(&l.definition, data, l.leaf.MaxDefinition, l.page.DefinitionEncoding, l.page.DefinitionSize)
}

func (l *leafPages) levels(
	into *encoding.Hybrid, data []byte, most uint32, how meta.Encoding, size int,
) ([]byte, error) {
	width, count := bits.Len32(most), l.page.Values
	switch {
	case most == 0:
		return data[size:], nil
	case l.page.Kind == meta.DataPageV2:
		return data[size:], into.Reset(data[:size], width, count)
	case how == meta.RLE:
		return prefixedRuns(into, data, width, count)
	case how == meta.BitPacked:
		runs, rest, err := encoding.FromBitPacked(data, width, count)
		if err != nil {
			return nil, err
		}
		return rest, into.Reset(runs, width, count)
	}
	return nil, fmt.Errorf("levels have encoding %d", how)
}

// loadValues prepares the page's count values, which are not NULL.
func (l *leafPages) loadValues(data []byte, count int) error {
	switch {
	case count == 0:
		return nil
	case !l.page.Encoding.IsDictionary():
		return l.plain.load(l.source, l.leaf, l.page.Encoding, data, count)
	case len(data) == 0:
		return encoding.ErrShort
	}
	if err := l.loadDictionary(); err != nil {
		return err
	}
	return l.codes.Reset(data[1:], int(data[0]), count)
}

func (l *leafPages) loadDictionary() error {
	if l.dictionary != nil {
		return nil
	}
	header := &l.dictionaryPage
	if !l.hasDictionary || header.Encoding != meta.Plain && header.Encoding != meta.PlainDictionary {
		return errors.New("page refers to a dictionary that is missing")
	}
	data, err := l.body(header, &l.dictionaryMemory)
	if err != nil {
		return err
	}
	if err := l.plainEntries.load(l.source, l.leaf, meta.Plain, data, header.Values); err != nil {
		return err
	}
	if size := 16 * int64(header.Values); size > l.entriesCharged {
		if err := l.source.Memory.Grow(size - l.entriesCharged); err != nil {
			return err
		}
		l.entriesCharged = size
	}
	l.entries.Type = l.converter.to
	l.entries.Reset(0)
	if header.Values > 0 {
		err = l.converter.convert(&l.entries, &l.plainEntries, picks{
			offsets: vector.Sequence(header.Values), dense: true,
		})
	}
	// The copy shares the memory but has a new address, by which users tell dictionaries apart.
	l.dictionary = new(l.entries)
	return err
}

// readCodes fills dst with the picked codes of a dictionary-encoded page.
func (l *leafPages) readCodes(dst []uint32, at picks) error {
	if largest := l.unpack(dst, at); int(largest) >= l.dictionary.Len {
		return fmt.Errorf("page refers to entry %d of a dictionary of %d", largest, l.dictionary.Len)
	}
	return nil
}

func (l *leafPages) unpack(dst []uint32, at picks) (largest uint32) {
	switch {
	case at.dense:
		largest = l.codes.Read(dst, at.first)
	case at.extent() > sparseRatio*len(dst):
		largest = l.codes.Pick(dst, at.first, at.offsets)
	default:
		l.unpacked = vector.Resize(l.unpacked, at.extent())
		largest = l.codes.Read(l.unpacked, at.first+int(at.offsets[0]))
		kernel.Pick(dst, l.unpacked, at.offsets, at.offsets[0])
	}
	return largest
}

// readValues makes out the picked values of the page. Strings keep their dictionary.
func (l *leafPages) readValues(out *vector.Vector, at picks) error {
	if !l.page.Encoding.IsDictionary() {
		return l.converter.convert(out, &l.plain, at)
	}
	n := len(at.offsets)
	if l.dictionary.Layout() == types.Bytes {
		return l.readCodes(recast[uint32](out.ResetCodes(l.dictionary, n)), at)
	}
	l.picked = vector.Resize(l.picked, n)
	if err := l.readCodes(l.picked, at); err != nil {
		return err
	}
	if layout := l.dictionary.Layout(); layout == types.Ints || layout == types.Floats {
		out.Reset(n)
		kernel.Lookup(out.Ints(), l.picked, l.dictionary.Ints())
	} else {
		out.Gather(l.dictionary, recast[int32](l.picked))
	}
	return nil
}
