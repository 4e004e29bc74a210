package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

var bigint = types.Of(types.Int8)

func count(f *function.Aggregate) {
	f.State = []types.Type{bigint}
	f.New = func(*function.Env) function.Accumulator { return &counter{} }
}

type counter struct{ slots[int64] }

func (c *counter) Update(groups []int32, args []*vector.Vector) error {
	var valid vector.Bitmap
	if len(args) > 0 {
		valid = args[0].Valid
	}
	switch counts := c.states; {
	case len(counts) == 1 && valid == nil:
		counts[0] += int64(len(groups))
	case len(counts) == 1:
		counts[0] += int64(valid.Count(len(groups)))
	case valid == nil && len(counts) <= fewGroups && len(groups) >= leastLaneRows:
		countInLanes(counts, groups)
	case valid == nil:
		for _, group := range groups {
			counts[group]++
		}
	default:
		for row, group := range groups {
			counts[group] += int64(valid.Bit(row))
		}
	}
	return nil
}

func (c *counter) Merge(groups []int32, state []*vector.Vector) error {
	counts, partial := c.states, state[0].Ints()
	for row, group := range groups {
		counts[group] += partial[row]
	}
	return nil
}

func (c *counter) State(out []*vector.Vector, first int) { copy(out[0].Ints(), c.states[first:]) }

func (c *counter) Final(out *vector.Vector, first int) error {
	copy(out.Ints(), c.states[first:])
	return nil
}

// countInLanes is to a count what addInLanes is to a sum.
func countInLanes(counts []int64, groups []int32) {
	var lanes [fewGroups][4]int64
	for ; len(groups) >= 4; groups = groups[4:] {
		lanes[groups[0]&(fewGroups-1)][0]++
		lanes[groups[1]&(fewGroups-1)][1]++
		lanes[groups[2]&(fewGroups-1)][2]++
		lanes[groups[3]&(fewGroups-1)][3]++
	}
	for _, group := range groups {
		counts[group]++
	}
	for group := range counts {
		lane := &lanes[group]
		counts[group] += lane[0] + lane[1] + lane[2] + lane[3]
	}
}
