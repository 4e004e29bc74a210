package logical

import (
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
)

// Format returns a plan as text, a line for each node, followed by the CTEs that it reads.
func Format(root Node) string {
	p := printer{seen: map[*CTE]bool{}}
	p.tree(root, 0)
	// Printing a CTE can add others to the list.
	for len(p.waiting) > 0 {
		cte := p.waiting[0]
		p.waiting = p.waiting[1:]
		fmt.Fprintf(&p.text, "CTE %s\n", cte.Name)
		p.tree(cte.Plan, 1)
	}
	return p.text.String()
}

type printer struct {
	text    strings.Builder
	seen    map[*CTE]bool
	waiting []*CTE
}

func (p *printer) tree(n Node, depth int) {
	indent := strings.Repeat("  ", depth)
	fmt.Fprintf(&p.text, "%s%s\n", indent, Describe(n))
	if read, ok := n.(*CTERead); ok && !p.seen[read.CTE] {
		p.seen[read.CTE], p.waiting = true, append(p.waiting, read.CTE)
	}
	for _, e := range Expressions(n) {
		expr.Any(e, func(e expr.Expr) bool {
			if subquery, ok := e.(*Subquery); ok {
				fmt.Fprintf(&p.text, "%s  Subquery\n", indent)
				p.tree(subquery.Plan, depth+2)
			}
			return false
		})
	}
	for _, input := range Inputs(n) {
		p.tree(input, depth+1)
	}
}

// Describe returns one line about a node, without its inputs.
func Describe(n Node) string {
	switch n := n.(type) {
	case *Scan:
		name := n.Table.Name()
		if n.Alias != "" && n.Alias != name {
			name += " " + n.Alias
		}
		return fmt.Sprintf("Scan %s [%s]%s", name, expr.List(n.Columns()), conditions(" where ", n.Filters))
	case *Values:
		return fmt.Sprintf("Values [%s] %d rows", expr.List(n.Output), len(n.Rows))
	case *Filter:
		return "Filter" + conditions(" ", n.Conditions)
	case *Project:
		return "Project" + clause(" ", n.Items)
	case *Generate:
		return "Generate" + clause(" ", n.Calls)
	case *Sort:
		return "Sort" + clause(" ", n.Keys)
	case *Limit:
		return n.describe()
	case *UnionAll:
		return fmt.Sprintf("UnionAll [%s]", expr.List(n.Output))
	case *CTERead:
		return fmt.Sprintf("CTERead %s [%s]", n.CTE.Name, expr.List(n.Output))
	case *Recursion:
		return fmt.Sprintf("Recursion %s [%s]", n.Table.Name, expr.List(n.Output))
	case *WorkTableRead:
		return fmt.Sprintf("WorkTableRead %s [%s]", n.Table.Name, expr.List(n.Output))
	case *Repartition:
		return fmt.Sprintf("Repartition %d%s", n.Partitions, clause(" by ", n.Keys))
	case *JoinHint:
		return "JoinHint " + [...]string{"any", "broadcast", "shuffle_hash"}[n.Strategy]
	case *Join:
		return n.describe()
	case *Aggregate:
		text := "Aggregate" + clause(" ", n.Calls) + clause(" by ", n.Keys)
		if n.Sets != nil {
			text += fmt.Sprint(" sets ", n.Sets)
		}
		return text
	case *Window:
		return "Window" + clause(" ", n.Calls) + clause(" partition by ", n.PartitionBy) + clause(" order by ", n.OrderBy)
	}
	return fmt.Sprintf("%T", n)
}

func (l *Limit) describe() string {
	text := "Limit all"
	if l.Count != NoLimit {
		text = fmt.Sprint("Limit ", l.Count)
	}
	if l.Offset > 0 {
		text += fmt.Sprint(" offset ", l.Offset)
	}
	return text
}

func (j *Join) describe() string {
	text := "Join " + j.Kind.String()
	if j.Lateral {
		text += " lateral"
	}
	if j.Test != nil {
		text += " test " + j.Test.String()
	}
	return text + conditions(" on ", j.On)
}

func (c GenerateCall) String() string { return c.Func.Name + "(" + expr.List(c.Args) + ")" }

func (c AggregateCall) String() string {
	args := expr.List(c.Args)
	switch {
	case c.Distinct:
		args = "DISTINCT " + args
	case args == "":
		args = "*"
	}
	text := c.Func.Name + "(" + args + clause(" ORDER BY ", c.OrderBy) + ")"
	if c.Filter != nil {
		text += " FILTER (WHERE " + c.Filter.String() + ")"
	}
	return text
}

var windowNames = [...]string{
	RowNumber: "row_number", Rank: "rank", DenseRank: "dense_rank", PercentRank: "percent_rank",
	CumeDist: "cume_dist", Ntile: "ntile", Lag: "lag", Lead: "lead",
	FirstValue: "first_value", LastValue: "last_value", NthValue: "nth_value",
}

func (c WindowCall) String() string {
	if c.Func != WindowAggregate {
		return windowNames[c.Func] + "(" + expr.List(c.Args) + ")"
	}
	call := AggregateCall{Func: c.Aggregate, Args: expr.Refs(c.Args)}
	if c.Filter != nil {
		call.Filter = c.Filter
	}
	return call.String()
}

// clause returns a list after its prefix, or nothing if it is empty.
func clause[Item fmt.Stringer](prefix string, items []Item) string {
	if len(items) == 0 {
		return ""
	}
	return prefix + expr.List(items)
}

func conditions(prefix string, terms []expr.Expr) string {
	if len(terms) == 0 {
		return ""
	}
	return prefix + expr.Conjoin(terms).String()
}
