package rules

import (
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// shareSubplans computes once an aggregate that a query spells out twice.
//
//	Join                              Join
//	  Aggregate sum(a) by k             CTERead shared
//	    Scan t                  =>      CTERead shared
//	  Aggregate sum(a) by k           CTE shared
//	    Scan t                          Aggregate sum(a) by k
//	                                      Scan t
func shareSubplans(p *plan) {
	s := sharer{
		shapes: map[logical.Node]int{}, ids: map[string]int{}, uses: map[int]int{}, ctes: map[int]*logical.CTE{},
	}
	var aggregates []logical.Node
	p.eachNode(func(n logical.Node) logical.Node {
		if _, ok := n.(*logical.Aggregate); ok {
			aggregates = append(aggregates, n)
		}
		return n
	})
	if len(aggregates) < 2 {
		return
	}
	for _, n := range aggregates {
		s.uses[s.shape(n)]++
	}
	p.eachTree(s.share)
}

type sharer struct {
	// shapes numbers nodes, so that two have the same number only if they give the same columns in the same order.
	shapes map[logical.Node]int
	ids    map[string]int
	uses   map[int]int
	ctes   map[int]*logical.CTE
}

func (s *sharer) share(n logical.Node) logical.Node {
	shape, known := s.shapes[n]
	if !known || s.uses[shape] < 2 {
		return logical.MapInputs(n, s.share)
	}
	if s.ctes[shape] == nil {
		s.ctes[shape] = logical.Share("shared", logical.MapInputs(n, s.share)).CTE
	}
	return &logical.CTERead{CTE: s.ctes[shape], From: s.ctes[shape].Plan.Columns(), Output: n.Columns()}
}

func (s *sharer) shape(n logical.Node) int {
	if shape, known := s.shapes[n]; known {
		return shape
	}
	w := spelling{positions: map[*expr.Column]int{}}
	for _, input := range logical.Inputs(n) {
		fmt.Fprint(&w, s.shape(input), ";")
		w.number(input.Columns())
	}
	w.node(n)
	if _, known := s.ids[w.String()]; !known {
		s.ids[w.String()] = len(s.ids)
	}
	s.shapes[n] = s.ids[w.String()]
	return s.shapes[n]
}

// spelling writes down all that a node means, with columns named by their positions.
type spelling struct {
	strings.Builder
	positions map[*expr.Column]int
	numbered  int
}

func (w *spelling) number(columns []*expr.Column) {
	for _, column := range columns {
		w.positions[column] = w.numbered
		w.numbered++
	}
}

func (w *spelling) node(n logical.Node) {
	if fmt.Fprintf(w, "%T", n); isVolatile(n) {
		fmt.Fprintf(w, "%p", n)
	}
	switch n := n.(type) {
	case *logical.Scan:
		w.number(n.Columns())
		fmt.Fprintf(w, "%p", n.Table)
		for _, read := range n.Read {
			fmt.Fprint(w, read.Index, ",")
		}
	case *logical.CTERead:
		w.number(n.CTE.Plan.Columns())
		fmt.Fprintf(w, "%p", n.CTE)
		for _, column := range n.From {
			w.expr(column)
		}
	case *logical.Join:
		fmt.Fprint(w, n.Kind, len(n.On))
		for _, key := range n.Order {
			fmt.Fprint(w, key.Descending, key.NullsFirst)
		}
	case *logical.Aggregate:
		fmt.Fprint(w, len(n.Keys), n.Sets, n.Valued)
		for _, call := range n.Calls {
			fmt.Fprint(w, call.Func.Name, len(call.Args), call.Distinct, call.Filter != nil, ";")
			if len(call.OrderBy) > 0 {
				fmt.Fprintf(w, "%p", n)
			}
		}
	case *logical.Filter, *logical.Project, *logical.UnionAll:
	default:
		// Any other node equals only itself.
		fmt.Fprintf(w, "%p", n)
		return
	}
	for _, e := range logical.Expressions(n) {
		w.expr(e)
	}
}

func (w *spelling) expr(e expr.Expr) {
	if column, ok := e.(*expr.Column); ok {
		fmt.Fprint(w, "#", w.positions[column])
		return
	}
	fmt.Fprintf(w, "(%T %#v", e, e.Type())
	switch e := e.(type) {
	case *expr.Constant:
		fmt.Fprintf(w, "%#v", e.Value)
	case *expr.In:
		fmt.Fprintf(w, "%#v", e.Values)
	case *expr.Compare:
		w.WriteString(e.Op.String())
	case *expr.Call:
		w.WriteString(e.Func.Name)
	}
	for _, operand := range e.Children() {
		w.expr(operand)
	}
	w.WriteString(")")
}
