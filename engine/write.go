package engine

import (
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

func (s *statement) planner() dml.Planner {
	runLocally := func(query logical.Query) error {
		_, err := s.write(dml.Plan{Query: query, IsLocal: true})
		return err
	}
	return dml.Planner{Executor: s.executor(), RunLocally: runLocally}
}

// write runs a statement that writes.
func (s *statement) write(plan dml.Plan) (*Result, error) {
	if plan.Query.Root == nil {
		if plan.Instead != nil {
			plan.Instead()
		}
		return done(plan.Tag), nil
	}
	query, runner, err := s.optimizeFor(plan.Query, plan.IsLocal)
	if err != nil {
		return nil, err
	}
	rows, err := runner.Write(s.request(query))
	return done(countTag(plan.Tag, rows)), err
}

func (s *statement) copy(node *ast.Copy) (*Result, error) {
	c, err := copy.New(s.planner(), node, s.session.options.Copy)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	plan, err := c.Plan()
	switch {
	case err != nil:
		return nil, err
	case node.From || !node.Stdio:
		return s.write(plan)
	}
	query, runner, err := s.optimizeFor(plan.Query, false)
	if err != nil {
		return nil, err
	}
	stream, err := runner.Start(s.request(query))
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	rows, err := c.Send(stream)
	return done(countTag(plan.Tag, rows)), err
}
