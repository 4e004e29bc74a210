package parquet

import (
	"math/rand/v2"
	"testing"

	arrow "github.com/apache/arrow/go/v17/parquet"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
)

// wholeOf returns all of a query's rows.
func wholeOf(t *testing.T, q *query) *vector.Batch {
	t.Helper()
	whole := vector.NewBatch(expr.Types(q.all))
	check(t, q.each(func(b *vector.Batch) error {
		for i, c := range b.Columns {
			whole.Columns[i].Append(c, nil)
		}
		whole.Len += b.Len
		return nil
	}))
	return whole
}

func TestIndexesKeepAnswers(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 7))
	for _, name := range []string{
		"alltypes_tiny_pages", "int32_with_null_pages", "binary_truncated_min_max", "datapage_v1-uncompressed-checksum",
		"data_index_bloom_encoding_stats", "data_index_bloom_encoding_with_length",
	} {
		q := queryOf(t, Options{}, inMemory(publicFile(t, name+".parquet")).file())
		whole := wholeOf(t, q)
		for range 80 {
			q.Filters, q.Output = nil, q.all[:1]
			for range 1 + r.IntN(2) {
				i := r.IntN(len(q.all))
				filter := compareTo(q.all[i], []expr.Op{expr.Eq, expr.Eq, expr.Lt, expr.Ge}[r.IntN(4)],
					whole.Columns[i].Value(r.IntN(whole.Len)))
				if r.IntN(8) == 0 {
					filter = &expr.IsNull{Arg: q.all[i]}
				}
				q.Filters = append(q.Filters, filter)
			}
			rows, err := expr.NewPredicate(q.Filters, q.all, q.Env).Select(whole)
			check(t, err)
			q.expect(t, appendRows(nil, whole.Columns[:1], rows)...)
		}
	}
}

func TestPageIndexSkipsPages(t *testing.T) {
	stored := inMemory(publicFile(t, "alltypes_tiny_pages.parquet"))
	q := queryOf(t, Options{}, stored.file())
	id := q.all[0]
	bytesFor := func(filter expr.Expr) int64 {
		stored.bytesRead.Store(0)
		q.Filters, q.Output = []expr.Expr{filter}, q.all[:1]
		q.expect(t, "122")
		return stored.bytesRead.Load()
	}
	equal := compareTo(id, expr.Eq, types.Value{Int: 122})
	if with, without := bytesFor(equal),
		bytesFor(compareTo(id, expr.NotDistinct, types.Value{Int: 122})); with > without/2 {
		t.Errorf("read %d bytes with the index and %d without", with, without)
	}
}

func TestBloomFilterKnowsAbsentValues(t *testing.T) {
	for _, name := range []string{
		"data_index_bloom_encoding_stats.parquet", "data_index_bloom_encoding_with_length.parquet",
	} {
		stored := inMemory(publicFile(t, name))
		file := queryOf(t, Options{}, stored.file()).table.files[0]
		handle, err := file.open(t.Context())
		check(t, err)
		flat := column.NewReader(&column.Source{File: handle, Size: handle.Size()}, file.fields[0],
			file.fields[0].Type()).(*column.Flat)
		absent, group := []types.Value{{Bytes: "cat"}, types.Null}, &file.footer.Groups[0]
		if !flat.Lacks(group, absent) || flat.Lacks(group, append(absent, types.Value{Bytes: "Hello"})) {
			t.Errorf("%s: the filter is misread", name)
		}
		check(t, handle.Close())
	}
}

func TestSortedRunsLowerTheDistinctEstimate(t *testing.T) {
	const rows = 120_000
	q := queryOf(t, Options{}, inMemory(write(t, []sample{
		bigints("parent", sequence(rows, func(i int) int { return i / 4 * 8 })...),
		bigints("id", sequence(rows, func(i int) int { return i * 2 })...),
	}, rows/3, arrow.WithDictionaryDefault(false))).file())
	if got := q.table.Statistics().Columns; got[0].Counted() != rows/4 || got[1].Counted() != rows {
		t.Errorf("got %v and %v", got[0].Counted(), got[1].Counted())
	}
}
