package catalog

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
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

// piece is a run of rows in a batch of part number part.
type piece struct {
	batch          *vector.Batch
	from, to, part int
}

func (t *memoryTable) Scan(request storage.ScanRequest) (storage.Scan, error) {
	var pieces []piece
	for number, part := range t.parts {
		for _, batch := range part.batches {
			for from := 0; from < batch.Len; from += request.BatchRows {
				pieces = append(pieces, piece{batch, from, min(from+request.BatchRows, batch.Len), number})
			}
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
	columns := make([]*expr.Column, len(s.request.Columns))
	for i, column := range s.request.Columns {
		columns[i] = column.Column
	}
	positions := make([]int, len(s.request.Output))
	for i, column := range s.request.Output {
		positions[i] = slices.Index(columns, column)
	}
	predicate := expr.NewPredicate(s.request.Filters, columns, read.Env)
	scratch := vector.NewBatch(expr.Types(columns))
	in := &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	out := &vector.Batch{Columns: make([]*vector.Vector, len(positions))}
	for _, piece := range s.partitions[read.Partition] {
		if err := read.Context.Err(); err != nil {
			return err
		}
		in.Len = piece.to - piece.from
		for i, column := range s.request.Columns {
			in.Columns[i] = piece.column(column.Index, scratch.Columns[i])
		}
		rows, err := predicate.Select(in)
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			continue
		}
		if out.Len, out.Sel = in.Len, rows; len(rows) == in.Len {
			out.Sel = nil
		}
		for i, position := range positions {
			out.Columns[i] = in.Columns[position]
		}
		if err := emit(out); err != nil {
			return err
		}
	}
	return nil
}

// column returns a column of the piece: the stored vector itself, if the piece is a whole batch.
func (p piece) column(index int, scratch *vector.Vector) *vector.Vector {
	switch {
	case index == len(p.batch.Columns):
		scratch.Fill(types.Value{Int: int64(p.part)}, p.to-p.from)
	case p.to-p.from < p.batch.Len:
		scratch.Gather(p.batch.Columns[index], vector.Sequence(p.to)[p.from:])
	default:
		return p.batch.Columns[index]
	}
	return scratch
}
