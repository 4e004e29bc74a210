package aggregate

import (
	"math/bits"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// bigintDigits is the most digits of which any number of rows can be summed in 128 bits.
const bigintDigits = 19

func sumExact(f *function.Aggregate) { exact(f, false) }

func avgExact(f *function.Aggregate) {
	f.Result.Scale = max(f.Result.Scale, types.DivisionScale)
	exact(f, true)
}

// exact completes a sum or an average of integers or numerics. A partial result is the sum's low
// 128 bits, or NULL; for an average, the count; and for the widest input, the sum's excess.
func exact(f *function.Aggregate, average bool) {
	arg := f.Args[0]
	hasExcess := arg.MayBeWide() && arg.Precision != bigintDigits
	f.State = []types.Type{types.Decimal(0, int(arg.Scale))}
	if average {
		f.State = append(f.State, bigint)
	}
	if hasExcess {
		f.State = append(f.State, bigint)
	}
	factor := uint64(types.NarrowPow10(int(f.Result.Scale - arg.Scale)))
	f.New = func(*function.Env) function.Accumulator {
		return &exactSum{average: average, hasExcess: hasExcess, factor: factor}
	}
}

// exactSum adds in 192 bits, so that overflow is judged on the total alone, whatever the order
// of the rows. A group's total is low + high·2⁶⁴, both signed: the loops touch only low, and
// the highs do not exist until some low wraps around.
type exactSum struct {
	slots[tally[int64]]
	highs   []types.Int128
	present present[int64]

	average, hasExcess bool
	factor             uint64 // from the argument's scale to the result's
}

type tally[T any] struct {
	sum   T
	count int64
}

func (s *exactSum) Reset() { s.states, s.highs = s.states[:0], s.highs[:0] }

func (s *exactSum) Size() int64 { return sizeOf(s.states) + sizeOf(s.highs) }

func (s *exactSum) Update(groups []int32, args []*vector.Vector) error {
	v := args[0]
	if v.Layout() == types.Wides {
		for row, group := range groups {
			if !v.IsNull(row) {
				s.addWide(group, v.Wides()[row], 1)
			}
		}
		return nil
	}
	groups, values := s.present.keep(groups, v.Ints(), v.Valid)
	if len(s.states) == 1 {
		s.addWide(0, sumInRegisters(values), int64(len(values)))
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

func (s *exactSum) Merge(groups []int32, state []*vector.Vector) error {
	if s.hasExcess {
		for row, excess := range state[len(state)-1].Ints() {
			if excess != 0 {
				s.addHigh(groups[row], types.Int128{Hi: excess})
			}
		}
	}
	if !s.average {
		return s.Update(groups, state)
	}
	for row, count := range state[1].Ints() {
		if count > 0 {
			s.addWide(groups[row], state[0].Numeric(row), count)
		}
	}
	return nil
}

// total returns a group's sum as sum + excess·2¹²⁸.
func (s *exactSum) total(group int) (sum types.Int128, excess int64) {
	low := s.states[group].sum
	if group >= len(s.highs) {
		return types.Widen(low), 0
	}
	upper := s.highs[group].Add(types.Widen(low >> 63))
	return types.Int128{Lo: uint64(low), Hi: int64(upper.Lo)}, upper.Hi + int64(upper.Lo>>63)
}

func (s *exactSum) State(out []*vector.Vector, first int) {
	sums := out[0]
	if s.hasExcess {
		clear(out[len(out)-1].Ints())
	}
	s.copyLows(sums, first)
	for group := first; group < min(first+sums.Len, len(s.highs)); group++ {
		sum, excess := s.total(group)
		sums.SetNumeric(group-first, sum)
		if excess != 0 {
			out[len(out)-1].Ints()[group-first] = excess
		}
	}
	if s.average {
		counts := out[1].Ints()
		for row := range counts {
			counts[row] = s.states[first+row].count
		}
	}
}

func (s *exactSum) copyLows(out *vector.Vector, first int) {
	sums := out.Ints()
	for row, state := range s.states[first:][:len(sums)] {
		sums[row] = state.sum
		if state.count == 0 {
			out.SetNull(row)
		}
	}
}

func (s *exactSum) Final(out *vector.Vector, first int) error {
	s.copyLows(out, first)
	if !s.average && len(s.highs) == 0 {
		return nil
	}
	for row, state := range s.states[first:][:out.Len] {
		sum, excess := s.total(first + row)
		fits := excess == 0
		if s.average && state.count > 0 {
			sum, fits = divide(sum, excess, s.factor, uint64(state.count))
		}
		if !fits || !sum.Fits(types.MaxPrecision) || out.Type.Kind == types.Int8 && !sum.IsNarrow() {
			return types.OutOfRange(out.Type)
		}
		out.SetNumeric(row, sum)
	}
	return nil
}

// divide returns (sum + excess·2¹²⁸)·factor/count, with halves rounded away from zero.
func divide(sum types.Int128, excess int64, factor, count uint64) (quotient types.Int128, fits bool) {
	top := excess + sum.Hi>>63
	words := [4]uint64{sum.Lo, uint64(sum.Hi), uint64(top), uint64(top >> 63)}
	if top < 0 {
		negate(words[:])
	}
	carry := count / 2
	for i, word := range words {
		hi, lo := bits.Mul64(word, factor)
		words[i], carry = bits.Add64(lo, carry, 0)
		carry += hi
	}
	var remainder uint64
	for i := len(words) - 1; i >= 0; i-- {
		if remainder|words[i] != 0 {
			words[i], remainder = bits.Div64(remainder, words[i], count)
		}
	}
	fits = words[3]|words[2]|words[1]>>63 == 0
	if top < 0 {
		negate(words[:])
	}
	return types.Int128{Lo: words[0], Hi: int64(words[1])}, fits
}

// negate changes the sign of a two's complement integer, whose least word is first.
func negate(words []uint64) {
	var borrow uint64
	for i, word := range words {
		words[i], borrow = bits.Sub64(0, word, borrow)
	}
}
