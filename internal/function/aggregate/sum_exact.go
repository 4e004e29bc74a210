package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func sumExact(f *function.Aggregate) { exact(f, false) }

func avgExact(f *function.Aggregate) {
	f.Result.Scale = max(f.Result.Scale, types.DivisionScale)
	exact(f, true)
}

// exact completes a sum or an average of integers or numerics. A partial result is the sum, or NULL, and
// for an average the count.
func exact(f *function.Aggregate, average bool) {
	scale := int(f.Args[0].Scale)
	if f.State = []types.Type{types.Decimal(0, scale)}; average {
		f.State = append(f.State, bigint)
	}
	f.New = func(*function.Env) function.Accumulator { return &exactSum{average: average, scale: scale} }
}

// exactSum adds fixed-point values in 192 bits. A group's total is low + high·2⁶⁴, both signed: the loops
// touch only low, and the highs do not exist until some low wraps around. Nor do the others, which
// are the sums of values that came with scales of their own.
type exactSum struct {
	slots[tally[int64]]
	highs   []types.Int128
	others  []tally[types.Number]
	present present[int64]

	average bool
	scale   int
}

type tally[T any] struct {
	sum   T
	count int64
}

func (s *exactSum) Reset() { s.states, s.highs, s.others = s.states[:0], s.highs[:0], s.others[:0] }

func (s *exactSum) Size() int64 { return sizeOf(s.states) + sizeOf(s.highs) + sizeOf(s.others) }

func (s *exactSum) Update(groups []int32, args []*vector.Vector) error {
	v := args[0]
	if v.Layout() == types.Numbers {
		s.addNumbers(groups, v)
		return nil
	}
	if v.Layout() != types.Ints {
		for row, group := range groups {
			if !v.IsNull(row) {
				s.add(group, v, row, 1)
			}
		}
		return nil
	}
	groups, values := s.present.keep(groups, v.Ints(), v.Valid)
	if len(s.states) == 1 {
		s.addWide(0, sumInRegisters(values), int64(len(values)))
		return nil
	}
	if len(s.states) <= fewGroups && len(groups) >= leastLaneRows && s.addInLanes(groups, values) {
		return nil
	}
	for {
		done := addUntilOverflow(s.states, groups, values)
		if done == len(groups) {
			return nil
		}
		s.addWide(groups[done], types.Widen(values[done]), 1)
		groups, values = groups[done+1:], values[done+1:]
	}
}

func (s *exactSum) addNumbers(groups []int32, v *vector.Vector) {
	s.others = grow(s.others, len(s.states))
	for row, view := range v.Views()[:len(groups)] {
		switch other := &s.others[groups[row]]; {
		case v.IsNull(row):
		case view.Len() == types.ShortNumberBytes && other.sum.AddShort(uint32(view.Head>>32), view.Tail):
			other.count++
		default:
			s.add(groups[row], v, row, 1)
		}
	}
}

const (
	fewGroups     = 32
	leastLaneRows = 256
)

// addInLanes serves a few groups, where each row would otherwise wait for the store of one just before it. Rows take
// turns among four tallies for each group, which hold the sum in their high bits and the count in their low ones.
// It declines values that are too large for that.
func (s *exactSum) addInLanes(groups []int32, values []int64) bool {
	const countBits, valueBits = 12, 63 - 2*12
	low, high := simd.Widen(0, 0, values)
	if len(groups) >= 1<<countBits || low < -1<<valueBits || high >= 1<<valueBits {
		return false
	}
	var lanes [fewGroups][4]int64
	for ; len(groups) >= 4 && len(values) >= 4; groups, values = groups[4:], values[4:] {
		lanes[groups[0]&(fewGroups-1)][0] += values[0]<<countBits + 1
		lanes[groups[1]&(fewGroups-1)][1] += values[1]<<countBits + 1
		lanes[groups[2]&(fewGroups-1)][2] += values[2]<<countBits + 1
		lanes[groups[3]&(fewGroups-1)][3] += values[3]<<countBits + 1
	}
	for i, group := range groups {
		lanes[group][0] += values[i]<<countBits + 1
	}
	for group, lane := range lanes[:len(s.states)] {
		total := lane[0] + lane[1] + lane[2] + lane[3]
		s.addWide(int32(group), types.Widen(total>>countBits), total&(1<<countBits-1))
	}
	return true
}

// addUntilOverflow returns how many rows it added. With no call in it, its loop stays in registers.
func addUntilOverflow(states []tally[int64], groups []int32, values []int64) int {
	values = values[:len(groups)]
	for row, group := range groups {
		state, x := &states[group], values[row]
		sum := state.sum + x
		if (sum^state.sum)&(sum^x) < 0 {
			return row
		}
		state.sum = sum
		state.count++
	}
	return len(groups)
}

// sumInRegisters needs no carry per row: the sum of the upper halves cannot overflow, and tells
// how often the whole sum did.
func sumInRegisters(values []int64) types.Int128 {
	var wrapped, uppers int64
	for _, x := range values {
		wrapped += x
		uppers += x >> 32
	}
	lowers := types.Int128{Lo: uint64(wrapped - uppers<<32)}
	return types.Int128{Lo: uint64(uppers << 32), Hi: uppers >> 32}.Add(lowers)
}

func (s *exactSum) addWide(group int32, x types.Int128, count int64) {
	state := &s.states[group]
	// What the new low, read as signed, lacks of the true sum of the low words.
	lows := types.Widen(state.sum).Add(types.Int128{Lo: x.Lo})
	carry := lows.Hi + int64(lows.Lo>>63)
	state.sum = int64(lows.Lo)
	state.count += count
	if high := types.Widen(x.Hi).Add(types.Widen(carry)); high != (types.Int128{}) {
		s.addHigh(group, high)
	}
}

func (s *exactSum) addHigh(group int32, x types.Int128) {
	s.highs = grow(s.highs, len(s.states))
	s.highs[group] = s.highs[group].Add(x)
}

// add adds a row that is the sum of so many values.
func (s *exactSum) add(group int32, v *vector.Vector, row int, count int64) {
	if v.Layout() != types.Numbers {
		s.addWide(group, v.Numeric(row), count)
		return
	}
	n := v.Number(row)
	s.others = grow(s.others, len(s.states))
	s.others[group].sum.Accumulate(&n)
	s.others[group].count += count
}

func (s *exactSum) Merge(groups []int32, state []*vector.Vector) error {
	if !s.average {
		return s.Update(groups, state)
	}
	isNarrow := state[0].Layout() == types.Ints
	for row, count := range state[1].Ints() {
		if own := &s.states[groups[row]]; isNarrow && count > 0 {
			x := state[0].Ints()[row]
			if sum := own.sum + x; (sum^own.sum)&(sum^x) >= 0 {
				own.sum, own.count = sum, own.count+count
				continue
			}
		}
		if count > 0 {
			s.add(groups[row], state[0], row, count)
		}
	}
	return nil
}

func (s *exactSum) total(group int) (total tally[types.Number]) {
	state := s.states[group]
	if state.count == 0 && group < len(s.others) {
		return s.others[group]
	}
	if state.count > 0 {
		total = tally[types.Number]{types.NumberOf(types.Widen(state.sum), s.scale), state.count}
	}
	if group < len(s.highs) && !s.highs[group].IsZero() {
		shift := types.NumberOf(types.Int128{Hi: 1}, s.scale)
		total.sum = total.sum.Add(types.NumberOf(s.highs[group], 0).Mul(shift))
	}
	if group < len(s.others) {
		total.sum.Accumulate(&s.others[group].sum)
		total.count += s.others[group].count
	}
	return total
}

// isSimple reports whether the lows are the totals.
func (s *exactSum) isSimple() bool { return len(s.highs)+len(s.others) == 0 }

func (s *exactSum) State(out []*vector.Vector, first int) {
	if s.isSimple() {
		s.copyLows(out[0], first)
		for row := 0; s.average && row < out[0].Len; row++ {
			out[1].Ints()[row] = s.states[first+row].count
		}
		return
	}
	for row := range out[0].Len {
		total := s.total(first + row)
		if total.count == 0 {
			out[0].SetNull(row)
		} else {
			out[0].SetNumber(row, total.sum)
		}
		if s.average {
			out[1].Ints()[row] = total.count
		}
	}
}

func (s *exactSum) copyLows(out *vector.Vector, first int) {
	sums := out.Ints()
	var empty int
	for row, state := range s.states[first:][:len(sums)] {
		sums[row] = state.sum
		empty |= vector.Count(state.count == 0)
	}
	if empty != 0 {
		valid := out.MakeNullable()
		for row, state := range s.states[first:][:len(sums)] {
			valid[row>>6] &^= uint64(vector.Count(state.count == 0)) << (row & 63)
		}
	}
}

// divideLows writes averages from the lows, and reports whether all had the short form.
func (s *exactSum) divideLows(out *vector.Vector, first int) bool {
	out.ResetNumbers(out.Len)
	views := out.Views()
	var last tally[int64]
	for row, state := range s.states[first:][:len(views)] {
		switch {
		case state.count == 0:
			out.SetNull(row)
		case state == last:
			views[row] = views[row-1]
		default:
			mean, ok := types.QuoNarrow(state.sum, s.scale, state.count, 0)
			head, tail, isShort := mean.Short()
			if views[row] = vector.ShortView(head, tail); !ok || !isShort {
				out.Reset(out.Len)
				return false
			}
		}
		last = state
	}
	out.TryFixedPoint()
	return true
}

func (s *exactSum) Final(out *vector.Vector, first int) (err error) {
	if !s.average && s.isSimple() {
		s.copyLows(out, first)
		return nil
	}
	if s.isSimple() && s.divideLows(out, first) {
		return nil
	}
	for row := 0; row < out.Len && err == nil; row++ {
		switch total := s.total(first + row); {
		case total.count == 0:
			out.SetNull(row)
		case out.Type.IsInteger():
			out.Ints()[row], err = total.sum.Int(out.Type)
		case s.average:
			total.sum, err = total.sum.Quo(types.WholeNumber(total.count))
			out.SetNumber(row, total.sum)
		default:
			total.sum, err = total.sum.Checked()
			out.SetNumber(row, total.sum)
		}
	}
	return err
}
