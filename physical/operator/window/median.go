package window

import (
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

const medianName = "median"

// median serves the one aggregate that has no partial results and yet a small result. It
// keeps the current frame in a Fenwick tree of ranks, finds the one or two rows in the
// middle, and gives the accumulator those alone, so no frame is sorted.
type median struct {
	accumulator function.Accumulator
	rows        *feed
	finals      *vector.Vector

	// sorted has the chunk's rows in order of value, and ranks each row's index in it.
	sorted, ranks []int32
	// counts[i] is how many of the frame's values have one of the i&-i ranks before i.
	counts []int32
	total  int32
	frame  frame
}

func (m *median) restart() { m.sorted = nil }

func (m *median) size() int64 { return 4 * int64(cap(m.sorted)+cap(m.ranks)+cap(m.counts)) }

func (m *median) rank() (err error) {
	values := m.rows.source
	values.Len = values.Columns[0].Len
	if m.sorted, err = (order.Keys{{}}).Sort(&values, m.rows.checkpoint); err != nil {
		return err
	}
	m.ranks, m.counts = vector.Resize(m.ranks, values.Len), vector.Resize(m.counts, values.Len+1)
	for rank, row := range m.sorted {
		m.ranks[row] = int32(rank)
	}
	clear(m.counts)
	m.total, m.frame = 0, frame{}
	return nil
}

func (m *median) solve(results *vector.Vector, frames []frame) error {
	if m.sorted == nil {
		if err := m.rank(); err != nil {
			return err
		}
	}
	m.accumulator.Reset()
	m.accumulator.Grow(len(frames))
	for i, next := range frames {
		for piece := range next {
			m.move(m.frame[piece], next[piece])
		}
		m.frame = next
		for index := (m.total - 1) / 2; m.total > 0 && index <= m.total/2; index++ {
			row := m.find(index)
			m.rows.add(int32(i), rowRange{row, row + 1})
		}
	}
	if err := m.rows.flush(); err != nil {
		return err
	}
	return appendFinals(results, m.accumulator, len(frames), m.finals)
}

// move replaces one run of rows by another, touching only those in which they differ.
func (m *median) move(old, next rowRange) {
	m.count(rowRange{old.from, min(old.to, next.from)}, -1)
	m.count(rowRange{max(old.from, next.to), old.to}, -1)
	m.count(rowRange{next.from, min(next.to, old.from)}, 1)
	m.count(rowRange{max(next.from, old.to), next.to}, 1)
}

func (m *median) count(rows rowRange, change int32) {
	for row := rows.from; row < rows.to; row++ {
		if m.rows.source.Columns[0].IsNull(int(row)) || m.rows.filter != nil && !isTrue(m.rows.filter.held, int(row)) {
			continue
		}
		m.total += change
		for i := int(m.ranks[row]) + 1; i < len(m.counts); i += i & -i {
			m.counts[i] += change
		}
	}
}

// find returns the row with the frame's index-th value.
func (m *median) find(index int32) int32 {
	rank := 0
	for step := 1 << bits.Len(uint(len(m.counts))); step > 0; step /= 2 {
		if next := rank + step; next < len(m.counts) && m.counts[next] <= index {
			rank, index = next, index-m.counts[next]
		}
	}
	return m.sorted[rank]
}
