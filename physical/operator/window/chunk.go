package window

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// rowRange is the numbers from one up to another.
type rowRange struct{ from, to int32 }

func (s rowRange) len() int { return int(s.to - s.from) }

func (s rowRange) has(x int32) bool { return x >= s.from && x < s.to }

// clamp returns the number nearest to x that is in s or is its end.
func (s rowRange) clamp(x int64) int32 { return int32(min(max(x, int64(s.from)), int64(s.to))) }

func (s rowRange) appendTo(numbers []int32) []int32 {
	for i := s.from; i < s.to; i++ {
		numbers = append(numbers, i)
	}
	return numbers
}

// chunk is sorted rows, with the places where their keys change.
type chunk struct {
	// rows keeps its vectors for the whole task, so functions can hold on to them.
	rows *vector.Batch
	// partitions has the first row of each partition, and peers that of each group of rows that tie in order.
	partitions, peers []int32
	changed           []bool
	// disk has all the rows if they outgrew memory. Then rows lacks the first so many that were dropped.
	disk    *pager
	dropped int
}

// column is an input column, wherever its chunk is.
type column struct {
	// held is all of it, unless the chunk is on disk. current is its rows whose results are being made.
	held, current *vector.Vector
	// chunk is nil for a vector that never leaves memory.
	chunk    *chunk
	position int
}

// gather makes out the given rows of the chunk.
func (c column) gather(out *vector.Vector, rows []int32) {
	if c.chunk == nil || c.chunk.disk == nil {
		out.Gather(c.held, rows)
	} else {
		c.chunk.disk.gather(out, c.position, rows)
	}
}

// around returns a kept of the column that has a row, or nil if that cannot be read.
func (c column) around(row int32) (*vector.Vector, rowRange) {
	if c.chunk.disk == nil {
		return c.held, rowRange{0, int32(c.held.Len)}
	}
	if found, ok := c.chunk.disk.find(row); ok {
		return found.Columns[c.position], found.rows
	}
	return nil, rowRange{}
}

func (c *chunk) len() int { return c.dropped + c.rows.Len }

func (c *chunk) reset() {
	c.rows.Reset()
	c.partitions, c.peers = c.partitions[:0], c.peers[:0]
	c.disk, c.dropped = nil, 0
}

func (c *chunk) size() int64 { return c.rows.Size() + 4*int64(cap(c.partitions)+cap(c.peers)) }

func (c *chunk) append(batch *vector.Batch, partitionKeys, peerKeys []int) {
	first := c.rows.Len
	c.rows.Append(batch)
	c.changed = vector.Resize(c.changed, batch.Count())
	clear(c.changed)
	c.changed[0] = first == 0
	c.partitions = c.appendChanges(c.partitions, partitionKeys, first)
	c.peers = c.appendChanges(c.peers, peerKeys, first)
}

// appendChanges marks the rows, from first on, that differ from the row before in
// one of keys. It appends to starts all that have been marked so far.
func (c *chunk) appendChanges(starts []int32, keys []int, first int) []int32 {
	for _, key := range keys {
		markChanges(c.changed, c.rows.Columns[key], first)
	}
	return appendMarked(starts, c.changed, c.dropped+first)
}

// markChanges sets changed[i] if row first+i of v differs from the row before.
func markChanges(changed []bool, v *vector.Vector, first int) {
	from, end := max(first, 1), first+len(changed)
	if v.Layout() == types.Ints && v.Valid == nil {
		values := v.Ints()[:end]
		for row := from; row < len(values); row++ {
			changed[row-first] = changed[row-first] || values[row] != values[row-1]
		}
		return
	}
	for row := from; row < end; row++ {
		changed[row-first] = changed[row-first] || !vector.SameKey(v, row, v, row-1)
	}
}

func appendMarked(starts []int32, changed []bool, first int) []int32 {
	for i, starting := range changed {
		if starting {
			starts = append(starts, int32(first+i))
		}
	}
	return starts
}

// place is where a row stands in its chunk.
type place struct {
	row int32
	// partition and peers are rows, among them this one.
	partition, peers rowRange
	// group is the row's index in chunk.peers, and groups are those of its partition.
	group  int32
	groups rowRange
}

// cursor walks through a chunk's rows.
type cursor struct {
	chunk *chunk
	place
	// entered counts the partitions that it has been in.
	entered int
}

// advance fills places with those of the next rows.
func (c *cursor) advance(places []place) []place {
	peers := c.chunk.peers
	for i := range places {
		if c.row == c.partition.to {
			c.entered++
			c.partition = rowRange{c.row, c.chunk.partitions[c.entered]}
			c.group, c.groups.from = c.groups.to-1, c.groups.to
			for peers[c.groups.to] < c.partition.to {
				c.groups.to++
			}
		}
		if c.row == c.peers.to {
			c.group++
			c.peers = rowRange{c.row, peers[c.group+1]}
		}
		places[i] = c.place
		c.row++
	}
	return places
}
