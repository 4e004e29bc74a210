package explain

import (
	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/operator/write"
	"github.com/stagecut/stagecut/physical/plan"
)

// Survey is the [Outline] of an execution as it stands, with what goes into each stage and what comes out of the
// last. Any goroutine may call it at any time.
func Survey(execution *exec.Execution) (stages []history.Stage) {
	execution.Inspect(func(root *plan.Node) {
		o := outliner{metrics: execution.Metrics(), ids: map[*shuffle.Exchange]int{}}
		last := o.stage(root)
		result := &o.stages[last]
		o.survey(result, root, map[int]bool{})
		kept := execution.Kept(root)
		rows := min(result.Rows, kept.To) - min(result.Rows, kept.From)
		result.Rows, result.Surplus = rows, result.Rows-rows
		stages = o.stages
	})
	history.AddRounds(execution.Job(), stages)
	return stages
}

// survey notes in s what n and its inputs in the same stage read and write, and goes on to the stages before.
func (o *outliner) survey(s *history.Stage, n *plan.Node, seen map[int]bool) {
	isSource, expected := len(n.Inputs) == 0, n.Expected
	switch op := n.Op.(type) {
	case *write.Write:
		s.Writes = history.Detail(op.Sink.String())
	case *scan.Scan:
		isSource, s.IsGuess = true, s.IsGuess || len(op.Request.Filters)+len(n.Inputs) > 0
	case *shuffle.Read:
		isSource, s.IsGuess = true, s.IsGuess || !n.Measured
		source := shuffle.Source(n)
		if writer := &o.stages[o.ids[source]]; !n.Measured && writer.Done > 0 {
			expected = float64(writer.Rows) * float64(writer.Wanted) / float64(writer.Done)
		}
		// Under a union or a coalesce, the partitions of a Read are not the stage's tasks.
		if !op.Broadcast && len(op.Slices) == s.Partitions {
			s.Inputs = append(s.Inputs, history.Input{Stage: o.ids[source], Spans: spansOf(op, source)})
		}
	}
	if isSource && expected > 0 {
		s.Expected = int64(min(float64(s.Expected)+expected, history.MaxExpected))
	}
	for _, input := range n.Inputs {
		if op, cut := input.Op.(*shuffle.Exchange); !cut {
			o.survey(s, input, seen)
		} else if id := o.ids[op]; !seen[id] {
			seen[id] = true
			o.survey(&o.stages[id], input, seen)
		}
	}
}

func spansOf(read *shuffle.Read, source *shuffle.Exchange) []history.Span {
	spans := make([]history.Span, len(read.Slices))
	for i, slice := range read.Slices {
		if source.Kind == exchange.Range {
			slice = shuffle.Slice{FromBucket: i, ToBucket: i + 1} // Its partitions are those that its reader makes.
		}
		spans[i] = history.Span{From: int32(slice.FromBucket), To: int32(slice.ToBucket), IsPart: slice.Parts > 1}
	}
	return spans
}
