package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
)

// pruneColumns stops computing and reading the columns that nothing uses.
//
//	Project a                           Project a
//	  Aggregate sum(b) by a     =>        Aggregate by a
//	    Scan t [a, b, c]                    Scan t [a]
func pruneColumns(p *plan) {
	ctes := logical.CTEs(p.Root)
	// A column has one definition, and its readers are visited first, so one set serves the whole plan.
	used := pruner{logical.SetOf(p.Output...), p.checkpoint}
	p.Root = used.narrowed(p.Root)
	for _, cte := range slices.Backward(ctes) {
		cte.Plan = used.narrowed(cte.Plan)
	}
}

type pruner struct {
	logical.ColumnSet
	checkpoint func()
}

func (u pruner) has(column *expr.Column) bool { return u.ColumnSet[column] }

// narrowed prunes a node whose rows will be stored, and projects away what only it reads.
func (u pruner) narrowed(n logical.Node) logical.Node {
	wanted := keep(n.Columns(), u.has)
	if n = u.prune(n); len(n.Columns()) > len(wanted) {
		return &logical.Project{Input: n, Items: expr.Keep(wanted)}
	}
	return n
}

func (u pruner) prune(n logical.Node) logical.Node {
	u.checkpoint()
	trimmed := u.trim(n)
	if trimmed == nil {
		return u.prune(logical.Inputs(n)[0])
	}
	u.Add(logical.Expressions(trimmed)...)
	switch n := trimmed.(type) {
	case *logical.Sort, *logical.Window, *logical.Repartition:
		return logical.MapInputs(n, u.narrowed)
	case *logical.CTERead:
		u.Add(expr.Refs(n.From)...)
	}
	return logical.MapInputs(trimmed, u.prune)
}

// trim drops the unused columns that a node defines. It returns nil if the node's first input will do.
func (u pruner) trim(n logical.Node) logical.Node {
	switch n := n.(type) {
	case *logical.Scan:
		scan := *n
		u.Add(n.Filters...)
		scan.Read = keep(n.Read, func(read storage.ScanColumn) bool { return u.has(read.Column) })
		return &scan
	case *logical.Values:
		positions := u.positions(n.Output)
		return &logical.Values{Output: pick(n.Output, positions), Rows: pickEach(n.Rows, positions)}
	case *logical.Project:
		// A volatile function such as pg_sleep may be called for its effect.
		items := keep(n.Items, func(a expr.Assignment) bool { return u.has(a.Column) || expr.IsVolatile(a.Expr) })
		return &logical.Project{Input: n.Input, Items: items}
	case *logical.UnionAll:
		positions := u.positions(n.Output)
		return &logical.UnionAll{Inputs: n.Inputs, From: pickEach(n.From, positions), Output: pick(n.Output, positions)}
	case *logical.CTERead:
		positions := u.positions(n.Output)
		return &logical.CTERead{CTE: n.CTE, From: pick(n.From, positions), Output: pick(n.Output, positions)}
	case *logical.Aggregate:
		a := *n
		a.Calls = keep(n.Calls, func(call logical.AggregateCall) bool { return u.has(call.Column) })
		if len(a.Columns()) == 0 {
			return &logical.Values{Rows: [][]expr.Expr{nil}}
		}
		return &a
	case *logical.Window:
		w := *n
		w.Calls = keep(n.Calls, func(call logical.WindowCall) bool { return u.has(call.Column) })
		if len(w.Calls) == 0 {
			return nil
		}
		return &w
	case *logical.Generate:
		if !u.has(n.Ordinal) {
			return &logical.Generate{Input: n.Input, Calls: n.Calls}
		}
	case *logical.Join:
		// A join that keeps each left row exactly once matters only for the columns that it adds.
		if n.Kind == logical.MarkJoin && !u.has(n.Mark) ||
			(n.Kind == logical.SingleJoin || n.Kind == logical.LeftJoin) &&
				!slices.ContainsFunc(n.Right.Columns(), u.has) &&
				(n.Kind == logical.SingleJoin || matchesOnce(n.Right, n.On)) {
			return nil
		}
	}
	return n
}

// positions lists where the used columns stand.
func (u pruner) positions(columns []*expr.Column) []int {
	var positions []int
	for i, column := range columns {
		if u.has(column) {
			positions = append(positions, i)
		}
	}
	return positions
}

func pick[Item any](items []Item, positions []int) []Item {
	if len(positions) == len(items) {
		return items
	}
	picked := make([]Item, len(positions))
	for i, position := range positions {
		picked[i] = items[position]
	}
	return picked
}

func pickEach[Item any](lists [][]Item, positions []int) [][]Item {
	picked := make([][]Item, len(lists))
	for i, list := range lists {
		picked[i] = pick(list, positions)
	}
	return picked
}
