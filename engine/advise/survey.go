package advise

import (
	"hash/maphash"
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/operator/window"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Survey is the stages of a plan as numbers alone, so that it can outlive the query.
type Survey struct {
	// stages are numbered as in EXPLAIN.
	stages []stage
	// hasRun says that the figures are measured.
	hasRun bool
	// limit is the memory limit that it ran under.
	limit int64
}

// fingerprint stands for the rows that a node gives. It is the same wherever the plan is cut, and in whatever order
// its tables are joined, so it finds a stage of one plan in another.
type fingerprint uint64

// cut is an Exchange as far as plans can be compared.
type cut struct {
	consumer, rows fingerprint
	kind           exchange.Kind
}

type stage struct {
	// cut is zero in the ResultStage.
	cut
	scans []fingerprint
	// hasLimit says that its scans may stop early.
	hasLimit             bool
	bytes, spilled, peak float64
	// largest is the bytes of the largest partition that it wrote, and typical the mean of the others that have any.
	largest, typical float64
	// gave and expected are the rows of the operator whose estimate was furthest off.
	gave, expected float64
}

// surveyor walks a plan that has been lowered.
type surveyor struct {
	Survey
	ids    map[*lineage.Shuffle]int
	prints map[*plan.Node]fingerprint
	// exchanges has each stage's, and consumers the operator that reads it. scans are all of the plan's.
	exchanges, consumers, scans []*plan.Node
}

// NewSurvey describes a lowered plan, with the metrics of its job and the memory limit if it has run.
func NewSurvey(root *plan.Node, metrics fragment.Metrics, limit int64) Survey {
	s := survey(root, metrics).Survey
	s.limit = limit
	return s
}

func survey(root *plan.Node, metrics fragment.Metrics) *surveyor {
	cuts := fragment.Cut(root.RDD.Node)
	s := &surveyor{
		Survey: Survey{stages: make([]stage, len(cuts)), hasRun: metrics != nil}, ids: map[*lineage.Shuffle]int{},
		prints: map[*plan.Node]fingerprint{}, exchanges: make([]*plan.Node, len(cuts)),
		consumers: make([]*plan.Node, len(cuts)),
	}
	for _, c := range cuts {
		if s.ids[c.Output] = c.ID; s.hasRun {
			m, _ := metrics.Stage(c.Output)
			s.stages[c.ID].measure(m)
		}
	}
	s.visit(root, root, &s.stages[s.ids[nil]])
	return s
}

func (s *stage) measure(m fragment.StageMetrics) {
	s.bytes, s.spilled, s.peak = float64(m.ShuffleWriteBytes), float64(m.SpillBytes), float64(m.PeakMemory)
	var total, filled float64
	for _, bucket := range m.Buckets {
		total, filled = total+float64(bucket.Bytes), filled+float64(vector.Count(bucket.Rows > 0))
		s.largest = max(s.largest, float64(bucket.Bytes))
	}
	s.typical = (total - s.largest) / max(filled-1, 1)
}

func (s *surveyor) visit(n, parent *plan.Node, in *stage) {
	if source := shuffle.Source(n); source != nil {
		if id := s.ids[source.Shuffle.Shuffle]; s.exchanges[id] == nil {
			s.exchanges[id], s.consumers[id] = n.Inputs[0], parent
			s.stages[id].cut = cut{s.print(parent), s.print(n), source.Kind}
			s.visit(n.Inputs[0].Inputs[0], n.Inputs[0], &s.stages[id])
		}
		return
	}
	if _, isLimit := n.Op.(*rowwise.Limit); isLimit {
		in.hasLimit = true
	}
	if n.Metrics != nil && !isPartial(n) && !hasKeyFilter(n) {
		if gave := float64(n.Metrics.Rows.Load()); misestimate(gave, n.Rows) > misestimate(in.gave, in.expected) {
			in.gave, in.expected = gave, n.Rows
		}
	}
	if _, isScan := n.Op.(*scan.Scan); isScan {
		in.scans, s.scans = append(in.scans, s.print(n)), append(s.scans, n)
		return
	}
	for _, input := range n.Inputs {
		s.visit(input, n, in)
	}
}

// misestimate returns by what factor an estimate was off. Among a few rows that does not matter.
func misestimate(gave, expected float64) float64 {
	const fewRows = 100
	return max(gave, expected, fewRows) / max(min(gave, expected), fewRows)
}

func isPartial(n *plan.Node) bool {
	op, ok := n.Op.(*aggregate.Aggregate)
	return ok && op.WritesStates
}

func hasKeyFilter(n *plan.Node) bool {
	_, isScan := n.Op.(*scan.Scan)
	return isScan && len(n.Inputs) > 0
}

var printSeed = maphash.MakeSeed()

// print adds up a hash for each table under n, and for each operator that makes other rows of them.
func (s *surveyor) print(n *plan.Node) fingerprint {
	if known, ok := s.prints[n]; ok {
		return known
	}
	name, inputs := "", n.Inputs
	switch op := n.Op.(type) {
	case *scan.Scan:
		name, inputs = "scan "+op.Name, nil
	case *join.Join:
		name = "join"
	case *window.Window:
		name = "window"
	case *aggregate.Aggregate:
		if !op.WritesStates {
			name = "aggregate"
		}
	}
	var sum fingerprint
	if name != "" || len(inputs) == 0 {
		sum = fingerprint(maphash.String(printSeed, name))
	}
	for _, input := range inputs {
		sum += s.print(input)
	}
	s.prints[n] = sum
	return sum
}

// stageOf returns the stage that holds a scan, or else the last.
func (s Survey) stageOf(scanned fingerprint) int {
	for id, stage := range s.stages {
		if slices.Contains(stage.scans, scanned) {
			return id
		}
	}
	return len(s.stages) - 1
}

// cutsOf returns the stages that an operator reads.
func (s Survey) cutsOf(consumer fingerprint) (ids []int) {
	for id, stage := range s.stages {
		if stage.kind != 0 && stage.consumer == consumer {
			ids = append(ids, id)
		}
	}
	return ids
}

// find returns the stage that moves the same rows to the same operator, in any way, or -1.
func (s Survey) find(c cut) int {
	return slices.IndexFunc(s.stages, func(other stage) bool {
		return other.kind != 0 && other.consumer == c.consumer && other.rows == c.rows
	})
}
