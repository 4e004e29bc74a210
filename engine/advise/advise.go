// Package advise finds what would make a query cheaper. It is an engine part, not supported API.
//
// Each kind of advice has a file, and proposes changes: this table bucketed, that expression stored. The query is
// then optimized and planned again over tables that pretend to be changed so (whatif.go), and the two plans are
// compared by the bytes that they shuffle and scan (cost.go). A change that saves too little is dropped.
package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
)

const (
	// A saving must reach leastBytes, and one part in leastShare of all that the query scans and shuffles.
	leastBytes = 16 << 10
	leastShare = 16
	// mostWhatIfs bounds the planning for one query.
	mostWhatIfs = 128
)

// Query is what advice is asked for.
type Query struct {
	Context context.Context
	// Bound is the plan before it is optimized, and Origins has those of its tables that may be advised on.
	Bound   logical.Query
	Origins map[storage.Table]resolve.Origin
	// HasStar says that its text has a *, whose meaning a new column could change.
	HasStar bool
	// Shown is the plan whose stages the advice is to name. If it has run, its figures replace the estimates.
	Shown Survey

	Binder   bind.Binder
	Optimize func(logical.Query) (logical.Query, error)
	Settings exec.Settings
	// Probe, unless it is nil, runs a plan, so that what would be guessed of a table can be counted.
	Probe func(logical.Query) (vector.Stream, error)

	// MemoryLimit is the one in force, and MostMemory the highest that SQL can set.
	MemoryLimit, MostMemory int64
	// IsOnDisk says that created tables are.
	IsOnDisk bool
	// SearchPath is the session's.
	SearchPath string
}

// advisor is one search for advice.
type advisor struct {
	Query
	// base is the plan over the tables as they are, and floor the least saving that is worth telling.
	base    *planned
	floor   float64
	whatIfs int
	found   []finding
}

// finding is advice, with what it decides, such as the buckets of a table.
type finding struct {
	history.Advice
	decides []string
}

// Advice returns the largest saving first, and is not nil.
func (q Query) Advice() (advice []history.Advice, err error) {
	defer sqlerr.Catch(&err)
	a := &advisor{Query: q}
	if a.base, err = a.plan(whatIf{}); err != nil {
		return nil, err
	}
	a.floor = max(leastBytes, a.totalBytes()/leastShare)
	for _, find := range []func(){a.skew, a.buckets, a.sorts, a.statistics, a.spills, a.smallFiles} {
		find()
		q.Binder.Env.Poll()
	}
	return a.best(), nil
}

// best keeps, of the findings that decide the same thing, the one that saves most.
func (a *advisor) best() []history.Advice {
	slices.SortStableFunc(a.found, func(x, y finding) int { return cmp.Compare(y.SavesBytes, x.SavesBytes) })
	advice, decided := []history.Advice{}, map[string]bool{}
	for _, f := range a.found {
		if !slices.ContainsFunc(f.decides, func(what string) bool { return decided[what] }) {
			advice = append(advice, f.Advice)
			for _, what := range f.decides {
				decided[what] = true
			}
		}
	}
	return advice
}

// propose adds the advice to make some changes.
func (a *advisor) propose(stage int, saved float64, why string, changes []change, decides ...string) {
	f := finding{history.Advice{Stage: stage, Why: why, SavesBytes: wholeBytes(saved)}, decides}
	var statements, notes []string
	hasCopy, addsColumn := false, false
	for _, c := range changes {
		statements, notes = append(statements, c.statements()...), append(notes, c.notes()...)
		f.RewritesBytes += wholeBytes(c.table.bytes())
		hasCopy, addsColumn = hasCopy || c.table.isShadowed(), addsColumn || c.stored != nil
		if c.table.origin.Relation == nil { // One copy would replace the other.
			f.decides = append(f.decides, "copy of "+c.table.target())
		}
	}
	if hasCopy && !strings.HasPrefix(a.SearchPath, copySchema+",") {
		statements = append(statements, "SET search_path = "+copySchema+", "+a.SearchPath)
	}
	if f.SQL = script(unique(statements)...); addsColumn && a.HasStar {
		f.SQL, notes = "", []string{"That takes a new column, so first write out the columns that * stands for."}
	}
	f.Why = strings.Join(unique(append([]string{why}, notes...)), " ")
	a.found = append(a.found, f)
}

// wholeBytes keeps an estimate within what every reader of JSON holds exactly.
func wholeBytes(estimate float64) int64 { return int64(min(estimate, 1<<53)) }

func unique[T comparable](list []T) (kept []T) {
	for _, item := range list {
		if !slices.Contains(kept, item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func percent(share float64) string { return fmt.Sprintf("%d%%", int(100*share)) }

// listed joins words as a sentence does.
func listed(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
