package advise

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

// keysPerBucket is how many values a key must have for its buckets to come out about even.
const keysPerBucket = 4

// buckets proposes, for each Exchange, to store the tables under it as it would place their rows.
func (a *advisor) buckets() {
	order := make([]int, len(a.base.stages))
	for id := range order {
		order[id] = id
	}
	slices.SortStableFunc(order, func(x, y int) int {
		return cmp.Compare(a.base.stages[y].bytes, a.base.stages[x].bytes)
	})
	tried := map[string]bool{}
	for _, id := range order {
		for _, changes := range a.bucketings(id) {
			var statements []string
			for _, c := range changes {
				statements = append(statements, c.statements()...)
			}
			if text := script(statements...); !tried[text] {
				tried[text] = true
				a.tryBuckets(changes)
			}
		}
	}
}

// bucketings returns ways to do without a stage's Exchange, those that change least first.
func (a *advisor) bucketings(id int) (ways [][]change) {
	sides, keys := a.keysOf(id)
	if len(sides) == 0 || len(keys[0]) == 0 {
		return nil
	}
	// One of the keys is enough to bring equal rows together, and may serve other Exchanges too.
	var spans [][2]int
	for i := range keys[0] {
		spans = append(spans, [2]int{i, i + 1})
	}
	for _, span := range unique(append(spans, [2]int{0, len(keys[0])})) {
		var changes []change
		for side, n := range sides {
			if c, ok := a.bucketed(n, keys[side][span[0]:span[1]]); ok {
				changes = append(changes, c)
			}
		}
		changes = aligned(changes)
		for _, c := range changes {
			ways = append(ways, []change{c})
		}
		if len(changes) == 2 && !changes[0].table.is(changes[1].table) {
			ways = append(ways, changes)
		}
	}
	return ways
}

// keysOf returns the inputs whose rows a stage's Exchange brings together, and the keys of each.
func (a *advisor) keysOf(id int) (sides []*plan.Node, keys [][]*expr.Column) {
	n := a.base.exchanges[id]
	if n == nil {
		return nil, nil
	}
	op, isJoin := a.base.consumers[id].Op.(*join.Join)
	if !isJoin {
		return n.Inputs, [][]*expr.Column{n.Op.(*shuffle.Exchange).Keys}
	}
	keys = make([][]*expr.Column, 2)
	for _, key := range op.Keys {
		keys[join.Left] = append(keys[join.Left], key.Columns[join.Left])
		keys[join.Right] = append(keys[join.Right], key.Columns[join.Right])
	}
	return a.base.consumers[id].Inputs, keys
}

// bucketed returns the change that buckets the table from which some keys of n all come.
func (a *advisor) bucketed(n *plan.Node, keys []*expr.Column) (c change, ok bool) {
	const leastBuckets, mostBuckets = 16, 128
	c.buckets = min(max(1<<bits.Len(uint(2*a.Settings.Threads-1)), leastBuckets), mostBuckets)
	var first *plan.Node
	values := 1.0
	for _, key := range keys {
		source, e := trace(n, key)
		if first = cmp.Or(first, source); source == nil || source != first || !scanOf(source).table.isAdvisable {
			return c, false
		}
		c.table = scanOf(source).table
		index, ok := c.columnFor(scanOf(source), e)
		if !ok || slices.Contains(c.bucketBy, index) {
			return c, false
		}
		c.bucketBy = append(c.bucketBy, index)
		if _, isColumn := e.(*expr.Column); isColumn {
			values *= scanOf(source).distinct(e)
		} else {
			values *= c.stored[len(c.stored)-1].distinct // columnFor has sampled the table for it.
		}
	}
	return c, values >= float64(keysPerBucket*c.buckets)
}

// aligned drops the change of a table that is bucketed so already, and gives the other its number of buckets.
func aligned(changes []change) []change {
	slices.SortStableFunc(changes, func(x, y change) int { return cmp.Compare(y.table.bytes(), x.table.bytes()) })
	for i, c := range changes {
		if columns, buckets := c.table.Bucketing(); buckets > 0 && slices.Equal(columns, c.bucketBy) {
			if changes = slices.Delete(changes, i, i+1); len(changes) > 0 {
				changes[0].buckets = buckets
			}
			break
		}
	}
	return changes
}

func (a *advisor) tryBuckets(changes []change) {
	p, ok := a.try(whatIf{changes: changes})
	if !ok {
		return
	}
	s := a.compare(p)
	if !a.isWorth(s) || slices.ContainsFunc(s.gone, a.isSkewed) {
		return
	}
	decides, tables := s.decides(), make([]string, len(changes))
	for i, c := range changes {
		tables[i], decides = c.table.Name()+" by "+c.namesOf(c.bucketBy),
			append(decides, "buckets of "+c.table.target())
	}
	a.propose(s.gone[0], s.bytes, blame(changes, "buckets from lining up")+"Bucket "+listed(tables)+", and "+s.goes(),
		changes, decides...)
}
