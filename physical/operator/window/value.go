package window

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
)

// noRow stands for a row that does not exist.
const noRow = -1

// picks lists the row from which each result is taken.
type picks struct{ rows, missing []int32 }

// gather makes out the picked rows of v, with NULL for noRow.
func (p *picks) gather(out *vector.Vector, v column) {
	p.missing = p.missing[:0]
	for i, row := range p.rows {
		if row == noRow {
			p.rows[i], p.missing = 0, append(p.missing, int32(i))
		}
	}
	v.gather(out, p.rows)
	for _, i := range p.missing {
		out.SetNull(int(i))
	}
}

// neighbour is lag or lead.
type neighbour struct {
	direction int64
	value     column
	// present is nil unless NULLs are ignored.
	present *present
	// offset and fallback are those of the current rows.
	offset, fallback *vector.Vector

	picks picks
	// outside are the results that take a default other than NULL.
	outside  []int32
	defaults *vector.Vector
}

func newNeighbour(kind logical.WindowFunc, args []column) *neighbour {
	n := &neighbour{direction: 1, value: args[0], offset: args[1].current, fallback: args[2].current}
	n.defaults = vector.New(n.fallback.Type)
	if kind == logical.Lag {
		n.direction = -1
	}
	return n
}

func (n *neighbour) next(out *vector.Vector, places []place) error {
	n.picks.rows, n.outside = vector.Resize(n.picks.rows, len(places)), n.outside[:0]
	offsets := n.offset.Ints()
	for i := range places {
		p := &places[i]
		n.picks.rows[i] = noRow
		row := int64(p.row) + n.direction*offsets[i]
		if n.present != nil && !n.offset.IsNull(i) {
			row = n.present.away(p.row, n.direction*offsets[i])
		}
		switch {
		case n.offset.IsNull(i):
		case row >= int64(p.partition.from) && row < int64(p.partition.to):
			n.picks.rows[i] = int32(row)
		case !n.fallback.IsNull(i):
			n.outside = append(n.outside, int32(i))
		}
	}
	n.picks.gather(out, n.value)
	for _, i := range n.outside {
		out.Valid.Set(int(i))
	}
	n.defaults.Gather(n.fallback, n.outside)
	out.Scatter(n.defaults, n.outside)
	return nil
}

// frameValue is first_value, last_value or nth_value.
type frameValue struct {
	kind   logical.WindowFunc
	args   []column
	frames *framer
	picks  picks
	// present is nil unless NULLs are ignored.
	present *present
}

func (f *frameValue) next(out *vector.Vector, places []place) error {
	f.picks.rows = vector.Resize(f.picks.rows, len(places))
	for i, frame := range f.frames.next(places) {
		if f.present != nil {
			frame = f.present.within(frame)
		}
		index := 0
		switch {
		case f.kind == logical.FirstValue:
		case f.kind == logical.LastValue:
			index = max(frame.len()-1, 0)
		case f.args[1].current.IsNull(i):
			index = frame.len()
		default:
			if index = int(f.args[1].current.Ints()[i]) - 1; index < 0 {
				return sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		if f.picks.rows[i] = frame.at(index); f.present != nil && f.picks.rows[i] != noRow {
			f.picks.rows[i] = f.present.rows[f.picks.rows[i]]
		}
	}
	f.picks.gather(out, f.args[0])
	return nil
}
