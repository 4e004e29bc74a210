// Package expr defines typed expressions and their one vectorized evaluator,
// which serves constant folding, operators and scans alike.
//
// Expressions are immutable and may be shared. Every implicit cast is explicit
// in them, so the evaluator never converts a value on its own.
package expr

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

// Expr is a typed expression.
type Expr interface {
	Type() types.Type
	// Children returns the operands. The result must not be changed.
	Children() []Expr
	// WithChildren returns a copy with other operands of the same types.
	WithChildren(children []Expr) Expr
	// String returns the expression as EXPLAIN shows it.
	String() string
}

var boolean = types.Of(types.Bool)

// Column is a column of some plan node, and the expression that reads it.
// Columns are told apart by their address, never by name or position, so a
// plan can be rearranged without renumbering anything.
type Column struct {
	// Name and Table are for people to read. Table is the alias of a scan, or empty.
	Name, Table string
	Of          types.Type
}

// NewColumn returns a column that differs from every other.
func NewColumn(name string, t types.Type) *Column { return &Column{Name: name, Of: t} }

// Constant is a value known when the query is planned.
type Constant struct {
	Value types.Value
	Of    types.Type
}

// Parameter is $1, $2 and so on, in a plan that is kept for many runs. Each run puts a Constant in its place.
type Parameter struct {
	Number int
	Of     types.Type
}

// The boolean constants.
var (
	True  = &Constant{Value: types.Value{Bool: true}, Of: boolean}
	False = &Constant{Of: boolean}
)

// Null returns the NULL of a type.
func Null(t types.Type) *Constant { return &Constant{Value: types.Null, Of: t} }

// Call applies a function, an operator or a cast to arguments of exactly its types.
type Call struct {
	Func *function.Scalar
	Args []Expr
}

// Op is a comparison operator.
type Op uint8

// The comparisons. The last two treat NULL as a value, and never give NULL.
const (
	Eq Op = iota
	Ne
	Lt
	Le
	Gt
	Ge
	Distinct
	NotDistinct
)

// Swapped returns the operator that gives the same result with its operands exchanged.
func (op Op) Swapped() Op { return [...]Op{Eq, Ne, Gt, Ge, Lt, Le, Distinct, NotDistinct}[op] }

// Negated returns the operator that gives the opposite result.
func (op Op) Negated() Op { return [...]Op{Ne, Eq, Ge, Gt, Le, Lt, NotDistinct, Distinct}[op] }

// Compare compares two values that are held alike: the same layout and, for numerics, the same scale.
type Compare struct {
	Op          Op
	Left, Right Expr
}

// And is a three-valued conjunction. A term is computed only for rows that earlier terms leave open.
type And struct{ Terms []Expr }

// Or is a three-valued disjunction. A term is computed only for rows that earlier terms leave open.
type Or struct{ Terms []Expr }

// Not is three-valued negation.
type Not struct{ Arg Expr }

// IsNull is IS NULL. IS NOT NULL is its Not.
type IsNull struct{ Arg Expr }

// In tests whether Arg is among constants of its own type, which may include NULL.
type In struct {
	Arg    Expr
	Values []types.Value
}

// When is one branch of a Case.
type When struct{ Condition, Result Expr }

// Case gives the result of the first true condition, or Else, which is never nil. All have
// the type of Else. A result is computed only for the rows that take it.
type Case struct {
	Whens []When
	Else  Expr
}

// Coalesce gives its first argument that is not NULL, and computes no later one. All have one type.
type Coalesce struct{ Args []Expr }

// Assignment defines a column by an expression. A column that only passes through is its own Expr.
type Assignment struct {
	Column *Column
	Expr   Expr
}

// SortKey is one key of an ordering.
type SortKey struct {
	Column                 *Column
	Descending, NullsFirst bool
}
