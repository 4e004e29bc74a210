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
func Describe(n Node) string { return n.describe() }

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
