package estimate

import (
	"cmp"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// Profile describes the values of a column or an expression.
type Profile struct {
	// Distinct is the number of distinct values.
	Distinct float64
	// domain is what Distinct was before rows were removed for reasons other than this value.
	domain float64
	// guessed says that the two are only upper bounds.
	guessed bool
	// unique says that the column looks like a key of its table.
	unique bool
	nulls  float64
	// low and high bound the values, if ranged.
	ranged    bool
	low, high float64
	// source is the node that the values come from. It had sourceRows rows, of which the
	// node described still draws on sourceKept.
	source                 logical.Node
	sourceRows, sourceKept float64
}

// lookup gives the profiles of some relation's columns.
type lookup func(*expr.Column) Profile

// Profile describes an expression over the rows of a node.
func (e *Estimator) Profile(n logical.Node, value expr.Expr) Profile {
	p := describe(value, e.over(n))
	p.Distinct = min(p.Distinct, e.Rows(n))
	return p
}

// over looks columns up in several nodes, from the last, since the first may be a long chain of joins.
func (e *Estimator) over(nodes ...logical.Node) lookup {
	return func(column *expr.Column) Profile {
		for _, n := range slices.Backward(nodes) {
			if p := e.column(n, column); p != nil {
				return *p
			}
		}
		return unknown(1)
	}
}

func unknown(rows float64) Profile { return Profile{Distinct: rows, domain: rows, guessed: true} }

// column returns nil if n does not give the column.
func (e *Estimator) column(n logical.Node, column *expr.Column) *Profile {
	p, known := e.profiles[nodeColumn{n, column}]
	if known {
		return p
	}
	if derived, ok := e.derive(n, column); ok {
		rows := e.Rows(n)
		derived.Distinct = max(1, min(derived.Distinct, rows))
		derived.domain = max(derived.domain, derived.Distinct)
		derived.sourceKept = min(derived.sourceKept, rows)
		p = new(derived)
	}
	e.profiles[nodeColumn{n, column}] = p
	return p
}

// position finds a column among those that a node gives.
func (e *Estimator) position(n logical.Node, column *expr.Column) (int, bool) {
	positions := e.gives[n]
	if positions == nil {
		columns := n.Columns()
		positions = make(map[*expr.Column]int, len(columns))
		for i, c := range columns {
			positions[c] = i
		}
		e.gives[n] = positions
	}
	i, ok := positions[column]
	return i, ok
}

func (e *Estimator) derive(n logical.Node, column *expr.Column) (Profile, bool) {
	if join, ok := n.(*logical.Join); ok {
		return e.joinColumn(join, column)
	}
	i, ok := e.position(n, column)
	if !ok {
		return Profile{}, false
	}
	rows := e.Rows(n)
	switch n := n.(type) {
	case *logical.Scan:
		return filtered(column, n.Filters, e.stored(n), n.Table.Statistics().Rows, rows), true
	case *logical.Filter:
		return filtered(column, n.Conditions, e.over(n.Input), e.Rows(n.Input), rows), true
	case *logical.Project:
		return e.Profile(n.Input, n.Items[i].Expr), true
	case *logical.CTERead:
		return e.Profile(n.CTE.Plan, n.From[i]).from(n, rows), true
	case *logical.UnionAll:
		return e.unionColumn(n, i).from(n, rows), true
	case *logical.Aggregate:
		if i < len(n.Keys) {
			return e.Profile(n.Input, n.Keys[i].Expr), true
		}
	default:
		for _, input := range logical.Inputs(n) {
			if p := e.column(input, column); p != nil {
				return *p, true
			}
		}
	}
	return unknown(rows).from(n, rows), true
}

func (p Profile) from(source logical.Node, rows float64) Profile {
	p.source, p.sourceRows, p.sourceKept = source, rows, rows
	return p
}

// unionColumn takes the inputs to draw on the same values, unless each gives a single one.
func (e *Estimator) unionColumn(n *logical.UnionAll, i int) Profile {
	var union Profile
	for k, input := range n.Inputs {
		p := e.Profile(input, n.From[k][i])
		if k == 0 {
			union = p
			continue
		}
		union.domain = max(union.domain, p.domain)
		if p.domain == 1 {
			union.domain++
		}
		union.Distinct = min(union.Distinct+p.Distinct, union.domain)
		union.guessed, union.ranged = union.guessed || p.guessed, union.ranged && p.ranged
		union.low, union.high = min(union.low, p.low), max(union.high, p.high)
	}
	return union
}

// stored looks columns up in a table's statistics.
func (e *Estimator) stored(scan *logical.Scan) lookup {
	statistics := scan.Table.Statistics()
	rows := Clamp(statistics.Rows)
	return func(column *expr.Column) Profile {
		p := unknown(rows).from(scan, rows)
		i, ok := e.position(scan, column)
		if !ok || len(statistics.Columns) == 0 {
			return p
		}
		known := statistics.Columns[scan.Read[i].Index]
		p.nulls = known.NullFraction
		if known.HasRange {
			low, hasLow := number(column.Of, known.Min)
			high, hasHigh := number(column.Of, known.Max)
			p.ranged, p.low, p.high = hasLow && hasHigh && low <= high, low, high
		}
		if known.Counted != nil {
			known.Distinct = cmp.Or(known.Counted(), known.Distinct)
		}
		switch {
		case known.Distinct > 0:
			p.Distinct, p.guessed = Clamp(min(known.Distinct, rows)), false
		case column.Of.Kind == types.Bool:
			p.Distinct, p.guessed = 2, false
		}
		if p.ranged && discrete(column.Of) {
			p.Distinct = min(p.Distinct, p.high-p.low+1)
		}
		p.domain, p.unique = p.Distinct, p.Distinct > 0.9*rows
		return p
	}
}

func discrete(t types.Type) bool { return t.IsInteger() || t.Kind == types.Date }

// number places a value on the number line, if its type has one.
func number(t types.Type, v types.Value) (float64, bool) {
	switch {
	case v.Null:
		return 0, false
	case t.IsFixedPoint():
		x := v.Number(t).Float()
		return x, math.Abs(x) < mostRows
	case t.IsFloat():
		return v.Float, math.Abs(v.Float) < mostRows
	}
	return float64(v.Int), t.Layout() == types.Ints
}

// filtered describes a column after conditions have cut its relation's rows from before to after.
func filtered(column *expr.Column, conditions []expr.Expr, columns lookup, before, after float64) Profile {
	p := columns(column)
	own := slices.DeleteFunc(slices.Clone(conditions), func(condition expr.Expr) bool {
		return !expr.ReadsOnly(condition, []*expr.Column{column})
	})
	kept := selectivity(own, columns)
	if len(own) > 0 {
		p.Distinct, p.domain, p.nulls = max(1, p.Distinct*kept), max(1, p.domain*kept), 0
		if bounds, _ := intervals(own, columns); len(bounds) == 1 {
			p.low, p.high = bounds[0].low, bounds[0].high
		}
	}
	rows := Clamp(before * kept)
	p.Distinct = survivors(p.Distinct, rows, after/rows)
	return p
}

// describe profiles an expression, which has at most as many values as its operands have combinations.
func describe(value expr.Expr, columns lookup) Profile {
	switch value := value.(type) {
	case *expr.Column:
		return columns(value)
	case *expr.Constant:
		return Profile{Distinct: 1, domain: 1}
	case *expr.Call:
		if value.Func.Volatile {
			return unknown(mostRows)
		}
		if value.Func.Has(function.FewValues) {
			return unknown(guessedValues)
		}
		if value.Func.Notation == function.CastNotation {
			p := describe(value.Args[0], columns)
			p.ranged = p.ranged && value.Type().IsNumber() && value.Args[0].Type().IsNumber()
			return p
		}
	case *expr.Case:
		distinct := describe(value.Else, columns).Distinct
		for _, when := range value.Whens {
			distinct += describe(when.Result, columns).Distinct
		}
		return unknown(distinct)
	}
	if value.Type().Kind == types.Bool {
		return Profile{Distinct: 2, domain: 2}
	}
	p := unknown(1)
	for _, operand := range value.Children() {
		o := describe(operand, columns)
		p.Distinct, p.domain = Clamp(p.Distinct*o.Distinct), Clamp(p.domain*o.domain)
	}
	return p
}
