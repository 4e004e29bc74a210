package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// change is a statement that writes rows, bound but not yet run.
type change struct {
	// tag is followed by a number of rows if there is a query.
	tag string
	// The rows go to table, or to a new one if create is set.
	table  *catalog.Relation
	create *catalog.Definition
	// query gives the rows. Its Root is nil if there are none to write.
	query logical.Query
	// rewrite is set for UPDATE and DELETE.
	rewrite *rewrite
}

// planChange binds CREATE TABLE, INSERT, UPDATE or DELETE.
func (s *statement) planChange(node ast.Statement) (*change, error) {
	switch node := node.(type) {
	case *ast.CreateTable:
		return s.planCreateTable(node)
	case *ast.Insert:
		return s.planInsert(node)
	case *ast.Update:
		return s.planUpdate(node)
	case *ast.Delete:
		return s.planDelete(node)
	}
	return nil, sqlerr.Unsupported("planning this kind of statement")
}

func (s *statement) change(node ast.Statement) (*Result, error) {
	c, err := s.planChange(node)
	if err != nil {
		return nil, err
	}
	rows, err := s.apply(c, nil)
	if c.query.Root == nil {
		return done(c.tag), err
	}
	return done(countTag(c.tag, rows)), err
}

// target finds a table that the statement writes to.
func (s *statement) target(name ast.TableName) (*catalog.Relation, error) {
	f, err := s.mustFind(name)
	if err != nil {
		return nil, err
	}
	return f.changeable(ast.Table)
}

func (s *statement) planInsert(node *ast.Insert) (*change, error) {
	table, err := s.target(node.Table)
	if err != nil {
		return nil, err
	}
	query, err := s.bound(s.binder.Insert(node, table.Columns))
	if err != nil {
		return nil, err
	}
	return &change{tag: "INSERT 0", table: table, query: s.byBucket(query, table.Definition)}, nil
}

// appendRows adds a query's rows, which have exactly the table's columns, and returns their number.
func (s *statement) appendRows(table *catalog.Relation, query logical.Query) (int64, error) {
	return s.apply(&change{table: table, query: s.byBucket(query, table.Definition)}, nil)
}

// maxOpenBuckets is the most buckets that one task fills side by side, each with buffers of its own.
const maxOpenBuckets = 16

// byBucket arranges the rows for a bucketed table so that they make few parts. With few buckets, one
// task for each thread writes them all, and holds no rows back. With many, a shuffle gives each task
// one bucket. The writer finds every row's bucket itself, so no result depends on this.
func (s *statement) byBucket(query logical.Query, table *catalog.Definition) logical.Query {
	switch {
	case table.Buckets > maxOpenBuckets:
		shuffle := &logical.Repartition{Input: query.Root, Partitions: table.Buckets}
		for _, column := range table.BucketColumns {
			shuffle.Keys = append(shuffle.Keys, query.Output[column])
		}
		query.Root = shuffle
	case table.Buckets > 0:
		query.Root = &logical.Repartition{Input: query.Root, Partitions: s.db.scheduler.Threads(), Coalesce: true}
	}
	return query
}

// apply makes a change and returns how many rows it affected. If inspect is
// not nil, the query is measured, and inspect sees it once it has run.
func (s *statement) apply(c *change, inspect func(*exec.Execution) error) (int64, error) {
	if c.create != nil {
		if old := s.lookUp(c.create.Name); old.exists() && old.relation.ID != c.create.ID {
			s.uncache(old)
		}
		c.table = s.tx.catalogOf(c.create.Name.Schema).Create(*c.create)
	}
	if c.query.Root == nil {
		return 0, nil
	}
	var replaced []*catalog.Part
	if c.rewrite != nil {
		var err error
		if replaced, err = s.narrow(c); err != nil {
			return 0, err
		}
	}
	outputs, err := s.writeParts(c, inspect)
	if err != nil {
		return 0, err
	}
	var total written
	for _, output := range outputs {
		total.parts, total.rows = append(total.parts, output.parts...), total.rows+output.rows
	}
	if total.rows == 0 {
		return 0, nil
	}
	return total.rows, s.tx.catalogOf(c.table.Name.Schema).Replace(c.table, replaced, total.parts)
}

// writeParts runs the query of a change, and stores its rows.
func (s *statement) writeParts(c *change, inspect func(*exec.Execution) error) ([]written, error) {
	if s.changeOnSpark(c) {
		return s.addFromSpark(c)
	}
	plan, err := s.plan(c.query)
	if err != nil {
		return nil, err
	}
	execution := s.launch(plan, inspect != nil)
	defer execution.Close()
	tables := s.tx.catalogOf(c.table.Name.Schema)
	outputs, err := eachPartition(execution, func(task *lineage.Task, rows partitionRows) (written, error) {
		return c.write(tables, task.Memory(), rows)
	})
	if err == nil && inspect != nil {
		err = inspect(execution)
	}
	return outputs, err
}

// written is what one task wrote, and how many rows the statement affected in it.
type written struct {
	parts []*catalog.Part
	rows  int64
}

// partitionRows computes one partition of a result.
type partitionRows = func(vector.Emit) error

func (c *change) write(tables *catalog.Transaction, account *memory.Account, rows partitionRows) (output written, err error) {
	writer := tables.NewWriter(c.table.Definition, account)
	defer writer.Close()
	var scratch []int32
	err = rows(func(batch *vector.Batch) error {
		affected := batch.Count()
		if c.rewrite != nil {
			batch, affected = c.rewrite.survivors(batch, &scratch)
		}
		output.rows += int64(affected)
		return writer.Write(batch)
	})
	if err == nil {
		output.parts, err = writer.Finish()
	}
	return output, err
}

// eachPartition runs sink on all partitions in parallel. It returns, in
// partition order, what the attempt that succeeded returned for each.
func eachPartition[T any](execution *exec.Execution, sink func(*lineage.Task, partitionRows) (T, error)) ([]T, error) {
	var mu sync.Mutex
	byPartition := map[int]T{}
	err := execution.EachPartition(func(task *lineage.Task, rows partitionRows) error {
		output, err := sink(task, rows)
		if err == nil {
			mu.Lock()
			defer mu.Unlock()
			byPartition[task.Partition] = output
		}
		return err
	})
	var outputs []T
	for _, partition := range slices.Sorted(maps.Keys(byPartition)) {
		outputs = append(outputs, byPartition[partition])
	}
	return outputs, err
}

func (s *statement) truncate(node *ast.Truncate) (*Result, error) {
	for _, name := range node.Tables {
		table, err := s.target(name)
		if err != nil {
			return nil, err
		}
		s.tx.catalogOf(table.Name.Schema).Truncate(table)
	}
	return done("TRUNCATE TABLE"), nil
}
