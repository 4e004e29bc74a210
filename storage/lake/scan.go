package lake

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/prune"
)

const (
	// Up to maxPlannedFiles are opened while planning, so that tasks can share their row groups evenly.
	maxPlannedFiles = 256
	// Of more, each task opens its own, so many at a time.
	windowFiles = 64
)

// Scan implements [storage.Table].
func (t *Table) Scan(request storage.ScanRequest) (storage.Scan, error) {
	files, err := t.Files(t.Context, t.testOf(&request))
	if err != nil {
		return nil, err
	}
	if len(files) > maxPlannedFiles || slices.ContainsFunc(files, func(f File) bool { return f.Equalities() != nil }) {
		return &windowed{t, request, share(files, request.Partitions)}, nil
	}
	opened, err := t.open(storage.Read{Context: t.Context}, files)
	if err != nil {
		return nil, err
	}
	return opened.Scan(request)
}

func (t *Table) testOf(request *storage.ScanRequest) Test {
	indexes, filtered := map[*expr.Column]int{}, map[int]bool{}
	for _, c := range request.Columns {
		indexes[c.Column] = c.Index
	}
	for _, c := range expr.Columns(expr.Conjoin(request.Filters)) {
		filtered[indexes[c]] = indexes[c] < len(t.Source.Columns)
	}
	return func(bounds Bounds) bool {
		known, hasConstants := map[int]prune.Bounds{}, false
		for index, isOwn := range filtered {
			if isOwn {
				known[index] = bounds(index)
				_, isConstant := constantOf(known[index], t.columns[index].Type)
				hasConstants = hasConstants || isConstant
			}
		}
		rows := prune.Rows(func(c *expr.Column) *prune.Bounds { return new(known[indexes[c]]) })
		matches := func(filter expr.Expr) bool { return rows.Judge(filter)&prune.True == 0 }
		if slices.ContainsFunc(request.Filters, matches) {
			return false
		}
		return !hasConstants || !request.Excludes(func(index int) (types.Value, bool) {
			return constantOf(known[index], t.columns[index].Type)
		})
	}
}

// constantOf returns the value of every row, if bounds leave only one.
func constantOf(b prune.Bounds, t types.Type) (types.Value, bool) {
	if b.OnlyNulls {
		return types.Null, true
	}
	return b.Min, b.HasRange && b.NoNulls && b.Min == b.Max && !t.IsFloat()
}

// open makes a table of some files, without their deleted rows.
func (t *Table) open(read storage.Read, files []File) (storage.Table, error) {
	opened := make([]format.File, len(files))
	for i, f := range files {
		var err error
		opened[i] = FileOf(t.Store, f.Object())
		if opened[i].Known, err = f.Known(); err != nil {
			return nil, err
		}
		if t.Number != nil {
			opened[i].Number = t.Number(f)
		}
	}
	err := objstore.Each(read.Context, len(files), format.AreRemote(opened),
		func(ctx context.Context, i int) (err error) {
			opened[i].Deleted, err = files[i].Deleted(ctx, t.Store)
			return err
		})
	if err == nil {
		err = t.applyEqualities(read, files, opened)
	}
	if err != nil {
		return nil, err
	}
	table, err := openFiles(read.Context, t.Source.Name, opened, t.Source.Columns, t.Number != nil)
	switch {
	case err != nil:
		return nil, err
	case t.NeedsIDs && !table.HaveIDs():
		return nil, sqlerr.New(sqlerr.DataCorrupted,
			"a file of table %s has no IDs to find its columns by", t.Source.Name)
	case t.parts != nil:
		return table.WithParts(t.parts), nil
	}
	return table, nil
}

// share cuts files into at most n runs of about equal size. There is always one.
func share(files []File, n int) (runs [][]File) {
	var total, taken int64
	for _, f := range files {
		total += f.Object().Size
	}
	first := 0
	for i, f := range files {
		if taken += f.Object().Size; len(runs) < n-1 && i < len(files)-1 && taken >= total/int64(n)*int64(len(runs)+1) {
			runs, first = append(runs, files[first:i+1]), i+1
		}
	}
	return append(runs, files[first:])
}

// windowed is a scan whose tasks open the files.
type windowed struct {
	table   *Table
	request storage.ScanRequest
	runs    [][]File
}

func (w *windowed) Partitions() int { return len(w.runs) }

func (w *windowed) Read(read storage.Read, emit vector.Emit) error {
	files := slices.DeleteFunc(slices.Clone(w.runs[read.Partition]), func(f File) bool { return w.isRuledOut(f, read) })
	request := w.request
	request.Partitions, request.Env, read.Partition = 1, read.Env, 0
	for window := range slices.Chunk(files, windowFiles) {
		opened, err := w.table.open(read, window)
		var scan storage.Scan
		if err == nil {
			scan, err = opened.Scan(request)
		}
		if err == nil {
			err = scan.Read(read, emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *windowed) isRuledOut(f File, read storage.Read) bool {
	return slices.ContainsFunc(w.request.Columns, func(c storage.ScanColumn) bool {
		return c.Index < len(w.table.Source.Columns) &&
			slices.ContainsFunc(read.KeyFilters, func(keys storage.KeyFilter) bool {
				return keys.Column == c.Column && !new(f.Bounds(c.Index)).MayHold(c.Column.Of, keys.Keys)
			})
	})
}
