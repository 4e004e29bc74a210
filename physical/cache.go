package physical

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/physical/rowwise"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/storage"
)

// Cached is a table whose decoded batches are kept, as a persisted RDD, from the first time that they are read.
type Cached struct {
	storage.Table
	rdd *plan.RDD
}

// Cache returns one state of a table, cached. It reads nothing yet.
func Cache(table storage.Table, settings Settings, env *function.Env) (*Cached, error) {
	whole := &logical.Scan{Table: table}
	for i, column := range table.Columns() {
		whole.Read = append(whole.Read, storage.ScanColumn{Index: i, Column: expr.NewColumn(column.Name, column.Type)})
	}
	p, err := NewPlan(logical.Query{Root: whole, Output: whole.Columns()}, settings, env)
	if err != nil {
		return nil, err
	}
	rdd := lineage.Persist("Cache", p.Lineage(nil), func(batch *vector.Batch) (*vector.Batch, int64) {
		kept := batch.Clone()
		return kept, kept.Size()
	})
	return &Cached{Table: table, rdd: rdd}, nil
}

// Free drops the batches.
func (c *Cached) Free() { c.rdd.Cache.Free() }

// Bucketing implements storage.Bucketed.
func (c *Cached) Bucketing() (columns []int, buckets int) {
	if table, ok := c.Table.(storage.Bucketed); ok {
		return table.Bucketing()
	}
	return nil, 0
}

type cachedScan struct {
	plan.Anywhere
	name      string
	rdd       *plan.RDD
	positions []int
	buckets   plan.Distribution
}

func (t *translator) cachedScan(n *logical.Scan, table *Cached, output []*expr.Column) *plan.Node {
	op := &cachedScan{name: scanName(n), rdd: table.rdd, buckets: buckets(n, output)}
	for _, read := range n.Read {
		op.positions = append(op.positions, read.Index)
	}
	node := &plan.Node{Op: op, Columns: n.Columns(), Rows: table.Statistics().Rows}
	if len(n.Filters) == 0 {
		return node
	}
	return t.node(n, &rowwise.Filter{Conditions: n.Filters}, output, node)
}

func (c *cachedScan) Describe(n *plan.Node) string {
	return "CachedScan " + c.name + " [" + expr.List(n.Columns) + "]"
}

func (c *cachedScan) Gives(*plan.Node) plan.Distribution { return c.buckets }

func (c *cachedScan) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	dependencies := []lineage.Dependency{lineage.OneToOne{Of: c.rdd.Node}}
	return l.NewRDD(n, c.rdd.Partitions, dependencies, func(task *plan.Task, emit vector.Emit) error {
		picker := plan.NewPicker(c.positions)
		return c.rdd.Compute(task.Task, task.Index, func(batch *vector.Batch) error {
			return emit(picker.Pick(batch, batch.Sel))
		})
	})
}
