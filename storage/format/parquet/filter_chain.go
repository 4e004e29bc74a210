package parquet

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
)

const (
	// reorderWindows is how often the filters are put in order.
	reorderWindows = 4
	// rememberedRows is about how many of its latest rows a filter is judged by.
	rememberedRows = 16 * windowRows
	// A key filter is dropped for the rest of a row group if, once it has seen
	// trialRows, it passes more than maxKeyPassRate of them.
	trialRows      = 1024
	maxKeyPassRate = 0.8
)

// filterChain runs a task's filters, in the order that costs least.
type filterChain struct {
	filters []*filter
	// active are the filters that this row group needs, in order.
	active    []*filter
	groupRows int64
	windows   int
	offsets   []int32
}

// build makes one filter of all the conditions on one column, and one of each other condition.
func (s *filterChain) build(t *task) {
	byColumn := map[*expr.Column]*filter{}
	for i, condition := range t.Filters {
		columns := expr.Columns(condition)
		canFail, isVolatile := expr.CanFail(condition), expr.IsVolatile(condition)
		canJoin := len(columns) == 1 && !canFail && !isVolatile
		if canJoin && byColumn[columns[0]] != nil {
			f := byColumn[columns[0]]
			f.conditions = append(f.conditions, i)
			continue
		}
		f := &filter{conditions: []int{i}, columns: columns, keepsPlace: canFail, isVolatile: isVolatile}
		if s.filters = append(s.filters, f); canJoin {
			byColumn[columns[0]] = f
		}
	}
	for _, f := range s.filters {
		conditions := make([]expr.Expr, len(f.conditions))
		for i, number := range f.conditions {
			conditions[i] = t.Filters[number]
		}
		f.test, f.valueCost = expr.NewPredicate(conditions, f.columns, t.read.Env).Select,
			cost(expr.Conjoin(conditions))
	}
	for _, keys := range t.read.KeyFilters {
		s.filters = append(s.filters, &filter{
			columns: []*expr.Column{keys.Column}, keys: keys.Keys, test: keyTest(keys.Keys),
			valueCost: cost(keys.Column) + keyCost,
		})
	}
	for _, f := range s.filters {
		f.inputs, f.batch.Columns = t.inputsOf(f.columns)
	}
	s.offsets = make([]int32, windowRows)
}

// start chooses the filters for a row group.
func (s *filterChain) start(p piece) {
	s.active, s.groupRows = s.active[:0], p.end-p.first
	for _, f := range s.filters {
		if f.isKeys() || slices.ContainsFunc(f.conditions, func(i int) bool { return !p.settled[i] }) {
			s.active = append(s.active, f)
		}
		if f.isKeys() {
			// Clustered values can make it useful in one row group and not in the next.
			f.forget(trialRows / 4)
		}
	}
}

// prepare gets ready for the current pages, and reports whether none of their rows can pass.
func (s *filterChain) prepare() (hopeless bool, err error) {
	for _, f := range s.active {
		if err := f.prepare(s.groupRows); err != nil || f.byCode != nil && f.passCount == 0 {
			return true, err
		}
	}
	s.reorder()
	return false, nil
}

// pass returns the offsets of the rows that pass every filter. They are valid until the next call.
func (s *filterChain) pass(rows column.Rows) (_ []int32, err error) {
	window := float64(len(rows.Offsets))
	if window == 0 {
		return nil, nil
	}
	for _, f := range s.active {
		seen := float64(len(rows.Offsets))
		if rows.Offsets, err = f.run(s.offsets, rows); err != nil {
			return nil, err
		}
		f.seen, f.passed, f.share = f.seen+seen, f.passed+float64(len(rows.Offsets)), seen/window
		if len(rows.Offsets) == 0 {
			break
		}
	}
	s.active = slices.DeleteFunc(s.active, func(f *filter) bool {
		return f.isKeys() && f.seen >= trialRows && f.passed > maxKeyPassRate*f.seen
	})
	if s.windows++; s.windows%reorderWindows == 1 {
		s.reorder()
	}
	return rows.Offsets, nil
}

// reorder puts first the filters that remove a row for the least work. One that can
// fail stays behind all that were written before it.
func (s *filterChain) reorder() {
	for placed := range s.active {
		rest := s.active[placed:]
		best := -1
		for i, f := range rest {
			mustWait := f.keepsPlace && slices.ContainsFunc(rest, f.follows)
			if !mustWait && (best < 0 || f.rank() < rest[best].rank()) {
				best = i
			}
		}
		chosen := rest[best]
		copy(rest[1:], rest[:best])
		rest[0] = chosen
		chosen.forget(rememberedRows)
	}
}
