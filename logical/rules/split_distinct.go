package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// mostSplitSets bounds the grouping sets that are made of a query's own.
const mostSplitSets = 256

// splitDistinct removes duplicates for DISTINCT aggregates by grouping, which runs in parallel
// and shrinks the rows before they are shuffled.
//
//	Aggregate count(DISTINCT a), max(b) by k          Aggregate count(a), max(max) by k
//	  R                                         =>      Aggregate max(b) by k, a
//	                                                      R
//
// Different arguments get a grouping set each, and so do calls whose results cannot be combined.
// If the aggregate has grouping sets itself, that is done for each.
func splitDistinct(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if !ok || !slices.ContainsFunc(a.Calls, isDistinct) || slices.ContainsFunc(a.Calls, dependsOnOrder) ||
			isVolatile(a) || len(a.Sets)*len(a.Calls) > mostSplitSets {
			return n
		}
		a = withOwnKeys(a)
		for _, combined := range []bool{true, false} {
			s := &distinctSplit{twoLevels: twoLevels{splitsAverages: !p.portable}}
			if split := s.build(a, combined); split != nil {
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
	// arguments finds the lower level's keys that follow the aggregate's own, of which there are so many.
	arguments simplify.Index
	own       int
	// groups are the aggregate's own grouping sets, and origins has the one that each lower set comes from.
	groups  [][]int
	origins []int
}

// key adds an expression to the lower level's keys, and to a set of them.
func (s *distinctSplit) key(e expr.Expr, set *[]int) expr.Expr {
	i, repeated := s.arguments.Add(e)
	if i += s.own; !repeated {
		s.lower.Keys = append(s.lower.Keys, expr.Assignment{Column: expr.NewColumn(e.String(), e.Type()), Expr: e})
	}
	if !slices.Contains(*set, i) {
		*set = append(*set, i)
	}
	return s.lower.Keys[i].Column
}

// inSets returns the condition that a row of the lower level is grouped by some keys beside the aggregate's own.
func (s *distinctSplit) inSets(further []int) expr.Expr {
	in := &expr.In{Arg: s.lower.SetID}
	for origin, group := range s.groups {
		set, i := slices.Concat(group, further), 0
		for i < len(s.origins) && (s.origins[i] != origin || !slices.Equal(set, s.lower.Sets[i])) {
			i++
		}
		if i == len(s.origins) {
			s.lower.Sets, s.origins = append(s.lower.Sets, set), append(s.origins, origin)
			s.lower.Valued = append(s.lower.Valued, further == nil)
		}
		in.Values = append(in.Values, types.Value{Int: int64(i)})
	}
	if len(in.Values) == 1 {
		only := &expr.Constant{Value: in.Values[0], Of: s.lower.SetID.Of}
		return &expr.Compare{Op: expr.Eq, Left: in.Arg, Right: only}
	}
	return in
}

// build returns nil if the aggregate cannot be split. The plain calls are either combined
// from one set's parts, or computed whole in a set of their own.
func (s *distinctSplit) build(a *logical.Aggregate, combined bool) logical.Node {
	s.lower = logical.Aggregate{Input: a.Input, SetID: expr.NewColumn("set", types.Of(types.Int4))}
	s.own, s.groups = len(a.Keys), a.Sets
	if a.Sets == nil {
		s.groups = [][]int{nil}
	}
	for i, key := range a.Keys {
		s.lower.Keys = append(s.lower.Keys, expr.Assignment{Column: logical.Fresh(key.Column), Expr: key.Expr})
		s.upper.Keys = append(s.upper.Keys, expr.Assignment{Column: key.Column, Expr: s.lower.Keys[i].Column})
		if a.Sets == nil {
			s.groups[0] = append(s.groups[0], i)
		}
	}
	// Duplicates do not matter to min and max, so those of a DISTINCT argument wait until they are gone.
	distinct, plain := partition(a.Calls, func(call logical.AggregateCall) bool {
		return call.Distinct || call.Func.Has(function.Least|function.Greatest) && call.Filter == nil &&
			slices.ContainsFunc(a.Calls, func(other logical.AggregateCall) bool {
				return other.Distinct && other.Filter == nil && slices.EqualFunc(other.Args, call.Args, expr.Equal)
			})
	})
	inSets := make([]expr.Expr, len(distinct))
	for i, call := range distinct {
		inSets[i] = s.addDistinct(call)
	}
	if len(s.lower.Sets) == 1 && a.Sets == nil && combined {
		s.lower.Sets, s.lower.SetID, s.lower.Valued, inSets = nil, nil, nil, nil
	}
	for i, filter := range inSets {
		if passes := s.upper.Calls[i].Filter; passes != nil {
			filter = &expr.And{Terms: []expr.Expr{filter, passes}}
		}
		s.upper.Calls[i].Filter = filter
	}
	for _, call := range plain {
		// The least of one value is that value.
		if s.lower.Sets == nil && !s.combine(call) || s.lower.Sets != nil && !s.add(call, "min", s.inSets(nil)) {
			return nil
		}
	}
	if a.Sets != nil {
		s.groupByOrigin(a.SetID)
	}
	return s.over(&s.lower)
}

// groupByOrigin has the upper level give the aggregate's own grouping sets.
func (s *distinctSplit) groupByOrigin(setID *expr.Column) {
	s.inSets(nil) // An empty set gives a row even for no input.
	number := func(n int) *expr.Constant { return &expr.Constant{Value: types.Value{Int: int64(n)}, Of: setID.Of} }
	origin := &expr.Case{Else: number(0)}
	for i, from := range s.origins {
		isSet := &expr.Compare{Op: expr.Eq, Left: s.lower.SetID, Right: number(i)}
		origin.Whens = append(origin.Whens, expr.When{Condition: isSet, Result: number(from)})
	}
	s.upper.Keys = append(s.upper.Keys, expr.Assignment{Column: setID, Expr: origin})
}

// addDistinct adds a call over the distinct arguments, and returns the condition for its sets.
func (s *distinctSplit) addDistinct(call logical.AggregateCall) expr.Expr {
	args := make([]expr.Expr, len(call.Args))
	var passes expr.Expr
	var set []int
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
	return s.inSets(set)
}
