// Package export writes the rows of COPY TO to one file, or to a folder of partitions. It is an engine part,
// not supported API.
//
// Each task encodes and compresses its own rows; see [format.Writer]. So no task waits for another, a retry
// repeats no rows, and each partition is one file.
package export

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/listing"
)

const (
	maxPartitions = 100_000
	// maxFinishers is the most files that are completed or synced at once.
	maxFinishers = 8
)

// Export is the output of one COPY TO a path.
type Export struct {
	draft    *listing.Draft
	encoding format.Encoding
	split    Split
	written  storage.Written[*part]

	mu sync.Mutex
	// files are by their paths inside the draft.
	files map[string]format.Writer
}

// New starts to fill a draft, which is a folder if split has keys. The encoding has the columns of split.Stored.
func New(draft *listing.Draft, encoding format.Encoding, split Split) (*Export, error) {
	e := &Export{draft: draft, encoding: encoding, split: split, files: map[string]format.Writer{}}
	if len(split.keys) > 0 {
		return e, nil
	}
	_, err := e.file("")
	return e, err
}

func (e *Export) file(name string) (_ format.Writer, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.files[name] != nil:
	case len(e.files) == maxPartitions:
		err = tooManyPartitions()
	default:
		e.files[name], err = e.encoding.Create(output{e.draft, name})
	}
	return e.files[name], err
}

func tooManyPartitions() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "COPY can write at most %d partitions", maxPartitions)
}

// output is one file of a draft.
type output struct {
	*listing.Draft
	name string
}

func (o output) Write(data []byte) (int, error) {
	if err := o.Append(o.name, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Publish completes the files, puts them in place, and returns their number of rows.
func (e *Export) Publish(ctx context.Context) (rows int64, warnings []*sqlerr.Error, err error) {
	for _, part := range e.written.InOrder() {
		rows += part.rows
		for _, keep := range part.pieces {
			keep()
		}
	}
	entries := map[string]bool{"": true}
	for name := range e.files {
		for ; name != "" && name != "."; name = filepath.Dir(name) {
			entries[name] = true
		}
	}
	finishers := min(runtime.GOMAXPROCS(0), maxFinishers)
	finish := func(file format.Writer) error { return file.Finish(ctx) }
	if err := each(ctx, finishers, maps.Values(e.files), finish); err != nil {
		return 0, nil, err
	}
	if warnings, err = e.encoding.Check(len(e.split.keys) > 0); err != nil {
		return 0, nil, err
	}
	if err := each(ctx, maxFinishers, maps.Keys(entries), e.draft.Sync); err != nil {
		return 0, nil, err
	}
	return rows, warnings, e.draft.Publish()
}

// each does some work for a few items at a time, until it fails or ctx ends.
func each[T any](ctx context.Context, limit int, items iter.Seq[T], work func(T) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for item := range items {
		if running.Err() == nil {
			group.Go(func() (err error) {
				// This goroutine is no task, so nothing else would keep a panic from ending the process.
				defer sqlerr.Contain(&err)
				return work(item)
			})
		}
	}
	return cmp.Or(group.Wait(), ctx.Err())
}
