package join

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// Method is how a join brings matching rows together.
type Method struct {
	// Kind is Broadcast if every task sees the whole build side, Hash if both sides are
	// partitioned by the keys, and Single if both are one partition.
	Kind  exchange.Kind
	Build Side

	partitions int
	reason     string
}

func (m Method) String() string {
	if m.Kind == exchange.Broadcast {
		return fmt.Sprintf("a broadcast of the %s side", m.Build)
	}
	return fmt.Sprintf("a partitioned join that builds the %s side", m.Build)
}

// fewRows is a size at which a broadcast costs less than any shuffle, however small the other side is.
const fewRows = 2048

// Choose returns the join with a Method that suits the sizes and distributions of n's inputs.
// A build side that is not small is broadcast only if nothing else will do.
func (j *Join) Choose(n *plan.Node, small func(*plan.Node) bool, partitions int) *Join {
	chosen := *j
	chosen.Method = j.method(n, small)
	chosen.Method.partitions = partitions
	return &chosen
}

func (j *Join) method(n *plan.Node, small func(*plan.Node) bool) Method {
	left, right := n.Inputs[Left], n.Inputs[Right]
	smaller := Right
	if left.Expected < right.Expected && j.Kind != logical.FirstJoin {
		smaller = Left
	}
	// A side is broadcast by dividing the other, so it is the right one unless the join is inner.
	broadcastable := Right
	if j.Divisible(smaller.Other()) {
		broadcastable = smaller
	}
	broadcast := func(reason string) Method {
		return Method{Kind: exchange.Broadcast, Build: broadcastable, reason: reason}
	}
	candidate, other := n.Inputs[broadcastable], n.Inputs[broadcastable.Other()]

	if hinted, ok := j.hinted(); ok {
		return hinted
	}
	switch {
	case j.NullAware:
		return broadcast("IN must know in every partition whether its subquery has a NULL")
	case left.Distribution.Kind == exchange.Single && right.Distribution.Kind == exchange.Single,
		len(j.Keys) == 0 && j.Kind == logical.FullJoin:
		return Method{
			Kind: exchange.Single, Build: smaller, reason: "a FULL JOIN without keys needs all rows in one place",
		}
	case len(j.Keys) == 0:
		return broadcast(j.keyless() + " needs all of one side in every task")
	case j.Kind == logical.FullJoin || j.aligned(n):
	case small(candidate) && candidate.Expected <= max(other.Expected, fewRows):
		return broadcast("the join's smaller side goes to every task")
	}
	return Method{Kind: exchange.Hash, Build: smaller}
}

// keyless says what kind of join this is, if no key can partition it.
func (j *Join) keyless() string {
	switch {
	case len(j.Branches) > 1:
		return "a join on an OR of equalities"
	case len(j.Branches) > 0:
		return "a join on an array's elements"
	case len(j.Bounds) > 0:
		return "a join on a range"
	}
	return "a join without keys"
}

// hinted returns the method that a hint asks for, if the join can use it.
func (j *Join) hinted() (Method, bool) {
	for _, side := range []Side{Right, Left} {
		switch hint := j.Hints[side]; {
		case hint == logical.Broadcast && j.Divisible(side.Other()):
			return Method{Kind: exchange.Broadcast, Build: side, reason: "the BROADCAST hint asks for it"}, true
		case hint == logical.ShuffleHash && len(j.Keys) > 0 && !j.NullAware &&
			(side == Right || j.Kind != logical.FirstJoin):
			return Method{Kind: exchange.Hash, Build: side}, true
		}
	}
	return Method{}, false
}

// aligned reports whether both inputs are already partitioned alike on the keys.
func (j *Join) aligned(n *plan.Node) bool {
	requirements, ok := j.following(n, Left)
	return ok && n.Inputs[Right].Distribution.Meets(requirements[Right])
}

// following returns the requirements that leave a side where it is, if that is partitioned on keys of the join.
func (j *Join) following(n *plan.Node, side Side) ([]plan.Requirement, bool) {
	d := n.Inputs[side].Distribution
	indexes, ok := d.HashedOn(j.keyColumns(side))
	if !ok {
		return nil, false
	}
	keys := make([]Key, len(indexes))
	for i, index := range indexes {
		keys[i] = j.Keys[index]
	}
	return hashedBy(keys, d.Partitions), true
}

func hashedBy(keys []Key, partitions int) []plan.Requirement {
	requirements := make([]plan.Requirement, 2)
	for _, side := range []Side{Left, Right} {
		columns := columnsOf(keys, side)
		requirements[side] = plan.Requirement{
			Kind: exchange.Hash, Keys: columns, Partitions: partitions,
			Reason: fmt.Sprintf("JOIN needs equal %s together", expr.List(columns)),
		}
	}
	return requirements
}

// Requires implements plan.Operator. Where a side can stay, only the other moves; if either could, the smaller.
func (j *Join) Requires(n *plan.Node) []plan.Requirement {
	requirements := make([]plan.Requirement, 2)
	moved := plan.Requirement{Kind: j.Method.Kind, Reason: j.Method.reason}
	switch j.Method.Kind {
	case exchange.Broadcast:
		requirements[j.Method.Build] = moved
		return requirements
	case exchange.Single:
		return []plan.Requirement{moved, moved}
	}
	for _, side := range []Side{j.Probe(), j.Method.Build} {
		if requirements, ok := j.following(n, side); ok {
			return requirements
		}
	}
	return hashedBy(j.Keys, j.Method.partitions)
}
