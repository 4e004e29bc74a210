package memory

import "math"

// Share is a part of the memory limit. Every size that follows from the limit is named here, so that they
// can be weighed against each other. The scheduler's own thresholds are in fragment/pressure.go.
type Share float64

// What the arbiter goes by.
const (
	// overdraft is how far the limit may be passed while memory is on its way back from other jobs.
	overdraft Share = 1. / 2
	// keptForBuffers is not offered to holders that can spill, so that scans and writers find room.
	keptForBuffers Share = 1. / 8
	// spillFloor is what such a holder may have anyway, so that it spills in pieces of some size.
	spillFloor Share = 1. / 128
	// keptFromCaches must stay free for anything more to be cached.
	keptFromCaches Share = 1. / 4
	// lease is what an allocator takes at a time.
	lease Share = 1. / 2048
)

// The most that some things may take.
const (
	// HotData is the decoded columns of stored tables.
	HotData Share = 1. / 3
	// RemoteData is the bytes that have been fetched from object stores.
	RemoteData Share = 1. / 4
	// Broadcast is the rows of one broadcast. Its hash table is several times that.
	Broadcast Share = 1. / 32
	// ResultBuffer is how far a query's tasks may run ahead of its client.
	ResultBuffer Share = 1. / 32
	// Scratch is the vectors in which one operator of one task computes its expressions.
	Scratch Share = 1. / 32
	// OpenBlocks is the shuffle blocks that one task of the Go API is filling.
	OpenBlocks Share = 1. / 64
	// Batch is one batch, of which every operator of every task holds one or two.
	Batch Share = 1. / 256
	// SpoolBlock is a block of spilled rows, of which a split fills sixteen at once.
	SpoolBlock Share = 1. / 1024
)

// Of returns the share of a limit in bytes. A limit of 0 is none, and then so is the share.
func (s Share) Of(limit int64) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return max(int64(float64(limit)*float64(s)), 1)
}
