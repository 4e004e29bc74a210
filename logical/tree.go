package logical

import "slices"

// Inputs returns the nodes whose rows n reads. The plans of CTEs and of subqueries
// are not among them. The result must not be changed.
func Inputs(n Node) []Node { return n.inputs() }

// WithInputs returns n over other inputs, or n itself if they are the same.
func WithInputs(n Node, inputs ...Node) Node {
	if slices.Equal(n.inputs(), inputs) {
		return n
	}
	return n.withInputs(inputs)
}

// MapInputs returns n with change applied to each of its inputs, in order.
func MapInputs(n Node, change func(Node) Node) Node {
	// Most rules change few nodes, and the others cost no copy.
	var changed []Node
	inputs := Inputs(n)
	for i, input := range inputs {
		if input = change(input); input != inputs[i] {
			if changed == nil {
				changed = slices.Clone(inputs)
			}
			changed[i] = input
		}
	}
	if changed == nil {
		return n
	}
	return WithInputs(n, changed...)
}

// Rewrite applies change to every node of a tree, inputs first.
func Rewrite(n Node, change func(Node) Node) Node {
	return change(MapInputs(n, func(input Node) Node { return Rewrite(input, change) }))
}

// Walk visits every node of a tree, inputs first.
func Walk(n Node, visit func(Node)) {
	for _, input := range Inputs(n) {
		Walk(input, visit)
	}
	visit(n)
}

// CTEs returns the CTEs that a plan without subqueries reads, each after those that it reads itself.
func CTEs(root Node) []*CTE {
	var ctes []*CTE
	seen := map[*CTE]bool{}
	var visit func(Node)
	visit = func(n Node) {
		if read, ok := n.(*CTERead); ok && !seen[read.CTE] {
			seen[read.CTE] = true
			Walk(read.CTE.Plan, visit)
			ctes = append(ctes, read.CTE)
		}
	}
	Walk(root, visit)
	return ctes
}

// edit returns a changed copy of a node.
func edit[N any](n *N, change func(*N)) *N {
	changed := *n
	change(&changed)
	return &changed
}

// mapped applies change to each item. Nil stays nil.
func mapped[From, To any](items []From, change func(From) To) []To {
	if items == nil {
		return nil
	}
	result := make([]To, len(items))
	for i, item := range items {
		result[i] = change(item)
	}
	return result
}
