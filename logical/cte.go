package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
)

// CTE is a plan without outer references that is computed once, however often it is read.
type CTE struct {
	Name string
	Plan Node
	// Materialized forbids copying the plan into its readers.
	Materialized bool
}

// CTERead gives columns From of a CTE's plan as its own Output.
type CTERead struct {
	CTE          *CTE
	From, Output []*expr.Column
}

// Columns implements Node.
func (c *CTERead) Columns() []*expr.Column { return c.Output }

func (c *CTERead) inputs() []Node { return nil }

func (c *CTERead) withInputs([]Node) Node { return c }

func (c *CTERead) mapped(m *mapper) Node {
	return edit(c, func(c *CTERead) { c.Output = m.outputs(c.Output) })
}

func (c *CTERead) describe() string {
	return fmt.Sprintf("CTERead %s [%s]", c.CTE.Name, expr.List(c.Output))
}

// Recursion gives the rows of Anchor, then runs Step on the rows of the last round until it gives none.
type Recursion struct {
	Table        *WorkTable
	Anchor, Step Node
	// AnchorFrom and StepFrom are the columns that become Output.
	AnchorFrom, StepFrom, Output []*expr.Column
	// Distinct drops rows that were already given.
	Distinct bool
}

// Columns implements Node.
func (r *Recursion) Columns() []*expr.Column { return r.Output }

func (r *Recursion) inputs() []Node { return []Node{r.Anchor, r.Step} }

func (r *Recursion) withInputs(inputs []Node) Node {
	return edit(r, func(r *Recursion) { r.Anchor, r.Step = inputs[0], inputs[1] })
}

func (r *Recursion) mapped(m *mapper) Node {
	return edit(r, func(r *Recursion) {
		r.AnchorFrom, r.StepFrom, r.Output = m.columns(r.AnchorFrom), m.columns(r.StepFrom), m.outputs(r.Output)
	})
}

func (r *Recursion) describe() string {
	return fmt.Sprintf("Recursion %s [%s]", r.Table.Name, expr.List(r.Output))
}

// WorkTable stands for the rows of a Recursion's last round.
type WorkTable struct{ Name string }

// WorkTableRead gives every column of a WorkTable, in the order of its Recursion's Output.
type WorkTableRead struct {
	Table  *WorkTable
	Output []*expr.Column
}

// Columns implements Node.
func (w *WorkTableRead) Columns() []*expr.Column { return w.Output }

func (w *WorkTableRead) inputs() []Node { return nil }

func (w *WorkTableRead) withInputs([]Node) Node { return w }

func (w *WorkTableRead) mapped(m *mapper) Node {
	return edit(w, func(w *WorkTableRead) { w.Output = m.outputs(w.Output) })
}

func (w *WorkTableRead) describe() string {
	return fmt.Sprintf("WorkTableRead %s [%s]", w.Table.Name, expr.List(w.Output))
}
