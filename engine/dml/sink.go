package dml

import (
	"context"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// tableSink is the [storage.Sink] of a table.
type tableSink struct {
	planner    Planner
	definition *catalog.Definition
	action     catalog.Action
	// table returns the table, which it may first create.
	table  func() *catalog.Relation
	change *catalog.Change
}

func (p Planner) sinkOf(table *catalog.Relation, action catalog.Action) *tableSink {
	existing := func() *catalog.Relation { return table }
	return &tableSink{planner: p, definition: table.Definition, action: action, table: existing}
}

func (s *tableSink) String() string {
	verbs := [...]string{catalog.Insert: "insert into ", catalog.Update: "update ", catalog.Delete: "delete from "}
	return verbs[s.action] + s.definition.Name.Name
}

func (s *tableSink) Bucketing() (columns []int, buckets int) {
	if s.action == catalog.Delete {
		return nil, 0
	}
	return s.definition.BucketColumns, s.definition.Buckets
}

func (s *tableSink) Open() error {
	s.change = s.planner.Names.Tx.CatalogOf(s.definition.Name.Schema).NewChange(s.table(), s.action)
	return nil
}

func (s *tableSink) Write(write storage.Write, rows vector.Rows) error {
	return s.change.Write(write, rows)
}

func (s *tableSink) Commit(context.Context) (rows int64, err error) {
	if err := s.keepSurvivors(); err != nil {
		return 0, err
	}
	return s.change.Commit()
}

// Close has nothing to do, since the transaction frees the parts that no table has.
func (s *tableSink) Close() {}

// keepSurvivors stores again the rows that share a part with deleted ones.
func (s *tableSink) keepSurvivors() error {
	table, stays, err := s.change.Survivors()
	if table == nil {
		return err
	}
	rows := logical.WholeTable(table)
	last := len(rows.Output) - 1
	rows.Root = logical.Where(rows.Root, &expr.Call{Func: stays, Args: []expr.Expr{rows.Output[last]}})
	rows.Output = rows.Output[:last]
	sink := &taskSink{name: "keep the other rows of " + table.Name(), write: s.change.WriteSurvivors}
	sink.columns, sink.buckets = s.definition.BucketColumns, s.definition.Buckets
	return s.planner.RunLocally(logical.Into(sink, rows))
}

// taskSink is a [storage.Sink] that has nothing to open or commit.
type taskSink struct {
	name    string
	write   func(storage.Write, vector.Rows) error
	columns []int
	buckets int
}

func (s *taskSink) String() string                                    { return s.name }
func (s *taskSink) Bucketing() (columns []int, buckets int)           { return s.columns, s.buckets }
func (s *taskSink) Write(write storage.Write, rows vector.Rows) error { return s.write(write, rows) }
func (s *taskSink) Open() error                                       { return nil }
func (s *taskSink) Commit(context.Context) (int64, error)             { return 0, nil }
func (s *taskSink) Close()                                            {}
