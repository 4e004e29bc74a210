package window

import (
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/logical"
)

// noRow stands for a row that does not exist.
const noRow = -1

// picks lists the row from which each result is taken.
type picks struct{ rows, missing []int32 }

// gather makes out the picked rows of v, with NULL for noRow.
func (p *picks) gather(out, v *vector.Vector) {
	p.missing = p.missing[:0]
	for i, row := range p.rows {
		if row == noRow {
			p.rows[i], p.missing = 0, append(p.missing, int32(i))
		}
	}
	out.Gather(v, p.rows)
	for _, i := range p.missing {
		out.SetNull(int(i))
	}
}

// neighbour is lag or lead.
type neighbour struct {
	direction               int64
	value, offset, fallback *vector.Vector

	picks picks
	// outside are the results that take a default other than NULL, which is in the rows own.
	outside, own []int32
	defaults     *vector.Vector
}

func newNeighbour(kind logical.WindowFunc, args []*vector.Vector) *neighbour {
	n := &neighbour{direction: 1, value: args[0], offset: args[1], fallback: args[2], defaults: vector.New(args[2].Type)}
	if kind == logical.Lag {
		n.direction = -1
	}
	return n
}

func (n *neighbour) next(out *vector.Vector, places []place) error {
	n.picks.rows, n.outside, n.own = vector.Resize(n.picks.rows, len(places)), n.outside[:0], n.own[:0]
	offsets := n.offset.Ints()
	for i := range places {
		p := &places[i]
		n.picks.rows[i] = noRow
		switch row := int64(p.row) + n.direction*offsets[p.row]; {
		case n.offset.IsNull(int(p.row)):
		case row >= int64(p.partition.from) && row < int64(p.partition.to):
			n.picks.rows[i] = int32(row)
		case !n.fallback.IsNull(int(p.row)):
			n.outside, n.own = append(n.outside, int32(i)), append(n.own, p.row)
		}
	}
	n.picks.gather(out, n.value)
	for _, i := range n.outside {
		out.Valid.Set(int(i))
	}
	n.defaults.Gather(n.fallback, n.own)
	out.Scatter(n.defaults, n.outside)
	return nil
}

// frameValue is first_value, last_value or nth_value.
type frameValue struct {
	kind   logical.WindowFunc
	args   []*vector.Vector
	frames *framer
	picks  picks
}

func (f *frameValue) next(out *vector.Vector, places []place) error {
	f.picks.rows = vector.Resize(f.picks.rows, len(places))
	for i, frame := range f.frames.next(places) {
		index := 0
		switch row := int(places[i].row); {
		case f.kind == logical.FirstValue:
		case f.kind == logical.LastValue:
			index = max(frame.len()-1, 0)
		case f.args[1].IsNull(row):
			index = frame.len()
		default:
			if index = int(f.args[1].Ints()[row]) - 1; index < 0 {
				return sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
		}
		f.picks.rows[i] = frame.at(index)
	}
	f.picks.gather(out, f.args[0])
	return nil
}
