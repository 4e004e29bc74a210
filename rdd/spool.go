package rdd

import (
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/rdd/internal/codec"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// spool is values in a task's spill file.
type spool[T any] struct {
	codec   codec.Codec[T]
	extents []spill.Extent
	rows    int64
}

// setAside writes a partition of source to some spools, each value to the one that place chooses.
func setAside[T any](
	task *lineage.Task, c codec.Codec[T], source lineage.Compute[T], partition, n int, place func(*T) int,
) ([]spool[T], error) {
	spools := make([]spool[T], n)
	w := newBlockWriter(task, c, n, func(i int, b block) error {
		extent, err := blockCodec{}.Write(&task.Spill, b)
		spools[i] = spool[T]{c, append(spools[i].extents, extent), spools[i].rows + int64(b.rows)}
		task.Counters.SpillBytes += extent.Bytes
		return err
	})
	return spools, w.copy(task, source, partition, place)
}

// compute implements [lineage.Compute].
func (s spool[T]) compute(task *lineage.Task, _ int, emit func(T) error) error {
	for c := (&cursor[T]{spool: s}); ; {
		if ok, err := c.next(task); !ok {
			return err
		}
		if err := emit(c.value); err != nil {
			return err
		}
	}
}

// cursor reads a spool a value at a time.
type cursor[T any] struct {
	spool[T]
	rest  block
	value T
}

// next reads a value, and reports whether there was one. If the file is damaged the task is run again.
func (c *cursor[T]) next(task *lineage.Task) (ok bool, err error) {
	if c.rest.rows == 0 {
		if len(c.extents) == 0 {
			return false, nil
		}
		if c.rest, err = (blockCodec{}).Read(c.extents[0]); err != nil {
			return false, &lineage.TransientError{Err: err}
		}
		c.extents = c.extents[1:]
	}
	if c.rest.rows--; c.rest.rows%checkpointEvery == 0 {
		if err := task.Checkpoint(); err != nil {
			return false, err
		}
	}
	c.rest.data, err = c.codec.Decode(c.rest.data, &c.value)
	return err == nil, err
}
