package window

import (
	"math"
	"sort"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// frame is the rows that one row sees: those before what EXCLUDE leaves out, the row
// itself if it is spared, and those after. Without EXCLUDE the first rowRange has them all.
type frame [3]rowRange

func (f *frame) len() int { return f[0].len() + f[1].len() + f[2].len() }

// at returns the frame's index-th row, or noRow.
func (f *frame) at(index int) int32 {
	for _, piece := range f {
		if index < piece.len() {
			return piece.from + int32(index)
		}
		index -= piece.len()
	}
	return noRow
}

// columnFinder returns the chunk's columns for those of the input.
type columnFinder func(...*expr.Column) []column

// framer works out one call's frames.
type framer struct {
	start, end bound
	exclude    logical.FrameExclusion
	frames     []frame
}

func newFramer(f logical.Frame, orderBy []expr.SortKey, c *chunk, columns columnFinder) *framer {
	newBound := func(b logical.FrameBound, past int64) bound {
		if b.Key != nil {
			key := order.Key{Descending: orderBy[0].Descending, NullsFirst: orderBy[0].NullsFirst}
			return &valueBound{
				order: order.Keys{key}, past: int(past), key: columns(b.Key)[0],
				keys:  vector.Batch{Columns: make([]*vector.Vector, 1)},
				own:   vector.Batch{Columns: []*vector.Vector{columns(b.Key)[0].current}},
				edges: vector.Batch{Columns: []*vector.Vector{columns(b.Edge)[0].current}},
			}
		}
		const far = math.MaxInt32 // beyond any chunk
		offset := [...]int64{
			logical.UnboundedPreceding: -far, logical.Preceding: -min(b.Offset, far),
			logical.Following: min(b.Offset, far), logical.UnboundedFollowing: far,
		}[b.Kind]
		if f.Unit == logical.RowsFrame {
			return &rowBound{offset: offset + past}
		}
		return &groupBound{chunk: c, offset: offset + past}
	}
	return &framer{start: newBound(f.Start, 0), end: newBound(f.End, 1), exclude: f.Exclude}
}

// next returns the frames of the chunk's next rows, valid until the next call.
func (f *framer) next(places []place) []frame {
	f.frames = vector.Resize(f.frames, len(places))
	starts, ends := f.start.next(places), f.end.next(places)
	for i := range places {
		p, whole := &places[i], rowRange{starts[i], max(starts[i], ends[i])}
		if f.exclude == logical.ExcludeNothing {
			f.frames[i] = frame{whole}
			continue
		}
		within := func(s rowRange) rowRange { return rowRange{whole.clamp(int64(s.from)), whole.clamp(int64(s.to))} }
		hole, self := within(p.peers), within(rowRange{p.row, p.row + 1})
		if f.exclude == logical.ExcludeCurrentRow {
			hole = self
		}
		if f.exclude != logical.ExcludeTies {
			self = rowRange{}
		}
		f.frames[i] = frame{{whole.from, hole.from}, self, {hole.to, whole.to}}
	}
	return f.frames
}

// bound is one end of a call's frames: their first row, or the row after their last.
type bound interface {
	// next returns the bound for the chunk's next rows, valid until the next call.
	next(places []place) []int32
}

// rowBound lies a number of rows from the current one.
type rowBound struct {
	offset int64
	rows   []int32
}

func (b *rowBound) next(places []place) []int32 {
	b.rows = vector.Resize(b.rows, len(places))
	for i := range places {
		b.rows[i] = places[i].partition.clamp(int64(places[i].row) + b.offset)
	}
	return b.rows
}

// groupBound lies a number of peer groups from the current one.
type groupBound struct {
	chunk  *chunk
	offset int64
	rows   []int32
}

func (b *groupBound) next(places []place) []int32 {
	b.rows = vector.Resize(b.rows, len(places))
	for i := range places {
		b.rows[i] = b.chunk.peers[places[i].groups.clamp(int64(places[i].group)+b.offset)]
	}
	return b.rows
}

// valueBound lies where the sort key reaches the current row's edge. It only ever moves
// forward, so it costs one pass. The edge of a NULL key is NULL, which finds its peers.
type valueBound struct {
	order order.Keys
	key   column
	// These have one column each: a kept of the keys, and the keys and the edges of the current rows.
	keys, own, edges vector.Batch
	// past is 1 if the bound goes past keys that equal the edge, and otherwise 0.
	past int
	at   int32
	rows []int32
}

func (b *valueBound) next(places []place) []int32 {
	if b.rows == nil && places[0].row > 0 {
		b.at = b.seek(places[0].partition)
	}
	b.rows = vector.Resize(b.rows, len(places))
	var kept rowRange
	for i := range places {
		p := &places[i]
		if p.row == p.partition.from {
			b.at = p.row
		}
		for ; b.at < p.partition.to; b.at++ {
			if !kept.has(b.at) {
				b.keys.Columns[0], kept = b.key.around(b.at)
			}
			if kept.len() == 0 || b.compare(int(b.at-kept.from), i) >= b.past {
				break
			}
		}
		b.rows[i] = b.at
	}
	return b.rows
}

// seek finds the bound of a task's first row, which lies within a partition in memory.
func (b *valueBound) seek(partition rowRange) int32 {
	b.keys.Columns[0] = b.key.held
	return int32(sort.Search(int(partition.to), func(row int) bool { return b.compare(row, 0) >= b.past }))
}

// compare orders the key of one row and the edge of the current one.
func (b *valueBound) compare(row, current int) int {
	keys, own, edges := b.keys.Columns[0], b.own.Columns[0], b.edges.Columns[0]
	if keys.Layout() != types.Floats || keys.IsNull(row) || own.IsNull(current) ||
		!math.IsNaN(edges.Floats()[current]) || math.IsNaN(own.Floats()[current]) {
		return b.order.Compare(&b.keys, row, &b.edges, current)
	}
	// An infinite offset from the opposite infinity has no value. PostgreSQL takes in every number.
	if math.IsNaN(keys.Floats()[row]) {
		return b.order.Compare(&b.keys, row, &b.own, current)
	}
	return 0
}
