package exchange

import (
	"errors"
	"slices"
	"sync"
)

// ErrMissing reports a read of map output that the store does not hold.
var ErrMissing = errors.New("shuffle output is missing")

// Span is a rectangle of a shuffle's grid. Each range excludes its end.
type Span struct {
	FromMap, ToMap       int
	FromBucket, ToBucket int
}

// Ledger is the part of a [Store] that does not depend on its block type.
type Ledger interface {
	// All spans the whole grid.
	All() Span
	// Bucket spans one bucket of every map partition.
	Bucket(bucket int) Span
	// Size totals what was published in a span, including output lost since.
	Size(Span) Size
	// Missing lists, in order, the map partitions whose output is not held.
	Missing() []int
	// Drop loses the output of one map partition. Readers that have begun may finish.
	Drop(mapPartition int)
	// Free releases all output and returns the store to its first state.
	Free()
}

// Store holds the published outputs of one shuffle. It is safe for concurrent use.
type Store[B any] struct {
	maps, buckets int

	mu      sync.Mutex
	outputs []*Output[B] // by map partition; nil if not held
	sizes   [][]Size     // by map partition and bucket; nil if never published
}

// NewStore returns an empty grid.
func NewStore[B any](maps, buckets int) *Store[B] {
	return &Store[B]{maps: maps, buckets: buckets, outputs: make([]*Output[B], maps), sizes: make([][]Size, maps)}
}

// Publish makes all of a map task's output visible at once, and reports whether
// it replaces output that was lost. If two jobs race, the first output stays.
func (s *Store[B]) Publish(mapPartition int, output *Output[B]) (replaced bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outputs[mapPartition] != nil {
		return false
	}
	output.published = true
	replaced = s.sizes[mapPartition] != nil
	s.outputs[mapPartition], s.sizes[mapPartition] = output, output.sizes
	return replaced
}

// Read visits a span's blocks bucket by bucket, within a bucket map by map, and
// within those as they were added. If any are missing it visits none and
// returns [ErrMissing].
func (s *Store[B]) Read(span Span, visit func(B) error) error {
	s.mu.Lock()
	outputs := slices.Clone(s.outputs[span.FromMap:span.ToMap])
	s.mu.Unlock()
	if slices.Contains(outputs, nil) {
		return ErrMissing
	}
	for bucket := span.FromBucket; bucket < span.ToBucket; bucket++ {
		for _, output := range outputs {
			if err := output.each(bucket, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// All implements [Ledger].
func (s *Store[B]) All() Span { return Span{ToMap: s.maps, ToBucket: s.buckets} }

// Bucket implements [Ledger].
func (s *Store[B]) Bucket(bucket int) Span {
	return Span{ToMap: s.maps, FromBucket: bucket, ToBucket: bucket + 1}
}

// Size implements [Ledger].
func (s *Store[B]) Size(span Span) Size {
	s.mu.Lock()
	defer s.mu.Unlock()
	var total Size
	for _, sizes := range s.sizes[span.FromMap:span.ToMap] {
		if sizes == nil {
			continue
		}
		for _, size := range sizes[span.FromBucket:span.ToBucket] {
			total = total.Plus(size)
		}
	}
	return total
}

// Missing implements [Ledger].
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

// Drop implements [Ledger].
func (s *Store[B]) Drop(mapPartition int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drop(mapPartition)
}

// Free implements [Ledger].
func (s *Store[B]) Free() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for mapPartition := range s.outputs {
		s.drop(mapPartition)
	}
	clear(s.sizes)
}

func (s *Store[B]) drop(mapPartition int) {
	if output := s.outputs[mapPartition]; output != nil {
		output.reserved.Release()
		s.outputs[mapPartition] = nil
	}
}
