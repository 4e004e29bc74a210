package advise

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/display"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
)

// statistics proposes ANALYZE where an estimate was far off, if true counts of values make a cheaper plan.
func (a *advisor) statistics() {
	const farOff = 8
	id, worst := 0, 1.0
	for i, s := range a.Shown.stages {
		if factor := misestimate(s.gave, s.expected); factor > worst {
			id, worst = i, factor
		}
	}
	if worst < farOff || a.Probe == nil {
		return
	}
	var changes []change
	var names []string
	for _, n := range a.base.scans {
		t := scanOf(n).table
		if name := t.origin.SQL(); t.isAdvisable && t.origin.Relation != nil && !slices.Contains(names, name) {
			if distinct := a.recount(t); distinct != nil {
				changes, names = append(changes, change{table: t, distinct: distinct}), append(names, name)
			}
		}
	}
	if changes == nil {
		return
	}
	p, ok := a.try(whatIf{changes: changes})
	if !ok {
		return
	}
	// The estimates of the present plan are what is wrong, so they have no say.
	if s, off := a.compare(p), a.Shown.stages[id]; s.bytes >= a.floor && len(s.gone) > 0 {
		why := fmt.Sprintf("Stage %d has an operator that gave %s rows where %s were expected. "+
			"With fresh statistics the plan changes, and %s",
			id, display.Count(int64(off.gave)), display.Count(wholeBytes(math.Round(off.expected))), s.goes())
		a.found = append(a.found, finding{Advice: history.Advice{
			Stage: s.gone[0], Why: why, SQL: script("ANALYZE " + strings.Join(names, ", ")),
			SavesBytes: wholeBytes(s.bytes),
		}})
	}
}

// recount returns what ANALYZE would find of the columns that the query reads, or nil if that is about what is known.
func (a *advisor) recount(t *assumed) map[int]float64 {
	actual := logical.WholeTable(t.whole).Root.(*logical.Scan)
	actual.Read = slices.DeleteFunc(actual.Read, func(column storage.ScanColumn) bool {
		return !slices.ContainsFunc(a.base.scans, func(n *plan.Node) bool {
			return scanOf(n).table.is(t) &&
				slices.ContainsFunc(scanOf(n).request.Columns, func(read storage.ScanColumn) bool {
					return read.Index == column.Index
				})
		})
	})
	sketches := make([]hashtable.Sketch, len(actual.Read))
	if !a.probe(actual, actual.Columns(), func(batch *vector.Batch) error {
		for i, values := range batch.Columns {
			sketches[i].Add(values, vector.SelectValid(make([]int32, batch.Len), values, batch.Rows()))
		}
		return nil
	}) {
		return nil
	}
	distinct, differs := map[int]float64{}, false
	for i, read := range actual.Read {
		counted, believed := max(math.Round(sketches[i].Distinct()), 1), estimate.New().Distinct(actual, read.Column)
		distinct[read.Index], differs = counted, differs || max(counted, believed) > 2*min(counted, believed)
	}
	if !differs {
		return nil
	}
	return distinct
}
