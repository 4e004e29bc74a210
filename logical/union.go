package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
)

// UnionAll gives the rows of all its inputs.
type UnionAll struct {
	Inputs []Node
	// From lists, for each input, the columns that become Output. Their types are Output's.
	From   [][]*expr.Column
	Output []*expr.Column
}

// Columns implements Node.
func (u *UnionAll) Columns() []*expr.Column { return u.Output }

func (u *UnionAll) inputs() []Node { return u.Inputs }

func (u *UnionAll) withInputs(inputs []Node) Node {
	return edit(u, func(u *UnionAll) { u.Inputs = inputs })
}

func (u *UnionAll) mapped(m *mapper) Node {
	return edit(u, func(u *UnionAll) { u.From, u.Output = mapped(u.From, m.columns), m.outputs(u.Output) })
}

func (u *UnionAll) describe() string { return fmt.Sprintf("UnionAll [%s]", expr.List(u.Output)) }
