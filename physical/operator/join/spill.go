package join

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/sort"
	"github.com/stagecut/stagecut/physical/plan"
)

// spiller joins inputs whose build side does not fit in memory. Both sides go to disk,
// split by their keys, and each pair of parts is joined on its own, or split again. A
// part that splitting does not shrink, as with one giant key or none, is joined in chunks.
type spiller struct {
	*Join
	node *plan.Node
	task *plan.Task
	emit vector.Emit
	// hasNullKey is of the whole build side, which is what IN must know.
	hasNullKey bool
}

func (s *spiller) splitAndJoin(build, probe plan.Rows, depth int) error {
	builds, err := s.split(s.Method.Build, build, depth)
	if err != nil {
		return err
	}
	probes, err := s.split(s.Probe(), probe, depth)
	if err != nil {
		return err
	}
	total := 0
	for _, part := range builds.Parts {
		total += part.Rows
	}
	for i, build := range builds.Parts {
		switch probe := probes.Parts[i]; {
		case build.Rows == 0 && !s.keeps(s.Probe()), probe.Rows == 0 && !s.keeps(s.Method.Build),
			build.Rows+probe.Rows == 0:
		case build.Rows > total*3/4 || depth == plan.MaxSplits:
			err = s.joinInChunks(build, probe)
		default:
			err = s.joinParts(build, probe, depth)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *spiller) split(side Side, input plan.Rows, depth int) (*plan.Split, error) {
	columns := s.node.Inputs[side].Columns
	split := s.task.NewSplit(expr.Types(columns), s.name(), depth)
	defer s.task.Env.Memory.Rewind(s.task.Env.Memory.Used())
	evaluator := expr.NewEvaluator(expr.Refs(s.keyColumns(side)), columns, s.task.Env)
	return split, split.Fill(input, func(batch *vector.Batch) ([]*vector.Vector, error) {
		keys, err := evaluator.Eval(batch)
		if err == nil && s.NullAware && side == s.Method.Build && keys[0].HasNulls() {
			s.hasNullKey = true
		}
		return keys, err
	})
}

func (s *spiller) joinParts(build, probe *plan.Spool, depth int) error {
	reservation := s.task.Reserve(s.name())
	defer reservation.Release()
	built, err := s.buildTable(s.node, build.Each, false, reservation, s.task.Serially, s.task.Checkpoint)
	if err != nil {
		return err
	}
	if built == nil {
		return s.splitAndJoin(build.Each, probe.Each, depth+1)
	}
	defer s.task.Env.Memory.Rewind(s.task.Env.Memory.Used())
	return s.newProber(built).run(probe.Each)
}

func (s *spiller) newProber(part *table) *prober {
	part.hasRows, part.hasNullKey = true, s.hasNullKey
	return newProber(s.Join, s.node, part, s.task, s.emit)
}

// joinInChunks passes the whole probe side by each chunk of the build side. A probe
// row's outcome is carried from pass to pass, and has its effect in the last.
func (s *spiller) joinInChunks(build, probe *plan.Spool) error {
	reservation, forOutcomes := s.task.Reserve(s.name()), s.task.Reserve(s.name())
	defer reservation.Release()
	defer forOutcomes.Release()
	var outcomes []outcome
	if s.tracks(s.Probe()) {
		if err := forOutcomes.Resize(int64(probe.Rows)); err != nil {
			return err
		}
		outcomes = make([]outcome, probe.Rows)
	}
	side := s.node.Inputs[s.Method.Build]
	if s.Kind == logical.FirstJoin {
		// A match in an earlier chunk is then the first.
		sorted := s.task.NewSpool(expr.Types(side.Columns), s.name())
		if err := errors.Join(sort.Rows(s.task, side, side.Ordering(s.Order), false, build.Each, sorted.Add),
			sorted.Close()); err != nil {
			return err
		}
		build = sorted
	}
	chunk, left := plan.NewCollector(side, false, reservation, s.workingBytes()), build.Rows
	pass := func() error {
		defer reservation.Release()
		built, err := s.indexRows(s.node, chunk, reservation, s.task.Serially, s.task.Checkpoint)
		if err != nil {
			return err
		}
		defer s.task.Env.Memory.Rewind(s.task.Env.Memory.Used())
		p := s.newProber(built)
		p.carried, p.morePasses = outcomes, left > 0
		return p.run(probe.Each)
	}
	err := build.Each(func(block *vector.Batch) error {
		if left -= block.Len; chunk.Add(block) || left == 0 {
			return nil
		}
		return pass()
	})
	if err != nil {
		return err
	}
	return pass()
}
