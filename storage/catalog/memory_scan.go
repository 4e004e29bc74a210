package catalog

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
)

// memoryTable is a table over parts in memory.
type memoryTable struct {
	definition *Definition
	parts      []*Part
	columns    []storage.Column
	statistics func() storage.Statistics
}

func (t *memoryTable) Name() string                   { return t.definition.Name.Name }
func (t *memoryTable) Columns() []storage.Column      { return t.columns }
func (t *memoryTable) Statistics() storage.Statistics { return t.statistics() }

func (t *memoryTable) summarize() storage.Statistics {
	total := NewSummary(t.columns)
	for _, part := range t.parts {
		total.Merge(part.summary)
	}
	return total.statistics()
}

// piece is a run of rows in a batch of part number part. The batch begins at row first of the part.
type piece struct {
	batch                 *vector.Batch
	from, to, part, first int
}

func (t *memoryTable) Scan(request storage.ScanRequest) (storage.Scan, error) {
	var pieces []piece
	for number, part := range t.parts {
		first := 0
		for _, batch := range part.batches {
			for from := 0; from < batch.Len; from += request.BatchRows {
				pieces = append(pieces, piece{batch, from, min(from+request.BatchRows, batch.Len), number, first})
			}
			first += batch.Len
		}
	}
	scan := &memoryScan{request: request}
	if request.ByBucket {
		scan.partitions = make([][]piece, t.definition.Buckets)
		for _, piece := range pieces {
			bucket := t.parts[piece.part].bucket
			scan.partitions[bucket] = append(scan.partitions[bucket], piece)
		}
		return scan, nil
	}
	// Each partition gets at least a batch's worth of rows.
	n := max(1, min(request.Partitions, int(countRows(t.parts))/request.BatchRows))
	for i := range n {
		scan.partitions = append(scan.partitions, pieces[i*len(pieces)/n:(i+1)*len(pieces)/n])
	}
	return scan, nil
}

type memoryScan struct {
	request    storage.ScanRequest
	partitions [][]piece
}

func (s *memoryScan) Partitions() int { return len(s.partitions) }

func (s *memoryScan) Read(read storage.Read, emit vector.Emit) error {
	filter, scratch := s.request.Filtering(read.Env, emit), s.request.NewBatch(read.Env)
	in := &vector.Batch{Columns: make([]*vector.Vector, len(scratch.Columns))}
	for _, piece := range s.partitions[read.Partition] {
		if err := read.Context.Err(); err != nil {
			return err
		}
		in.Len = piece.to - piece.from
		for i, column := range s.request.Columns {
			in.Columns[i] = piece.column(column.Index, scratch.Columns[i])
		}
		if err := filter(in); err != nil {
			return err
		}
	}
	return nil
}

// column returns a column of the piece: the stored vector itself, if the piece is a whole batch.
func (p piece) column(index int, scratch *vector.Vector) *vector.Vector {
	switch {
	case index == len(p.batch.Columns):
		scratch.Reset(p.to - p.from)
		for i := range scratch.Ints() {
			scratch.Ints()[i] = int64(p.part)<<storage.RowIDBits | int64(p.first+p.from+i)
		}
	case p.to-p.from < p.batch.Len:
		scratch.Gather(p.batch.Columns[index], vector.Sequence(p.to)[p.from:])
	default:
		return p.batch.Columns[index]
	}
	return scratch
}
