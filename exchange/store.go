package exchange

import (
	"errors"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/resource/spill"
)

// ErrMissing reports a read of map output that the store does not hold.
var ErrMissing = errors.New("shuffle output is missing")

// ErrUnrepeatable reports lost output that other tasks may have read, and that need not come out the same again.
var ErrUnrepeatable = errors.New(
	"lost shuffle output cannot be rebuilt, since spilling has changed the order of its rows")

// Region is a rectangle of a shuffle's grid. Each range excludes its end.
type Region struct {
	FromMap, ToMap       int
	FromBucket, ToBucket int
}

// Directory is the part of a [Store] that does not depend on its block type.
type Directory interface {
	// All spans the whole grid.
	All() Region
	// Bucket spans one bucket of every map partition.
	Bucket(bucket int) Region
	// Size totals what was published in a region, including output lost since.
	Size(Region) Size
	// Missing lists, in order, the map partitions whose output is not held.
	Missing() []int
	// Drop loses the output of one map partition. Readers that have begun may finish.
	Drop(mapPartition int)
	// Evict loses all output, and gives back its memory and its file.
	Evict()
	// Free releases all output and returns the store to its first state.
	Free()
}

// Store holds the published outputs of one shuffle. It is safe for concurrent use.
type Store[B any] struct {
	// Codec, if it is set before the first output is made, lets blocks spill.
	Codec Codec[B]

	maps, buckets int
	file          spill.File

	mu           sync.Mutex
	outputs      []*Output[B] // by map partition; nil if not held
	sizes        [][]Size     // by map partition and bucket; nil if never published
	unrepeatable []bool       // by map partition
}

// NewStore returns an empty grid.
func NewStore[B any](maps, buckets int) *Store[B] {
	return &Store[B]{
		maps: maps, buckets: buckets,
		outputs: make([]*Output[B], maps), sizes: make([][]Size, maps), unrepeatable: make([]bool, maps),
	}
}

// Publish makes all of a map task's output visible at once, and reports whether
// it replaces output that was lost. If two jobs race, the first output stays.
func (s *Store[B]) Publish(mapPartition int, output *Output[B]) (replaced bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outputs[mapPartition] != nil {
		return false, nil
	}
	replaced = s.sizes[mapPartition] != nil
	if replaced && (output.Unrepeatable || s.unrepeatable[mapPartition]) {
		return false, ErrUnrepeatable
	}
	output.published = true
	s.outputs[mapPartition], s.sizes[mapPartition], s.unrepeatable[mapPartition] = output, output.sizes,
		output.Unrepeatable
	return replaced, nil
}

// Blocks lists a region's blocks bucket by bucket, within a bucket map by map, and
// within those as they were added. If any are missing it returns [ErrMissing].
func (s *Store[B]) Blocks(region Region) ([]Block[B], error) {
	s.mu.Lock()
	outputs := slices.Clone(s.outputs[region.FromMap:region.ToMap])
	s.mu.Unlock()
	if slices.Contains(outputs, nil) {
		return nil, ErrMissing
	}
	var blocks []Block[B]
	for bucket := region.FromBucket; bucket < region.ToBucket; bucket++ {
		for _, output := range outputs {
			blocks = append(blocks, output.buckets[bucket]...)
		}
	}
	return blocks, nil
}

// Load returns a block's value. If that is damaged on disk, it drops the output that
// the block is part of, and returns [ErrMissing].
func (s *Store[B]) Load(block Block[B]) (B, error) {
	if block.extent == nil {
		return block.value, nil
	}
	value, err := s.Codec.Read(*block.extent)
	if !errors.Is(err, spill.ErrDamaged) {
		return value, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.outputs, block.output) {
		return value, ErrMissing
	}
	// The rest of the file is suspect too, and finding that out output by output would use up the reader's retries.
	for mapPartition, output := range s.outputs {
		if output == block.output || output != nil && output.Spilled > 0 && !output.Unrepeatable {
			s.drop(mapPartition)
		}
	}
	return value, ErrMissing
}

// Read loads and visits a region's [Store.Blocks].
func (s *Store[B]) Read(region Region, visit func(B) error) error {
	blocks, err := s.Blocks(region)
	for i := 0; err == nil && i < len(blocks); i++ {
		var value B
		if value, err = s.Load(blocks[i]); err == nil {
			err = visit(value)
		}
	}
	return err
}

// HasSpilled reports whether any block may be on disk.
func (s *Store[B]) HasSpilled() bool { return s.file.InUse() }

// All implements [Directory].
func (s *Store[B]) All() Region { return Region{ToMap: s.maps, ToBucket: s.buckets} }

// Bucket implements [Directory].
func (s *Store[B]) Bucket(bucket int) Region {
	return Region{ToMap: s.maps, FromBucket: bucket, ToBucket: bucket + 1}
}

// Size implements [Directory].
func (s *Store[B]) Size(region Region) Size {
	s.mu.Lock()
	defer s.mu.Unlock()
	var total Size
	for _, sizes := range s.sizes[region.FromMap:region.ToMap] {
		if sizes == nil {
			continue
		}
		for _, size := range sizes[region.FromBucket:region.ToBucket] {
			total = total.Plus(size)
		}
	}
	return total
}

// Missing implements [Directory].
func (s *Store[B]) Missing() []int {
	s.mu.Lock()
	defer s.mu.Unlock()
	var missing []int
	for mapPartition, output := range s.outputs {
		if output == nil {
			missing = append(missing, mapPartition)
		}
	}
	return missing
}

// Drop implements [Directory].
func (s *Store[B]) Drop(mapPartition int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(mapPartition)
}

// Evict implements [Directory].
func (s *Store[B]) Evict() {
	for mapPartition := range s.maps {
		s.Drop(mapPartition)
	}
	s.file.Close()
}

// Free implements [Directory].
func (s *Store[B]) Free() {
	s.Evict()
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.sizes)
}

func (s *Store[B]) drop(mapPartition int) {
	if output := s.outputs[mapPartition]; output != nil {
		output.reserved.Release()
		s.outputs[mapPartition] = nil
	}
}
