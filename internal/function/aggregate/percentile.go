package aggregate

import (
	"cmp"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// locator finds a fraction among so many sorted values: at a rank, or a part of the way from it to the next.
type locator func(fraction float64, total int64) (rank int64, part float64)

func discrete(fraction float64, total int64) (int64, float64) {
	return max(int64(math.Ceil(fraction*float64(total)))-1, 0), 0
}

func continuous(fraction float64, total int64) (int64, float64) {
	rank, part := math.Modf(fraction * float64(total-1))
	return int64(rank), part
}

// percentile completes an aggregate of sorted values, and of one fraction or an array of them.
func percentile(locate locator) func(*function.Aggregate) {
	return func(f *function.Aggregate) {
		f.New = func(env *function.Env) function.Accumulator {
			p := &percentiles{locate: locate}
			p.collector = collection{finish: p.finish}.newCollector(f, env)
			return p
		}
	}
}

// median has no argument for its fraction.
func median(f *function.Aggregate) {
	f.Ascending = true
	percentile(continuous)(f)
}

// percentiles keeps each group's first row, which has its fractions, and the rows at those fractions.
type percentiles struct {
	collector
	locate   locator
	progress []progress
	// places has the place of each row that the collector keeps.
	places    []place
	fractions []types.Value
}

// place is a row's rank in its group, and the group's size, or 0 if that was not counted.
type place struct{ rank, total int64 }

// progress is the place of a group's next row, and the rank of the next that is needed.
type progress struct {
	place
	needed int64
}

func (p *percentiles) Grow(n int) {
	p.collector.Grow(n)
	p.progress = grow(p.progress, n)
}

func (p *percentiles) Reset() {
	p.collector.Reset()
	p.progress, p.places = p.progress[:0], p.places[:0]
}

func (p *percentiles) Size() int64 { return p.collector.Size() + sizeOf(p.progress) + sizeOf(p.places) }

// Count implements [function.Ranking].
func (p *percentiles) Count(groups []int32, args []*vector.Vector) error {
	for row, group := range groups {
		p.progress[group].total += int64(vector.Count(!args[0].IsNull(row)))
	}
	return nil
}

func (p *percentiles) Update(groups []int32, args []*vector.Vector) (err error) {
	defer sqlerr.Catch(&err)
	p.rows = p.rows[:0]
	for row, group := range groups {
		if args[0].IsNull(row) {
			continue
		}
		at := &p.progress[group]
		if at.rank == at.needed {
			p.rows, p.places = append(p.rows, int32(row)), append(p.places, at.place)
			at.needed = p.nextNeeded(at.place, p.fractionsOf(args, row))
		}
		at.rank++
	}
	if len(p.rows) == 0 {
		return nil
	}
	return p.keep(groups, args, p.rows)
}

// Ranks implements [function.Ranking].
func (p *percentiles) Ranks(ranks []int64, total int64, args []*vector.Vector) []int64 {
	first := len(ranks)
	for _, fraction := range p.fractionsOf(args, 0) {
		if x := fraction.Float; !fraction.Null && x >= 0 && x <= 1 {
			rank, part := p.locate(x, total)
			ranks = append(ranks, rank, rank+int64(vector.Count(part > 0)))
		}
	}
	if len(ranks) == first {
		return append(ranks, 0) // Some row must carry the fractions.
	}
	slices.Sort(ranks[first:])
	return ranks[:first+len(slices.Compact(ranks[first:]))]
}

// Pick implements [function.Ranking].
func (p *percentiles) Pick(group int32, args []*vector.Vector, ranks []int64, total int64) error {
	p.rows = p.rows[:0]
	for _, rank := range ranks {
		p.rows, p.places = append(p.rows, group), append(p.places, place{rank, total})
	}
	return p.keep(p.rows, args, vector.Sequence(len(ranks)))
}

func (p *percentiles) fractionsOf(args []*vector.Vector, row int) []types.Value {
	switch p.fractions = p.fractions[:0]; {
	case len(args) == 1:
		p.fractions = append(p.fractions, types.Value{Float: 0.5})
	case args[1].Type.Kind != types.Array:
		p.fractions = append(p.fractions, args[1].Value(row))
	case !args[1].IsNull(row):
		p.meter.Spend(args[1].Weight(row))
		for _, fraction := range types.Elements(args[1].Type, args[1].Borrow(row).Bytes) {
			p.fractions = append(p.fractions, fraction)
		}
	}
	return p.fractions
}

// nextNeeded returns the least rank after a place that any fraction needs.
func (p *percentiles) nextNeeded(after place, fractions []types.Value) int64 {
	if after.total == 0 {
		return after.rank + 1
	}
	next := after.total
	for _, fraction := range fractions {
		if rank, part := p.locate(fraction.Float, after.total); rank > after.rank {
			next = min(next, rank)
		} else if rank == after.rank && part > 0 {
			return rank + 1
		}
	}
	return next
}

func (p *percentiles) finish(_ *collector, rows []int32) (types.Value, error) {
	args, first := p.args.Columns, int(rows[0])
	fractions := p.fractionsOf(args, first)
	if len(args) == 1 || args[1].Type.Kind != types.Array {
		return p.at(rows, fractions[0])
	}
	if args[1].IsNull(first) {
		return types.Null, nil
	}
	p.buffer = types.AppendShape(p.buffer[:0], args[1].Ranges()[first].Shape)
	for _, fraction := range fractions {
		x, err := p.at(rows, fraction)
		if err != nil {
			return types.Null, err
		}
		p.buffer = types.AppendElement(p.buffer, p.result.Element(), x)
	}
	return types.Value{Bytes: types.Borrow(p.buffer)}, function.CheckSize(int64(len(p.buffer)))
}

// at returns the value at a fraction of a group, given the rows that were kept of it.
func (p *percentiles) at(rows []int32, fraction types.Value) (types.Value, error) {
	if fraction.Null {
		return types.Null, nil
	}
	if x := fraction.Float; x < 0 || x > 1 || math.IsNaN(x) {
		return types.Null, sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", x)
	}
	rank, part := p.locate(fraction.Float, max(p.places[rows[0]].total, int64(len(rows))))
	i, _ := slices.BinarySearchFunc(rows, rank, func(row int32, rank int64) int {
		return cmp.Compare(p.places[row].rank, rank)
	})
	low := p.value(0, rows[i])
	if part == 0 {
		return low, nil
	}
	high := p.value(0, rows[i+1])
	if p.args.Columns[0].Type.Kind == types.Interval {
		span, err := spanBetween(low.Interval, high.Interval, part)
		return types.Value{Interval: span}, err
	}
	return types.Value{Float: low.Float + float64(part*(high.Float-low.Float))}, nil
}
