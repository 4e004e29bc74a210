package catalog

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog/folder"
	"github.com/stagecut/stagecut/storage/prune"
)

// Part is some rows of a table, all of one bucket. It is written once and never changed.
type Part struct {
	rows   int64
	bucket int
	// file has only its size for a part in memory.
	file      folder.File
	checksums folder.Checksums

	// A part in memory has these.
	fields   []string
	batches  []*vector.Batch
	summary  *Summary
	reserved *memory.Reservation
	// ranges has, if the table was sorted when the part was written, each batch's bounds on the leading field.
	leading string
	ranges  []prune.Bounds

	// The committed versions from born up to, but without, died have the part. Both are 0 at first.
	born, died uint64
	// move says where compaction has put the rows, for the transactions that still see them here.
	move atomic.Pointer[move]
}

// Segment is a part as one state of a table has it.
type Segment struct {
	*Part
	// deleted is nil if no row is. It never changes, and never has all rows.
	deleted *roaring.Bitmap
}

func (s Segment) live() int64 {
	if s.deleted == nil {
		return s.rows
	}
	return s.rows - int64(s.deleted.GetCardinality())
}

func (s Segment) liveRows() *roaring.Bitmap {
	return roaring.Flip(cmp.Or(s.deleted, roaring.New()), 0, uint64(s.rows))
}

func countRows(segments []Segment) (rows int64) {
	for _, segment := range segments {
		rows += segment.live()
	}
	return rows
}

func whole(parts []*Part) []Segment {
	segments := make([]Segment, len(parts))
	for i, part := range parts {
		segments[i].Part = part
	}
	return segments
}

// byPart returns the segments of a relation, which may be nil.
func (r *Relation) byPart() map[*Part]Segment {
	if r == nil {
		return nil
	}
	segments := make(map[*Part]Segment, len(r.Segments))
	for _, segment := range r.Segments {
		segments[segment.Part] = segment
	}
	return segments
}

// segmentsSince returns those whose parts an earlier state of the table lacks. That may be nil.
func (r *Relation) segmentsSince(before *Relation) []Segment {
	old := before.byPart()
	return slices.DeleteFunc(slices.Clone(r.Segments), func(s Segment) bool { return old[s.Part].Part != nil })
}

// replace returns segments with added in the place of the first that is removed.
func replace(segments, removed, added []Segment) []Segment {
	gone := (&Relation{Segments: removed}).byPart()
	isGone := func(s Segment) bool { return gone[s.Part].Part != nil }
	at := slices.IndexFunc(segments, isGone)
	return slices.Insert(slices.DeleteFunc(slices.Clone(segments), isGone), at, added...)
}

// medium is where a store keeps its parts: in memory or on disk.
type medium interface {
	// create starts a part, whose bucket is set. The part must be freed even if create fails.
	create(table *Definition, part *Part, working *memory.Account) (partWriter, error)
	// open makes a table of segments. It may have the further column [storage.RowID].
	open(table *Definition, segments []Segment, hasRowID bool) (storage.Table, error)
	free(part *Part)
	// save makes a step outlast the process. If it fails, the state before it still does.
	save(step step) error
	close(last *State, lastID uint64) error
}

// step leads from one committed state to the next.
type step struct {
	before, after *State
	lastID        uint64
	// moved are sequences whose counters may have.
	moved []uint64
}

// partWriter fills one part.
type partWriter interface {
	write(batch *vector.Batch) error
	// full reports whether the part is large enough.
	full() bool
	// finish completes the part, and abandon gives it up. Exactly one is called.
	finish() error
	abandon()
}
