package advise

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

// planned is a plan over assumed tables. The bytes of its stages are estimates.
type planned struct {
	*surveyor
	// widths has the mean bytes of strings.
	widths map[*expr.Column]float64
}

func newPlanned(root *plan.Node) *planned {
	p := &planned{surveyor: survey(root, nil), widths: map[*expr.Column]float64{}}
	for _, n := range p.scans {
		s := scanOf(n)
		for _, read := range s.request.Columns {
			if known := s.table.Statistics().Widths; read.Index < len(known) {
				p.widths[read.Column] = known[read.Index]
			}
		}
	}
	for id, n := range p.exchanges {
		if n != nil {
			p.stages[id].bytes = rowsCrossing(n, p.consumers[id]) * p.rowBytes(n.Inputs[0], n.Columns)
		}
	}
	return p
}

// rowsCrossing corrects the optimizer's estimate for what only the physical plan does.
func rowsCrossing(exchange, consumer *plan.Node) float64 {
	input := exchange.Inputs[0]
	if isPartial(input) {
		// Each task writes the groups that its share of the rows has.
		all := input.Rows * float64(input.RDD.Partitions)
		return -all * math.Expm1(-input.Inputs[0].Rows/all)
	}
	for len(input.Inputs) == 1 && !hasKeyFilter(input) && shuffle.Source(input) == nil {
		input = input.Inputs[0]
	}
	if _, isJoin := consumer.Op.(*join.Join); isJoin && hasKeyFilter(input) {
		return min(exchange.Rows, consumer.Rows)
	}
	return exchange.Rows
}

// rowBytes is what some of n's columns take in a batch.
func (p *planned) rowBytes(n *plan.Node, columns []*expr.Column) float64 {
	bytes := float64(plan.RowBytes(expr.Types(columns)))
	for _, column := range columns {
		if source, traced := trace(n, column); source != nil && column.Of.Layout() >= types.Bytes {
			if read, ok := traced.(*expr.Column); ok {
				bytes += beyondView(p.widths[read])
			}
		}
	}
	return bytes
}

// beyondView is the bytes of a string that its view cannot hold.
func beyondView(width float64) float64 {
	const inlineBytes = 12
	if width <= inlineBytes {
		return 0
	}
	return width
}

func (a *advisor) totalBytes() (total float64) {
	for _, s := range a.shown().stages {
		total += s.bytes
	}
	for _, n := range a.base.scans {
		total += scanOf(n).bytes()
	}
	return total
}

// shown returns the stages whose bytes count: those that ran or, failing that, those that are planned.
func (a *advisor) shown() Survey {
	if a.Shown.hasRun {
		return a.Shown
	}
	return a.base.Survey
}

// saving is how a plan's Exchanges differ from those of the query as it is.
type saving struct {
	// bytes goes by measurements where there are any, and estimated does not.
	bytes, estimated float64
	// gone are the stages whose Exchanges go, the largest first, by their numbers in Shown.
	gone []int
}

// compare looks only at the operators whose Exchanges differ, so that no error in estimating the rest counts.
func (a *advisor) compare(p *planned) (s saving) {
	shown := a.shown()
	for _, differing := range unique(slices.Concat(a.base.lackedBy(p.Survey), p.lackedBy(a.base.Survey))) {
		for _, id := range a.base.cutsOf(differing) {
			s.estimated += a.base.stages[id].bytes
		}
		for _, id := range shown.cutsOf(differing) {
			if s.bytes += shown.stages[id].bytes; p.find(shown.stages[id].cut) < 0 {
				s.gone = append(s.gone, id)
			}
		}
		for _, id := range p.cutsOf(differing) {
			bytes := p.stages[id].bytes
			s.estimated -= bytes
			if same := shown.find(p.stages[id].cut); same >= 0 {
				bytes = shown.stages[same].bytes
			}
			s.bytes -= bytes
		}
	}
	slices.SortStableFunc(s.gone, func(x, y int) int {
		return cmp.Compare(shown.stages[y].bytes, shown.stages[x].bytes)
	})
	for i, id := range s.gone {
		s.gone[i] = a.Shown.find(shown.stages[id].cut)
	}
	s.gone = slices.DeleteFunc(s.gone, func(id int) bool { return id < 0 })
	return s
}

// lackedBy returns the consumers of the Exchanges that another plan does not have.
func (s Survey) lackedBy(other Survey) (consumers []fingerprint) {
	for _, own := range s.stages {
		if !slices.ContainsFunc(other.stages, func(o stage) bool { return o.cut == own.cut }) {
			consumers = append(consumers, own.consumer)
		}
	}
	return consumers
}

// isWorth asks the estimates to agree, or else advice could lead back to where it began.
func (a *advisor) isWorth(s saving) bool {
	return s.bytes >= a.floor && s.estimated > 0 && len(s.gone) > 0
}

// goes ends a sentence with the Exchanges that go.
func (s saving) goes() string {
	var numbers []string
	for _, id := range unique(slices.Sorted(slices.Values(s.gone))) {
		numbers = append(numbers, strconv.Itoa(id))
	}
	if len(numbers) == 1 {
		return "the Exchange of stage " + numbers[0] + " goes."
	}
	return "the Exchanges of stages " + listed(numbers) + " go."
}

// decides names those Exchanges, so that no other advice claims them too.
func (s saving) decides() (what []string) {
	for _, id := range s.gone {
		what = append(what, cutName(id))
	}
	return what
}

func cutName(id int) string { return "stage " + strconv.Itoa(id) }

// trace returns the scan that a column of n comes from, and the column as an expression of that scan's.
func trace(n *plan.Node, column *expr.Column) (*plan.Node, expr.Expr) {
	var assignments []expr.Assignment
	switch op := n.Op.(type) {
	case *scan.Scan:
		return n, column
	case *rowwise.Project:
		assignments = op.Items
	case *aggregate.Aggregate:
		assignments = op.Keys
	case rowwise.Union:
	case plan.Tracer:
		if origins := op.Trace(n, column); len(origins) > 0 {
			return trace(n.Inputs[origins[0].Input], origins[0].Column)
		}
	}
	at := slices.IndexFunc(assignments, func(item expr.Assignment) bool { return item.Column == column })
	if at < 0 {
		return nil, nil
	}
	var source *plan.Node
	traced := map[*expr.Column]expr.Expr{}
	for _, read := range expr.Columns(assignments[at].Expr) {
		from, e := trace(n.Inputs[0], read)
		if from == nil || source != nil && from != source {
			return nil, nil
		}
		source, traced[read] = from, e
	}
	return source, expr.Substitute(assignments[at].Expr, traced)
}
