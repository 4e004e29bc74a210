// Package prune decides from the bounds of columns what a condition can give
// for a set of rows, without reading them. It is an engine part, not supported API.
package prune

import (
	"math"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
)

// Bounds is what is certain about a column in some rows. The zero value knows nothing.
type Bounds struct {
	NoNulls, OnlyNulls bool
	// HasRange says that every value, other than NaN, is from Min to Max. Neither need occur.
	HasRange   bool
	MayHaveNaN bool
	Min, Max   types.Value
	// Lacks, if not nil, may know of a single value that it does not occur.
	Lacks func(types.Value) bool
}

// Exactly returns the bounds of a column that has one value in every row.
func Exactly(value types.Value) Bounds {
	return Bounds{NoNulls: !value.Null, OnlyNulls: value.Null, HasRange: !value.Null, Min: value, Max: value}
}

// Outcomes is the set of results that a condition may have.
type Outcomes uint8

// The results.
const (
	True Outcomes = 1 << iota
	False
	Null

	anything = True | False | Null
)

func when(possible bool, o Outcomes) Outcomes {
	if possible {
		return o
	}
	return 0
}

func (o Outcomes) not() Outcomes { return o&Null | o&True<<1 | o&False>>1 }

func (o Outcomes) and(other Outcomes) Outcomes {
	neitherFalse := o&^False != 0 && other&^False != 0
	return o&other&True | (o|other)&False | when(neitherFalse, (o|other)&Null)
}

// Rows gives the bounds of each column in some rows.
type Rows func(*expr.Column) *Bounds

// Judge returns every result that a condition can have for the rows, and perhaps more.
func (r Rows) Judge(condition expr.Expr) Outcomes {
	switch e := condition.(type) {
	case *expr.And:
		all := True
		for _, term := range e.Terms {
			all = all.and(r.Judge(term))
		}
		return all
	case *expr.Or:
		none := True
		for _, term := range e.Terms {
			none = none.and(r.Judge(term).not())
		}
		return none.not()
	case *expr.Not:
		return r.Judge(e.Arg).not()
	case *expr.IsNull:
		b := r.bounds(e.Arg)
		return when(!b.NoNulls, True) | when(!b.OnlyNulls, False)
	case *expr.Compare:
		return compare(e.Op, e.Left.Type(), r.bounds(e.Left), r.bounds(e.Right))
	case *expr.In:
		return in(e.Arg.Type(), r.bounds(e.Arg), e.Values)
	case *expr.Call:
		if e.Func.Name == "~~" {
			return like(e.Args[0].Type(), r.bounds(e.Args[0]), e.Args[1])
		}
	}
	return compare(expr.Eq, condition.Type(), r.bounds(condition), r.bounds(expr.True))
}

func (r Rows) bounds(e expr.Expr) Bounds {
	switch e := e.(type) {
	case *expr.Column:
		return *r(e)
	case *expr.Constant:
		return Exactly(e.Value)
	case *expr.Call:
		if e.Func.Notation == function.CastNotation && keepsValues(e.Args[0].Type(), e.Type()) {
			return r.bounds(e.Args[0])
		}
	}
	return Bounds{}
}

// keepsValues reports whether a cast changes only the type.
func keepsValues(from, to types.Type) bool {
	return from.IsInteger() && to.IsInteger() && from.Kind <= to.Kind ||
		from.Kind == types.Float4 && to.Kind == types.Float8 || from.Kind == types.Varchar && to.Kind == types.Text
}

// mayOverlap reports whether a value of type t from low to high can be among the rows.
func (b *Bounds) mayOverlap(t types.Type, low, high types.Value) bool {
	return compare(expr.Eq, t, *b, Bounds{HasRange: true, Min: low, Max: high})&True != 0
}

func compare(op expr.Op, t types.Type, a, b Bounds) Outcomes {
	nulls := when(!a.NoNulls || !b.NoNulls, Null)
	switch {
	case op == expr.Distinct || op == expr.NotDistinct:
		return True | False
	case a.OnlyNulls || b.OnlyNulls:
		return Null
	case (op == expr.Eq || op == expr.Ne) && (a.lacksAll(t, b) || b.lacksAll(t, a)):
		return when(op == expr.Eq, False) | when(op == expr.Ne, True) | nulls
	case !a.HasRange || !b.HasRange:
		return True | False | nulls
	}
	// NaN lies outside the range, so it is judged as a range of its own.
	nan := Exactly(types.Value{Float: math.NaN()})
	if a.MayHaveNaN {
		a.MayHaveNaN = false
		return compare(op, t, a, b) | compare(op, t, nan, b)
	}
	if b.MayHaveNaN {
		return compare(op.Swapped(), t, b, a)
	}
	low, high := types.Compare(t, a.Min, b.Max), types.Compare(t, a.Max, b.Min)
	return nulls | when(canHold(op, low, high), True) | when(canHold(op.Negated(), low, high), False)
}

func (b *Bounds) lacksAll(t types.Type, of Bounds) bool {
	return b.Lacks != nil && of.HasRange && !of.MayHaveNaN && types.Compare(t, of.Min, of.Max) == 0 && b.Lacks(of.Min)
}

// canHold reports whether op is true of some difference whose sign is from low to high.
func canHold(op expr.Op, low, high int) bool {
	return [...]bool{
		expr.Eq: low <= 0 && high >= 0, expr.Ne: low < 0 || high > 0,
		expr.Lt: low < 0, expr.Le: low <= 0, expr.Gt: high > 0, expr.Ge: high >= 0,
	}[op]
}

func in(t types.Type, b Bounds, values []types.Value) Outcomes {
	none := True
	for _, value := range values {
		if none = none.and(compare(expr.Ne, t, b, Exactly(value))); none&False != 0 && none&^False != 0 {
			// The rest of a long list would hardly ever settle it.
			return anything
		}
	}
	return none.not()
}

// like judges a pattern by the text before its first special character.
func like(t types.Type, b Bounds, pattern expr.Expr) Outcomes {
	constant, ok := pattern.(*expr.Constant)
	if !ok || constant.Value.Null || !b.HasRange || t.Kind != types.Text && t.Kind != types.Varchar {
		return anything
	}
	prefix, rest := constant.Value.Bytes, ""
	if special := strings.IndexAny(prefix, `%_\`); special >= 0 {
		prefix, rest = prefix[:special], prefix[special:]
	}
	minHas, maxHas := strings.HasPrefix(b.Min.Bytes, prefix), strings.HasPrefix(b.Max.Bytes, prefix)
	some := b.Max.Bytes >= prefix && (minHas || b.Min.Bytes < prefix)
	all := rest == "%" && minHas && maxHas
	return when(some, True) | when(!all, False) | when(!b.NoNulls, Null)
}

// MayHold reports whether any of a set of keys of type t can be among the rows.
func (b *Bounds) MayHold(t types.Type, keys storage.KeySet) bool {
	if values := keys.Values(); values != nil {
		return slices.ContainsFunc(values, func(value types.Value) bool { return b.mayOverlap(t, value, value) })
	}
	low, high, known := keys.Range()
	return !known || b.mayOverlap(t, low, high)
}
