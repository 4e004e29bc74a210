package exec

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/operator/sort"
	"github.com/stagecut/stagecut/physical/plan"
)

// edge is the place between a node of the template and one of its inputs.
type edge struct {
	consumer *plan.Node
	input    int
}

// cut is an Exchange on an edge.
type cut struct {
	edge
	exchange *plan.Node
	// after replaces the consumer's operator, if part of its work is done before the Exchange.
	after plan.Operator
}

// distributor is the one pass that inserts Exchanges.
type distributor struct {
	*Plan
	// streamed is a Limit that is left to whoever reads the result, or nil.
	streamed *plan.Node
	// kept is the part of the result that this reader must keep.
	kept rowwise.RowRange

	// cuts are those of the latest pass. A CTE's are found again by its next reader.
	cuts map[edge]*cut
	// started are the cuts that every later pass must keep, and finished those whose sizes are known.
	started  map[edge]*cut
	finished map[*shuffle.Exchange]bool
	// planned is each join's method in the first pass.
	planned map[*plan.Node]join.Method
}

// newDistributor prepares to distribute a plan. A result that is streamed is read
// one partition after another, so a LIMIT at its top needs no Exchange.
func newDistributor(p *Plan, streamed bool) *distributor {
	d := &distributor{
		Plan: p, kept: rowwise.Everything,
		started: map[edge]*cut{}, finished: map[*shuffle.Exchange]bool{}, planned: map[*plan.Node]join.Method{},
	}
	top := p.template
	if _, ok := top.Op.(*rowwise.Project); ok {
		top = top.Inputs[0]
	}
	if _, ok := top.Op.(*rowwise.Limit); ok && streamed {
		d.streamed = top
	}
	return d
}

// distribute returns a new copy of the template with Exchanges and key filters in place.
func (d *distributor) distribute() *plan.Node {
	d.cuts = maps.Clone(d.started)
	root := d.place(d.template)
	d.addKeyFilters(root, map[*plan.Node]bool{})
	return root
}

// place copies a node of the template, inputs first.
func (d *distributor) place(template *plan.Node) *plan.Node {
	n := &plan.Node{Op: template.Op, Columns: template.Columns, Rows: template.Rows}
	for i, input := range template.Inputs {
		if c := d.cuts[edge{template, i}]; c != nil {
			n.Op, n.Inputs = cmp.Or(c.after, n.Op), append(n.Inputs, d.read(c.exchange))
		} else {
			n.Inputs = append(n.Inputs, d.place(input))
		}
	}
	if op, ok := n.Op.(*join.Join); ok {
		d.chooseMethod(template, n, op)
	}
	if template == d.streamed {
		return d.streamLimit(n)
	}
	for i, requirement := range n.Op.Requires(n) {
		d.satisfy(edge{template, i}, n, requirement)
	}
	d.splitSkew(n)
	return d.derive(n)
}

// satisfy makes an input of n meet a requirement.
func (d *distributor) satisfy(at edge, n *plan.Node, r plan.Requirement) {
	input, existing := n.Inputs[at.input], d.cuts[at]
	switch {
	case existing != nil && r.Kind == exchange.Broadcast:
		input.Op = shuffle.NewBroadcastRead(shuffle.Source(input))
		d.derive(input)
	case existing != nil && (len(n.Inputs) == 1 || input.Distribution.Meets(r)):
		// The cut was made for this. Only a join can have come to need something else.
	case !input.Distribution.Meets(r):
		d.insertExchange(at, n, r)
	case r.Kind != 0:
		n.NarrowReason = narrowReason(n, at.input)
	}
	if input = n.Inputs[at.input]; !input.Distribution.SortedBy(r.Order) {
		n.Inputs[at.input] = d.derive(above(input, &sort.Sort{Keys: r.Order, Local: true}))
	}
}

func (d *distributor) insertExchange(at edge, n *plan.Node, r plan.Requirement) {
	c, input := &cut{edge: at}, n.Inputs[at.input]
	if splitter, ok := n.Op.(plan.Splitter); ok {
		if before, after := splitter.Split(n); before != nil {
			input, c.after, n.Op = d.derive(before), after, after
			n.Inputs = []*plan.Node{input}
			r = after.Requires(n)[0]
		}
	}
	op := &shuffle.Exchange{
		Kind: r.Kind, Keys: r.Keys, Ranges: r.Ranges, Reason: r.Reason,
		Partitions: cmp.Or(r.Partitions, d.settings.ShufflePartitions),
	}
	if r.Kind == exchange.Single || r.Kind == exchange.Broadcast {
		op.Partitions = 1
	}
	_, op.Pinned = n.Op.(*shuffle.Repartition)
	c.exchange = d.derive(above(input, op))
	d.cuts[at], n.Inputs[at.input] = c, d.read(c.exchange)
	if r.Kind == exchange.Broadcast {
		n.Inputs[at.input].Op = shuffle.NewBroadcastRead(op)
	}
}

// read returns a node that reads an Exchange in the ordinary way.
func (d *distributor) read(source *plan.Node) *plan.Node {
	op := source.Op.(*shuffle.Exchange)
	read := shuffle.NewRead(op)
	if op.Kind == exchange.Broadcast && d.finished[op] {
		// If it proves too large to be broadcast, tasks share its blocks out.
		read.Slices, read.Scattered = read.Slices[0].Split(d.readersOf(op.Shuffle.Size(op.Shuffle.All()).Rows)), true
	}
	return d.derive(above(source, read))
}

func (d *distributor) streamLimit(n *plan.Node) *plan.Node {
	limit := n.Op.(*rowwise.Limit)
	if n.Inputs[0].Distribution.Kind != exchange.Single {
		n, _ = limit.Split(n)
		n.NarrowReason = fmt.Sprintf("the result is read in partition order, and keeps %s", limit.RowRange)
		d.kept = limit.RowRange
	}
	return d.derive(n)
}

// derive works out what follows from a node's operator and inputs.
func (d *distributor) derive(n *plan.Node) *plan.Node {
	n.Distribution, n.Expected, n.Measured = n.Op.Gives(n), d.expect(n), d.finished[shuffle.Source(n)]
	return n
}

// above returns a node that gives its input's rows.
func above(input *plan.Node, op plan.Operator) *plan.Node {
	return &plan.Node{Op: op, Inputs: []*plan.Node{input}, Columns: input.Columns, Rows: input.Rows}
}

// narrowReason says why an input of n stays where it is.
func narrowReason(n *plan.Node, input int) string {
	subject, d := "its input is", n.Inputs[input].Distribution
	switch {
	case n.NarrowReason != "":
		subject = "both inputs are"
	case len(n.Inputs) == 2:
		subject = fmt.Sprintf("the %s input is", join.Side(input))
	}
	if d.Kind == exchange.Single {
		return subject + " already one partition"
	}
	return fmt.Sprintf("%s already partitioned by %s", subject, d)
}
