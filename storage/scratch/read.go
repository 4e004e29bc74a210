package scratch

import (
	"cmp"
	"io"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
)

// Name implements [storage.Table].
func (t *Table) Name() string { return t.name }

// Columns implements [storage.Table].
func (t *Table) Columns() []storage.Column { return t.columns }

// Statistics implements [storage.Table].
func (t *Table) Statistics() storage.Statistics { return storage.Statistics{Rows: float64(t.Rows())} }

// Scan implements [storage.Table].
func (t *Table) Scan(request storage.ScanRequest) (storage.Scan, error) {
	partitions := max(1, min(request.Partitions, int(t.Rows())/(4*vector.BatchRows)))
	return &scan{t, request, t.blocks(), partitions}, nil
}

type scan struct {
	table      *Table
	request    storage.ScanRequest
	blocks     []block
	partitions int
}

func (s *scan) Partitions() int { return s.partitions }

func (s *scan) Read(read storage.Read, emit vector.Emit) error {
	filter, n := s.request.Filtering(read.Env, emit), len(s.blocks)
	picked := &vector.Batch{Columns: make([]*vector.Vector, len(s.request.Columns))}
	for _, b := range s.blocks[read.Partition*n/s.partitions : (read.Partition+1)*n/s.partitions] {
		batch, err := s.table.load(b)
		if err := cmp.Or(err, read.Context.Err()); err != nil {
			return err
		}
		for i, column := range s.request.Columns {
			picked.Columns[i] = batch.Columns[column.Index]
		}
		picked.Len = batch.Len
		if err := filter(picked); err != nil {
			return err
		}
	}
	return nil
}

// Stream returns the rows. Closing it leaves the table as it is.
func (t *Table) Stream() vector.Stream { return &stream{t, t.blocks()} }

type stream struct {
	table  *Table
	blocks []block
}

func (s *stream) Next() (*vector.Batch, error) {
	if len(s.blocks) == 0 {
		return nil, io.EOF
	}
	next := s.blocks[0]
	s.blocks = s.blocks[1:]
	return s.table.load(next)
}

func (s *stream) Close() { s.blocks = nil }
