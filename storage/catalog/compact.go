package catalog

import (
	"context"
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
)

const (
	// compactAt is how many small parts are merged at once.
	compactAt = 8
	// compactSharedAt applies while other transactions are open, since one that
	// goes on to update a part that was merged meanwhile has to fail.
	compactSharedAt = 4 * compactAt
	// A compaction rewrites at most this much of a table, so that it never holds a commit up for long.
	maxMergedRows  = 256 << 10
	maxMergedBytes = 64 << 20
)

// compactChanged compacts, in next, the tables that a commit changes.
func (t *Transaction) compactChanged(current, next *state) {
	least := compactAt
	if t.store.isShared() {
		least = compactSharedAt
	}
	for name, table := range next.relations {
		if table == current.relations[name] {
			continue
		}
		// A commit does not fail for want of room to compact: the next one tries again.
		if compacted, err := t.compact(table, least, func(*Part) bool { return true }); err == nil {
			next.relations[name] = compacted
		}
	}
}

// compact merges each bucket's last parts, if at least that many are small and eligible.
func (t *Transaction) compact(table *Relation, least int, eligible func(*Part) bool) (*Relation, error) {
	budget := int64(maxMergedRows)
	for _, parts := range byBucket(table.Definition, table.Parts) {
		run := smallTail(parts, eligible)
		if len(run) < least || countRows(run) > budget {
			continue
		}
		budget -= countRows(run)
		merged, err := t.rewrite(table.Definition, run)
		if err != nil {
			return nil, err
		}
		table = table.withParts(replace(table.Parts, run, merged))
	}
	return table, nil
}

func byBucket(table *Definition, parts []*Part) [][]*Part {
	buckets := make([][]*Part, max(table.Buckets, 1))
	for _, part := range parts {
		buckets[part.bucket] = append(buckets[part.bucket], part)
	}
	return buckets
}

// smallTail returns the last parts, for as long as each is no larger than all after it.
// A row's part thus doubles whenever it is rewritten, as a binary counter carries:
// n small inserts leave O(log n) parts, and each row is rewritten O(log n) times.
func smallTail(parts []*Part, eligible func(*Part) bool) []*Part {
	var rows, bytes int64
	for i, part := range slices.Backward(parts) {
		outweighs := rows > 0 && part.rows > rows
		rows, bytes = rows+part.rows, bytes+part.bytes
		if outweighs || rows > maxMergedRows || bytes > maxMergedBytes || !eligible(part) {
			return parts[i+1:]
		}
	}
	return parts
}

// rewrite copies the rows of parts, in order, to as few new parts as will hold them.
func (t *Transaction) rewrite(table *Definition, parts []*Part) ([]*Part, error) {
	source, err := t.store.medium.open(table, parts, false)
	if err != nil {
		return nil, err
	}
	request := storage.ScanRequest{
		Env: &function.Env{Locale: types.Locale{Zone: time.UTC}}, Partitions: 1, BatchRows: vector.BatchRows,
	}
	for i, column := range table.Columns {
		read := expr.NewColumn(column.Name, column.Type)
		request.Columns, request.Output = append(request.Columns, storage.ScanColumn{Index: i, Column: read}),
			append(request.Output, read)
	}
	scan, err := source.Scan(request)
	if err != nil {
		return nil, err
	}
	writer := t.NewWriter(table, t.store.account)
	defer writer.Close()
	for partition := range scan.Partitions() {
		read := storage.Read{
			Context: context.Background(), Partition: partition, Env: request.Env, Memory: t.store.account,
		}
		if err := scan.Read(read, writer.Write); err != nil {
			return nil, err
		}
	}
	return writer.Finish()
}
