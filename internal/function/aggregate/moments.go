package aggregate

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// moments holds sums, and sums of products of deviations from the mean. Updated by the method of
// Youngs and Cramer, these do not cancel as plain sums of squares would.
type moments struct {
	n, x, y    float64
	xx, yy, xy float64
	// metSpecial tells an infinity or NaN among the arguments from an overflow.
	metSpecial bool
}

// add takes the last argument as x and the first as y, as SQL orders them.
func (m *moments) add(args []*vector.Vector, row int) {
	x, y := args[len(args)-1].Floats()[row], args[0].Floats()[row]
	m.n, m.x, m.y = m.n+1, m.x+x, m.y+y
	if m.n > 1 {
		dx, dy, scale := float64(x*m.n)-m.x, float64(y*m.n)-m.y, 1/(m.n*(m.n-1))
		if len(args) == 1 {
			m.xx += dx * dx / (m.n * (m.n - 1))
		} else {
			m.xx, m.yy, m.xy = m.xx+float64(dx*dx*scale), m.yy+float64(dy*dy*scale), m.xy+float64(dx*dy*scale)
		}
	}
	if !isFinite(x) || !isFinite(y) {
		m.xx, m.yy, m.xy, m.metSpecial = m.xx+(x-x), m.yy+(y-y), math.NaN(), true
	}
}

func (m *moments) merge(other *moments) {
	if m.n > 0 && other.n > 0 {
		dx, dy, weight := m.x/m.n-other.x/other.n, m.y/m.n-other.y/other.n, m.n*other.n/(m.n+other.n)
		m.xx, m.yy, m.xy = m.xx+weight*dx*dx, m.yy+weight*dy*dy, m.xy+weight*dx*dy
	}
	*m = moments{
		m.n + other.n, m.x + other.x, m.y + other.y,
		m.xx + other.xx, m.yy + other.yy, m.xy + other.xy, m.metSpecial || other.metSpecial,
	}
}

// statistic computes a result from the moments of one row or more.
type statistic func(m *moments) (result float64, defined bool)

func (s statistic) complete(f *function.Aggregate) {
	fold[moments]{add: (*moments).add, merge: (*moments).merge, final: s.final}.complete(f)
}

func (s statistic) final(m *moments, _ *function.Aggregate) (types.Value, error) {
	if !m.metSpecial && !(isFinite(m.x) && isFinite(m.y) && isFinite(m.xx) && isFinite(m.yy)) {
		return types.Null, errFloatOverflow
	}
	result, defined := s(m)
	return types.Value{Float: result, Null: !defined || m.n == 0}, nil
}

// countPairs is regr_count.
func countPairs(f *function.Aggregate) {
	fold[int64]{
		add:   func(n *int64, _ []*vector.Vector, _ int) { *n++ },
		merge: func(n, other *int64) { *n += *other },
		final: func(n *int64, _ *function.Aggregate) (types.Value, error) { return types.Value{Int: *n}, nil },
	}.complete(f)
}
