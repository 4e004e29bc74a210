package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
)

// readGenerated reads a table's generated column in place of computing its expression. The table
// may be bucketed or sorted by that column.
//
//	Join on lower(email) = address         Join on email_key = address
//	  Scan users [email]             =>      Scan users [email, email_key]
func readGenerated(p *plan) {
	hasAny := false
	p.eachNode(func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Scan:
			if hasAny = hasAny || n.Generated != nil; n.Generated != nil {
				bare := *n
				bare.Filters = nil
				inputs := []logical.Node{&bare}
				filters := p.readAll(inputs, n.Filters)
				scan := *inputs[0].(*logical.Scan)
				scan.Filters = filters
				return &scan
			}
		case *logical.Join:
			if hasAny {
				join, inputs := *n, slices.Clone(logical.Inputs(n))
				join.On = p.readAll(inputs, n.On)
				return logical.WithInputs(&join, inputs...)
			}
		case *logical.Aggregate:
			if aggregate := *n; hasAny {
				aggregate.Input, aggregate.Keys = p.readAssigned(n.Input, n.Keys)
				return &aggregate
			}
		case *logical.Project:
			if project := *n; hasAny {
				project.Input, project.Items = p.readAssigned(n.Input, n.Items)
				return &project
			}
		}
		return n
	})
}

func (p *plan) readAssigned(input logical.Node, items []expr.Assignment) (logical.Node, []expr.Assignment) {
	inputs, items := []logical.Node{input}, slices.Clone(items)
	for i, e := range p.readAll(inputs, expr.Sources(items)) {
		items[i].Expr = e
	}
	return inputs[0], items
}

// readAll replaces the largest parts of expressions that some inputs have stored, and widens those inputs in place.
func (p *plan) readAll(inputs []logical.Node, list []expr.Expr) []expr.Expr {
	list = slices.Clone(list)
	for i, e := range list {
		p.checkpoint()
		if len(e.Children()) == 0 {
			continue
		}
		for at, input := range inputs {
			if wider, column := p.stored(input, e); column != nil {
				inputs[at], list[i] = wider, column
				break
			}
		}
		if list[i] == e {
			list[i] = e.WithChildren(p.readAll(inputs, e.Children()))
		}
	}
	return list
}

// stored returns n with a column that holds e's value, or nil.
func (p *plan) stored(n logical.Node, e expr.Expr) (logical.Node, *expr.Column) {
	if !expr.ReadsOnly(e, n.Columns()) {
		return nil, nil
	}
	inputs := slices.Clone(logical.Inputs(n))
	switch n := n.(type) {
	case *logical.Scan:
		return p.storedIn(n, e)
	case *logical.Project:
		definitions := map[*expr.Column]expr.Expr{}
		for _, item := range n.Items {
			definitions[item.Column] = item.Expr
		}
		input, column := p.stored(n.Input, expr.Substitute(e, definitions))
		if column == nil {
			return nil, nil
		}
		item := expr.Assignment{Column: logical.Fresh(column), Expr: column}
		return &logical.Project{Input: input, Items: append(slices.Clip(n.Items), item)}, item.Column
	case *logical.Join:
		// Where a join pads with NULL, the expression need not be NULL.
		if n.Kind != logical.InnerJoin {
			inputs = inputs[:vector.Count(n.Kind == logical.LeftJoin)]
		}
	case *logical.Filter, *logical.JoinHint:
	default:
		return nil, nil
	}
	for i, input := range inputs {
		if wider, column := p.stored(input, e); column != nil {
			all := slices.Clone(logical.Inputs(n))
			all[i] = wider
			return logical.WithInputs(n, all...), column
		}
	}
	return nil, nil
}

func (p *plan) storedIn(scan *logical.Scan, e expr.Expr) (logical.Node, *expr.Column) {
	readOf := func(index int) int {
		return slices.IndexFunc(scan.Read, func(read storage.ScanColumn) bool { return read.Index == index })
	}
	for _, generated := range scan.Generated {
		own := map[*expr.Column]expr.Expr{}
		for _, from := range generated.From {
			if at := readOf(from.Index); at >= 0 {
				own[from.Column] = scan.Read[at].Column
			}
		}
		if !expr.Equal(p.simplifier.Expr(expr.Substitute(generated.Expr, own)), e) {
			continue
		}
		if at := readOf(generated.Index); at >= 0 {
			return scan, scan.Read[at].Column
		}
		described, wider := scan.Table.Columns()[generated.Index], *scan
		column := &expr.Column{Name: described.Name, Table: scan.Alias, Of: described.Type}
		wider.Read = append(slices.Clip(scan.Read), storage.ScanColumn{Index: generated.Index, Column: column})
		return &wider, column
	}
	return nil, nil
}
