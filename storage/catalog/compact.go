package catalog

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

const (
	// compactAt is how many small parts are merged at once.
	compactAt = 8
	// Unless VACUUM asks, at most this much of a table is merged at a time.
	maxMergedRows  = 256 << 10
	maxMergedBytes = 64 << 20
)

// policy picks, from the segments of one bucket, the runs that are each to become one.
type policy func(segments []Segment) [][]Segment

// routine merges small parts at the end, and rewrites any that is half deleted. Either costs no more, over time,
// than the writes that led to it.
func routine(segments []Segment) (runs [][]Segment) {
	if tail := smallTail(segments); len(tail) >= compactAt {
		runs, segments = append(runs, tail), segments[:len(segments)-len(tail)]
	}
	for i, segment := range segments {
		if segment.live() <= segment.rows/2 && segment.rows > vector.BatchRows {
			runs = append(runs, segments[i:i+1])
		}
	}
	return runs
}

// smallTail returns the last segments, for as long as each is no larger than all after it.
// A row's part thus doubles whenever it is rewritten, as a binary counter carries:
// n small inserts leave O(log n) parts, and each row is rewritten O(log n) times.
func smallTail(segments []Segment) []Segment {
	var rows, bytes int64
	for i, segment := range slices.Backward(segments) {
		outweighs := rows > 0 && segment.live() > rows
		rows, bytes = rows+segment.live(), bytes+segment.file.Bytes
		if outweighs || rows > maxMergedRows || bytes > maxMergedBytes {
			return segments[i+1:]
		}
	}
	return segments
}

// thorough leaves no deleted row, and no two neighbours that would fit one part.
func thorough(segments []Segment) (runs [][]Segment) {
	for len(segments) > 0 {
		n, rows, bytes := 1, segments[0].live(), segments[0].file.Bytes
		for ; n < len(segments); n++ {
			if rows, bytes = rows+segments[n].live(), bytes+segments[n].file.Bytes; rows > maxMemoryPartRows ||
				bytes > maxFileBytes {
				break
			}
		}
		if n > 1 || segments[0].deleted != nil {
			runs = append(runs, segments[:n])
		}
		segments = segments[n:]
	}
	return runs
}

func (p policy) runs(table *Definition, segments []Segment) (runs [][]Segment) {
	buckets := map[int][]Segment{}
	for _, segment := range segments {
		buckets[segment.bucket] = append(buckets[segment.bucket], segment)
	}
	for bucket := range max(table.Buckets, 1) {
		runs = append(runs, p(buckets[bucket])...)
	}
	return runs
}

// CompactOwn merges the small parts that the transaction itself has written to a table.
func (t *Transaction) CompactOwn(ctx context.Context, id uint64) error {
	table := t.View().ByID(id)
	first := len(table.Segments)
	for first > 0 && t.owns(table.Segments[first-1].Part) {
		first--
	}
	if len(table.Segments)-first < compactAt {
		return nil
	}
	for _, run := range policy(routine).runs(table.Definition, table.Segments[first:]) {
		merged, err := t.rewrite(ctx, table.Definition, run)
		if err != nil {
			return err
		}
		table = table.withSegments(replace(table.Segments, run, whole(merged)))
	}
	t.Put(table)
	return nil
}

// Vacuum compacts a table thoroughly, as it is committed. That is no part of the transaction.
func (t *Transaction) Vacuum(ctx context.Context, id uint64) error {
	s := t.store
	if err := s.compacting.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.compacting.Release(1)
	return s.compact(ctx, id, thorough)
}

// tidy compacts tables that a commit has changed, unless somebody else is at it. A failure, as for want of room, is
// left for a later commit to try again.
func (s *Store) tidy(ctx context.Context, tables []*Relation) {
	for _, table := range tables {
		if policy(routine).runs(table.Definition, table.Segments) != nil && s.compacting.TryAcquire(1) {
			_ = s.compact(ctx, table.ID, routine)
			s.compacting.Release(1)
		}
	}
}

// compact rewrites parts with no lock held, and then commits each in the place of the old ones. It never conflicts:
// rows that others delete meanwhile, or later from an older snapshot, are followed to their new places.
func (s *Store) compact(ctx context.Context, id uint64, choose policy) error {
	t := s.Begin()
	defer t.End()
	table := t.View().ByID(id)
	if table == nil {
		return nil
	}
	for _, run := range choose.runs(table.Definition, table.Segments) {
		merged, err := t.rewrite(ctx, table.Definition, run)
		if err == nil {
			err = t.install(id, run, merged)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// install commits parts that hold the rows of a run.
func (t *Transaction) install(id uint64, run []Segment, merged []*Part) error {
	s := t.store
	s.committing.Lock()
	defer s.committing.Unlock()
	table := s.current.ByID(id)
	now := table.byPart()
	if !slices.ContainsFunc(run, func(old Segment) bool { return now[old.Part].Part != nil }) {
		return nil
	}
	lost, deleted := (&Relation{Segments: run}).lostBy(table), rowSet{}
	moves := make([]*move, len(run))
	var after int64
	for i, old := range run {
		moves[i], after = &move{to: merged, after: after, deleted: cmp.Or(old.deleted, roaring.New())}, after+old.live()
		if lost[old.Part] != nil {
			moves[i].follow(lost[old.Part], deleted)
		}
	}
	table = table.withSegments(replace(table.Segments, run, withoutRows(whole(merged), deleted)))
	if err := t.publish(s.current.with(table)); err != nil {
		return err
	}
	for i, old := range run {
		old.move.Store(moves[i])
	}
	return nil
}

// rewrite copies the rows of segments, in order, to as few new parts as will hold them.
func (t *Transaction) rewrite(ctx context.Context, table *Definition, segments []Segment) (_ []*Part, err error) {
	defer sqlerr.Catch(&err)
	source, err := t.store.medium.open(table, segments, false)
	if err != nil {
		return nil, err
	}
	request := storage.ScanRequest{
		Env: &function.Env{Locale: types.Locale{Zone: time.UTC}}, Partitions: 1, BatchRows: vector.BatchRows,
	}
	for i, column := range table.Columns {
		read := expr.NewColumn(column.Name, column.Type)
		request.Columns, request.Output = append(request.Columns, storage.ScanColumn{Index: i, Column: read}),
			append(request.Output, read)
	}
	scan, err := source.Scan(request)
	if err != nil {
		return nil, err
	}
	writer := t.NewWriter(table, t.store.account)
	defer writer.Close()
	for partition := range scan.Partitions() {
		read := storage.Read{Context: ctx, Partition: partition, Env: request.Env, Memory: t.store.account}
		if err := scan.Read(read, writer.Write); err != nil {
			return nil, err
		}
	}
	return writer.Finish()
}
