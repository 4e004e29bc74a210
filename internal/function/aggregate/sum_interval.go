package aggregate

import (
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
)

// spanSum has room in each field, so that only the result can be out of range.
type spanSum struct {
	count, months, days int64
	micros              types.Int128
}

func sumSpans(average bool) func(f *function.Aggregate) {
	return fold[spanSum]{
		add: func(s *spanSum, args []*vector.Vector, row int) {
			x := args[0].Spans()[row]
			s.merge(&spanSum{1, int64(x.Months), int64(x.Days), types.Widen(x.Micros)})
		},
		merge: (*spanSum).merge,
		final: func(s *spanSum, _ *function.Aggregate) (types.Value, error) {
			switch {
			case s.count == 0:
				return types.Null, nil
			case average:
				return s.mean().value()
			}
			return s.value()
		},
	}.complete
}

func (s *spanSum) merge(other *spanSum) {
	*s = spanSum{s.count + other.count, s.months + other.months, s.days + other.days, s.micros.Add(other.micros)}
}

// mean passes what remains of the months on to the days, and of the days to the time.
func (s *spanSum) mean() *spanSum {
	n := s.count
	fromMonths := s.months % n * types.DaysPerMonth
	rest := s.days%n + fromMonths%n
	micros, _ := types.Divide(s.micros.Add(types.Product(rest%n, types.MicrosPerDay)), types.Widen(n), 0)
	return &spanSum{months: s.months / n, days: s.days/n + fromMonths/n + rest/n, micros: micros}
}

func (s *spanSum) value() (types.Value, error) {
	span, fits := types.SpanOf(s.months, s.days, s.micros)
	if !fits {
		return types.Null, sqlerr.New(sqlerr.DatetimeFieldOverflow, "interval out of range")
	}
	return types.Value{Span: span}, nil
}
