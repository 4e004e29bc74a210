package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
)

// Repartition is the REPARTITION or COALESCE hint.
type Repartition struct {
	Input      Node
	Partitions int
	// Keys choose each row's partition. Without them rows are dealt out in turn.
	Keys []*expr.Column
	// Coalesce merges neighbouring partitions without a shuffle.
	Coalesce bool
}

// Columns implements Node.
func (r *Repartition) Columns() []*expr.Column { return r.Input.Columns() }

func (r *Repartition) inputs() []Node { return []Node{r.Input} }

func (r *Repartition) withInputs(inputs []Node) Node {
	return edit(r, func(r *Repartition) { r.Input = inputs[0] })
}

func (r *Repartition) mapped(m *mapper) Node {
	return edit(r, func(r *Repartition) { r.Keys = m.columns(r.Keys) })
}

func (r *Repartition) describe() string {
	return fmt.Sprintf("Repartition %d%s", r.Partitions, clause(" by ", r.Keys))
}

// JoinStrategy is a way to bring the matching rows of a join together.
type JoinStrategy uint8

// The strategies that a hint can ask for.
const (
	AnyStrategy JoinStrategy = iota
	Broadcast
	ShuffleHash
)

// JoinHint asks that its input be the build side of the nearest join above it.
type JoinHint struct {
	Input    Node
	Strategy JoinStrategy
}

// Columns implements Node.
func (h *JoinHint) Columns() []*expr.Column { return h.Input.Columns() }

func (h *JoinHint) inputs() []Node { return []Node{h.Input} }

func (h *JoinHint) withInputs(inputs []Node) Node {
	return edit(h, func(h *JoinHint) { h.Input = inputs[0] })
}

func (h *JoinHint) mapped(*mapper) Node { return h }

func (h *JoinHint) describe() string {
	return "JoinHint " + [...]string{"any", "broadcast", "shuffle_hash"}[h.Strategy]
}
