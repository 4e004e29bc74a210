package exchange

import (
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
)

// Size measures some blocks.
type Size struct{ Rows, Bytes int64 }

// Plus returns the sum of two sizes.
func (s Size) Plus(other Size) Size { return Size{s.Rows + other.Rows, s.Bytes + other.Bytes} }

// Codec moves blocks to disk and back.
type Codec[B any] interface {
	// Held returns the memory that a block takes, spare room included.
	Held(B) int64
	Write(*spill.File, B) (spill.Extent, error)
	Read(spill.Extent) (B, error)
}

// Block is a block in memory, or its place on disk. [Store.Load] gives its value.
type Block[B any] struct {
	value  B
	extent *spill.Extent
	output *Output[B]
}

// Output is the blocks of one map task, by bucket. It is private to that task
// until [Store.Publish].
type Output[B any] struct {
	// Spilled counts the bytes that went to disk.
	Spilled int64
	// Unrepeatable says that computing the output again may not give the same blocks.
	Unrepeatable bool

	store     *Store[B]
	buckets   [][]Block[B]
	sizes     []Size
	reserved  *memory.Reservation
	published bool
}

// NewOutput returns an empty output whose bytes count in account under the name holder.
func (s *Store[B]) NewOutput(account *memory.Account, holder string) *Output[B] {
	return &Output[B]{
		store: s, buckets: make([][]Block[B], s.buckets), sizes: make([]Size, s.buckets),
		reserved: account.Reserve(holder),
	}
}

// Add appends a block to a bucket and takes ownership of it. If memory is short and the store has a Codec, it goes to
// disk.
func (o *Output[B]) Add(bucket int, value B, size Size) error {
	block := Block[B]{value: value, output: o}
	if codec := o.store.Codec; codec == nil {
		if err := o.reserved.Grow(size.Bytes); err != nil {
			return err
		}
	} else if !o.reserved.TryStore(codec.Held(value)) {
		extent, err := codec.Write(&o.store.file, value)
		if err != nil {
			return err
		}
		block, o.Spilled = Block[B]{extent: &extent, output: o}, o.Spilled+extent.Bytes
	}
	o.buckets[bucket] = append(o.buckets[bucket], block)
	o.sizes[bucket] = o.sizes[bucket].Plus(size)
	return nil
}

// Size returns the total of all buckets.
func (o *Output[B]) Size() Size {
	var total Size
	for _, size := range o.sizes {
		total = total.Plus(size)
	}
	return total
}

// Discard gives the output's memory back, unless a store has taken it over.
func (o *Output[B]) Discard() {
	if !o.published {
		o.reserved.Release()
	}
}
