package parquet

import (
	"cmp"
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/prune"
)

// maxBloomValues is the longest list that is looked up in a Bloom filter, at one read for each value.
const maxBloomValues = 32

// maxLookupGroups is how many row groups are looked up while planning. More are worth the tasks.
const maxLookupGroups = 1024

// rowRange is a row group's rows from first up to end.
type rowRange struct{ first, end int64 }

func isLookup(filter expr.Expr) bool {
	compare, isCompare := filter.(*expr.Compare)
	list, isList := filter.(*expr.In)
	return isCompare && compare.Op == expr.Eq || isList && len(list.Values) <= maxBloomValues
}

// lookUp drops the pieces of a stored table that Bloom filters refute, so that finding a key takes one task.
func (s *scan) lookUp(pieces []piece) []piece {
	hasFilter := func(p piece) bool {
		return slices.ContainsFunc(p.file.footer.Groups[p.group].Chunks, func(c meta.Chunk) bool { return c.Bloom > 0 })
	}
	if s.table.options.Hot == nil || len(pieces) < 2 || len(pieces) > maxLookupGroups ||
		!slices.ContainsFunc(s.Filters, isLookup) || !hasFilter(pieces[0]) {
		return pieces
	}
	t := s.newTask(storage.Read{Context: context.Background(), Env: s.Env, Memory: memory.NewAccount(0)}, nil)
	defer t.closeFile()
	return slices.DeleteFunc(pieces, func(p piece) bool {
		t.chain.start(p)
		return t.openFile(p.file) == nil && t.isRefuted(&p.file.footer.Groups[p.group]) // A task reports any error.
	})
}

// Extent implements [storage.Pruned].
func (s *scan) Extent(ctx context.Context) (extent storage.Extent) {
	for _, file := range s.table.files {
		extent.Of, extent.FooterBytes = extent.Of+file.footer.Rows, extent.FooterBytes+int64(file.footer.size)
	}
	t := s.newTask(storage.Read{Context: ctx, Env: s.Env, Memory: memory.NewAccount(0)}, nil)
	defer t.closeFile()
	for i, p := range slices.Concat(s.partitions...) {
		spans := []rowRange{{p.first, p.end}}
		if len(s.Filters) > 0 && i < maxLookupGroups && !p.file.IsRemote && ctx.Err() == nil {
			if t.chain.start(p); t.openFile(p.file) == nil {
				spans = t.candidates(p)
			}
		}
		for _, span := range spans {
			extent.Rows += span.end - span.first
		}
	}
	return extent
}

// isRefuted reports whether a row group's Bloom filters show that no row passes the active filters.
func (t *task) isRefuted(group *meta.RowGroup) bool {
	return slices.ContainsFunc(t.chain.active, func(f *filter) bool {
		if !f.isKeys() {
			return slices.ContainsFunc(f.conditions, func(i int) bool { return t.bloomRefutes(group, t.Filters[i]) })
		}
		values := f.keys.Values()
		if low, high, known := f.keys.Range(); known && low == high {
			values = []types.Value{low}
		}
		return values != nil && t.lacks(group, f.columns[0], values...)
	})
}

// candidates returns the parts of a piece that its page indexes do not rule out.
func (t *task) candidates(p piece) []rowRange {
	group := &p.file.footer.Groups[p.group]
	var gaps []rowRange
	for _, f := range t.chain.active {
		if len(f.inputs) != 1 {
			continue
		}
		if flat, ok := f.inputs[0].reader.(*column.Flat); ok {
			for _, page := range flat.PageBounds(p.file.footer.Footer, group) {
				if t.boundsRefute(f, &page.Bounds) {
					gaps = append(gaps, rowRange{page.First, page.End})
				}
			}
		}
	}
	slices.SortFunc(gaps, func(a, b rowRange) int { return cmp.Compare(a.first, b.first) })
	var spans []rowRange
	next := p.first
	for _, gap := range append(gaps, rowRange{p.end, p.end}) {
		if end := min(gap.first, p.end); next < end {
			spans = append(spans, rowRange{next, end})
		}
		next = max(next, gap.end)
	}
	return spans
}

// boundsRefute reports whether a filter on one column passes no value within some bounds.
func (t *task) boundsRefute(f *filter, bounds *prune.Bounds) bool {
	if f.isKeys() {
		return !bounds.MayHold(f.columns[0].Of, f.keys)
	}
	rows := prune.Rows(func(*expr.Column) *prune.Bounds { return bounds })
	return slices.ContainsFunc(f.conditions, func(i int) bool { return rows.Judge(t.Filters[i])&prune.True == 0 })
}

// bloomRefutes reports whether Bloom filters show that a condition is true for no row.
func (t *task) bloomRefutes(group *meta.RowGroup, condition expr.Expr) bool {
	switch e := condition.(type) {
	case *expr.And:
		return slices.ContainsFunc(e.Terms, func(term expr.Expr) bool { return t.bloomRefutes(group, term) })
	case *expr.Or:
		return !slices.ContainsFunc(e.Terms, func(term expr.Expr) bool { return !t.bloomRefutes(group, term) })
	case *expr.In:
		return len(e.Values) <= maxBloomValues && t.lacks(group, e.Arg, e.Values...)
	case *expr.Compare:
		if constant, ok := e.Right.(*expr.Constant); ok {
			return e.Op == expr.Eq && t.lacks(group, e.Left, constant.Value)
		}
		constant, ok := e.Left.(*expr.Constant)
		return ok && e.Op == expr.Eq && t.lacks(group, e.Right, constant.Value)
	}
	return false
}

func (t *task) lacks(group *meta.RowGroup, operand expr.Expr, values ...types.Value) bool {
	c, ok := operand.(*expr.Column)
	if !ok {
		return false
	}
	flat, ok := t.inputs[t.slots[c]].reader.(*column.Flat)
	return ok && flat.Lacks(group, values)
}
