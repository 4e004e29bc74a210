package export

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// Part is what one task wrote.
type Part struct {
	rows   int64
	pieces map[*output][]piece
}

// buffers is the memory of a task, which the next task takes over.
type buffers struct {
	encoder encoder
	// waiting holds rows that have not been sorted into partitions.
	waiting *vector.Batch
}

type task struct {
	*Export
	*buffers
	checkpoint func() error
	reserved   *memory.Reservation
	part       *Part
}

// Write is the work of one task. It may be called by many at once. Checkpoint
// is called between batches, and fails if the task must stop.
func (e *Export) Write(account *memory.Account, checkpoint func() error, rows func(vector.Emit) error) (part *Part, err error) {
	t := &task{
		Export: e, buffers: e.idle.Get().(*buffers), checkpoint: checkpoint,
		reserved: account.Reserve("COPY's buffers"), part: &Part{pieces: map[*output][]piece{}},
	}
	defer t.reserved.Release()
	if len(e.split.keys) > 0 {
		err = t.writePartitioned(rows)
	} else {
		err = t.writeFile("", false, rows)
	}
	if err == nil {
		e.idle.Put(t.buffers)
	}
	return t.part, err
}

// writeFile adds rows to a file. Few says that there are too few to be worth a row group.
func (t *task) writeFile(name string, few bool, rows func(vector.Emit) error) error {
	o, err := t.output(name)
	if err != nil {
		return err
	}
	t.encoder.begin(o, few)
	err = rows(func(batch *vector.Batch) error {
		t.part.rows += int64(batch.Count())
		if err := t.encoder.write(batch); err != nil || t.reserve() {
			return err
		}
		// Memory is short, so a smaller piece will have to do.
		err := t.end(o)
		t.encoder = t.format.newEncoder()
		t.encoder.begin(o, few)
		t.reserve()
		return err
	})
	if err != nil {
		return err
	}
	return t.end(o)
}

func (t *task) end(o *output) error {
	written, err := t.encoder.end()
	t.part.pieces[o] = append(t.part.pieces[o], written...)
	return err
}

// reserve accounts for the buffers, and reports whether they fit with as much again left for the query.
func (t *task) reserve() bool {
	size := t.waiting.Size() + t.encoder.size()
	return size == t.reserved.Bytes() || t.reserved.Resize(2*size) == nil && t.reserved.Resize(size) == nil
}
