package storage

import (
	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// LiveRows finds the rows that a deletion vector leaves. The zero value is ready.
type LiveRows struct{ offsets []int32 }

// Among returns the offsets of those of n rows from first on that are not deleted. They are valid until the next call.
// A nil vector deletes nothing.
func (l *LiveRows) Among(deleted *roaring.Bitmap, first int64, n int) []int32 {
	all := vector.Sequence(n)
	if deleted == nil {
		return all
	}
	switch CountDeleted(deleted, first, first+int64(n)) {
	case 0:
		return all
	case int64(n):
		return all[:0]
	}
	l.offsets = l.offsets[:0]
	gaps, next := deleted.Iterator(), int64(0)
	for gaps.AdvanceIfNeeded(uint32(first)); gaps.HasNext() && int64(gaps.PeekNext()) < first+int64(n); {
		gap := int64(gaps.Next()) - first
		l.offsets, next = append(l.offsets, all[next:gap]...), gap+1
	}
	l.offsets = append(l.offsets, all[next:]...)
	return l.offsets
}

// CountDeleted returns how many of the rows from first up to end a deletion vector has. It may be nil.
func CountDeleted(deleted *roaring.Bitmap, first, end int64) int64 {
	if deleted == nil {
		return 0
	}
	return int64(deleted.CardinalityInRange(uint64(first), uint64(end)))
}
