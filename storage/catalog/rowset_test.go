package catalog

import (
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

// A part is compacted after three rows of another, into two parts. The second of them is then compacted too.
func TestRowsAreFollowedThroughCompactions(t *testing.T) {
	old, first, second, last := &Part{rows: 8}, &Part{rows: 5}, &Part{rows: 4}, &Part{rows: 13}
	old.move.Store(&move{to: []*Part{first, second}, after: 3, deleted: roaring.BitmapOf(0, 4)})
	second.move.Store(&move{to: []*Part{last}, after: 10, deleted: roaring.BitmapOf(1)})
	for row, want := range map[uint32]rowSet{
		0: {}, 1: {first: roaring.BitmapOf(3)}, 2: {first: roaring.BitmapOf(4)}, 3: {last: roaring.BitmapOf(10)},
		4: {}, 5: {}, 6: {last: roaring.BitmapOf(11)}, 7: {last: roaring.BitmapOf(12)},
	} {
		got, isThere := rowSet{old: roaring.BitmapOf(row)}.latest()
		if isThere != (len(want) > 0) || got.count() != want.count() || isThere && !got.intersects(want) {
			t.Errorf("row %d went to %v, want %v", row, got, want)
		}
		if back := want.back(old); isThere && !back.Equals(roaring.BitmapOf(row)) {
			t.Errorf("row %d came back as %v", row, back)
		}
	}
}
