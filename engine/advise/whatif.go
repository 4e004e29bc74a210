package advise

import (
	"cmp"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
)

// whatIf is what a plan assumes.
type whatIf struct {
	changes []change
	// broadcastThreshold replaces the session's, unless it is 0.
	broadcastThreshold int64
}

// change is another way to store a table.
type change struct {
	table *assumed
	// bucketBy and sortBy are columns by index, of which those past the table's own are the stored ones.
	bucketBy, sortBy []int
	buckets          int
	stored           []storedColumn
	// distinct has fresh counts of values, by column.
	distinct map[int]float64
}

// plan optimizes and plans the query under a what-if.
func (a *advisor) plan(w whatIf) (*planned, error) {
	query, settings := a.Bound, a.Settings
	settings.BroadcastThreshold = cmp.Or(w.broadcastThreshold, settings.BroadcastThreshold)
	query.Root = logical.RewriteAll(query.Root, func(n logical.Node) logical.Node {
		if original, ok := n.(*logical.Scan); ok {
			return a.assume(*original, w.changes)
		}
		return n
	})
	query, err := a.Optimize(query)
	if err != nil {
		return nil, err
	}
	physical, err := exec.NewPlan(query, settings, a.Binder.Env)
	if err != nil {
		return nil, err
	}
	return newPlanned(physical.Tree()), nil
}

// try is plan for a what-if that may be given up.
func (a *advisor) try(w whatIf) (*planned, bool) {
	a.Binder.Env.Poll()
	if a.whatIfs++; a.whatIfs > mostWhatIfs {
		return nil, false
	}
	p, err := a.plan(w)
	return p, err == nil
}

func (a *advisor) assume(s logical.Scan, changes []change) *logical.Scan {
	t := &assumed{Table: s.Table, whole: s.Table, advisor: a}
	t.origin, t.isAdvisable = a.Origins[s.Table]
	if at := slices.IndexFunc(changes, func(c change) bool { return c.table.is(t) }); at >= 0 {
		t.change = changes[at]
	}
	for _, column := range t.change.stored {
		s.Generated = append(slices.Clip(s.Generated), column.Generated)
	}
	s.Table = t
	return &s
}

// assumed is a table as a what-if has it. It can be planned over, but not read.
type assumed struct {
	// Table may have more columns than whole, for parts of nested ones.
	storage.Table
	whole       storage.Table
	origin      resolve.Origin
	isAdvisable bool
	change      change
	advisor     *advisor
}

// is reports whether both are the same table, which may be advised on.
func (t *assumed) is(other *assumed) bool {
	return t.isAdvisable && other.isAdvisable && t.origin == other.origin
}

func (t *assumed) Columns() []storage.Column {
	columns := slices.Clip(t.Table.Columns())
	for _, column := range t.change.stored {
		columns = append(columns, column.Column)
	}
	return columns
}

func (t *assumed) Statistics() storage.Statistics {
	statistics := t.Table.Statistics()
	if t.change.stored == nil && t.change.distinct == nil {
		return statistics
	}
	columns := make([]storage.ColumnStatistics, len(t.Columns()))
	copy(columns, statistics.Columns)
	for index, distinct := range t.change.distinct {
		columns[index].Distinct, columns[index].Counted = distinct, nil
	}
	for _, column := range t.change.stored {
		columns[column.Index].Distinct = column.distinct
	}
	statistics.Columns = columns
	return statistics
}

func (t *assumed) Bucketing() (columns []int, buckets int) {
	if bucketed, ok := t.Table.(storage.Bucketed); ok && t.change.buckets == 0 {
		return bucketed.Bucketing()
	}
	return t.change.bucketBy, t.change.buckets
}

// WithParts implements [storage.Nested].
func (t *assumed) WithParts(parts []storage.Part) storage.Table {
	wider := *t
	if t.change.stored != nil {
		return nil
	}
	if wider.Table = storage.WithParts(t.Table, parts); wider.Table == nil {
		return nil
	}
	return &wider
}

func (t *assumed) Scan(request storage.ScanRequest) (storage.Scan, error) {
	s := &assumedScan{table: t, request: request}
	s.extent = sync.OnceValue(s.measure)
	return s, nil
}

// bytes is about what writing the table again takes.
func (t *assumed) bytes() float64 {
	if t.origin.Relation != nil {
		return float64(t.origin.Relation.Bytes())
	}
	return t.Statistics().Rows * t.rowBytes(logical.WholeTable(t.whole).Root.(*logical.Scan).Read)
}

func (t *assumed) rowBytes(read []storage.ScanColumn) (bytes float64) {
	widths := t.Statistics().Widths
	for _, column := range read {
		if bytes += float64(plan.RowBytes([]types.Type{column.Column.Of})); column.Index < len(widths) {
			bytes += beyondView(widths[column.Index])
		}
	}
	return bytes
}

type assumedScan struct {
	table   *assumed
	request storage.ScanRequest
	// extent is what the real table would read. It must not be asked of a changed one.
	extent func() storage.Extent
}

func scanOf(n *plan.Node) *assumedScan { return n.Op.(*scan.Scan).Source.(*assumedScan) }

func (s *assumedScan) Partitions() int {
	if _, buckets := s.table.Bucketing(); s.request.ByBucket {
		return buckets
	}
	return max(min(s.request.Partitions, int(s.table.Statistics().Rows)/s.request.BatchRows), 1)
}

func (s *assumedScan) Read(storage.Read, vector.Emit) error {
	return sqlerr.New(sqlerr.InternalError, "a plan that was made for advice cannot run")
}

func (s *assumedScan) measure() storage.Extent {
	if s.table.isAdvisable {
		if actual, err := s.table.Table.Scan(s.request); err == nil {
			if pruned, ok := actual.(storage.Pruned); ok {
				return pruned.Extent(s.table.advisor.Context)
			}
		}
	}
	rows := int64(s.table.Statistics().Rows)
	return storage.Extent{Rows: rows, Of: rows}
}

func (s *assumedScan) bytes() float64 {
	return float64(s.extent().Rows) * s.table.rowBytes(s.request.Columns)
}

// reads returns the scan's columns that some expressions use.
func (s *assumedScan) reads(list ...expr.Expr) []storage.ScanColumn {
	used := expr.Columns(list...)
	return slices.DeleteFunc(slices.Clone(s.request.Columns), func(read storage.ScanColumn) bool {
		return !slices.Contains(used, read.Column)
	})
}

// probe gives some columns of the rows of a real table that pass filters. It reports whether it could.
func (a *advisor) probe(s *logical.Scan, output []*expr.Column, take vector.Emit) bool {
	if a.Probe == nil {
		return false
	}
	rows, err := a.Probe(logical.Query{Root: s, Output: output, Names: make([]string, len(output))})
	if err != nil {
		return false
	}
	defer rows.Close()
	return vector.Drain(rows, take) == nil
}
