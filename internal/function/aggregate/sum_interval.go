package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/datetime"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// spanSum has room in each field, so that only the result can be out of range.
type spanSum struct {
	count, months, days int64
	micros              types.Int128
}

func sumSpans(average bool) func(f *function.Aggregate) {
	return fold[spanSum]{
		add:   func(s *spanSum, args []*vector.Vector, row int) { s.add(args[0].Spans()[row], 1) },
		merge: (*spanSum).merge,
		final: func(s *spanSum, _ *function.Aggregate) (types.Value, error) {
			sum, err := s.span()
			if err == nil && average && s.count > 0 {
				sum, err = datetime.DivideSpan(sum, float64(s.count))
			}
			return types.Value{Span: sum, Null: s.count == 0}, err
		},
	}.complete
}

func (s *spanSum) merge(other *spanSum) {
	*s = spanSum{s.count + other.count, s.months + other.months, s.days + other.days, s.micros.Add(other.micros)}
}

func (s *spanSum) span() (types.Span, error) {
	span, fits := types.SpanOf(s.months, s.days, s.micros)
	if !fits {
		return span, sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
	}
	return span, nil
}

// add includes a span, or with sign -1 its opposite.
func (s *spanSum) add(x types.Span, sign int64) *spanSum {
	s.merge(&spanSum{1, sign * int64(x.Months), sign * int64(x.Days), types.Product(sign, x.Micros)})
	return s
}

// spanBetween returns the span that is a part of the way from low to high.
func spanBetween(low, high types.Span, part float64) (types.Span, error) {
	step, err := new(spanSum).add(high, 1).add(low, -1).span()
	if err == nil {
		step, err = datetime.DivideSpan(step, 1/part)
	}
	if err != nil {
		return step, err
	}
	return new(spanSum).add(low, 1).add(step, 1).span()
}
