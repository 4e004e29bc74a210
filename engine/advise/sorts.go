package advise

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage/catalog"
)

// A scan skips rows by the page on disk, and by the batch in memory.
const pageRows = 20_480

// sorts proposes, for each filter that bounds could decide, to keep the rows that pass it together.
func (a *advisor) sorts() {
	for _, n := range a.base.scans {
		s := scanOf(n)
		if a.base.stages[a.base.stageOf(a.base.print(n))].hasLimit {
			continue
		}
		var tried []expr.Expr
		for _, filter := range s.request.Filters {
			key := boundedBy(filter)
			if key == nil || !s.table.isAdvisable || !hasBounds(key.Type()) ||
				slices.ContainsFunc(tried, func(other expr.Expr) bool { return expr.Equal(other, key) }) {
				continue
			}
			tried = append(tried, key)
			c := change{table: s.table}
			// A sorted table loses its order over many writes. Only a count can tell that from a wrong estimate.
			if index, ok := c.columnFor(s, key); ok && (a.Probe != nil || !s.table.isSortedBy(index)) {
				c.sortBy = []int{index}
				a.trySort(c)
			}
		}
	}
}

func hasBounds(t types.Type) bool {
	return t.Layout() == types.Ints && t.Kind != types.Enum || t.IsFloat() || t.Kind == types.UUID ||
		t.Kind == types.Text ||
		t.Kind == types.Varchar
}

func (t *assumed) isSortedBy(index int) bool {
	table := t.origin.Relation
	return table != nil && len(table.SortFields) > 0 && table.Position(table.SortFields[0]) == index
}

// boundedBy returns the one operand whose least and greatest value can refute a condition, or nil.
func boundedBy(condition expr.Expr) expr.Expr {
	var key expr.Expr
	switch e := condition.(type) {
	case *expr.Compare:
		if _, isConstant := e.Right.(*expr.Constant); isConstant && e.Op != expr.Ne && e.Op <= expr.Ge {
			key = e.Left
		}
	case *expr.In:
		const fewValues = 4 // More would lie all over the table.
		if len(e.Values) <= fewValues {
			key = e.Arg
		}
	case *expr.Call:
		if e.Func.Name != "~~" {
			break
		}
		if pattern, ok := e.Args[1].(*expr.Constant); ok && strings.IndexAny(pattern.Value.Bytes, `%_\`) > 0 {
			key = e.Args[0]
		}
	case *expr.And, *expr.Or:
		for _, term := range e.Children() {
			own := boundedBy(term)
			if own == nil || key != nil && !expr.Equal(key, own) {
				return nil
			}
			key = own
		}
	}
	return key
}

func (a *advisor) trySort(c change) {
	p, ok := a.try(whatIf{changes: []change{c}})
	if !ok {
		return
	}
	var before, after, whole float64
	stage := -1
	for _, n := range a.base.scans {
		now := scanOf(n)
		if !now.table.is(c.table) {
			continue
		}
		// Another scan of the table may lose what the present order gives it.
		all, share := float64(now.extent().Of)*now.table.rowBytes(now.request.Columns), 1.0
		if at := slices.IndexFunc(p.scans, func(o *plan.Node) bool { return p.print(o) == a.base.print(n) }); at >= 0 {
			share = a.shareRead(scanOf(p.scans[at]))
		}
		if before, after, whole = before+now.bytes(), after+share*all, whole+all; share < 1 && stage < 0 {
			stage = a.Shown.stageOf(a.base.print(n))
		}
	}
	// A guess at a filter's share needs more of a margin than a count.
	most := 0.3
	if a.Probe != nil && !c.table.isSortedBy(c.sortBy[0]) {
		most = 0.5
	}
	if stage >= 0 && after <= most*before && before-after >= a.floor {
		why := fmt.Sprintf("Sort %s by %s, and the scan skips %s of its rows, where it now skips %s.",
			c.table.Name(), c.namesOf(c.sortBy), percent(1-after/whole), percent(1-before/whole))
		a.propose(stage, before-after, blame([]change{c}, "the scan from skipping rows")+why, []change{c},
			"order of "+c.table.target())
	}
}

// shareRead returns how much of its table a scan would read, if that were sorted as it assumes.
func (a *advisor) shareRead(s *assumedScan) float64 {
	c := s.table.change
	conditions := slices.DeleteFunc(slices.Clone(s.request.Filters), func(filter expr.Expr) bool {
		key, isColumn := boundedBy(filter).(*expr.Column)
		return !isColumn || s.reads(key)[0].Index != c.sortBy[0]
	})
	if len(conditions) == 0 {
		return 1
	}
	actual := &logical.Scan{Table: s.table.whole, Read: s.reads(conditions...), Filters: conditions}
	if c.stored != nil {
		computed := map[*expr.Column]expr.Expr{actual.Read[0].Column: c.stored[0].Expr}
		for i, condition := range conditions {
			conditions[i] = expr.Substitute(condition, computed)
		}
		actual.Read = c.stored[0].From
	}
	var rows float64
	if !a.probe(actual, nil, func(batch *vector.Batch) error { rows += float64(batch.Count()); return nil }) {
		rows = estimate.New().Rows(actual)
	}
	// Each bucket has its own run of the rows, and is read from the start of a page to the end of one.
	_, buckets := s.table.Bucketing()
	granule := vector.BatchRows
	if a.IsOnDisk && s.table.origin.Name.Schema != catalog.TempSchema {
		granule = pageRows
	}
	return min((rows+float64(granule*max(buckets, 1)))/max(s.table.Statistics().Rows, 1), 1)
}
