package exchange

import "github.com/stagecut/stagecut/internal/memory"

// Size measures some blocks.
type Size struct{ Rows, Bytes int64 }

// Plus returns the sum of two sizes.
func (s Size) Plus(other Size) Size { return Size{s.Rows + other.Rows, s.Bytes + other.Bytes} }

// Output is the blocks of one map task, by bucket. It is private to that task
// until [Store.Publish].
//
// Blocks enter only by Add and leave only by each, so those two alone know
// that a block is kept in memory.
type Output[B any] struct {
	buckets   [][]B
	sizes     []Size
	reserved  *memory.Reservation
	published bool
}

// NewOutput returns an empty output whose bytes count in account under the name holder.
func NewOutput[B any](buckets int, account *memory.Account, holder string) *Output[B] {
	return &Output[B]{
		buckets:  make([][]B, buckets),
		sizes:    make([]Size, buckets),
		reserved: account.Reserve(holder),
	}
}

// Add appends a block to a bucket and takes ownership of it.
func (o *Output[B]) Add(bucket int, block B, size Size) error {
	if err := o.reserved.Grow(size.Bytes); err != nil {
		return err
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

func (o *Output[B]) each(bucket int, visit func(B) error) error {
	for _, block := range o.buckets[bucket] {
		if err := visit(block); err != nil {
			return err
		}
	}
	return nil
}
