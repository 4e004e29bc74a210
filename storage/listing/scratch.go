package listing

import "slices"

// Extent is where some bytes lie in a draft's scratch file, which is never published.
type Extent struct {
	offset int64
	size   int
}

// Stash keeps bytes in the scratch file. It may be called by many at once.
func (d *Draft) Stash(data []byte) (Extent, error) {
	size := int64(len(data))
	extent := Extent{offset: d.scratchSize.Add(size) - size, size: len(data)}
	_, err := d.scratch.WriteAt(data, extent.offset)
	return extent, d.failure(err)
}

// Fetch returns what was stashed, in buffer if that is large enough.
func (d *Draft) Fetch(buffer []byte, extent Extent) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], extent.size)[:extent.size]
	_, err := d.scratch.ReadAt(buffer, extent.offset)
	return buffer, d.failure(err)
}
