package logical

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// MaxSubqueries bounds those of one clause. Each becomes a join that carries the columns of all
// before it, so the plan grows as their square.
const MaxSubqueries = 2000

// ErrTooManySubqueries refuses a clause past [MaxSubqueries].
var ErrTooManySubqueries = sqlerr.New(sqlerr.StatementTooComplex,
	"one clause can have at most %d subqueries", MaxSubqueries)

// SubqueryKind says what a subquery's rows are turned into.
type SubqueryKind uint8

// The kinds of subquery. IN is ANY with =, and ALL is NOT ANY of the negated test.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	AnySubquery
)

// Subquery is a plan inside an expression. The optimizer turns each into a join,
// so the evaluator never meets one.
type Subquery struct {
	Kind SubqueryKind
	Plan Node
	// Value is the column of Plan that a scalar subquery gives.
	Value *expr.Column
	// Test is what ANY asks of each row. It reads columns of Plan and of the enclosing node's input.
	Test expr.Expr
}

// Type implements expr.Expr.
func (s *Subquery) Type() types.Type {
	if s.Kind == ScalarSubquery {
		return s.Value.Of
	}
	return types.Of(types.Bool)
}

// Children implements expr.Expr. The expressions inside Plan are not among them.
func (s *Subquery) Children() []expr.Expr {
	if s.Test == nil {
		return nil
	}
	return []expr.Expr{s.Test}
}

// WithChildren implements expr.Expr.
func (s *Subquery) WithChildren(children []expr.Expr) expr.Expr {
	changed := *s
	changed.Test = children[0]
	return &changed
}

func (s *Subquery) String() string {
	switch s.Kind {
	case ExistsSubquery:
		return "EXISTS (subquery)"
	case AnySubquery:
		return "ANY (" + s.Test.String() + ")"
	}
	return "(subquery)"
}
