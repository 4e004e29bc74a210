package engine

import (
	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/rules"
	"github.com/stagecut/stagecut/sql/ast"
)

func (s *statement) query(node *ast.Query) (*Result, error) {
	query, isOptimized, err := s.keptPlan()
	if query.Root == nil && err == nil {
		query, err = s.bind(node)
	}
	var rows vector.Stream
	switch {
	case err != nil:
	case isOptimized:
		rows, err = s.session.db.local.Start(s.ownRequest(query))
	default:
		rows, err = s.start(query)
	}
	if err != nil {
		return nil, err
	}
	return &Result{Columns: resultColumns(query), tag: "SELECT", counted: true, source: configuring{rows, s}}, nil
}

// start starts a bound query. One that changes or locks rows is run to its end first.
func (s *statement) start(query logical.Query) (vector.Stream, error) {
	if s.runner.HasSteps() {
		plan := s.runner.Keep(query)
		_, err := s.runner.Run(plan)
		return plan.Result.Stream(), err
	}
	query, runner, err := s.optimizeFor(query, false)
	if err != nil {
		return nil, err
	}
	return runner.Start(s.ownRequest(query))
}

// texts runs a query of one column of text, on which the binding of the statement depends.
func (s *statement) texts(query logical.Query) (texts []string, err error) {
	query, runner, err := s.optimizeFor(query, false)
	if err != nil {
		return nil, err
	}
	// It settles nothing about the files that the statement itself needs, and is no stage of that.
	s.names.Listed.IsSettled = false
	request := s.request(query)
	request.Record = nil
	rows, err := runner.Start(request)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	err = vector.Drain(rows, func(batch *vector.Batch) error {
		for _, row := range batch.Rows() {
			texts = append(texts, batch.Columns[0].Value(int(row)).Bytes)
		}
		return nil
	})
	return texts, err
}

func (s *statement) bind(node *ast.Query) (logical.Query, error) {
	return s.runner.Bound(s.binder.Query(node))
}

// optimizeFor chooses the backend of a bound plan, and optimizes it.
func (s *statement) optimizeFor(query logical.Query, isLocal bool) (logical.Query, backend.Backend, error) {
	runner := s.names.Backend
	if isLocal || !runner.Runs(query, s.names.Reads) {
		runner = s.session.db.local
	}
	query, err := s.optimize(query, runner != s.session.db.local)
	if err == nil {
		err = s.checkScans(query)
	}
	return query, runner, err
}

func (s *statement) optimize(query logical.Query, isPortable bool) (logical.Query, error) {
	return rules.Optimize(query, rules.Options{
		Env: &s.env, RequiredOnly: s.session.db.config.Testing.RequiredRulesOnly, Disabled: s.tx.Settings.DisabledRules,
		Portable: isPortable,
	})
}

func (s *statement) request(optimized logical.Query) backend.Request {
	return backend.Request{
		Context: s.ctx, Query: optimized, Env: &s.env, Settings: s.names.Physical,
		Record: s.record, Verify: s.names.VerifyFiles,
	}
}

// ownRequest is request for the statement's own plan, as opposed to its steps and checks.
func (s *statement) ownRequest(optimized logical.Query) backend.Request {
	request := s.request(optimized)
	if s.node != nil && s.names.Reads.User && !s.names.ReadsTemp {
		request.Ran = s.remember
	}
	return request
}

func resultColumns(query logical.Query) []Column {
	columns := make([]Column, len(query.Output))
	for i, column := range query.Output {
		columns[i] = Column{Name: query.Names[i], Type: column.Of}
	}
	return columns
}
