// Package export writes the rows of COPY TO: to a client, to one file, or to a folder
// of partitions. It is an engine part, not supported API.
//
// Each task encodes and compresses its own rows, and appends them as pieces wherever there
// is room. Only at the end are the pieces of the attempts that succeeded put in order: by a
// Parquet file's footer, or by copying text out of a scratch file. So no task waits for
// another, a retry repeats no rows, and each partition is one file.
//
// With many partitions, a task has few rows for each at a time. For Parquet these wait in
// the scratch file too, and become row groups of a useful size at the end.
package export

import (
	"cmp"
	"context"
	"io"
	"iter"
	"log/slog"
	"maps"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
	"github.com/stagecut/stagecut/storage/listing"
)

const (
	maxPartitions = 100_000
	// maxFinishers is the most files that are completed or synced at once.
	maxFinishers = 8
)

// Export is the output of one COPY TO a path.
type Export struct {
	draft  *listing.Draft
	format Format
	split  Split
	// idle holds *buffers.
	idle sync.Pool

	mu      sync.Mutex
	outputs map[string]*output
}

// output is one file. Its name is its path inside the draft.
type output struct {
	draft   *listing.Draft
	name    string
	parquet *writer.File
	pieces  []piece
}

// piece is some of a file's rows: row groups that are in it already, or else bytes in the scratch file.
type piece struct {
	groups  []writer.Group
	stashed listing.Extent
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
	begin(o *output, few bool)
	write(*vector.Batch) error
	end() ([]piece, error)
	size() int64
}

// New starts to fill a draft, which is a folder if split has keys. The format has the columns of split.Stored.
func New(draft *listing.Draft, format Format, split Split) (*Export, error) {
	e := &Export{draft: draft, format: format, split: split, outputs: map[string]*output{}}
	e.idle.New = func() any { return &buffers{format.newEncoder(), newBatch(split.columns)} }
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
		return nil, tooManyPartitions()
	}
	o := &output{draft: e.draft, name: name}
	e.outputs[name] = o
	return o, e.format.start(o)
}

func tooManyPartitions() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "COPY can write at most %d partitions", maxPartitions)
}

// Write appends to the file.
func (o *output) Write(data []byte) (int, error) {
	if err := o.draft.Append(o.name, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Publish makes files of the parts, in that order, puts them in place, and returns their number of rows.
func (e *Export) Publish(ctx context.Context, parts []*Part) (rows int64, err error) {
	for _, part := range parts {
		rows += part.rows
		for o, written := range part.pieces {
			o.pieces = append(o.pieces, written...)
		}
	}
	entries := map[string]bool{"": true}
	for name := range e.outputs {
		for ; name != "" && name != "."; name = filepath.Dir(name) {
			entries[name] = true
		}
	}
	finishers := min(runtime.GOMAXPROCS(0), maxFinishers)
	if err := each(ctx, finishers, maps.Values(e.outputs), func(o *output) error { return e.format.finish(ctx, o) }); err != nil {
		return 0, err
	}
	// Files that disagree on a column's type could not be read together.
	if text := e.format.TextColumns(); len(text) > 0 && len(e.split.keys) > 0 {
		return 0, sqlerr.New(sqlerr.IntervalFieldOverflow, "column %q has intervals that Parquet's type cannot hold", text[0]).
			WithDetail("It has no sign and no microseconds.").WithHint("Cast the column to text.")
	}
	if err := each(ctx, maxFinishers, maps.Keys(entries), e.draft.Sync); err != nil {
		return 0, err
	}
	return rows, e.draft.Publish()
}

// each does some work for a few items at a time, until it fails or ctx ends.
func each[T any](ctx context.Context, limit int, items iter.Seq[T], work func(T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for item := range items {
		if running.Err() == nil {
			group.Go(func() (err error) {
				// This goroutine is no task, so nothing else would keep a panic from ending the process.
				defer func() {
					if cause := recover(); cause != nil {
						slog.Error("export panicked", "cause", cause, "stack", string(debug.Stack()))
						err = sqlerr.New(sqlerr.InternalError, "internal error: %v", cause)
					}
				}()
				return work(item)
			})
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
