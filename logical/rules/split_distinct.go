package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// splitDistinct removes duplicates for DISTINCT aggregates by grouping, which runs in parallel
// and shrinks the rows before they are shuffled.
//
//	Aggregate count(DISTINCT a), max(b) by k          Aggregate count(a), max(max) by k
//	  R                                         =>      Aggregate max(b) by k, a
//	                                                      R
//
// Different arguments get a grouping set each, and so do calls whose results cannot be combined.
func splitDistinct(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		// With grouping sets, a value would be counted once for each finer group that has it.
		if !ok || a.Sets != nil || !slices.ContainsFunc(a.Calls, isDistinct) ||
			slices.ContainsFunc(a.Calls, dependsOnOrder) || isVolatile(a) {
			return n
		}
		a = withOwnKeys(a)
		for _, combined := range []bool{true, false} {
			if split := new(distinctSplit).build(a, combined); split != nil {
				return split
			}
		}
		return n
	})
}

// withOwnKeys makes an aggregate the only definition of its keys, by renaming within its
// input those that it passed through.
func withOwnKeys(a *logical.Aggregate) *logical.Aggregate {
	if !slices.ContainsFunc(a.Keys, func(key expr.Assignment) bool { return key.Expr == key.Column }) {
		return a
	}
	input, renamed := logical.Copy(a.Input)
	return logical.MapExpressions(logical.WithInputs(a, input), renamed.Apply).(*logical.Aggregate)
}

func isDistinct(call logical.AggregateCall) bool { return call.Distinct }

func dependsOnOrder(call logical.AggregateCall) bool {
	call.Distinct = false
	return len(call.OrderBy) > 0 || call.SeesInputOrder()
}

type distinctSplit struct {
	twoLevels
	keys simplify.Index
}

// key adds an expression to the lower level's keys, and to a set of them.
func (s *distinctSplit) key(e expr.Expr, set *[]int) expr.Expr {
	i, repeated := s.keys.Add(e)
	if !repeated {
		s.lower.Keys = append(s.lower.Keys, expr.Assignment{Column: expr.NewColumn(e.String(), e.Type()), Expr: e})
	}
	if !slices.Contains(*set, i) {
		*set = append(slices.Clip(*set), i)
	}
	return s.lower.Keys[i].Column
}

// inSet returns the condition that a row of the lower level belongs to a grouping set.
func (s *distinctSplit) inSet(set []int) expr.Expr {
	i := slices.IndexFunc(s.lower.Sets, func(other []int) bool { return slices.Equal(set, other) })
	if i < 0 {
		i, s.lower.Sets = len(s.lower.Sets), append(s.lower.Sets, set)
	}
	return &expr.Compare{Op: expr.Eq, Left: s.lower.SetID,
		Right: &expr.Constant{Value: types.Value{Int: int64(i)}, Of: s.lower.SetID.Of}}
}

// build returns nil if the aggregate cannot be split. The plain calls are either combined
// from one set's parts, or computed whole in a set of their own.
func (s *distinctSplit) build(a *logical.Aggregate, combined bool) logical.Node {
	s.lower = logical.Aggregate{Input: a.Input, SetID: expr.NewColumn("set", types.Of(types.Int4))}
	var group []int
	for _, key := range a.Keys {
		s.upper.Keys = append(s.upper.Keys, expr.Assignment{Column: key.Column, Expr: s.key(key.Expr, &group)})
	}
	distinct, plain := partition(a.Calls, isDistinct)
	inSets := make([]expr.Expr, len(distinct))
	for i, call := range distinct {
		inSets[i] = s.addDistinct(call, group)
	}
	if len(s.lower.Sets) == 1 && combined {
		s.lower.Sets, s.lower.SetID, inSets = nil, nil, nil
	}
	for i, filter := range inSets {
		if passes := s.upper.Calls[i].Filter; passes != nil {
			filter = &expr.And{Terms: []expr.Expr{filter, passes}}
		}
		s.upper.Calls[i].Filter = filter
	}
	for _, call := range plain {
		// The least of one value is that value.
		if s.lower.Sets == nil && !s.combine(call) || s.lower.Sets != nil && !s.add(call, "min", s.inSet(group)) {
			return nil
		}
	}
	return s.over(&s.lower)
}

// addDistinct adds a call over the distinct arguments, and returns the condition for its set.
func (s *distinctSplit) addDistinct(call logical.AggregateCall, set []int) expr.Expr {
	args := make([]expr.Expr, len(call.Args))
	var passes expr.Expr
	if call.Filter != nil {
		passes = s.key(call.Filter, &set)
	}
	for i, arg := range call.Args {
		if call.Filter != nil {
			arg = &expr.Case{Whens: []expr.When{{Condition: call.Filter, Result: arg}}, Else: expr.Null(arg.Type())}
		}
		args[i] = s.key(arg, &set)
	}
	s.upper.Calls = append(s.upper.Calls, logical.AggregateCall{
		Column: call.Column, Func: call.Func, Args: args, Filter: passes,
	})
	return s.inSet(set)
}
