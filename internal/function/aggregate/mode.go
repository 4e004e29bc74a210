package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func mode(f *function.Aggregate) {
	f.New = func(env *function.Env) function.Accumulator {
		m := &longestRun{best: firstValue{values: vector.New(f.Result)}, last: vector.New(f.Result)}
		m.meter.Env = env
		m.Reset()
		return m
	}
}

// longestRun finds the first of each group's longest runs. The rows of all groups are sorted
// together, so it numbers the runs of that one order, and a group need not keep its last value.
type longestRun struct {
	whole
	slots[streaks]
	best firstValue
	// last is the last value of the batch before, and run the number of its run.
	last *vector.Vector
	run  int64

	meter function.Meter
}

// streaks has a group's latest run and its longest.
type streaks struct{ latest, longest streak }

type streak struct{ number, length int64 }

func (m *longestRun) Grow(n int) {
	m.slots.Grow(n)
	m.best.Grow(n)
}

func (m *longestRun) Reset() {
	m.slots.Reset()
	m.best.Reset()
	m.last.Reset(0)
}

func (m *longestRun) Size() int64 { return m.slots.Size() + m.best.Size() + m.last.Size() }

func (m *longestRun) Update(groups []int32, args []*vector.Vector) (err error) {
	defer sqlerr.Catch(&err)
	m.meter.Begin(args...)
	v, previous, at := args[0], m.last, m.last.Len-1
	winners := m.best.rows[:0]
	for row, group := range groups {
		if v.IsNull(row) {
			continue
		}
		m.meter.Row(row)
		if at < 0 || vector.CompareRows(previous, at, v, row) != 0 {
			m.run++
		}
		previous, at = v, row
		state := &m.states[group]
		if state.latest.number != m.run {
			state.latest = streak{number: m.run}
		}
		if state.latest.length++; state.latest.length <= state.longest.length {
			continue
		}
		if state.longest.number != m.run {
			m.best.states[group] = int32(m.best.values.Len + len(winners))
			winners = append(winners, int32(row))
		}
		state.longest = state.latest
	}
	if m.best.rows = winners; len(winners) > 0 {
		m.best.values.Append(v, winners)
	}
	if previous == v {
		m.last.Reset(0)
		m.last.Append(v, []int32{int32(at)})
	}
	return nil
}

func (m *longestRun) Final(out *vector.Vector, first int) error {
	m.best.picked(out, first)
	return nil
}
