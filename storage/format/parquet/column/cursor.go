package column

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// cursorStep is how many levels a cursor decodes at once.
const cursorStep = 4096

// cursor reads one leaf of a nested column, a block of whole rows at a time.
type cursor struct {
	leafPages
	// These are the block's entries, and the values of those that have one.
	blockRepetitions, blockLevels []uint32
	values                        *vector.Vector

	// The values are collected in blockCodes for as long as they have one dictionary, and otherwise in flat.
	blockCodes  []int32
	dict        *vector.Vector
	flat, piece vector.Vector
	encoded     vector.Vector
	// The page's entries and values before these numbers have been taken.
	entryAt, valueAt int
	scratch          []uint32
}

func (c *cursor) open(chunk *meta.Chunk) error {
	c.entryAt, c.page.Values = 0, 0
	c.flat.Type, c.piece.Type, c.encoded.Type = c.converter.to, c.converter.to, c.converter.to
	return c.start(chunk)
}

func (c *cursor) isDone() bool { return c.entryAt == c.page.Values && c.left == 0 }

func (c *cursor) size() int64 {
	return c.flat.Size() + 4*int64(cap(c.blockLevels)+cap(c.blockRepetitions)+2*cap(c.blockCodes))
}

// take reads the next rows. It calls grown after each step, since a few bytes of levels can describe a huge row.
func (c *cursor) take(rows int, grown func() error) error {
	c.blockRepetitions, c.blockLevels, c.blockCodes, c.dict = c.blockRepetitions[:0], c.blockLevels[:0],
		c.blockCodes[:0], nil
	c.flat.Reset(0)
	for isFull := false; !isFull && !c.isDone(); {
		if c.entryAt == c.page.Values {
			if err := c.loadPage(); err != nil {
				return err
			}
		}
		entries, err := c.takeRepetitions(&rows)
		isFull = entries < min(cursorStep, c.page.Values-c.entryAt)
		if err == nil && entries > 0 {
			err = c.takeValues(entries)
		}
		if err = cmp.Or(err, grown()); err != nil {
			return err
		}
	}
	if c.values = &c.flat; c.dict != nil {
		c.encoded.Encode(c.dict, c.blockCodes)
		c.values = &c.encoded
	}
	if rows > 0 || c.blockRepetitions[0] != 0 {
		return errLevels
	}
	return nil
}

// takeRepetitions takes up to a step of entries, but none of a row beyond those that are left.
func (c *cursor) takeRepetitions(left *int) (entries int, err error) {
	first, n := len(c.blockRepetitions), min(cursorStep, c.page.Values-c.entryAt)
	c.blockRepetitions = slices.Grow(c.blockRepetitions, n)
	added, rows := c.blockRepetitions[first:first+n], *left
	if err := readLevels(&c.repetitions, added, c.entryAt, c.leaf.MaxRepetition); err != nil {
		return 0, err
	}
	for _, repetition := range added {
		if rows -= vector.Count(repetition == 0); rows < 0 {
			break
		}
		entries++
	}
	c.blockRepetitions, *left = c.blockRepetitions[:first+entries], max(rows, 0)
	return entries, nil
}

func readLevels(from *encoding.Hybrid, into []uint32, first int, most uint32) error {
	if most == 0 {
		clear(into)
	} else if from.Read(into, first) > most {
		return errLevels
	}
	return nil
}

func (c *cursor) countValues(levels []uint32, first int) (count int, err error) {
	err = readLevels(&c.definition, levels, first, c.leaf.MaxDefinition)
	for _, level := range levels {
		count += vector.Count(level == c.leaf.MaxDefinition)
	}
	return count, err
}

func (c *cursor) takeValues(entries int) error {
	first := len(c.blockLevels)
	c.blockLevels = slices.Grow(c.blockLevels, entries)[:first+entries]
	count, err := c.countValues(c.blockLevels[first:], c.entryAt)
	if c.entryAt += entries; err != nil || count == 0 {
		return err
	}
	if err := c.readValues(&c.piece, picks{c.valueAt, vector.Sequence(count), true}); err != nil {
		return err
	}
	if c.valueAt += count; c.piece.Dict != nil && c.flat.Len == 0 {
		c.dict, c.blockCodes = c.piece.Dict, append(c.blockCodes, c.piece.Codes()...)
		return nil
	}
	if c.dict != nil {
		c.flat.AppendShared(c.dict, c.blockCodes)
		c.dict = nil
	}
	c.flat.Append(&c.piece, nil)
	return nil
}

func (c *cursor) loadPage() error {
	if err := c.nextPage(); err != nil {
		return err
	}
	data, err := c.loadLevels()
	total := 0
	for first := 0; first < c.page.Values && err == nil; first += cursorStep {
		var count int
		c.scratch = vector.Resize(c.scratch, min(cursorStep, c.page.Values-first))
		count, err = c.countValues(c.scratch, first)
		total += count
	}
	if err != nil {
		return err
	}
	c.entryAt, c.valueAt = 0, 0
	return c.loadValues(data, total)
}
