package export

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

// part is what one task wrote.
type part struct {
	rows int64
	// pieces give its rows their places in the files.
	pieces []func()
}

type task struct {
	*Export
	part
	checkpoint func() error
	reserved   *memory.Reservation
	// waiting holds rows that have not been sorted into partitions.
	waiting *vector.Batch
}

// Write is the work of one task. See [storage.Sink].
func (e *Export) Write(write storage.Write, rows vector.Rows) (err error) {
	t := &task{
		Export: e, checkpoint: write.Checkpoint, reserved: write.Memory.Reserve("COPY's buffers"),
		waiting: newBatch(e.split.columns),
	}
	defer t.reserved.Release()
	if e.split.isFolder() {
		err = t.writePartitioned(rows)
	} else {
		err = t.writeFile(nil, false, rows)
	}
	if err == nil {
		e.written.Set(write.Partition, new(t.part))
	}
	return err
}

// writeFile adds rows to a partition's file. IsFew says that there are too few to be worth a row group.
func (t *task) writeFile(keys []types.Value, isFew bool, rows vector.Rows) error {
	file, err := t.file(keys)
	if err != nil {
		return err
	}
	keep, err := file.writer.Encode(format.Turn{IsFew: isFew, Fits: t.fits}, func(emit vector.Emit) error {
		return rows(func(batch *vector.Batch) error {
			t.rows += int64(batch.Count())
			return emit(batch)
		})
	})
	t.pieces = append(t.pieces, keep)
	return err
}

// fits accounts for the waiting rows and an encoder, and reports whether as much again is left for the query.
func (t *task) fits(encoderBytes int64) bool {
	size := t.waiting.Size() + encoderBytes
	return size == t.reserved.Bytes() || t.reserved.Resize(2*size) == nil && t.reserved.Resize(size) == nil
}
