// Package scan holds the operators at the leaves of a plan, which read tables
// and literal rows. It is an engine part, not supported API.
package scan

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Scan reads a table. Its node's inputs, if it has any, are KeyFilters.
type Scan struct {
	plan.Anywhere
	// Name is the table's, with its alias.
	Name    string
	Request storage.ScanRequest
	// Either Source or Cache answers the request.
	Source storage.Scan
	Cache  *Cache
	// Buckets is how a bucketed table is partitioned.
	Buckets plan.Distribution
	// Distinct estimates a column's distinct values before the filters.
	Distinct func(*expr.Column) float64
}

// Describe implements plan.Operator.
func (s *Scan) Describe(n *plan.Node) string {
	text := fmt.Sprintf("Scan %s [%s]", s.Name, expr.List(n.Columns))
	if s.Cache != nil {
		text = "Cached" + text
	}
	if len(s.Request.Filters) > 0 {
		text += " where " + expr.Conjoin(s.Request.Filters).String()
	}
	return text
}

// Gives implements plan.Operator.
func (s *Scan) Gives(*plan.Node) plan.Distribution { return s.Buckets }

// Lower implements plan.Operator.
func (s *Scan) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	var dependencies []lineage.Dependency
	for _, filter := range n.Inputs {
		dependencies = append(dependencies, filter.Inputs[0].Op.(*shuffle.Exchange).Shuffle)
	}
	var partitions int
	if s.Cache == nil {
		partitions = s.Source.Partitions()
	} else {
		partitions, dependencies = s.Cache.Partitions, append(dependencies, lineage.OneToOne{Of: s.Cache.Node})
	}
	return l.NewRDD(n, partitions, dependencies, func(task *plan.Task, emit vector.Emit) error {
		var usage objstore.Usage
		defer func() {
			task.Counters.Requests += usage.Requests.Load()
			task.Counters.FetchedBytes += usage.Bytes.Load()
		}()
		ctx := objstore.WithTask(task.Context(), objstore.Task{Block: task.Block, Memory: task.Memory(), Usage: &usage})
		read := storage.Read{Context: ctx, Partition: task.Index, Env: task.Env, Memory: task.Memory()}
		for _, input := range n.Inputs {
			filter, source := input.Op.(*KeyFilter), input.Inputs[0]
			keys, err := source.Op.(*shuffle.Exchange).KeySet(task.Task, source, filter.Key)
			if err != nil {
				return err
			}
			if keys != nil && (!filter.NullSafe || !keys.SawNull()) {
				read.KeyFilters = append(read.KeyFilters,
					storage.KeyFilter{Column: filter.Column, Keys: filter.set(keys)})
			}
		}
		checked := func(batch *vector.Batch) error {
			if err := task.Checkpoint(); err != nil {
				return err
			}
			return emit(batch)
		}
		if s.Cache != nil {
			return readCache(s.Cache, &s.Request, read.KeyFilters, task, checked)
		}
		return s.Source.Read(read, checked)
	})
}
