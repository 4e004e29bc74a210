package window

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// running aggregates frames that start with their partition, and so only grow. Each row is
// added once and in order, which also gives a sum of floats PostgreSQL's last digits.
//
// Partitions advance side by side, as lanes: one step takes each to its next frame. A long
// lane is first cut into blocks, which then advance side by side in the same way.
type running struct {
	accumulator function.Accumulator
	rows        *feed
	// groups counts those of the accumulator, one for each lane.
	groups int32
	// open is the latest partition, which may have more frames in the next batch.
	open lane

	lanes   []lane
	step    *vector.Vector
	targets []int32

	// blocks runs the blocks of a long lane, whose states reach it through state. It is
	// nil for an aggregate without partial results.
	blocks *running
	state  *vector.Batch
	// marks are set for a task that begins within the partition.
	marks *marks
}

// blockFrames is the length of a block: about the square root of a batch, for the fewest steps.
const blockFrames = 48

func newRunning(f *function.Aggregate, accumulator function.Accumulator, rows *feed, env *function.Env) *running {
	r := &running{accumulator: accumulator, rows: rows, step: vector.New(f.Result)}
	if f.State != nil {
		r.blocks, r.state = &running{accumulator: f.New(env), step: r.step}, vector.NewBatch(f.State)
		r.blocks.rows = newFeed(rows.columns, r.blocks.accumulator.Update, rows.checkpoint)
		r.blocks.rows.filter = rows.filter
	}
	return r
}

// lane is one partition's part of a batch of frames.
type lane struct {
	frames rowRange
	group  int32
	// added are the rows that the group has.
	added rowRange
}

func (r *running) restart() {
	r.accumulator.Reset()
	r.groups, r.open = 0, lane{added: rowRange{noRow, noRow}}
}

func (r *running) size() int64 { return r.step.Size() }

func (r *running) solve(results *vector.Vector, frames []frame) error {
	r.lanes = r.lanes[:0]
	for i := range frames {
		if start := frames[i][0].from; i == 0 || start != frames[i-1][0].from {
			r.lanes = append(r.lanes, lane{frames: rowRange{from: int32(i)}, added: rowRange{start, start}})
		}
		r.lanes[len(r.lanes)-1].frames.to = int32(i) + 1
	}
	first, lanes := int32(results.Len), r.lanes
	results.Extend(len(frames))
	if lanes[0].added.from == r.open.added.from {
		lanes[0].group, lanes[0].added = r.open.group, r.open.added
		if err := r.advance(lanes[:1], frames, results, first); err != nil {
			return err
		}
		lanes = lanes[1:]
	}
	// With the longest first, the lanes that are still going are always neighbouring groups.
	slices.SortFunc(lanes, func(a, b lane) int { return b.frames.len() - a.frames.len() })
	for i := range lanes {
		lanes[i].group = r.groups
		r.groups++
	}
	r.accumulator.Grow(int(r.groups))
	if r.marks != nil && len(lanes) > 0 {
		if err := r.marks.resume(r.accumulator, &lanes[0], frames[0][0].to); err != nil {
			return err
		}
	}
	err := r.advance(lanes, frames, results, first)
	r.open = slices.MaxFunc(r.lanes, func(a, b lane) int { return int(a.added.from - b.added.from) })
	return err
}

// advance runs lanes to their ends. The result of frame i goes to row first+i of results.
func (r *running) advance(lanes []lane, frames []frame, results *vector.Vector, first int32) error {
	for ; r.blocks != nil && len(lanes) > 0 && lanes[0].frames.len() > 2*blockFrames; lanes = lanes[1:] {
		if err := r.cut(&lanes[0], frames); err != nil {
			return err
		}
		if err := r.blocks.advance(r.blocks.lanes, frames, results, first); err != nil {
			return err
		}
	}
	for len(lanes) > 0 {
		r.targets = r.targets[:0]
		for i := range lanes {
			l := &lanes[i]
			end := frames[l.frames.from][0].to
			r.rows.add(l.group, rowRange{l.added.to, end})
			r.targets = append(r.targets, first+l.frames.from)
			l.added.to = end
			l.frames.from++
		}
		if err := r.rows.flush(); err != nil {
			return err
		}
		r.step.Reset(len(lanes))
		if err := r.accumulator.Final(r.step, int(lanes[0].group)); err != nil {
			return err
		}
		results.Scatter(r.step, r.targets)
		for len(lanes) > 0 && lanes[len(lanes)-1].frames.len() == 0 {
			lanes = lanes[:len(lanes)-1]
		}
	}
	return nil
}

// cut takes a lane to its end a block at a time. Each block gets a copy of the state in which the lane reached it.
func (r *running) cut(l *lane, frames []frame) error {
	b := r.blocks
	b.accumulator.Reset()
	for b.lanes = b.lanes[:0]; l.frames.len() > 0; {
		block := lane{
			rowRange{l.frames.from, min(l.frames.from+blockFrames, l.frames.to)}, int32(len(b.lanes)), l.added,
		}
		b.lanes, b.targets = append(b.lanes, block), append(b.targets[:0], block.group)
		b.accumulator.Grow(len(b.lanes))
		if err := b.accumulator.Merge(b.targets,
			readStates(r.state, r.accumulator, int(l.group), 1).Columns); err != nil {
			return err
		}
		l.frames.from, l.added.to = block.frames.to, frames[block.frames.to-1][0].to
		r.rows.add(l.group, rowRange{block.added.to, l.added.to})
		if err := r.rows.flush(); err != nil {
			return err
		}
	}
	return nil
}
