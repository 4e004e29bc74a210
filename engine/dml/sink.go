package dml

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/scratch"
)

// tableSink is the [storage.Sink] of a table. Its rows are as [bind.Write] says.
type tableSink struct {
	tables *catalog.Transaction
	// table is the state that the statement was bound with. Create, if not nil, makes it.
	table  *catalog.Relation
	create func() *catalog.Relation
	write  *bind.Write
	// returned may be nil.
	returned *scratch.Table
	// updates counts those that foreign keys have made on the way to this change.
	updates int

	change *catalog.Change
	counts storage.Written[int64]
	delta  catalog.Delta
}

func (r *Runner) newSink(table *catalog.Relation, write *bind.Write, returned *scratch.Table) *tableSink {
	// A plan that is only explained has the whole table for its change.
	return &tableSink{
		tables: r.Names.Tx.CatalogOf(table.Name.Schema), table: table, write: write, returned: returned,
		delta: catalog.Delta{After: table},
	}
}

// Fill plans the creating of a table with a query's rows.
func (r *Runner) Fill(definition *catalog.Definition, create func() *catalog.Relation, rows logical.Query) Plan {
	write := &bind.Write{Command: "INSERT", Ways: bind.Ways{Inserts: true}}
	sink := r.newSink(&catalog.Relation{Definition: definition}, write, nil)
	sink.create = create
	return Plan{Tag: "SELECT", Query: logical.Into(sink, rows), IsLocal: !r.Names.Reads.User || r.HasSteps()}
}

// verb returns a command as it stands before its table in EXPLAIN.
func verb(command string) string {
	prepositions := map[string]string{"INSERT": " into ", "UPDATE": " ", "DELETE": " from ", "MERGE": " into "}
	return strings.ToLower(command) + prepositions[command]
}

func (s *tableSink) String() string { return verb(s.write.Command) + s.table.Name.Name }

func (s *tableSink) hasRows() bool { return s.write.Inserts || s.write.Updates }

func (s *tableSink) Bucketing() (columns []int, buckets int) {
	if !s.hasRows() {
		return nil, 0
	}
	return s.table.BucketColumns, s.table.Buckets
}

// SortColumns leaves alone the rows that a client gets back, whose order it may rely on.
func (s *tableSink) SortColumns() []int {
	if s.write.Ways != (bind.Ways{Inserts: true}) || s.write.IsUpsert || s.returned != nil {
		return nil
	}
	return s.table.Positions(s.table.SortFields)
}

func (s *tableSink) Open() error {
	if s.create != nil {
		s.table = s.create()
	}
	s.change = s.tables.NewChange(s.table)
	return nil
}

// sinkTask is one task's share of a sink.
type sinkTask struct {
	*tableSink
	writer *catalog.ChangeWriter
	// kept take the columns after the table's own.
	kept    []keptColumns
	rows    int64
	scratch []int32
}

type keptColumns struct {
	*scratch.Filler
	width int
}

func (s *tableSink) Write(write storage.Write, rows vector.Rows) error {
	task := &sinkTask{tableSink: s, writer: s.change.NewWriter(write)}
	defer task.writer.Close()
	for _, table := range [...]*scratch.Table{s.write.Changed, s.returned} {
		if table != nil {
			task.kept = append(task.kept, keptColumns{table.Fill(write.Partition), len(table.Columns())})
		}
	}
	if err := rows(task.add); err != nil {
		return err
	}
	for _, kept := range task.kept {
		kept.Finish()
	}
	s.counts.Set(write.Partition, task.rows)
	return task.writer.Finish()
}

func (t *sinkTask) add(batch *vector.Batch) error {
	rest, rows := batch.Columns, batch.Rows()
	take := func(n int) (taken []*vector.Vector) {
		taken, rest = rest[:n], rest[n:]
		return taken
	}
	some := func(columns []*vector.Vector, rows []int32) *vector.Batch {
		if len(rows) == batch.Len {
			rows = nil
		}
		return &vector.Batch{Columns: columns, Len: batch.Len, Sel: rows}
	}
	values := take(len(t.table.Columns) * vector.Count(t.hasRows()))
	t.scratch = vector.Resize(t.scratch, batch.Len)
	if t.write.Updates || t.write.Deletes {
		ids := take(1)[0]
		rows = t.change.Untouched(ids, rows)
		t.writer.Delete(ids.Ints(), vector.SelectValid(t.scratch, ids, rows))
	}
	t.rows += int64(len(rows))
	staying := rows
	if t.hasRows() && t.write.Deletes {
		stays := take(1)[0].Bools()
		staying = slices.DeleteFunc(append(t.scratch[:0], rows...), func(row int32) bool { return !stays[row] })
	}
	for _, kept := range t.kept {
		if err := kept.Add(some(take(kept.width), rows)); err != nil {
			return err
		}
	}
	if !t.hasRows() {
		return nil
	}
	return t.writer.Write(some(values, staying))
}

func (s *tableSink) Commit(context.Context) (rows int64, err error) {
	if s.delta, err = s.change.Apply(); errors.Is(err, catalog.ErrRowTwice) {
		return 0, rowTwice(s.write.Command)
	}
	for _, count := range s.counts.InOrder() {
		rows += count
	}
	return rows, err
}

func rowTwice(command string) error {
	if command == "MERGE" {
		return sqlerr.New(sqlerr.CardinalityViolation, "MERGE command cannot affect row a second time").
			WithHint("Ensure that not more than one source row matches any one target row.")
	}
	return sqlerr.New(sqlerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
		WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained " +
			"values.")
}

// Close has nothing to do, since the transaction frees the parts that no table has.
func (s *tableSink) Close() {}

// touch says what the change may have done.
func (s *tableSink) touch() session.Touch {
	touch := session.Touch{Inserted: s.write.Inserts, Deleted: s.write.Deletes, IsUpsert: s.write.IsUpsert}
	for i := 0; i < len(s.write.Sets) && s.write.Updates; i++ {
		touch.Fields = append(touch.Fields, s.table.Columns[s.write.Sets[i]].Field)
	}
	return touch
}

// taskSink is a [storage.Sink] that has nothing to open or commit.
type taskSink struct {
	name  string
	write func(storage.Write, vector.Rows) error
}

func (s *taskSink) String() string                                    { return s.name }
func (s *taskSink) Bucketing() (columns []int, buckets int)           { return nil, 0 }
func (s *taskSink) Write(write storage.Write, rows vector.Rows) error { return s.write(write, rows) }
func (s *taskSink) Open() error                                       { return nil }
func (s *taskSink) Commit(context.Context) (int64, error)             { return 0, nil }
func (s *taskSink) Close()                                            {}

// read gives all of a table's rows to a function.
func (r *Runner) read(table storage.Table, name string, write func(storage.Write, vector.Rows) error) error {
	sink := &taskSink{name: name + " " + table.Name(), write: write}
	_, err := r.Execute(Plan{Query: logical.Into(sink, logical.WholeTable(table)), IsLocal: true})
	return err
}
