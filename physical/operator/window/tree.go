package window

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

const (
	fanout = 8
	// shortRun is the longest run that is read as it is, in order, without going up a level.
	shortRun = 4 * fanout
)

// tree aggregates any frames with a segment tree. Level 0 is the chunk's rows, and each entry
// above is the partial result of fanout entries below. A frame takes its ragged ends from one
// level and the rest from those above, so its cost grows with the logarithm of its length:
//
//	level 1   [ 0-7 ][8-15][16-23] ... [56-63][64-71]
//	level 0      5 6 7                        64 65       rows 5 to 65
//
// An aggregate that has no partial results reads all of each frame.
type tree struct {
	call        *function.Aggregate
	accumulator function.Accumulator
	// levels feed the accumulator with their entries. Those above 0 are filled only as far as frames have reached.
	levels []*feed
	states *vector.Batch
	finals *vector.Vector
	// origin is the row at which the levels above 0 begin: that of the first frame, or noRow before it.
	origin int32
}

func newTree(f *function.Aggregate, accumulator function.Accumulator, rows *feed) *tree {
	return &tree{
		call: f, accumulator: accumulator, levels: []*feed{rows},
		states: vector.NewBatch(f.State), finals: vector.New(f.Result),
	}
}

func (t *tree) restart() {
	t.origin = noRow
	for _, level := range t.levels[1:] {
		level.source.Reset()
	}
}

func (t *tree) size() int64 {
	size := t.states.Size() + t.finals.Size()
	for _, level := range t.levels[1:] {
		size += level.source.Size()
	}
	return size
}

func (t *tree) solve(results *vector.Vector, frames []frame) error {
	var longest, end int
	for i := range frames {
		longest, end = max(longest, frames[i].len()), max(end, int(frames[i][0].to), int(frames[i][2].to))
	}
	if t.origin == noRow {
		t.origin = frames[0][0].from
	}
	top := 0
	for end -= int(t.origin); longest > shortRun && t.call.State != nil; top++ {
		longest, end = longest/fanout, end/fanout
		if err := t.fill(top+1, end); err != nil {
			return err
		}
	}
	t.accumulator.Reset()
	t.accumulator.Grow(len(frames))
	for i := range frames {
		for _, piece := range frames[i] {
			t.add(int32(i), piece, top)
		}
	}
	for _, level := range t.levels {
		if err := level.flush(); err != nil {
			return err
		}
	}
	return appendFinals(results, t.accumulator, len(frames), t.finals)
}

// add queues a run of rows for a group, using the levels up to top.
func (t *tree) add(group int32, run rowRange, top int) {
	level, base := 0, t.origin
	for ; level < top && run.len() > shortRun; level++ {
		above := rowRange{(run.from - base + fanout - 1) / fanout, (run.to - base) / fanout}
		t.levels[level].add(group, rowRange{run.from, base + above.from*fanout})
		t.levels[level].add(group, rowRange{base + above.to*fanout, run.to})
		run, base = above, 0
	}
	t.levels[level].add(group, run)
}

// fill gives a level at least a number of entries.
func (t *tree) fill(level, entries int) error {
	below, base := t.levels[level-1], t.origin*int32(vector.Count(level == 1))
	if level == len(t.levels) {
		states := make([]column, len(t.call.State))
		for i, stateType := range t.call.State {
			states[i].held = vector.New(stateType)
		}
		t.levels = append(t.levels, newFeed(states, t.accumulator.Merge, below.checkpoint))
	}
	for filled := &t.levels[level].source; filled.Len < entries; {
		n := min(entries-filled.Len, vector.BatchRows)
		t.accumulator.Reset()
		t.accumulator.Grow(n)
		for group := range int32(n) {
			first := base + (int32(filled.Len)+group)*fanout
			below.add(group, rowRange{first, first + fanout})
		}
		if err := below.flush(); err != nil {
			return err
		}
		filled.Append(readStates(t.states, t.accumulator, 0, n))
	}
	return nil
}
