package column

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// cursorBlock is how many levels a cursor decodes at once.
const cursorBlock = 1024

// cursor steps through the levels and values of one leaf of a nested column.
type cursor struct {
	leafPages
	// repetition and level, the definition level, are those of the current entry. Both are 0 once done.
	repetition, level uint32
	done              bool
	// The current entry's value, if it has one, is row valueAt of values.
	values  vector.Vector
	valueAt int

	blockRepetitions, blockLevels []uint32
	blockAt                       int
	// The block ends before these numbers among the page's entries and values.
	entryEnd, valueEnd int
}

func (c *cursor) open(chunk *meta.Chunk) error {
	c.done, c.entryEnd, c.page.Values = false, 0, 0
	if err := c.start(chunk); err != nil {
		return err
	}
	if err := c.nextBlock(); err != nil || c.repetition == 0 && !c.done {
		return err
	}
	return errLevels
}

// step moves to the next entry.
func (c *cursor) step() error {
	if c.done {
		return errLevels
	}
	c.valueAt += vector.Count(c.level == c.leaf.MaxDefinition)
	if c.blockAt++; c.blockAt == len(c.blockLevels) {
		return c.nextBlock()
	}
	c.repetition, c.level = c.blockRepetitions[c.blockAt], c.blockLevels[c.blockAt]
	return nil
}

func (c *cursor) nextBlock() error {
	c.repetition, c.level, c.done = 0, 0, true
	c.blockAt, c.valueAt = 0, 0
	if c.entryEnd == c.page.Values {
		if c.left == 0 {
			return nil
		}
		if err := c.loadPage(); err != nil {
			return err
		}
	}
	count, err := c.readLevels(c.entryEnd)
	if err == nil && count > 0 {
		err = c.readValues(&c.values, picks{c.valueEnd, vector.Sequence(count), true})
	}
	if err != nil {
		return err
	}
	c.entryEnd, c.valueEnd = c.entryEnd+len(c.blockLevels), c.valueEnd+count
	c.repetition, c.level, c.done = c.blockRepetitions[0], c.blockLevels[0], false
	return nil
}

func (c *cursor) loadPage() error {
	if err := c.nextPage(); err != nil {
		return err
	}
	data, err := c.loadLevels()
	total := 0
	for first := 0; first < c.page.Values && err == nil; first += cursorBlock {
		var count int
		count, err = c.readLevels(first)
		total += count
	}
	if err != nil {
		return err
	}
	c.entryEnd, c.valueEnd = 0, 0
	return c.loadValues(data, total)
}

// readLevels decodes the block that begins at an entry of the page, and counts its values.
func (c *cursor) readLevels(first int) (values int, err error) {
	n := min(cursorBlock, c.page.Values-first)
	// Levels that a leaf does not have stay zero.
	c.blockRepetitions, c.blockLevels = vector.Resize(c.blockRepetitions, n), vector.Resize(c.blockLevels, n)
	if most := c.leaf.MaxRepetition; most > 0 && c.repetitions.Read(c.blockRepetitions, first) > most {
		return 0, errLevels
	}
	if most := c.leaf.MaxDefinition; most > 0 && c.definition.Read(c.blockLevels, first) > most {
		return 0, errLevels
	}
	for _, level := range c.blockLevels {
		values += vector.Count(level == c.leaf.MaxDefinition)
	}
	return values, nil
}
