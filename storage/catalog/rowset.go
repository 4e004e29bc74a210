package catalog

import (
	"cmp"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/storage"
)

// rowSet is some rows of a table, by part. Its bitmaps are replaced and never changed, so sets may share them.
type rowSet map[*Part]*roaring.Bitmap

func (s rowSet) add(part *Part, rows *roaring.Bitmap) {
	switch {
	case rows.IsEmpty():
	case s[part] == nil:
		s[part] = rows
	default:
		s[part] = roaring.Or(s[part], rows)
	}
}

func (s rowSet) count() (rows int64) {
	for _, bitmap := range s {
		rows += int64(bitmap.GetCardinality())
	}
	return rows
}

func (s rowSet) intersects(other rowSet) bool {
	for part, rows := range s {
		if other[part] != nil && rows.Intersects(other[part]) {
			return true
		}
	}
	return false
}

// rowIDs gathers the rows that values of [storage.RowID] name.
type rowIDs struct {
	table  *Relation
	bySlot map[int]*roaring.Bitmap
	run    []uint32
}

func splitRowID(id int64) (segment int, row uint32) {
	return int(id >> storage.RowIDBits), uint32(id)
}

func (r *rowIDs) add(ids []int64, rows []int32) {
	if r.bySlot == nil {
		r.bySlot = map[int]*roaring.Bitmap{}
	}
	for len(rows) > 0 {
		slot, _ := splitRowID(ids[rows[0]])
		for r.run = r.run[:0]; len(rows) > 0 && int(ids[rows[0]]>>storage.RowIDBits) == slot; rows = rows[1:] {
			r.run = append(r.run, uint32(ids[rows[0]]))
		}
		if r.bySlot[slot] == nil {
			r.bySlot[slot] = roaring.New()
		}
		r.bySlot[slot].AddMany(r.run)
	}
}

// into adds the rows to a set, after which r must not be added to.
func (r *rowIDs) into(set rowSet) rowSet {
	for slot, rows := range r.bySlot {
		set.add(r.table.Segments[slot].Part, rows)
	}
	return set
}

// lostBy returns the rows of r that a later state of the table, whose parts have not been compacted, lacks.
func (r *Relation) lostBy(after *Relation) rowSet {
	lost, kept := rowSet{}, after.byPart()
	for _, was := range r.Segments {
		switch now := kept[was.Part]; {
		case now.Part == nil:
			lost.add(was.Part, was.liveRows())
		case now.deleted != was.deleted:
			lost.add(was.Part, roaring.AndNot(now.deleted, cmp.Or(was.deleted, roaring.New())))
		}
	}
	return lost
}

// has reports whether none of some rows has been deleted.
func (r *Relation) has(rows rowSet) bool {
	segments := r.byPart()
	for part, bitmap := range rows {
		if s := segments[part]; s.Part == nil || s.deleted != nil && s.deleted.Intersects(bitmap) {
			return false
		}
	}
	return true
}

// withoutRows returns segments less some rows.
func withoutRows(segments []Segment, rows rowSet) (kept []Segment) {
	for _, s := range segments {
		if deleted := rows[s.Part]; deleted != nil {
			s.deleted = roaring.Or(deleted, cmp.Or(s.deleted, roaring.New()))
			s.deleted.RunOptimize()
		}
		if s.live() > 0 {
			kept = append(kept, s)
		}
	}
	return kept
}

// onlyRows returns segments that have no other rows than some.
func onlyRows(segments []Segment, rows rowSet) (kept []Segment) {
	for _, s := range segments {
		if rows[s.Part] != nil {
			kept = append(kept, Segment{s.Part, roaring.Flip(rows[s.Part], 0, uint64(s.rows))})
		}
	}
	return kept
}

// move says that a part's rows, but for those that were deleted then, now lie in order in other parts, after so many
// more.
type move struct {
	to      []*Part
	after   int64
	deleted *roaring.Bitmap
}

// follow adds to a set the new places of some rows. It reports false if one had been deleted.
func (m *move) follow(rows *roaring.Bitmap, into rowSet) (areAll bool) {
	kept := roaring.AndNot(rows, m.deleted)
	parts, first, moved := m.to, int64(0), roaring.New()
	gaps, skipped := m.deleted.Iterator(), int64(0)
	for each := kept.Iterator(); each.HasNext(); {
		row := each.Next()
		for ; gaps.HasNext() && gaps.PeekNext() < row; gaps.Next() {
			skipped++
		}
		place := m.after + int64(row) - skipped
		for place >= first+parts[0].rows {
			into.add(parts[0], moved)
			parts, first, moved = parts[1:], first+parts[0].rows, roaring.New()
		}
		moved.Add(uint32(place - first))
	}
	into.add(parts[0], moved)
	return kept.GetCardinality() == rows.GetCardinality()
}

// latest returns where the rows are after every compaction so far, and whether none had been deleted before one.
func (s rowSet) latest() (_ rowSet, areAll bool) {
	for areAll = true; ; {
		next, haveMoved := rowSet{}, false
		for part, rows := range s {
			if m := part.move.Load(); m != nil {
				haveMoved, areAll = true, m.follow(rows, next) && areAll
			} else {
				next.add(part, rows)
			}
		}
		if s = next; !haveMoved {
			return s, areAll
		}
	}
}

// back returns the rows of a part that have since become some of a set in the latest parts.
func (s rowSet) back(part *Part) *roaring.Bitmap {
	m := part.move.Load()
	if m == nil {
		return cmp.Or(s[part], roaring.New())
	}
	rows, live, first := roaring.New(), Segment{part, m.deleted}.liveRows(), -m.after
	for _, to := range m.to {
		for each := s.back(to).Iterator(); each.HasNext(); {
			if rank := first + int64(each.Next()); rank >= 0 && rank < int64(live.GetCardinality()) {
				row, _ := live.Select(uint32(rank)) // The rank is within the set.
				rows.Add(row)
			}
		}
		first += to.rows
	}
	return rows
}
