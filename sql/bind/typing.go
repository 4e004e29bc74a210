package bind

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// Typing has the types that binding gave the parts of an expression.
type Typing struct {
	// Own is a part's type by itself, and Converted what its place made of that, if anything else.
	Own, Converted map[ast.Node]types.Type
	// IsPartial says that the types do not tell all, as where a domain or a created function is named.
	IsPartial bool
}

func (b *binder) hideFromPrinting() {
	if b.typing != nil {
		b.typing.IsPartial = true
	}
}

// Typing binds a stored expression over a table's columns. A lone literal is read as a value of type into.
func (b Binder) Typing(node ast.Expr, table string, columns []storage.Column, into types.Type) (Typing, error) {
	typing := Typing{Own: map[ast.Node]types.Type{}, Converted: map[ast.Node]types.Type{}}
	err := b.run(func(s *scope) {
		s.typing = &typing
		row := mapped(columns, func(c storage.Column) *expr.Column { return expr.NewColumn(c.Name, c.Type) })
		if t := s.overRow(InTransform, table, columns, row).expr(node); t.e.Type().Kind == types.Unknown {
			s.convert(t, into, function.Assignment)
		}
	})
	return typing, err
}

// noteConversion keeps a part's first, since later ones are steps within it.
func (t *Typing) noteConversion(at ast.Node, from, to types.Type) {
	if _, isNoted := t.Converted[at]; !isNoted && from == t.Own[at] {
		t.Converted[at] = to
	}
}
