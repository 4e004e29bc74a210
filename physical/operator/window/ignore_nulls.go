package window

import (
	"slices"

	"github.com/stagecut/stagecut/logical"
)

// present lists the rows of a chunk in which a column is not NULL. IGNORE NULLS counts in that list.
type present struct {
	of   column
	rows []int32
}

// nullSkipper is a function that picks a value, with the list that it needs.
type nullSkipper struct {
	windowFunction
	*present
}

func newNullSkipper(kind logical.WindowFunc, args []column, frames *framer) nullSkipper {
	p := &present{of: args[0]}
	if kind != logical.Lag && kind != logical.Lead {
		return nullSkipper{&frameValue{kind: kind, args: args, frames: frames, present: p}, p}
	}
	n := newNeighbour(kind, args)
	n.present = p
	return nullSkipper{n, p}
}

func (p *present) start(int32) {
	p.rows = p.rows[:0]
	for row := int32(0); int(row) < p.of.chunk.len(); {
		v, held := p.of.around(row)
		if v == nil {
			return // The pager has noted why.
		}
		for ; row < held.to; row++ {
			if !v.IsNull(int(row - held.from)) {
				p.rows = append(p.rows, row)
			}
		}
	}
}

// before counts the rows with a value that come before one.
func (p *present) before(row int32) int32 {
	count, _ := slices.BinarySearch(p.rows, row)
	return int32(count)
}

// within returns a frame of places in the list.
func (p *present) within(f frame) frame {
	for i, piece := range f {
		f[i] = rowRange{p.before(piece.from), p.before(piece.to)}
	}
	return f
}

// away returns the row that lies so many values from another, or noRow.
func (p *present) away(row int32, distance int64) int64 {
	at := int64(p.before(row)) + distance
	switch {
	case distance == 0:
		return int64(row)
	case distance > 0:
		at = int64(p.before(row+1)) + distance - 1
	}
	if at < 0 || at >= int64(len(p.rows)) {
		return noRow
	}
	return int64(p.rows[at])
}
