package engine

import (
	"github.com/stagecut/stagecut/engine/copy"
	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/scratch"
)

// planWrite plans CREATE TABLE, INSERT, UPDATE, DELETE or MERGE.
func (s *statement) planWrite(node ast.Statement) (dml.Plan, error) {
	switch node := node.(type) {
	case *ast.CreateTable:
		return s.executor().PlanTable(node)
	case ast.Changing:
		return s.runner.Change(node)
	}
	return dml.Plan{}, sqlerr.Unsupported("planning this kind of statement")
}

// write runs a statement that writes.
func (s *statement) write(plan dml.Plan) (*Result, error) {
	switch rows, err := s.runner.Run(plan); {
	case err != nil:
		return nil, err
	case plan.Query.Root == nil:
		return done(plan.Tag), nil
	case plan.Result == nil:
		return done(countTag(plan.Tag, rows)), nil
	}
	return &Result{
		Columns: keptColumns(plan.Result), tag: plan.Tag, counted: true, source: configuring{plan.Result.Stream(), s},
	}, nil
}

// execute runs one of the statement's plans.
func (s *statement) execute(plan dml.Plan) (rows int64, err error) {
	query, runner, err := s.optimizeFor(plan.Query, plan.IsLocal)
	if err != nil {
		return 0, err
	}
	if s.record.Announce(plan.Purpose); plan.Purpose != "" {
		return runner.Write(s.request(query))
	}
	return runner.Write(s.ownRequest(query))
}

// keptColumns returns those of a table of rows for the client, or nil if that is.
func keptColumns(rows *scratch.Table) (columns []Column) {
	if rows == nil {
		return nil
	}
	for _, column := range rows.Columns() {
		columns = append(columns, Column{column.Name, column.Type})
	}
	return columns
}

func (s *statement) copy(node *ast.Copy) (*Result, error) {
	c, err := copy.New(&s.runner, node, s.session.options.Copy)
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
	stream, err := s.start(plan.Query)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	rows, err := c.Send(stream)
	return done(countTag(plan.Tag, rows)), err
}
