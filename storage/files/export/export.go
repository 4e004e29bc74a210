// Package export writes the rows of COPY TO: to a client, to one file, or to a folder
// of partitions. It is an engine part, not supported API.
//
// Each task encodes and compresses its own rows, and appends them as pieces wherever there
// is room. Only at the end are the pieces of the attempts that succeeded put in order: by a
// Parquet file's footer, or by copying text out of a scratch file. So no task waits for
// another, a retry repeats no rows, and each partition is one file.
package export

import (
	"cmp"
	"context"
	"io"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stagecut/stagecut/internal/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/storage/files"
	"github.com/stagecut/stagecut/storage/parquet/writer"
)

const (
	maxPartitions = 100_000
	// finishers is how many files are completed at once, which mostly means waiting for the disk.
	finishers = 8
)

// Export is the output of one COPY TO a path.
type Export struct {
	draft  *files.Draft
	format Format
	split  Split

	mu      sync.Mutex
	outputs map[string]*output
}

// output is one file. Its name is its path inside the draft.
type output struct {
	draft   *files.Draft
	name    string
	parquet *writer.File
	pieces  pieces
}

// pieces are some of a file's rows, in order.
type pieces struct {
	groups  []writer.Group
	extents []extent
}

func (p *pieces) add(more pieces) {
	p.groups, p.extents = append(p.groups, more.groups...), append(p.extents, more.extents...)
}

// Format is a way to write files. Each is used for one COPY.
type Format interface {
	// Send writes the batches that next gives, up to io.EOF, to a client.
	Send(out io.Writer, next func() (*vector.Batch, error)) error
	// TextColumns names the interval columns that had to be written as text.
	TextColumns() []string

	extension() string
	start(*output) error
	newEncoder() encoder
	// finish completes a file from its pieces.
	finish(context.Context, *output) error
}

// encoder turns one task's rows into pieces, for one file after another.
type encoder interface {
	begin(*output)
	write(*vector.Batch) error
	end() (pieces, error)
	size() int64
}

// New starts to fill a draft, which is a folder if split has keys. The format has the columns of split.Stored.
func New(draft *files.Draft, format Format, split Split) (*Export, error) {
	e := &Export{draft: draft, format: format, split: split, outputs: map[string]*output{}}
	if len(split.keys) > 0 {
		return e, nil
	}
	_, err := e.output("")
	return e, err
}

func (e *Export) output(name string) (*output, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if o := e.outputs[name]; o != nil {
		return o, nil
	}
	if len(e.outputs) == maxPartitions {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "COPY can write at most %d partitions", maxPartitions)
	}
	o := &output{draft: e.draft, name: name}
	e.outputs[name] = o
	return o, e.format.start(o)
}

// Write appends to the file.
func (o *output) Write(data []byte) (n int, err error) {
	err = o.draft.Append(o.name, func(file *os.File) (err error) {
		n, err = file.Write(data)
		return err
	})
	return n, err
}

// Part is what one task wrote.
type Part struct {
	rows   int64
	pieces map[*output]*pieces
}

// Write is the work of one task. It may be called by many at once. Checkpoint
// is called between batches, and fails if the task must stop.
func (e *Export) Write(account *memory.Account, checkpoint func() error, rows func(vector.Emit) error) (*Part, error) {
	t := &task{
		Export: e, encoder: e.format.newEncoder(), checkpoint: checkpoint,
		reserved: account.Reserve("COPY's buffers"), part: &Part{pieces: map[*output]*pieces{}},
	}
	defer t.reserved.Release()
	if len(e.split.keys) > 0 {
		return t.part, t.writePartitioned(rows)
	}
	return t.part, t.writeFile("", rows)
}

type task struct {
	*Export
	encoder    encoder
	checkpoint func() error
	reserved   *memory.Reservation
	// waiting is the bytes of rows held for partitions.
	waiting int64
	part    *Part
}

func (t *task) writeFile(name string, rows func(vector.Emit) error) error {
	o, err := t.output(name)
	if err != nil {
		return err
	}
	t.encoder.begin(o)
	err = rows(func(batch *vector.Batch) error {
		t.part.rows += int64(batch.Count())
		if err := t.encoder.write(batch); err != nil {
			return err
		}
		return t.reserve()
	})
	if err != nil {
		return err
	}
	written, err := t.encoder.end()
	if t.part.pieces[o] == nil {
		t.part.pieces[o] = &pieces{}
	}
	t.part.pieces[o].add(written)
	return err
}

func (t *task) reserve() error { return t.reserved.Resize(t.waiting + t.encoder.size()) }

// Publish makes files of the parts, in that order, puts them in place, and returns their number of rows.
func (e *Export) Publish(ctx context.Context, parts []*Part) (rows int64, err error) {
	for _, part := range parts {
		rows += part.rows
		for o, written := range part.pieces {
			o.pieces.add(*written)
		}
	}
	entries := map[string]bool{"": true}
	for name := range e.outputs {
		for ; name != "" && name != "."; name = filepath.Dir(name) {
			entries[name] = true
		}
	}
	if err := each(ctx, maps.Values(e.outputs), func(o *output) error { return e.format.finish(ctx, o) }); err != nil {
		return 0, err
	}
	// Files that disagree on a column's type could not be read together.
	if text := e.format.TextColumns(); len(text) > 0 && len(e.split.keys) > 0 {
		return 0, sqlerr.New(sqlerr.IntervalFieldOverflow, "column %q has intervals that Parquet's type cannot hold", text[0]).
			WithDetail("It has no sign and no microseconds.").WithHint("Cast the column to text.")
	}
	if err := each(ctx, maps.Keys(entries), e.draft.Sync); err != nil {
		return 0, err
	}
	return rows, e.draft.Publish()
}

// each does some work for a few items at a time, until it fails or ctx ends.
func each[T any](ctx context.Context, items iter.Seq[T], work func(T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(finishers)
	for item := range items {
		if running.Err() == nil {
			group.Go(func() error { return work(item) })
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
