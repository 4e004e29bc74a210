package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
)

// domain is the relation of the distinct values that a lateral join's right side reads from
// its left. Pushing it down until no outer reference is left below computes the right side
// for all those values at once:
//
//	Join lateral                    Join on k IS NOT DISTINCT FROM d
//	  R                               CTERead R
//	  Limit 1                 =>      Filter row_number <= 1
//	    Filter x < k                    Window row_number() partition by d
//	      S                               Filter x < d
//	                                        Join (Aggregate by k AS d over CTERead R), S
type domain struct {
	*decorrelator
	*scope
	columns []*expr.Column
	values  *logical.CTE
}

// pushed is a plan that gives the original's rows for each value of the domain.
type pushed struct {
	logical.Node
	// domain are the columns that hold that value.
	domain []*expr.Column
	// order is the order that the rows of each value would have had. They are not sorted.
	order []expr.SortKey
}

// newDomain makes the domain of a join, whose left side it replaces by a shared one.
func (d *decorrelator) newDomain(l *lateral) *domain {
	read := logical.ColumnSet{}
	logical.Walk(l.Right, func(n logical.Node) { read.Add(logical.Expressions(n)...) })
	// Values that are equal but print differently, such as '1 day' and '24 hours', are kept apart by their text.
	var texts []expr.Assignment
	for _, column := range l.Left.Columns() {
		if !read[column] || !logical.EqualsLoosely(column) {
			continue
		}
		toText, _ := cast.Find(column.Of, types.Of(types.Text), function.Explicit)
		text := expr.NewColumn(column.Name, toText.Result)
		read[text], texts = true, append(texts, expr.Assignment{
			Column: text, Expr: &expr.Call{Func: toText, Args: []expr.Expr{column}},
		})
	}
	left := logical.Share("outer", logical.Extend(l.Left, texts...))
	l.Left = left
	keys := &logical.CTERead{CTE: left.CTE}
	var columns []*expr.Column
	for i, column := range left.Output {
		if read[column] {
			columns, keys.From = append(columns, column), append(keys.From, left.From[i])
		}
	}
	keys.Output = logical.FreshColumns(columns)
	values := &logical.CTE{Name: "domain", Plan: &logical.Aggregate{Input: keys, Keys: expr.Keep(keys.Output)}}
	return &domain{decorrelator: d, scope: l.scope, columns: columns, values: values}
}

func (d *domain) read() pushed {
	read := &logical.CTERead{CTE: d.values, From: d.values.Plan.Columns(), Output: logical.FreshColumns(d.columns)}
	return pushed{Node: read, domain: read.Output}
}

func sameValues(left, right []*expr.Column) []expr.Expr {
	conditions := make([]expr.Expr, len(left))
	for i := range left {
		conditions[i] = &expr.Compare{Op: expr.NotDistinct, Left: left[i], Right: right[i]}
	}
	return conditions
}

// local replaces outer references by the columns of a pushed input.
func (d *domain) local(input pushed) logical.Substitution {
	return logical.Definitions(logical.Assign(d.columns, input.domain))
}

// over returns a node with one input over its pushed input.
func over[N logical.Node](d *domain, n N, input pushed) N {
	return logical.MapExpressions(logical.WithInputs(n, input.Node), d.local(input).Apply).(N)
}

func (d *domain) push(n logical.Node) pushed {
	d.env.Poll()
	if !d.correlated(n) && !isSorted(n) {
		result := d.read()
		result.Node = &logical.Join{Left: n, Right: result.Node}
		return result
	}
	switch n := n.(type) {
	case *logical.Join:
		return d.join(n)
	case *logical.UnionAll:
		return d.union(n)
	case *logical.Recursion:
		return d.recursion(n)
	case *logical.WorkTableRead:
		columns := logical.FreshColumns(d.columns)
		return pushed{
			Node: &logical.WorkTableRead{Table: n.Table, Output: slices.Concat(n.Output, columns)}, domain: columns,
		}
	case *logical.Aggregate:
		return d.aggregate(n)
	}
	result := d.push(logical.Inputs(n)[0])
	switch n := over(d, n, result).(type) {
	case *logical.Sort:
		result.order = n.Keys
	case *logical.Limit:
		result.Node = limitEach(n, result)
	case *logical.Project:
		given := logical.SetOf(n.Columns()...)
		items := slices.Concat(n.Items, expr.Keep(result.domain))
		for _, key := range result.order {
			if !given[key.Column] && !slices.Contains(result.domain, key.Column) {
				given[key.Column], items = true, append(items, expr.Assignment{Column: key.Column, Expr: key.Column})
			}
		}
		result.Node = &logical.Project{Input: n.Input, Items: items}
	case *logical.Window:
		window := *n
		window.PartitionBy = slices.Concat(result.domain, n.PartitionBy)
		result.Node = &window
	default:
		result.Node = n
	}
	return result
}

// isSorted reports whether a node's rows have an order, which a join with the domain would lose.
func isSorted(n logical.Node) bool {
	switch n.(type) {
	case *logical.Sort:
		return true
	case *logical.Project, *logical.Filter:
		return isSorted(logical.Inputs(n)[0])
	}
	return false
}

// limitEach applies a limit to the rows of each value of the domain.
func limitEach(n *logical.Limit, input pushed) logical.Node {
	number := expr.NewColumn("row_number", types.Of(types.Int8))
	compare := func(op expr.Op, bound int64) expr.Expr {
		return &expr.Compare{Op: op, Left: number, Right: &expr.Constant{Value: types.Value{Int: bound}, Of: number.Of}}
	}
	var conditions []expr.Expr
	if n.Offset > 0 {
		conditions = append(conditions, compare(expr.Gt, n.Offset))
	}
	if end := n.Offset + n.Count; n.Count != logical.NoLimit && end >= 0 {
		conditions = append(conditions, compare(expr.Le, end))
	}
	call := logical.WindowCall{Column: number, Func: logical.RowNumber,
		Frame: logical.Frame{End: logical.FrameBound{Kind: logical.CurrentRow}}}
	window := &logical.Window{
		Input: input.Node, PartitionBy: input.domain, OrderBy: input.order, Calls: []logical.WindowCall{call},
	}
	return logical.Where(window, conditions...)
}

func (d *domain) join(n *logical.Join) pushed {
	join := *n
	var result pushed
	switch {
	case n.Lateral:
		// The right side stays lateral, and reads the domain from the left.
		result = d.push(n.Left)
		join.Left, join.Right = result.Node, substitute(n.Right, d.local(result))
		if d.correlated(join.Right) {
			d.err = sqlerr.New(sqlerr.FeatureNotSupported,
				"a lateral reference to a correlated recursive query is not supported")
		}
	case n.Kind != logical.FullJoin && !d.correlated(n.Right):
		result = d.push(n.Left)
		join.Left = result.Node
	case n.Kind == logical.InnerJoin && !d.correlated(n.Left):
		result = d.push(n.Right)
		join.Right = result.Node
	default:
		result = d.push(n.Left)
		right := d.push(n.Right)
		join.Left, join.Right, join.On = result.Node, right.Node,
			slices.Concat(sameValues(result.domain, right.domain), n.On)
		if n.Kind == logical.FullJoin {
			return d.eitherSide(logical.MapExpressions(&join, d.local(result).Apply), result.domain, right.domain)
		}
	}
	return pushed{Node: logical.MapExpressions(&join, d.local(result).Apply), domain: result.domain}
}

// eitherSide takes the domain from whichever side of a full join is not padding.
func (d *domain) eitherSide(join logical.Node, left, right []*expr.Column) pushed {
	items := logical.Assign(logical.FreshColumns(d.columns), left)
	for i := range items {
		items[i].Expr = &expr.Coalesce{Args: []expr.Expr{left[i], right[i]}}
	}
	return pushed{Node: logical.Extend(join, items...), domain: expr.Targets(items)}
}

func (d *domain) union(n *logical.UnionAll) pushed {
	columns := logical.FreshColumns(d.columns)
	union := &logical.UnionAll{Output: slices.Concat(n.Output, columns)}
	for i, input := range n.Inputs {
		input, from := d.branch(input, n.From[i])
		union.Inputs, union.From = append(union.Inputs, input), append(union.From, from)
	}
	return pushed{Node: union, domain: columns}
}

// branch pushes into one input of a union, and adds the domain to the columns taken from it.
func (d *domain) branch(n logical.Node, from []*expr.Column) (logical.Node, []*expr.Column) {
	input := d.push(n)
	return input.Node, slices.Concat(d.local(input).Columns(from), input.domain)
}

// recursion carries the domain through the work table.
func (d *domain) recursion(n *logical.Recursion) pushed {
	d.tables[n.Table] = true
	clear(d.known)
	result, columns := *n, logical.FreshColumns(d.columns)
	result.Anchor, result.AnchorFrom = d.branch(n.Anchor, n.AnchorFrom)
	result.Step, result.StepFrom = d.branch(n.Step, n.StepFrom)
	result.Output = slices.Concat(n.Output, columns)
	return pushed{Node: &result, domain: columns}
}
