package lake

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/storage"
)

// FuzzDeletionVector checks that a scan leaves out just the rows that an accepted vector lists.
func FuzzDeletionVector(f *testing.F) {
	runs, dense := roaring.BitmapOf(70000), roaring.New()
	runs.AddRange(10, 900)
	runs.RunOptimize()
	for row := range uint32(5000) {
		dense.Add(2 * row)
	}
	for _, rows := range []*roaring.Bitmap{roaring.BitmapOf(0, 3, 1<<17), runs, dense} {
		data, err := rows.ToBytes()
		if err != nil {
			f.Fatal(err)
		}
		const oneBitmap = "\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
		data = slices.Concat(binary.LittleEndian.AppendUint32(nil, vectorMagic), []byte(oneBitmap), data)
		f.Add(data)
		// In the dense one, these are eight rows more than it counts.
		f.Add(append(slices.Clone(data[:len(data)-1]), 0xff))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		const batch = 1024
		rows, err := ParseVector(data)
		if err != nil || rows.GetCardinality() > 1<<20 {
			return
		}
		inBatch, count := map[int64]int{}, uint64(0)
		for row := range roaring.Values(rows) {
			inBatch[int64(row)/batch]++
			count++
		}
		if count != rows.GetCardinality() {
			t.Fatalf("it lists %d rows, and counts %d", count, rows.GetCardinality())
		}
		var live storage.LiveRows
		for number, deleted := range inBatch {
			if left := len(live.Among(rows, number*batch, batch)); left != batch-deleted {
				t.Fatalf("batch %d has %d rows left, of which %d were deleted", number, left, deleted)
			}
		}
	})
}
