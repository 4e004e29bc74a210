package advise

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/sql/parse"
)

// isSkewed reports whether a stage that ran has put much of a shuffle of some size into one partition.
func (a *advisor) isSkewed(id int) bool {
	const leastSkewedShare, skewFactor = 0.25, 3
	s := a.Shown.stages[id]
	return s.kind == exchange.Hash && s.largest >= a.floor && s.largest >= leastSkewedShare*s.bytes &&
		s.largest > skewFactor*s.typical
}

// skew names the value that overloads a partition and, for a join, proposes to broadcast the other side.
func (a *advisor) skew() {
	for id, s := range a.Shown.stages {
		own := a.base.find(s.cut)
		if !a.isSkewed(id) || own < 0 || a.base.stages[own].kind != exchange.Hash {
			continue
		}
		n := a.base.exchanges[own]
		keys := n.Op.(*shuffle.Exchange).Keys
		why := fmt.Sprintf("One partition by %s holds %s of this shuffle.", expr.List(keys), percent(s.largest/s.bytes))
		saved := s.largest - s.typical
		// The table's commonest value need not be what fills the partition, after joins.
		if value, share := a.commonest(n, keys); share > saved/s.bytes/2 {
			why = fmt.Sprintf("The key %s = %s holds about %s of this shuffle, which all goes to one partition.",
				expr.List(keys), value, percent(min(share, s.largest/s.bytes)))
		}
		advice := history.Advice{
			Stage: id, SavesBytes: wholeBytes(saved),
			Why: why + " If its rows do not matter, or can be dealt with apart, filter them out before it.",
		}
		if threshold, s, ok := a.broadcastFor(id); ok {
			advice.Why, advice.SavesBytes = why+" Broadcast the join's other side, and "+s.goes(), wholeBytes(s.bytes)
			advice.SQL = script("SET broadcast_threshold = " + parse.QuoteLiteral(settings.FormatBytes(threshold)))
		}
		a.found = append(a.found, finding{advice, []string{cutName(id), advice.Why + advice.SQL}})
	}
}

// broadcastFor returns the least threshold under which a stage's Exchange goes.
func (a *advisor) broadcastFor(id int) (threshold int64, _ saving, ok bool) {
	const step, most = 4, 1 << 30
	for threshold = 1 << 20; threshold <= min(most, memory.Broadcast.Of(a.MemoryLimit)); threshold *= step {
		if threshold <= a.Settings.BroadcastThreshold {
			continue
		}
		if p, ok := a.try(whatIf{broadcastThreshold: threshold}); ok {
			if s := a.compare(p); a.isWorth(s) && slices.Contains(s.gone, id) {
				return threshold, s, true
			}
		}
	}
	return 0, saving{}, false
}

// commonest samples the table from which some keys come, and returns their commonest value with its share.
func (a *advisor) commonest(n *plan.Node, keys []*expr.Column) (value string, share float64) {
	var source *plan.Node
	var values []expr.Expr
	for _, key := range keys {
		from, e := trace(n, key)
		if source = cmp.Or(source, from); from == nil || from != source || !scanOf(from).table.isAdvisable {
			return "", 0
		}
		values = append(values, e)
	}
	s, columns := scanOf(source), expr.Columns(values...)
	filtered := &logical.Scan{
		Table: s.table.Table, Read: s.reads(slices.Concat(values, s.request.Filters)...), Filters: s.request.Filters,
	}
	t := tally{counts: map[string]int{}, random: rand.New(rand.NewPCG(0, 0))}
	evaluator := expr.NewEvaluator(values, columns, a.Binder.Env)
	if !a.probe(filtered, columns, func(batch *vector.Batch) error {
		computed, err := evaluator.Eval(batch)
		if err == nil {
			t.sample(computed, batch.Count())
		}
		return err
	}) {
		return "", 0
	}
	return t.commonest()
}

// tally counts a sample of values in bounded memory.
type tally struct {
	counts map[string]int
	total  int
	random *rand.Rand
}

func (t *tally) sample(keys []*vector.Vector, rows int) {
	const oneIn, mostCounted, longestValue = 32, 1 << 16, 80
	for range (rows + t.random.IntN(oneIn)) / oneIn {
		row, texts := t.random.IntN(rows), make([]string, len(keys))
		for i, key := range keys {
			texts[i] = history.Shorten((&expr.Constant{Value: key.Value(row), Of: key.Type}).String(), longestValue)
		}
		t.counts[strings.Join(texts, ", ")]++
		t.total++
	}
	if len(t.counts) > mostCounted {
		maps.DeleteFunc(t.counts, func(_ string, count int) bool { return count <= t.total/(mostCounted/2) })
	}
}

func (t *tally) commonest() (value string, share float64) {
	for candidate, count := range t.counts {
		if cmp.Or(cmp.Compare(count, t.counts[value]), cmp.Compare(value, candidate)) > 0 {
			value = candidate
		}
	}
	return value, float64(t.counts[value]) / float64(max(t.total, 1))
}
