package format

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Streamed is a table of files that can only be decoded whole, from their start. Each is a partition.
type Streamed struct {
	TableName string
	Files     []File
	Stored    []storage.Column
	// Decode emits the rows of a file, with all the stored columns.
	Decode func(file *File, in objstore.Reader, env *function.Env, emit vector.Emit) error

	all []storage.Column
}

// AddConstants completes the columns. It must be called once Stored is known.
func (t *Streamed) AddConstants(source Source) (err error) {
	t.all, err = source.AppendConstants(t.Stored)
	return err
}

// Name implements [storage.Table].
func (t *Streamed) Name() string { return t.TableName }

// Columns implements [storage.Table].
func (t *Streamed) Columns() []storage.Column { return t.all }

// Statistics implements [storage.Table].
func (t *Streamed) Statistics() storage.Statistics { return storage.Statistics{} }

// Scan implements [storage.Table].
func (t *Streamed) Scan(request storage.ScanRequest) (storage.Scan, error) {
	return &streamedScan{t, request}, nil
}

type streamedScan struct {
	*Streamed
	request storage.ScanRequest
}

func (s *streamedScan) Partitions() int { return len(s.Files) }

func (s *streamedScan) Read(read storage.Read, emit vector.Emit) error {
	file := &s.Files[read.Partition]
	in, err := file.Open(read.Context)
	if err != nil {
		return err
	}
	defer in.Close()
	filter := s.request.Filtering(read.Env, emit)
	used := s.request.NewBatch(read.Env)
	return s.Decode(file, in, read.Env, func(batch *vector.Batch) error {
		for i, column := range s.request.Columns {
			if at := column.Index - len(s.Stored); at >= 0 {
				used.Columns[i].Fill(file.Constants[at], batch.Len)
			} else {
				used.Columns[i] = batch.Columns[column.Index]
			}
		}
		used.Len = batch.Len
		return cmp.Or(read.Context.Err(), filter(used))
	})
}
