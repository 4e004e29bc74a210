package catalog

import (
	"cmp"
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/prune"
)

// memoryTable is a table over parts in memory.
type memoryTable struct {
	definition *Definition
	segments   []Segment
	columns    []storage.Column
	statistics func() storage.Statistics
}

func (t *memoryTable) Name() string                   { return t.definition.Name.Name }
func (t *memoryTable) Columns() []storage.Column      { return t.columns }
func (t *memoryTable) Statistics() storage.Statistics { return t.statistics() }

// place returns where a part has a column, or -1 if it was written before that was added.
func (t *memoryTable) place(part *Part, column int) int {
	field := t.definition.Columns[column].Field
	if column < len(part.fields) && part.fields[column] == field {
		return column
	}
	return slices.Index(part.fields, field)
}

func (t *memoryTable) summarize() storage.Statistics {
	total := NewSummary(t.columns)
	for _, segment := range t.segments {
		total.rows += segment.rows
		for i := range t.definition.Columns {
			if at := t.place(segment.Part, i); at >= 0 {
				total.columns[i].merge(&segment.summary.columns[at])
			}
		}
	}
	statistics := total.statistics()
	statistics.Rows = float64(countRows(t.segments))
	return statistics
}

// piece is a run of rows in a batch of a segment. The batch begins at row first of the part.
type piece struct {
	batch                    *vector.Batch
	from, to, segment, first int
}

// mayPass reports whether bounds leave any row a chance with the filters.
func mayPass(request *storage.ScanRequest, rows prune.Rows) bool {
	matches := func(filter expr.Expr) bool { return rows.Judge(filter)&prune.True == 0 }
	return !slices.ContainsFunc(request.Filters, matches)
}

// batchMayPass is mayPass for one batch of a part.
func (t *memoryTable) batchMayPass(part *Part, batch int, request *storage.ScanRequest) bool {
	if part.ranges == nil {
		return true
	}
	leading := t.definition.Position(part.leading)
	return mayPass(request, func(c *expr.Column) *prune.Bounds {
		if slices.Contains(request.Columns, storage.ScanColumn{Index: leading, Column: c}) {
			return new(part.ranges[batch])
		}
		return &prune.Bounds{}
	})
}

func (t *memoryTable) bounds(part *Part, request *storage.ScanRequest, c *expr.Column) *prune.Bounds {
	index := request.Columns[slices.IndexFunc(request.Columns, func(read storage.ScanColumn) bool {
		return read.Column == c
	})].Index
	if index == len(t.definition.Columns) || t.place(part, index) < 0 || c.Of.IsFloat() {
		return &prune.Bounds{}
	}
	summary := &part.summary.columns[t.place(part, index)]
	return &prune.Bounds{HasRange: summary.hasRange, Min: summary.min, Max: summary.max, NoNulls: summary.nulls == 0}
}

func (t *memoryTable) Scan(request storage.ScanRequest) (storage.Scan, error) {
	var pieces []piece
	rows := 0
	for number, segment := range t.segments {
		if !mayPass(&request, func(c *expr.Column) *prune.Bounds { return t.bounds(segment.Part, &request, c) }) {
			continue
		}
		first := 0
		for i, batch := range segment.batches {
			if t.batchMayPass(segment.Part, i, &request) {
				for from := 0; from < batch.Len; from += request.BatchRows {
					pieces = append(pieces, piece{batch, from, min(from+request.BatchRows, batch.Len), number, first})
				}
				rows += batch.Len
			}
			first += batch.Len
		}
	}
	scan := &memoryScan{table: t, request: request, rows: rows}
	if request.ByBucket {
		scan.partitions = make([][]piece, t.definition.Buckets)
		for _, piece := range pieces {
			bucket := t.segments[piece.segment].bucket
			scan.partitions[bucket] = append(scan.partitions[bucket], piece)
		}
		return scan, nil
	}
	// Each partition gets at least a batch's worth of rows.
	n := max(1, min(request.Partitions, rows/request.BatchRows))
	for i := range n {
		scan.partitions = append(scan.partitions, pieces[i*len(pieces)/n:(i+1)*len(pieces)/n])
	}
	return scan, nil
}

type memoryScan struct {
	table      *memoryTable
	request    storage.ScanRequest
	partitions [][]piece
	rows       int
}

// Extent implements [storage.Pruned].
func (s *memoryScan) Extent(context.Context) storage.Extent {
	extent := storage.Extent{Rows: int64(s.rows)}
	for _, segment := range s.table.segments {
		extent.Of += segment.rows
	}
	return extent
}

func (s *memoryScan) Partitions() int { return len(s.partitions) }

func (s *memoryScan) Read(read storage.Read, emit vector.Emit) error {
	filter, scratch := s.request.Filtering(read.Env, emit), s.request.NewBatch(read.Env)
	in := &vector.Batch{Columns: make([]*vector.Vector, len(scratch.Columns))}
	var live storage.LiveRows
	for _, piece := range s.partitions[read.Partition] {
		if err := read.Context.Err(); err != nil {
			return err
		}
		in.Len = piece.to - piece.from
		segment := s.table.segments[piece.segment]
		if in.Sel = live.Among(segment.deleted, int64(piece.first+piece.from), in.Len); len(in.Sel) == 0 ||
			s.isRuledOut(segment.Part, read.KeyFilters) {
			continue
		}
		for i, column := range s.request.Columns {
			in.Columns[i] = s.table.column(piece, column.Index, scratch.Columns[i])
		}
		if err := filter(in); err != nil {
			return err
		}
	}
	return nil
}

func (s *memoryScan) isRuledOut(part *Part, filters []storage.KeyFilter) bool {
	return slices.ContainsFunc(filters, func(filter storage.KeyFilter) bool {
		return !s.table.bounds(part, &s.request, filter.Column).MayHold(filter.Column.Of, filter.Keys)
	})
}

// column returns a column of a piece: the stored vector itself, if the piece is a whole batch.
func (t *memoryTable) column(p piece, index int, scratch *vector.Vector) *vector.Vector {
	if index == len(t.definition.Columns) {
		scratch.Reset(p.to - p.from)
		for i := range scratch.Ints() {
			scratch.Ints()[i] = int64(p.segment)<<storage.RowIDBits | int64(p.first+p.from+i)
		}
		return scratch
	}
	at := t.place(t.segments[p.segment].Part, index)
	if at < 0 {
		scratch.Fill(*cmp.Or(t.definition.Columns[index].Missing, &types.Null), p.to-p.from)
		return scratch
	}
	switch stored := p.batch.Columns[at]; {
	case stored.Type != scratch.Type: // An enum has had other labels.
		scratch.Reset(0)
		for row := p.from; row < p.to; row++ {
			scratch.AppendValue(stored.Value(row))
		}
	case p.to-p.from < p.batch.Len:
		scratch.Gather(stored, vector.Sequence(p.to)[p.from:])
	default:
		return stored
	}
	return scratch
}
