package listing

import (
	"slices"

	"github.com/stagecut/stagecut/storage/format"
)

// Stash keeps bytes in the scratch file. It may be called by many at once.
func (d *Draft) Stash(data []byte) (format.Extent, error) {
	size := int64(len(data))
	extent := format.Extent{Offset: d.scratchSize.Add(size) - size, Size: len(data)}
	_, err := d.scratch.WriteAt(data, extent.Offset)
	return extent, d.failure(err)
}

// Fetch returns what was stashed, in buffer if that is large enough.
func (d *Draft) Fetch(buffer []byte, extent format.Extent) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], extent.Size)[:extent.Size]
	_, err := d.scratch.ReadAt(buffer, extent.Offset)
	return buffer, d.failure(err)
}
