package function

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// MaxValueBytes is the size of the largest string, array or JSON value.
const MaxValueBytes = 1<<30 - 1

// CheckSize refuses a value of more than [MaxValueBytes].
func CheckSize(bytes int64) error {
	if bytes > MaxValueBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "requested length too large").
			WithDetail("A value holds at most 1 GB.")
	}
	return nil
}

const (
	// maxBatchBytes stops values that are each within the limit from exhausting memory together.
	maxBatchBytes = 2 << 30
	// unreservedBytes is what a builder may hold without asking, as any batch does.
	unreservedBytes = 1 << 20
)

// shortBufferError is the size that a builder's buffer must have for a row to be built.
type shortBufferError int64

func (shortBufferError) Error() string { return "a value does not fit its buffer" }

// CheckRoom is for a function of [Builder.Fill] that is about to add more to dst than its arguments
// hold. If it returns this error, it is called again once the memory has been found.
func CheckRoom(dst []byte, more int64) error {
	size := int64(len(dst)) + more
	if size <= max(int64(cap(dst)), unreservedBytes) {
		return nil
	}
	if err := CheckSize(size); err != nil {
		return err
	}
	return shortBufferError(size)
}

// Builder fills string vectors through one reused buffer, within the memory limit of its Env.
type Builder struct {
	Env *Env

	meter  Meter
	buffer []byte
	// charged is what the allocator has been told of the buffer.
	charged int64
}

// Fill sets each row of out to what build appends for that row of args. Build may return [ErrNull].
func (b *Builder) Fill(out *vector.Vector, args []*vector.Vector, build func([]byte, int) ([]byte, error)) error {
	var total int64
	b.meter.Env = b.Env
	b.meter.Begin(args...)
	for row := range out.Len {
		b.meter.Row(row)
		built, err := build(b.buffer[:0], row)
		if err != nil {
			built, err = b.buildAgain(build, row, total, err)
		}
		if err == nil {
			if b.buffer, total = built, total+int64(len(built)); total > unreservedBytes {
				b.meter.Spend(len(built))
				err = b.reserve(int64(len(built)), total)
			}
		}
		if err == nil {
			setBytes(out, row, types.Borrow(built))
		} else if err = settle(out, row, err); err != nil {
			return err
		}
	}
	return nil
}

// buildAgain grows the buffer for as long as a row fails for want of room.
func (b *Builder) buildAgain(
	build func([]byte, int) ([]byte, error), row int, results int64, err error,
) (built []byte, _ error) {
	for {
		short, ok := errors.AsType[shortBufferError](err)
		if !ok {
			return built, err
		}
		size := max(int64(short), min(2*int64(cap(b.buffer)), MaxValueBytes))
		if err := b.reserve(size, results); err != nil {
			return nil, err
		}
		b.buffer = make([]byte, size)
		built, err = build(b.buffer[:0], row)
	}
}

// reserve finds the memory for a value in the buffer, and checks the size of a batch's results so far.
func (b *Builder) reserve(value, results int64) error {
	if err := CheckSize(value); err != nil {
		return err
	}
	if results > maxBatchBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a function's results for one batch of rows exceed 2 GB")
	}
	if size := max(value, int64(cap(b.buffer))); size > b.charged {
		b.Env.Allocator().Charge(size - b.charged)
		b.charged = size
	}
	return nil
}
