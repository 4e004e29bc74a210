package engine

import (
	"cmp"

	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/rules"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
)

func (s *statement) query(node *ast.Query) (*Result, error) {
	query, err := s.bound(s.binder.Query(node))
	if err != nil {
		return nil, err
	}
	rows, err := s.rows(query)
	if err != nil {
		return nil, err
	}
	return &Result{Columns: resultColumns(query), tag: "SELECT", counted: true, source: configuring{rows, s}}, nil
}

// bound takes what the binder returned, and passes its warnings on.
func (s *statement) bound(plan *bind.Plan, err error) (logical.Query, error) {
	if err != nil {
		return logical.Query{}, err
	}
	s.paramTypes = plan.ParamTypes
	for _, warning := range plan.Warnings {
		s.notify(Warning, warning)
	}
	return plan.Query, nil
}

func (s *statement) optimize(query logical.Query) (logical.Query, error) {
	return rules.Optimize(query, rules.Options{Env: s.env, RequiredOnly: s.db.config.Testing.RequiredRulesOnly})
}

// plan optimizes a bound query and decides how it runs.
func (s *statement) plan(query logical.Query) (*exec.Plan, error) {
	optimized, err := s.optimize(query)
	if err != nil {
		return nil, err
	}
	return exec.NewPlan(optimized, s.physicalSettings(), s.env)
}

// start plans a bound query and starts it. The caller closes the execution.
func (s *statement) start(query logical.Query) (*exec.Execution, error) {
	plan, err := s.plan(query)
	if err != nil {
		return nil, err
	}
	return s.launch(plan, false), nil
}

func (s *statement) physicalSettings() exec.Settings {
	chosen := s.tx.settings.Physical
	chosen.BatchRows = cmp.Or(s.db.config.Testing.BatchRows, chosen.BatchRows)
	return chosen.Within(s.db.config.MemoryLimit)
}

func resultColumns(query logical.Query) []Column {
	columns := make([]Column, len(query.Output))
	for i, column := range query.Output {
		columns[i] = Column{Name: query.Names[i], Type: column.Of}
	}
	return columns
}
