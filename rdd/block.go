package rdd

import (
	"bytes"
	encoding "encoding/binary"
	"fmt"
	"reflect"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// A block is cut at blockBytes, or sooner if a task's open blocks would pass this part of the memory limit.
const (
	blockBytes      = 32 << 10
	leastBlockBytes = 1 << 10
)

// block is a run of encoded values. Its size is exact, and the collector has nothing in it to scan.
type block struct {
	data []byte
	rows int
	last int // where the last value begins
}

func (b block) size() exchange.Size {
	return exchange.Size{Rows: int64(b.rows), Bytes: int64(len(b.data))}
}

// blockCodec implements [exchange.Codec]. On disk a block's two numbers follow its data.
type blockCodec struct{}

func (blockCodec) Held(b block) int64 { return int64(cap(b.data)) }

func (blockCodec) Write(file *spill.File, b block) (spill.Extent, error) {
	return file.Append(encoding.NativeEndian.AppendUint64(encoding.NativeEndian.AppendUint64(b.data, uint64(b.rows)),
		uint64(b.last)))
}

func (blockCodec) Read(extent spill.Extent) (block, error) {
	data := make([]byte, extent.Bytes)
	if err := extent.ReadInto(data); err != nil {
		return block{}, err
	}
	end := len(data) - 16
	return block{data: data[:end], rows: int(encoding.NativeEndian.Uint64(data[end:])),
		last: int(encoding.NativeEndian.Uint64(data[end+8:]))}, nil
}

func codecFor[T any](c *Context) (codec.Codec[T], error) {
	compiled, err := codec.For[T](c.codecs)
	if err != nil {
		err = fmt.Errorf("cannot encode %v: %w; supply a codec with RegisterCodec", reflect.TypeFor[T](), err)
	}
	return compiled, err
}

// blockWriter encodes one task's values into blocks for some buckets.
type blockWriter[T any] struct {
	codec codec.Codec[T]
	open  []block // by bucket
	full  int     // bytes
	send  func(bucket int, b block) error
	// value is the next to be written. Codecs take its address, which would put a parameter on the heap.
	value T
}

func newBlockWriter[T any](
	task *lineage.Task, c codec.Codec[T], buckets int, send func(int, block) error,
) *blockWriter[T] {
	w := &blockWriter[T]{codec: c, open: make([]block, buckets), full: blockBytes, send: send}
	if limit := task.Memory().Limit(); limit > 0 {
		w.full = int(max(min(memory.OpenBlocks.Of(limit)/int64(buckets), blockBytes), leastBlockBytes))
	}
	return w
}

func shuffleWriter[T any](
	task *lineage.Task, c codec.Codec[T], buckets int, out *exchange.Output[block],
) *blockWriter[T] {
	return newBlockWriter(task, c, buckets, func(bucket int, b block) error { return out.Add(bucket, b, b.size()) })
}

// write adds w.value to a bucket.
func (w *blockWriter[T]) write(bucket int) (err error) {
	b := &w.open[bucket]
	b.rows++
	b.last = len(b.data)
	if b.data, err = w.codec.Append(b.data, &w.value); err != nil || len(b.data) < w.full {
		return err
	}
	return w.cut(bucket)
}

// cut ends a bucket's open block.
func (w *blockWriter[T]) cut(bucket int) error {
	b := w.open[bucket]
	if b.rows == 0 {
		return nil
	}
	w.open[bucket] = block{data: b.data[:0]}
	b.data = bytes.Clone(b.data)
	return w.send(bucket, b)
}

// copy writes what compute gives for a partition, each value to the bucket that place chooses, and ends all blocks.
func (w *blockWriter[T]) copy(task *lineage.Task, compute lineage.Compute[T], partition int, place func(*T) int) error {
	err := compute(task, partition, func(value T) error {
		w.value = value
		return w.write(place(&w.value))
	})
	for bucket := 0; err == nil && bucket < len(w.open); bucket++ {
		err = w.cut(bucket)
	}
	return err
}

func firstBucket[T any](*T) int { return 0 }

// blockReader returns a function that emits a block's values.
func blockReader[T any](task *lineage.Task, c codec.Codec[T], emit func(T) error) func(block) error {
	var value T
	return func(b block) (err error) {
		for row := range b.rows {
			if row%checkpointEvery == checkpointEvery-1 {
				if err = task.Checkpoint(); err != nil {
					return err
				}
			}
			if b.data, err = c.Decode(b.data, &value); err != nil {
				return err
			}
			if err = emit(value); err != nil {
				return err
			}
		}
		return nil
	}
}
