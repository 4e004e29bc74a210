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
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/listing"
	"github.com/stagecut/stagecut/storage/listing/hive"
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
	files map[string]*File
	// latest has the file that takes the next rows of each partition, by its folder.
	latest map[string]*File
}

// File is one that an export writes.
type File struct {
	// Name is its path inside the draft, and Keys are its partition's values.
	Name   string
	Keys   []types.Value
	writer format.Writer
	number int
	bytes  atomic.Int64
}

// New starts to fill a draft. The encoding has the columns of split.Stored.
func New(draft *listing.Draft, encoding format.Encoding, split Split) (*Export, error) {
	e := &Export{draft: draft, encoding: encoding, split: split, files: map[string]*File{}, latest: map[string]*File{}}
	if split.isFolder() {
		return e, nil
	}
	_, err := e.file(nil)
	return e, err
}

// file returns the one for the next rows of a partition.
func (e *Export) file(keys []types.Value) (_ *File, err error) {
	var folder string
	for i, key := range keys {
		folder = filepath.Join(folder, hive.Folder(e.split.columns[e.split.keys[i]], key))
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	file := &File{Keys: keys}
	switch last := e.latest[folder]; {
	case last == nil && len(e.latest) == maxPartitions:
		return nil, tooManyPartitions()
	case last == nil:
	case e.split.MaxBytes == 0 || last.bytes.Load() < e.split.MaxBytes:
		return last, nil
	default:
		file.number = last.number + 1
	}
	if e.split.isFolder() {
		file.Name = filepath.Join(folder, "part-"+strconv.Itoa(file.number)+e.split.Suffix+e.encoding.Extension())
	}
	e.files[file.Name], e.latest[folder] = file, file
	file.writer, err = e.encoding.Create(output{e.draft, file})
	return file, err
}

// Files returns those that have been written, in order of name.
func (e *Export) Files() []*File {
	return slices.SortedFunc(maps.Values(e.files), func(a, b *File) int { return strings.Compare(a.Name, b.Name) })
}

func tooManyPartitions() error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "COPY can write at most %d partitions", maxPartitions)
}

// output is one file of a draft.
type output struct {
	*listing.Draft
	file *File
}

func (o output) Write(data []byte) (int, error) {
	o.file.bytes.Add(int64(len(data)))
	if err := o.Append(o.file.Name, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

// Finish completes the files, so that the draft can be published, and returns their number of rows.
func (e *Export) Finish(ctx context.Context) (rows int64, warnings []*sqlerr.Error, err error) {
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
	finish := func(file *File) error { return file.writer.Finish(ctx) }
	if err := each(ctx, finishers, maps.Values(e.files), finish); err != nil {
		return 0, nil, err
	}
	if warnings, err = e.encoding.Check(e.split.isFolder()); err != nil {
		return 0, nil, err
	}
	if err := each(ctx, maxFinishers, maps.Keys(entries), e.draft.Sync); err != nil {
		return 0, nil, err
	}
	return rows, warnings, nil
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
