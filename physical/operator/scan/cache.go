package scan

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/prune"
)

// chunkRows is the size of the pieces in which a table is cached, each with its own dictionaries and bounds.
const chunkRows = 1 << 16

// keyTrialRows is the fewest rows by which a key filter is judged.
const keyTrialRows = 256

// Cache is a table's decoded rows, as a persisted RDD.
type Cache = lineage.RDD[*chunk]

type chunk struct {
	rows   *vector.Batch
	bounds []prune.Bounds
}

// NewCache returns a cache that keeps each partition of table once it has been read.
func NewCache(table *plan.RDD) *Cache {
	node := lineage.Node{
		Name: "Pack", Partitions: table.Partitions,
		Dependencies: []lineage.Dependency{lineage.OneToOne{Of: table.Node}},
	}
	packed := lineage.New(node, func(task *lineage.Task, partition int, emit func(*chunk) error) error {
		var rows *vector.Batch
		err := table.Compute(task, partition, func(batch *vector.Batch) error {
			if rows == nil {
				rows = vector.NewBatch(batch.Types())
			}
			if rows.Append(batch); rows.Len+batch.Len <= chunkRows {
				return nil
			}
			defer rows.Reset()
			return emit(pack(rows))
		})
		if err != nil || rows == nil || rows.Len == 0 {
			return err
		}
		return emit(pack(rows))
	})
	return lineage.Persist("Cache", packed, func(c *chunk) (*chunk, int64) { return c, c.rows.Size() })
}

// pack returns a retainable copy of rows.
func pack(rows *vector.Batch) *chunk {
	encoded, _ := hashtable.EncodeStrings(rows, hashtable.Serially) // Serially fails only if its work does.
	c := &chunk{rows: encoded, bounds: make([]prune.Bounds, len(rows.Columns))}
	for i, column := range encoded.Columns {
		if column.Dict == nil {
			encoded.Columns[i] = vector.New(column.Type)
			encoded.Columns[i].Append(column, nil)
		}
		if column.Layout() == types.Ints {
			c.bounds[i].Min, c.bounds[i].Max, c.bounds[i].HasRange = hashtable.RangeOf(column)
		}
	}
	return c
}

// cacheReader is one task's scan of a Cache.
type cacheReader struct {
	*storage.ScanRequest
	keyFilters []storage.KeyFilter
	predicate  *expr.Predicate
	emit       vector.Emit
	// slots gives each column's place in Columns, and so in window.
	slots map[*expr.Column]int

	// window is the rows being filtered, and slices the memory for that.
	window, slices *vector.Batch
	keys, flatKeys vector.Vector
	passed, spare  []int32
	// survivors are rows of the chunk that wait to fill a batch.
	survivors []int32
	out       *vector.Batch
}

func readCache(
	cache *Cache, request *storage.ScanRequest, filters []storage.KeyFilter, task *plan.Task, emit vector.Emit,
) error {
	r := &cacheReader{
		ScanRequest: request, keyFilters: filters, emit: emit,
		slots: map[*expr.Column]int{}, out: vector.NewBatch(expr.Types(request.Output)),
	}
	var columns []*expr.Column
	for slot, c := range request.Columns {
		columns, r.slots[c.Column] = append(columns, c.Column), slot
	}
	r.predicate = expr.NewPredicate(request.Filters, columns, task.Env)
	r.window, r.slices = vector.NewBatch(expr.Types(columns)), vector.NewBatch(expr.Types(columns))
	return cache.Compute(task.Task, task.Index, r.read)
}

func (r *cacheReader) mayMatch(c *chunk) bool {
	bounds := prune.Rows(func(column *expr.Column) *prune.Bounds { return &c.bounds[r.Columns[r.slots[column]].Index] })
	return !slices.ContainsFunc(r.Filters, func(filter expr.Expr) bool {
		return bounds.Judge(filter)&prune.True == 0
	}) &&
		!slices.ContainsFunc(r.keyFilters, func(filter storage.KeyFilter) bool {
			return !bounds(filter.Column).MayHold(filter.Column.Of, filter.Keys)
		})
}

func (r *cacheReader) read(c *chunk) error {
	if !r.mayMatch(c) {
		return nil
	}
	keyFilters := slices.Clone(r.keyFilters)
	whole := vector.Batch{Columns: make([]*vector.Vector, len(r.Output))}
	for first := 0; first < c.rows.Len; first += r.BatchRows {
		r.window.Len = min(r.BatchRows, c.rows.Len-first)
		for slot, column := range r.Columns {
			r.window.Columns[slot] = c.rows.Columns[column.Index].Slice(r.slices.Columns[slot], first, r.window.Len)
		}
		rows, err := r.predicate.Select(r.window)
		if err != nil {
			return err
		}
		rows, keyFilters = r.applyKeyFilters(rows, keyFilters)
		if len(r.survivors)+len(rows) > r.BatchRows {
			if err := r.flush(c); err != nil {
				return err
			}
		}
		if len(rows) < r.window.Len || len(r.survivors) > 0 {
			for _, row := range rows {
				r.survivors = append(r.survivors, int32(first)+row)
			}
			continue
		}
		for i, column := range r.Output {
			whole.Columns[i] = r.window.Columns[r.slots[column]]
		}
		whole.Len = r.window.Len
		if err := r.emit(&whole); err != nil {
			return err
		}
	}
	return r.flush(c)
}

// applyKeyFilters also returns the filters that removed enough to be tried on the chunk's next window.
func (r *cacheReader) applyKeyFilters(rows []int32, filters []storage.KeyFilter) ([]int32, []storage.KeyFilter) {
	useful := filters[:0]
	for _, filter := range filters {
		keys, offered := r.window.Columns[r.slots[filter.Column]], len(rows)
		if offered < keys.Len {
			r.keys.Type = keys.Type
			r.keys.Gather(keys, rows)
			keys = &r.keys
		}
		r.passed, r.spare = vector.Resize(r.spare, offered), r.passed
		passed := filter.Keys.Select(r.passed, keys.Flat(&r.flatKeys))
		for i, position := range passed {
			passed[i] = rows[position]
		}
		if rows = passed; offered < keyTrialRows || len(rows) < offered*4/5 {
			useful = append(useful, filter)
		}
	}
	return rows, useful
}

func (r *cacheReader) flush(c *chunk) error {
	if len(r.survivors) == 0 {
		return nil
	}
	for i, column := range r.Output {
		r.out.Columns[i].Gather(c.rows.Columns[r.Columns[r.slots[column]].Index], r.survivors)
	}
	r.out.Len, r.survivors = len(r.survivors), r.survivors[:0]
	return r.emit(r.out)
}
