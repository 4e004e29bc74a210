package advise

import (
	"cmp"
	"container/list"
	"slices"
	"sync"
	"time"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/ast"
)

// A workload keeps this many statements, with this much text, for this long.
const (
	mostStatements = 256
	mostTextBytes  = 1 << 20
	keptFor        = 24 * time.Hour
	// LongestText is that of the longest statement that is kept, with its parameters.
	LongestText = 32 << 10
)

// Key tells a workload's statements apart.
type Key struct {
	Role uint64
	// Text is that of the request, and Offset the statement's in it.
	Text   string
	Offset int
}

// Recent is a statement as it last ran. It holds no plan and no table, and is bound again to be advised on.
type Recent struct {
	Key
	Node        ast.Statement
	Owner       session.Owner
	Settings    *settings.Values
	ParamTypes  []types.Type
	ParamValues []types.Value
	Survey      Survey
	// Runs and Work add up all of its runs.
	Runs int64
	Work time.Duration

	ended time.Time
}

// Workload is the statements that have run lately. The zero value is ready, and it is safe for concurrent use.
type Workload struct {
	mu         sync.Mutex
	statements map[Key]*list.Element
	// order has them, as *Recent, from the one that ran longest ago.
	order list.List
	bytes int
}

// Add notes a run.
func (w *Workload) Add(r *Recent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if r.Runs, r.ended = 1, time.Now(); w.statements == nil {
		w.statements = map[Key]*list.Element{}
	}
	if known := w.statements[r.Key]; known != nil {
		before := w.remove(known)
		r.Runs, r.Work = before.Runs+1, before.Work+r.Work
	}
	w.statements[r.Key], w.bytes = w.order.PushBack(r), w.bytes+len(r.Text)
	for w.order.Len() > mostStatements || w.bytes > mostTextBytes {
		w.remove(w.leastWanted())
	}
}

func (w *Workload) remove(e *list.Element) *Recent {
	r := w.order.Remove(e).(*Recent)
	delete(w.statements, r.Key)
	w.bytes -= len(r.Text)
	return r
}

// leastWanted is the cheapest of the older half, so that a flood of small queries leaves the large ones.
func (w *Workload) leastWanted() *list.Element {
	least := w.order.Front()
	if time.Since(least.Value.(*Recent).ended) > keptFor {
		return least
	}
	for e, i := least, 0; i < w.order.Len()/2; e, i = e.Next(), i+1 {
		if e.Value.(*Recent).Work < least.Value.(*Recent).Work {
			least = e
		}
	}
	return least
}

// Find returns a statement, or nil if it is no longer kept.
func (w *Workload) Find(key Key) *Recent {
	w.mu.Lock()
	defer w.mu.Unlock()
	if e := w.statements[key]; e != nil {
		return e.Value.(*Recent)
	}
	return nil
}

// Total is one piece of advice over all the statements that it helps.
type Total struct {
	history.Advice
	Statements, Runs int64
	// Example is the text of the statement that it helps most, and that Why is about.
	Example string

	most int64
}

// Advice adds up what advise finds for each statement of a role, times its runs. The largest saving comes first.
func (w *Workload) Advice(role uint64, advise func(*Recent) []history.Advice) (totals []Total) {
	for _, r := range w.of(role) {
		for _, advice := range advise(r) {
			at := slices.IndexFunc(totals, func(t Total) bool {
				return t.SQL == advice.SQL && (t.SQL != "" || t.Why == advice.Why)
			})
			if at < 0 {
				at, totals = len(totals), append(totals, Total{})
			}
			t, saved := &totals[at], wholeBytes(float64(advice.SavesBytes)*float64(r.Runs))
			sum := t.SavesBytes + saved
			if saved >= t.most {
				t.Advice, t.Example, t.most = advice, r.Text, saved
			}
			t.SavesBytes, t.Statements, t.Runs = sum, t.Statements+1, t.Runs+r.Runs
		}
	}
	slices.SortStableFunc(totals, func(x, y Total) int { return cmp.Compare(y.SavesBytes, x.SavesBytes) })
	return totals
}

func (w *Workload) of(role uint64) (all []*Recent) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for e := w.order.Front(); e != nil; e = e.Next() {
		if r := e.Value.(*Recent); r.Role == role && time.Since(r.ended) <= keptFor {
			all = append(all, r)
		}
	}
	return all
}
