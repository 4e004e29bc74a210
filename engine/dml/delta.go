package dml

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/export"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/listing"
	"github.com/stagecut/stagecut/storage/scratch"
)

// deltaSink is the [storage.Sink] of a Delta table. Its rows are as [bind.Write] says. A file that loses rows is
// removed, and a further plan writes the rest of it anew, so that any reader can follow.
type deltaSink struct {
	names    *resolve.Resolver
	target   *resolve.DeltaTarget
	write    *bind.Write
	returned *scratch.Table

	files   *export.Delta
	results storage.Written[deltaResult]
	added   []delta.Written
	// deleted has the positions of rows, by the number of their file.
	deleted map[int]*roaring.Bitmap
}

// deltaResult is one task's share.
type deltaResult struct {
	rows, deletions int64
	deleted         map[int]*roaring.Bitmap
}

func (r *Runner) newDeltaSink(target *resolve.DeltaTarget, write *bind.Write, returned *scratch.Table) *deltaSink {
	return &deltaSink{
		names: r.Names, target: target, write: write, returned: returned, deleted: map[int]*roaring.Bitmap{},
	}
}

func (s *deltaSink) String() string {
	return verb(s.write.Command) + "Delta table " + s.write.Target.Name
}

func (s *deltaSink) Bucketing() (columns []int, buckets int) { return nil, 0 }

func (s *deltaSink) Open() (err error) {
	s.files, err = export.NewDelta(s.names.Context, s.names.Folder(), s.target.Into, s.target.Options)
	return err
}

func (s *deltaSink) Close() {
	if s.files != nil {
		s.files.Close()
	}
}

func (s *deltaSink) Write(write storage.Write, rows vector.Rows) error {
	result := deltaResult{deleted: map[int]*roaring.Bitmap{}}
	var returned *scratch.Filler
	if s.returned != nil {
		returned = s.returned.Fill(write.Partition)
	}
	err := s.files.Write(write, func(emit vector.Emit) error {
		return rows(func(batch *vector.Batch) error { return s.divide(batch, &result, returned, emit) })
	})
	if err == nil && returned != nil {
		returned.Finish()
	}
	if err == nil {
		s.results.Set(write.Partition, result)
	}
	return err
}

// divide notes the old rows of a batch, keeps the columns of RETURNING, and emits the new rows.
func (s *deltaSink) divide(batch *vector.Batch, result *deltaResult, returned *scratch.Filler, emit vector.Emit) error {
	w, hasRows := s.write, s.write.Inserts || s.write.Updates
	width := len(w.Target.Columns) * vector.Count(hasRows)
	values, rest := &vector.Batch{Columns: batch.Columns[:width], Len: batch.Len, Sel: batch.Sel}, batch.Columns[width:]
	if result.rows += int64(batch.Count()); w.Updates || w.Deletes {
		result.delete(rest[0], batch.Rows())
		rest = rest[1:]
	}
	if hasRows && w.Deletes {
		stays := rest[0].Bools()
		values.Sel, rest = slices.DeleteFunc(slices.Clone(batch.Rows()), func(row int32) bool { return !stays[row] }),
			rest[1:]
	}
	if returned != nil {
		if err := returned.Add(&vector.Batch{Columns: rest, Len: batch.Len, Sel: batch.Sel}); err != nil {
			return err
		}
	}
	if !hasRows || values.Count() == 0 {
		return nil
	}
	return emit(values)
}

func (r *deltaResult) delete(ids *vector.Vector, rows []int32) {
	for _, row := range rows {
		if ids.IsNull(int(row)) {
			continue
		}
		id := ids.Ints()[row]
		file := int(id >> storage.RowIDBits)
		if r.deletions++; r.deleted[file] == nil {
			r.deleted[file] = roaring.New()
		}
		r.deleted[file].Add(uint32(id))
	}
}

// Commit puts the files in the table's folder, where they count for nothing yet.
func (s *deltaSink) Commit(ctx context.Context) (rows int64, err error) {
	var repeats int64
	for _, result := range s.results.InOrder() {
		rows, repeats = rows+result.rows, repeats+result.deletions
		for file, positions := range result.deleted {
			s.deleted[file] = roaring.Or(positions, cmp.Or(s.deleted[file], roaring.New()))
		}
	}
	for _, positions := range s.deleted {
		repeats -= int64(positions.GetCardinality())
	}
	if repeats > 0 {
		return 0, rowTwice(s.write.Command)
	}
	var paths []string
	s.added, paths, _, err = s.files.Publish(ctx)
	s.names.Tx.Lake.Wrote(paths)
	return rows, err
}

// executeDelta runs a plan that writes a Delta table, and then that of the rows which stay.
func (r *Runner) executeDelta(plan Plan, sink *deltaSink) (rows int64, err error) {
	target, w := sink.target, sink.write
	if err := r.checkWritable(w.Command); err != nil && !target.CommitsAtOnce {
		return 0, err
	}
	if rows, err = r.Execute(plan); err != nil {
		return 0, err
	}
	step := delta.Step{Command: w.Command, From: target.Into, Added: sink.added, IsUpsert: w.IsUpsert}
	step.Removed = slices.Sorted(maps.Keys(sink.deleted))
	if len(step.Removed) > 0 || r.IsDry && (w.Updates || w.Deletes) {
		rest := lake.New(target.Rest(target.Source(r.Names.Context, w.Target.Name), sink.deleted))
		keeper := r.newDeltaSink(target, &bind.Write{
			Target: w.Target, Command: "INSERT", Ways: bind.Ways{Inserts: true},
		}, nil)
		if _, err := r.Execute(Plan{
			Query: logical.Into(keeper, logical.WholeTable(rest)), IsLocal: true,
			Purpose: "Then rewrite the files that lose rows",
		}); err != nil {
			return 0, err
		}
		step.Added = append(keeper.added, step.Added...)
	}
	if r.IsDry {
		return 0, nil
	}
	return rows, r.applyDelta(target, step)
}

func (r *Runner) applyDelta(target *resolve.DeltaTarget, step delta.Step) error {
	step.Reads = slices.Clip(target.Reads)
	if replaced := lake.Test(lake.All); target.Mode == listing.Overwrite || target.Mode == listing.OverwritePartitions {
		if target.Mode == listing.OverwritePartitions {
			replaced = target.Into.PartitionsOf(step.Added)
		}
		step.Command, step.Removed, step.Reads = "OVERWRITE", target.Into.Passing(replaced),
			append(step.Reads, replaced)
	}
	tx := &r.Names.Tx.Lake
	earlier := tx.Changes[target.Root]
	change, err := cmp.Or(earlier, target.Begin()).With(step)
	switch {
	case err != nil:
	case target.CommitsAtOnce && earlier == nil:
		err = tx.CommitOne(r.Names.Context, r.Names.Folder(), change)
	default:
		tx.Put(change)
	}
	return err
}
