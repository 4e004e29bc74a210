package aggregate

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// A percentile needs the values at a few ranks of each group, which selection finds without sorting the rest.

// selectionKey returns the order of a call's values, if it is a percentile at fractions that are constants.
func (c Call) selectionKey(accumulator function.Accumulator) (_ order.Key, ok bool) {
	if _, ok := accumulator.(function.Ranking); !ok || c.Distinct {
		return order.Key{}, false
	}
	inputs, keys := c.sortedInputs()
	return keys[0], len(inputs) == 1
}

// picker gives an accumulator the values that it wants of one group after another.
type picker struct {
	function.Ranking
	key   order.Key
	args  *arguments
	value *vector.Vector
	ranks []int64
}

func newPicker(call Call, accumulator function.Accumulator) *picker {
	key, _ := call.selectionKey(accumulator)
	return &picker{
		Ranking: accumulator.(function.Ranking), key: key, args: newArguments(call),
		value: vector.New(call.Func.Args[0]),
	}
}

// want returns the ranks that are needed of a group.
func (p *picker) want(total int64) []int64 {
	p.value.Reset(1)
	p.ranks = p.Ranks(p.ranks[:0], total, p.args.complete([]*vector.Vector{p.value}))
	return p.ranks
}

// pick hands over the words at the ranks that were last wanted.
func (p *picker) pick(group int32, total int64, at func(i int) uint64) error {
	p.value.Reset(len(p.ranks))
	for i := range p.ranks {
		p.key.SetWord(p.value, i, at(i))
	}
	return p.Pick(group, p.args.complete([]*vector.Vector{p.value}), p.ranks, total)
}

// selectHeld finishes a percentile whose rows are all in memory.
func (c *runningCall) selectHeld(groups int) error {
	values, tags := c.held.Columns[0], c.held.Columns[1].Ints()
	rows := vector.SelectValid(make([]int32, c.held.Len), values, c.held.Rows())
	ends := make([]int32, groups+1)
	for _, row := range rows {
		ends[tags[row]+1]++
	}
	for group := range groups {
		ends[group+1] += ends[group]
	}
	p, words := newPicker(c.Call, c.accumulator), make([]uint64, len(rows))
	var piece []uint64
	for some := range slices.Chunk(rows, vector.BatchRows) {
		piece = p.key.AppendWords(piece[:0], values, some)
		for i, row := range some {
			words[ends[tags[row]]] = piece[i]
			ends[tags[row]]++
		}
	}
	var start int32
	for group, end := range ends[:groups] {
		own := words[start:end]
		if start = end; len(own) == 0 {
			continue
		}
		ranks := p.want(int64(len(own)))
		err := cmp.Or(c.task.Checkpoint(), order.Select(own, ranks, c.task.Checkpoint))
		if err == nil {
			err = p.pick(int32(group), int64(len(own)), func(i int) uint64 { return own[ranks[i]] })
		}
		if err != nil {
			return err
		}
	}
	return nil
}
