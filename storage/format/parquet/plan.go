package parquet

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/prune"
)

const (
	// minPartitionBatches is the least work, in batches, that is worth a task.
	minPartitionBatches = 4
	// minPieceRows is the least that is split off a row group. Each piece reads the
	// dictionaries, and the pages at its ends, again.
	minPieceRows = 100_000
)

// scan is a planned scan.
type scan struct {
	storage.ScanRequest
	table *Table
	// slots gives each column's place in Columns.
	slots map[*expr.Column]int
	// groups are the row groups to read, unless the partitions are buckets.
	groups     []piece
	partitions [][]piece
}

// piece is the rows of a row group from first up to end.
type piece struct {
	file       *tableFile
	group      int
	first, end int64
	// settled marks the filters that are known to hold for all of its rows.
	settled []bool
}

// Scan implements [storage.Table].
func (t *Table) Scan(request storage.ScanRequest) (storage.Scan, error) {
	if err := t.conflictIn(request.Columns); err != nil {
		return nil, err
	}
	s := &scan{ScanRequest: request, table: t, slots: map[*expr.Column]int{}}
	if s.BatchRows <= 0 {
		s.BatchRows = vector.BatchRows
	}
	for slot, c := range request.Columns {
		s.slots[c.Column] = slot
	}
	var pieces []piece
	for _, file := range t.files {
		pieces = s.appendPieces(pieces, file)
	}
	pieces = s.forTops(s.lookUp(pieces))
	if request.ByBucket && t.options.Buckets > 0 {
		s.partitions = make([][]piece, t.options.Buckets)
		for _, p := range pieces {
			s.partitions[p.file.Bucket] = append(s.partitions[p.file.Bucket], p)
		}
	} else {
		s.groups = pieces
		s.partitions = s.balance(slices.Clone(pieces), request.Partitions)
	}
	return s, nil
}

func (s *scan) Partitions() int { return len(s.partitions) }

// piecesFor returns the pieces of one partition. What key filters rule out often lies
// together, as dates do, so every task shares the rest out again, and all alike.
func (s *scan) piecesFor(read storage.Read) []piece {
	ruledOut := func(p piece) bool {
		return slices.ContainsFunc(read.KeyFilters, func(filter storage.KeyFilter) bool {
			return !s.bounds(p.file, p.group, filter.Column).MayHold(filter.Column.Of, filter.Keys)
		})
	}
	if s.groups == nil || len(read.KeyFilters) == 0 {
		return slices.DeleteFunc(slices.Clone(s.partitions[read.Partition]), ruledOut)
	}
	partitions := s.balance(slices.DeleteFunc(slices.Clone(s.groups), ruledOut), len(s.partitions))
	if read.Partition >= len(partitions) {
		return nil
	}
	return partitions[read.Partition]
}

// bounds returns what is known of a column in a row group.
func (s *scan) bounds(file *tableFile, group int, c *expr.Column) *prune.Bounds {
	index := s.Columns[s.slots[c]].Index
	if value, isConstant := file.constant(index); isConstant {
		return new(prune.Exactly(value))
	}
	switch field, as := file.fields[index], s.table.columns[index].Type; field.Shape {
	case column.Scalar:
		return &file.footer.summary(field.Leaf, as).bounds[group]
	case column.Sequence:
		return new(field.SequenceBounds(&file.footer.Groups[group], as))
	}
	return &prune.Bounds{}
}

// appendPieces adds the row groups of a file in which rows may pass the filters.
func (s *scan) appendPieces(pieces []piece, file *tableFile) []piece {
	filters := s.foldConstants(file)
groups:
	for i, group := range file.footer.Groups {
		if group.Rows == file.deletedIn(i) {
			continue
		}
		rows := prune.Rows(func(c *expr.Column) *prune.Bounds { return s.bounds(file, i, c) })
		settled := make([]bool, len(filters))
		for f, filter := range filters {
			outcomes := rows.Judge(filter)
			if outcomes&prune.True == 0 {
				continue groups
			}
			settled[f] = outcomes == prune.True
		}
		pieces = append(pieces, piece{file: file, group: i, end: group.Rows, settled: settled})
	}
	return pieces
}

// foldConstants returns the filters with whatever depends only on the file's constants computed.
func (s *scan) foldConstants(file *tableFile) []expr.Expr {
	constants := map[*expr.Column]expr.Expr{}
	for _, c := range s.Columns {
		if value, isConstant := file.constant(c.Index); isConstant {
			constants[c.Column] = &expr.Constant{Value: value, Of: c.Column.Of}
		}
	}
	if len(constants) == 0 {
		return s.Filters
	}
	filters := make([]expr.Expr, len(s.Filters))
	for i, filter := range s.Filters {
		filters[i] = expr.Substitute(filter, constants)
		if len(expr.Columns(filters[i])) > 0 || expr.IsVolatile(filter) {
			continue
		}
		// An error is left for the scan to raise, if a row gets that far.
		if value, err := expr.Evaluate(filters[i], s.Env); err == nil {
			filters[i] = &expr.Constant{Value: value, Of: filter.Type()}
		}
	}
	return filters
}

// balance cuts pieces into at most n runs with about as many rows each. There is always one.
func (s *scan) balance(pieces []piece, n int) [][]piece {
	var left int64
	for _, p := range pieces {
		left += p.end
	}
	n = int(max(min(int64(n), left/int64(minPartitionBatches*s.BatchRows)), 1))
	partitions := [][]piece{nil}
	share, taken := left/int64(n), int64(0)
	for i := 0; i < len(pieces); {
		p := pieces[i]
		// Each piece of a remote row group would fetch all of it.
		maySplit := !p.file.IsRemote || len(pieces) == 1
		rows, room, isLast := p.end-p.first, share-taken, len(partitions) == n
		switch {
		case !isLast && maySplit && max(room, minPieceRows)+minPieceRows <= rows &&
			(room >= minPieceRows || taken == 0):
			p.end = p.first + max(room, minPieceRows)
			pieces[i].first = p.end
		case isLast || taken == 0 || room > 0 && rows <= 2*room:
			i++
		default:
			left -= taken
			share, taken = left/int64(n-len(partitions)), 0
			partitions = append(partitions, nil)
			continue
		}
		last := &partitions[len(partitions)-1]
		*last, taken = append(*last, p), taken+p.end-p.first
	}
	return partitions
}
