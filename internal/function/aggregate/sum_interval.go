package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/datetime"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// intervalSum has room in each field, so that only the result can be out of range.
type intervalSum struct {
	count, months, days int64
	micros              types.Int128
}

func sumSpans(average bool) func(f *function.Aggregate) {
	return fold[intervalSum]{
		add:   func(s *intervalSum, args []*vector.Vector, row int) { s.add(args[0].Intervals()[row], 1) },
		merge: (*intervalSum).merge,
		final: func(s *intervalSum, _ *function.Aggregate) (types.Value, error) {
			sum, err := s.span()
			if err == nil && average && s.count > 0 {
				sum, err = datetime.DivideSpan(sum, float64(s.count))
			}
			return types.Value{Interval: sum, Null: s.count == 0}, err
		},
	}.complete
}

func (s *intervalSum) merge(other *intervalSum) {
	*s = intervalSum{s.count + other.count, s.months + other.months, s.days + other.days, s.micros.Add(other.micros)}
}

func (s *intervalSum) span() (types.IntervalValue, error) {
	span, fits := types.SpanOf(s.months, s.days, s.micros)
	if !fits {
		return span, sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
	}
	return span, nil
}

// add includes a span, or with sign -1 its opposite.
func (s *intervalSum) add(x types.IntervalValue, sign int64) *intervalSum {
	s.merge(&intervalSum{1, sign * int64(x.Months), sign * int64(x.Days), types.Product(sign, x.Micros)})
	return s
}

// spanBetween returns the span that is a part of the way from low to high.
func spanBetween(low, high types.IntervalValue, part float64) (types.IntervalValue, error) {
	step, err := new(intervalSum).add(high, 1).add(low, -1).span()
	if err == nil {
		step, err = datetime.DivideSpan(step, 1/part)
	}
	if err != nil {
		return step, err
	}
	return new(intervalSum).add(low, 1).add(step, 1).span()
}
