package logical

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// Filter keeps the rows for which every condition is true.
type Filter struct {
	Input      Node
	Conditions []expr.Expr
}

// Columns implements Node.
func (f *Filter) Columns() []*expr.Column { return f.Input.Columns() }

func (f *Filter) inputs() []Node { return []Node{f.Input} }

func (f *Filter) withInputs(inputs []Node) Node {
	return edit(f, func(f *Filter) { f.Input = inputs[0] })
}

func (f *Filter) mapped(m *mapper) Node {
	return edit(f, func(f *Filter) { f.Conditions = m.exprs(f.Conditions) })
}

func (f *Filter) describe() string { return "Filter" + conditions(" ", f.Conditions) }

// Project gives exactly the assigned columns.
type Project struct {
	Input Node
	Items []expr.Assignment
}

// Columns implements Node.
func (p *Project) Columns() []*expr.Column { return expr.Targets(p.Items) }

func (p *Project) inputs() []Node { return []Node{p.Input} }

func (p *Project) withInputs(inputs []Node) Node {
	return edit(p, func(p *Project) { p.Input = inputs[0] })
}

func (p *Project) mapped(m *mapper) Node {
	return edit(p, func(p *Project) { p.Items = mapped(p.Items, m.assignment) })
}

func (p *Project) describe() string { return "Project" + clause(" ", p.Items) }

// Generate repeats each input row for every row that set-returning functions give for it.
// Several calls run in step, the shorter ones padded with NULL.
type Generate struct {
	Input Node
	Calls []GenerateCall
	// Ordinal, if not nil, is a bigint that numbers each input row's results from 1.
	Ordinal *expr.Column
}

// GenerateCall is one call of a set-returning function.
type GenerateCall struct {
	Func   *function.Generator
	Args   []expr.Expr
	Output []*expr.Column
}

// Columns implements Node.
func (g *Generate) Columns() []*expr.Column { return appendColumns(nil, g) }

func (g *Generate) inputs() []Node { return []Node{g.Input} }

func (g *Generate) withInputs(inputs []Node) Node {
	return edit(g, func(g *Generate) { g.Input = inputs[0] })
}

func (g *Generate) mapped(m *mapper) Node {
	return edit(g, func(g *Generate) {
		g.Calls, g.Ordinal = mapped(g.Calls, m.generateCall), m.output(g.Ordinal)
	})
}

func (g *Generate) describe() string { return "Generate" + clause(" ", g.Calls) }

func (m *mapper) generateCall(call GenerateCall) GenerateCall {
	call.Args, call.Output = m.exprs(call.Args), m.outputs(call.Output)
	return call
}

func (c GenerateCall) String() string { return c.Func.Name + "(" + expr.List(c.Args) + ")" }
