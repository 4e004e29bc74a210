package aggregate

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Percentiles adds to each row some percentiles of all rows, so that an aggregation without groups need not gather
// them in one task. Its input is a finished shuffle, over which the stage's tasks make a few passes together. Each pass
// counts the values in slices of a range that holds a wanted rank, and keeps the slice that holds it, until that is
// small enough to be fetched. So it takes little memory, however many rows there are.
type Percentiles struct {
	// Calls have a column as their first argument, and no filter.
	Calls []Call
}

// IsPercentile reports whether a call could be one of a Percentiles, once its filter is part of its argument.
func (c Call) IsPercentile(env *function.Env) bool {
	if c.Func.State != nil || len(c.Args) == 0 {
		return false
	}
	_, selects := c.selectionKey(c.Func.New(env))
	of := c.Func.Args[0]
	return selects && (of.Layout() == types.Floats || of.Layout() == types.Ints && !of.IsFixedPoint())
}

// Describe implements plan.Operator.
func (p *Percentiles) Describe(*plan.Node) string { return "Percentiles " + expr.List(p.Calls) }

// Requires implements plan.Operator.
func (p *Percentiles) Requires(*plan.Node) []plan.Requirement {
	return []plan.Requirement{{
		Kind: exchange.RoundRobin, Forced: true, Reason: "a percentile of all rows takes several passes over them",
	}}
}

// Gives implements plan.Operator.
func (p *Percentiles) Gives(*plan.Node) plan.Distribution { return plan.Distribution{} }

// Lower implements plan.Operator.
func (p *Percentiles) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	from := n.Inputs[0]
	var shared lineage.Shared[[]expr.Expr]
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		results, err := shared.Get(task.Task, func(parallel lineage.Parallel) (results []expr.Expr, _ error) {
			for _, call := range p.Calls {
				column := from.Positions([]*expr.Column{call.Args[0].(*expr.Column)})[0]
				result, err := selectFromShuffle(call, shuffle.Source(from).Shuffle, column, task, parallel)
				if err != nil {
					return nil, err
				}
				results = append(results, &expr.Constant{Value: result, Of: call.Column.Of})
			}
			return results, nil
		})
		if err != nil {
			return err
		}
		return input(plan.Evaluating(slices.Concat(expr.Refs(from.Columns), results), from.Columns, task, emit))
	})
}

const (
	sliceBits = 11
	// fetchedBatches is the size of a range whose values are fetched.
	fetchedBatches = 16
)

// wordRange is the values from one word to another, both included, and the wanted ranks that lie among them.
type wordRange struct {
	low, high uint64
	// first is the rank of its first value, and count their number.
	first, count int64
	// ranks are at from offset on among all that are wanted.
	ranks  []int64
	offset int

	// A pass fills one of these.
	slices []int64
	words  []uint64
}

func (r *wordRange) shift() int { return max(bits.Len64(r.high-r.low)-sliceBits, 0) }

// passes visits one column of a shuffle as words.
type passes struct {
	rows     *lineage.ShuffleOf[*vector.Batch]
	column   int
	key      order.Key
	parallel lineage.Parallel
}

// each calls start for each bucket, and what that returns for the bucket's words. Then it calls end, one at a time.
func (p passes) each(start func() (visit func([]uint64), end func())) error {
	var mutex sync.Mutex
	return p.parallel(p.rows.Buckets, func(task *lineage.Task, bucket int) error {
		var rows []int32
		var words []uint64
		visit, end := start()
		err := p.rows.Read(task, p.rows.Bucket(bucket), func(block *vector.Batch) error {
			values := block.Columns[p.column]
			rows = vector.SelectValid(vector.Resize(rows, block.Len), values, block.Rows())
			words = p.key.AppendWords(words[:0], values, rows)
			visit(words)
			return nil
		})
		mutex.Lock()
		defer mutex.Unlock()
		end()
		return err
	})
}

func selectFromShuffle(call Call, rows *lineage.ShuffleOf[*vector.Batch], column int, task *plan.Task,
	parallel lineage.Parallel,
) (types.Value, error) {
	accumulator, result := call.Func.New(task.Env), vector.New(call.Func.Result)
	accumulator.Grow(1)
	picker := newPicker(call, accumulator)
	p := passes{rows, column, picker.key, parallel}
	all, err := p.measure()
	if err == nil && all.count > 0 {
		all.ranks = picker.want(all.count)
		var found []uint64
		if found, err = p.find(all, int64(fetchedBatches*task.BatchRows), task); err == nil {
			err = picker.pick(0, all.count, func(i int) uint64 { return found[i] })
		}
	}
	if result.Reset(1); err == nil {
		err = accumulator.Final(result, 0)
	}
	if err != nil {
		return types.Null, err
	}
	return result.Value(0), nil
}

// measure returns the range of all values.
func (p passes) measure() (wordRange, error) {
	all := wordRange{low: math.MaxUint64}
	err := p.each(func() (func([]uint64), func()) {
		own := wordRange{low: math.MaxUint64}
		return func(words []uint64) {
				low, high := own.low, own.high
				for _, word := range words {
					low, high = min(low, word), max(high, word)
				}
				own.low, own.high, own.count = low, high, own.count+int64(len(words))
			}, func() {
				all.low, all.high, all.count = min(all.low, own.low), max(all.high, own.high), all.count+own.count
			}
	})
	return all, err
}

// find returns the word at each of a range's ranks. It fetches ranges of at most so many values.
func (p passes) find(all wordRange, fetched int64, task *plan.Task) ([]uint64, error) {
	// More ranges than this wait for another pass, which bounds the memory.
	const rangesPerPass = 16
	found := make([]uint64, len(all.ranks))
	for open := []wordRange{all}; len(open) > 0; {
		n := min(len(open), rangesPerPass)
		current := open[:n:n]
		open = open[n:]
		if err := p.fill(current, fetched); err != nil {
			return nil, err
		}
		for _, r := range current {
			if r.slices != nil {
				open = r.appendNarrower(open, found)
				continue
			}
			ranks := make([]int64, len(r.ranks))
			for i, rank := range r.ranks {
				ranks[i] = rank - r.first
			}
			if err := order.Select(r.words, ranks, task.Checkpoint); err != nil {
				return nil, err
			}
			for i, rank := range ranks {
				found[r.offset+i] = r.words[rank]
			}
		}
	}
	return found, nil
}

// fill makes one pass, in which each range gets the counts of its slices or, if it is small, its words.
func (p passes) fill(ranges []wordRange, fetched int64) error {
	empty := func() []wordRange {
		copies := slices.Clone(ranges)
		for i := range copies {
			if copies[i].count > fetched {
				copies[i].slices = make([]int64, 1<<sliceBits)
			}
		}
		return copies
	}
	totals := empty()
	err := p.each(func() (func([]uint64), func()) {
		own := empty()
		return func(words []uint64) {
				for i := range own {
					own[i].add(words)
				}
			}, func() {
				for i, r := range own {
					totals[i].words = append(totals[i].words, r.words...)
					for slice, count := range r.slices {
						totals[i].slices[slice] += count
					}
				}
			}
	})
	copy(ranges, totals)
	return err
}

func (r *wordRange) add(words []uint64) {
	low, width, shift := r.low, r.high-r.low, r.shift()
	for _, word := range words {
		switch {
		case word-low > width:
		case r.slices != nil:
			r.slices[(word-low)>>shift]++
		default:
			r.words = append(r.words, word)
		}
	}
}

// appendNarrower appends the slices that hold wanted ranks. Those of a single word are found already.
func (r *wordRange) appendNarrower(open []wordRange, found []uint64) []wordRange {
	first, done := r.first, 0
	for slice, count := range r.slices {
		wanted, _ := slices.BinarySearch(r.ranks[done:], first+count)
		low := r.low + uint64(slice)<<r.shift()
		if r.shift() == 0 {
			for i := range wanted {
				found[r.offset+done+i] = low
			}
		} else if wanted > 0 {
			open = append(open, wordRange{
				low: low, high: low + min(1<<r.shift()-1, r.high-low), first: first, count: count,
				ranks: r.ranks[done:][:wanted], offset: r.offset + done,
			})
		}
		first, done = first+count, done+wanted
	}
	return open
}
