package export

import (
	"context"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/listing"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	// deltaFileBytes bounds what changing one row rewrites.
	deltaFileBytes = 128 << 20
	// deltaSuffix marks our data files, which lie in a new table's folder before its log does.
	deltaSuffix = "-delta"
)

// Delta writes data files for a Delta table. They count for nothing until a commit names them. The caller must close
// it.
type Delta struct {
	*Export
	snapshot *delta.Snapshot
}

// NewDelta starts files for a snapshot, which may not be committed yet.
func NewDelta(
	ctx context.Context, folder *listing.Folder, snapshot *delta.Snapshot, options format.WriteOptions,
) (*Delta, error) {
	columns, ids := snapshot.Layout()
	split, err := NewSplit(columns, snapshot.Partitions())
	if err != nil {
		return nil, err
	}
	split.Suffix, split.MaxBytes, options.FieldIDs = UniqueSuffix()+deltaSuffix, deltaFileBytes, ids
	encoding, err := parquet.Format.NewEncoding(split.Stored(), options)
	if err != nil {
		return nil, err
	}
	draft, err := folder.NewFolder(ctx, snapshot.Root, listing.Placing{Mode: listing.ForDelta})
	if err != nil {
		return nil, err
	}
	e, err := New(draft, encoding, split)
	return &Delta{e, snapshot}, err
}

// CheckVacant refuses to start a table in a folder that has other data files, which its log would hide.
func CheckVacant(ctx context.Context, table *listing.DeltaTable) error {
	entries, err := table.Store.List(ctx, table.Root, objstore.Listing{IsBrief: true})
	matches := func(o objstore.Object) bool { return strings.Contains(o.Path, delta.LogFolder) }
	if slices.ContainsFunc(entries.Objects, matches) {
		return err // Another writer has just started it.
	}
	for _, object := range entries.Objects {
		if builtin.OfPath(object.Path) != nil && !strings.HasSuffix(object.Path, deltaSuffix+".parquet") {
			return sqlerr.New(sqlerr.DuplicateFile, "folder %q has data files, and is not a Delta table", table.Root).
				WithHint("Write to a new folder.")
		}
	}
	return err
}

// Write is the work of one task. Its rows have the table's columns.
func (d *Delta) Write(write storage.Write, rows vector.Rows) error {
	return d.Export.Write(write, func(emit vector.Emit) error {
		return rows(func(batch *vector.Batch) error {
			if err := d.snapshot.CheckValues(batch); err != nil {
				return err
			}
			return emit(batch)
		})
	})
}

// Publish puts the files in the table's folder. It returns their entries, their paths and their number of rows.
func (d *Delta) Publish(ctx context.Context) (added []delta.Written, paths []string, rows int64, err error) {
	if rows, _, err = d.Finish(ctx); err != nil {
		return nil, nil, 0, err
	}
	for _, file := range d.Files() {
		data, err := d.draft.Read(ctx, file.Name)
		if err != nil {
			return nil, nil, 0, err
		}
		written, err := d.snapshot.Describe(ctx, file.Name, file.Keys, data)
		if data.Close(); err != nil {
			return nil, nil, 0, err
		}
		added, paths = append(added, written), append(paths, objstore.Join(d.snapshot.Root, file.Name))
	}
	return added, paths, rows, d.draft.Publish(ctx)
}

// Close removes what has not been published.
func (d *Delta) Close() { d.draft.Close() }
