package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
)

// Write hands columns From of each row to a sink, and gives no column. It is the root of the plan
// of INSERT, UPDATE, DELETE, CREATE TABLE AS and COPY.
type Write struct {
	Input Node
	Sink  storage.Sink
	From  []*expr.Column
}

// Into returns the plan that writes a query's result to a sink. It has no result of its own.
func Into(sink storage.Sink, query Query) Query {
	return Query{Root: &Write{Input: query.Root, Sink: sink, From: query.Output}}
}

// Columns implements Node.
func (w *Write) Columns() []*expr.Column { return nil }

func (w *Write) inputs() []Node { return []Node{w.Input} }

func (w *Write) withInputs(inputs []Node) Node {
	return edit(w, func(w *Write) { w.Input = inputs[0] })
}

func (w *Write) mapped(m *mapper) Node { return edit(w, func(w *Write) { w.From = m.columns(w.From) }) }

func (w *Write) describe() string { return fmt.Sprintf("Write %s [%s]", w.Sink, expr.List(w.From)) }

// Query returns the rows that are written.
func (w *Write) Query() Query {
	return Query{Root: w.Input, Output: w.From, Names: mapped(w.From, func(c *expr.Column) string { return c.Name })}
}
