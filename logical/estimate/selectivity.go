package estimate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// The fractions of rows that conditions keep where statistics say nothing.
const (
	inequalityKeeps = 0.3
	patternKeeps    = 0.1
	otherKeeps      = 0.5
	// An equality is taken to pick one of at most this many values.
	guessedValues = 50
	// No condition is believed to keep less.
	leastKept = 1e-12
)

// Selectivity estimates the fraction of the rows of inputs, or of their pairs, that pass all conditions.
func (e *Estimator) Selectivity(conditions []expr.Expr, inputs ...logical.Node) float64 {
	return selectivity(conditions, e.over(inputs...))
}

// ScanSelectivity estimates the fraction of a scanned table's rows that pass a condition.
func (e *Estimator) ScanSelectivity(condition expr.Expr, scan *logical.Scan) float64 {
	return selectivity([]expr.Expr{condition}, e.stored(scan))
}

// selectivity takes conditions to be independent, except for bounds on one column.
func selectivity(conditions []expr.Expr, columns lookup) float64 {
	bounds, rest := intervals(conditions, columns)
	kept := 1.0
	for _, bound := range bounds {
		kept *= bound.keeps(columns(bound.column))
	}
	for _, condition := range rest {
		kept *= keeps(condition, columns)
	}
	return min(max(kept, leastKept), 1)
}

// interval is the part of a column's range that comparisons with constants leave.
type interval struct {
	column    *expr.Column
	low, high float64
}

func (i interval) keeps(p Profile) float64 {
	// The width of one value is added, as both ends are included.
	step := (p.high - p.low) / max(p.domain-1, 1)
	if step == 0 {
		step = 1
	}
	return (1 - p.nulls) * (max(i.high-i.low, 0) + step) / (p.high - p.low + step)
}

// intervals gathers the inequalities between constants and columns of known range.
func intervals(conditions []expr.Expr, columns lookup) (bounds []interval, rest []expr.Expr) {
	for _, condition := range conditions {
		column, op, limit, ok := inequality(condition)
		if !ok || !columns(column).ranged {
			rest = append(rest, condition)
			continue
		}
		i := slices.IndexFunc(bounds, func(b interval) bool { return b.column == column })
		if i < 0 {
			p := columns(column)
			i, bounds = len(bounds), append(bounds, interval{column, p.low, p.high})
		}
		if op == expr.Lt || op == expr.Le {
			bounds[i].high = max(bounds[i].low, min(bounds[i].high, limit))
		} else {
			bounds[i].low = min(bounds[i].high, max(bounds[i].low, limit))
		}
	}
	return bounds, rest
}

func inequality(condition expr.Expr) (column *expr.Column, op expr.Op, limit float64, ok bool) {
	compare, ok := condition.(*expr.Compare)
	if !ok || compare.Op < expr.Lt || compare.Op > expr.Ge {
		return nil, 0, 0, false
	}
	column, isColumn := compare.Left.(*expr.Column)
	constant, isConstant := compare.Right.(*expr.Constant)
	if !isColumn || !isConstant {
		return nil, 0, 0, false
	}
	limit, ok = number(constant.Of, constant.Value)
	switch {
	case discrete(column.Of) && compare.Op == expr.Lt:
		limit--
	case discrete(column.Of) && compare.Op == expr.Gt:
		limit++
	}
	return column, compare.Op, limit, ok
}

func keeps(condition expr.Expr, columns lookup) float64 {
	switch c := condition.(type) {
	case *expr.And:
		return selectivity(c.Terms, columns)
	case *expr.Or:
		dropped := 1.0
		for _, term := range c.Terms {
			dropped *= 1 - selectivity([]expr.Expr{term}, columns)
		}
		return 1 - dropped
	case *expr.Not:
		return max(1-keeps(c.Arg, columns), 0.01)
	case *expr.IsNull:
		p := describe(c.Arg, columns)
		if p.guessed && p.nulls == 0 {
			return 1.0 / guessedValues
		}
		return max(p.nulls, 0.001)
	case *expr.In:
		return min(1, float64(len(c.Values))*oneValue(c.Arg, columns))
	case *expr.Compare:
		return comparisonKeeps(c, columns)
	case *expr.Call:
		switch {
		case c.Func.Has(function.Matches):
			return patternKeeps
		case c.Func.Has(function.Mismatches):
			return 1 - patternKeeps
		}
	}
	return otherKeeps
}

func comparisonKeeps(c *expr.Compare, columns lookup) float64 {
	if c.Op >= expr.Lt && c.Op <= expr.Ge {
		if _, constant := c.Right.(*expr.Constant); !constant {
			return otherKeeps
		}
		return inequalityKeeps
	}
	equal := oneValue(c.Left, columns)
	if _, constant := c.Right.(*expr.Constant); !constant {
		equal = min(equal, oneValue(c.Right, columns))
	}
	if c.Op == expr.Ne || c.Op == expr.Distinct {
		return max(1-equal, otherKeeps)
	}
	return equal
}

// oneValue is the fraction of rows in which an expression has some given value.
func oneValue(value expr.Expr, columns lookup) float64 {
	p := describe(value, columns)
	if p.guessed && (!p.ranged || !discrete(value.Type())) {
		return 1 / min(p.Distinct, guessedValues)
	}
	return (1 - p.nulls) / p.Distinct
}
