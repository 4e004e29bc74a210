package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
)

// Sort orders rows. Only Project, Filter, Generate and Limit above it keep the order.
type Sort struct {
	Input Node
	Keys  []expr.SortKey
}

// Columns implements Node.
func (s *Sort) Columns() []*expr.Column { return s.Input.Columns() }

func (s *Sort) inputs() []Node { return []Node{s.Input} }

func (s *Sort) withInputs(inputs []Node) Node { return edit(s, func(s *Sort) { s.Input = inputs[0] }) }

func (s *Sort) mapped(m *mapper) Node {
	return edit(s, func(s *Sort) { s.Keys = mapped(s.Keys, m.sortKey) })
}

func (s *Sort) describe() string { return "Sort" + clause(" ", s.Keys) }

// NoLimit is the Count of a Limit that only skips rows.
const NoLimit = -1

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// Columns implements Node.
func (l *Limit) Columns() []*expr.Column { return l.Input.Columns() }

func (l *Limit) inputs() []Node { return []Node{l.Input} }

func (l *Limit) withInputs(inputs []Node) Node {
	return edit(l, func(l *Limit) { l.Input = inputs[0] })
}

func (l *Limit) mapped(*mapper) Node { return l }

func (l *Limit) describe() string {
	text := "Limit all"
	if l.Count != NoLimit {
		text = fmt.Sprint("Limit ", l.Count)
	}
	if l.Offset > 0 {
		text += fmt.Sprint(" offset ", l.Offset)
	}
	return text
}
