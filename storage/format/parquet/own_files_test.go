package parquet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
)

// rewritten returns the file that our own writer makes of some columns, and their rows.
func rewritten(t *testing.T, samples []sample, options writer.Options) (*memoryFile, *vector.Batch) {
	t.Helper()
	q := queryOf(t, Options{}, inMemory(write(t, samples, math.MaxInt32)).file())
	whole := wholeOf(t, q)
	out, err := os.Create(filepath.Join(t.TempDir(), "t.parquet"))
	check(t, err)
	defer out.Close()
	file, err := writer.NewFile(out, writer.NewSchema(q.table.Columns(), options))
	check(t, err)
	stream := file.NewStream(new(writer.Encoder))
	check(t, stream.Write(whole))
	groups, err := stream.Finish()
	check(t, err)
	check(t, file.Close(groups))
	data, err := os.ReadFile(out.Name())
	check(t, err)
	return inMemory(data), whole
}

// keyColumns are in no order. Every key is even, or the text of an even number.
func keyColumns(r *rand.Rand, rows int) []sample {
	narrow, wide, text := bigints("narrow"), bigints("far"), texts("key", "")
	text.values = nil
	for _, i := range r.Perm(rows) {
		isNull := i%50 == 0
		narrow.values = append(narrow.values, types.Value{Int: int64(2*i - rows), Null: isNull})
		wide.values = append(wide.values, types.Value{Int: int64(2*i-rows) << 40, Null: isNull})
		text.values = append(text.values, types.Value{Bytes: fmt.Sprint("user-", 2*i), Null: isNull})
	}
	return []sample{narrow, wide, text}
}

func TestOwnIndexesKeepAnswers(t *testing.T) {
	const rows = 70_000
	for _, isStored := range []bool{false, true} {
		r := rand.New(rand.NewPCG(5, 1))
		samples := append(randomColumns(r, rows), keyColumns(r, rows)...)
		file, whole := rewritten(t, samples, writer.Options{Codec: meta.Snappy, IsStored: isStored})
		q := queryOf(t, Options{}, file.file())
		q.expect(t, appendRows(nil, whole.Columns, whole.Rows())...)
		for range 60 {
			q.Filters = []expr.Expr{randomFilter(r, q.all, samples, 0), randomFilter(r, q.all, samples, 1)}
			q.Output = q.all[:1]
			passed, err := expr.NewPredicate(q.Filters, q.all, q.Env).Select(whole)
			check(t, err)
			q.expect(t, appendRows(nil, whole.Columns[:1], passed)...)
		}
	}
}

func TestOwnPageIndexSkipsPages(t *testing.T) {
	ids := bigints("id", sequence(100_000, func(i int) int { return i })...)
	file, _ := rewritten(t, []sample{ids}, writer.Options{})
	q := queryOf(t, Options{}, file.file())
	chunk := q.table.files[0].footer.Groups[0].Chunks[0]
	file.bytesRead.Store(0)
	q.Filters = []expr.Expr{compareTo(q.all[0], expr.Eq, types.Value{Int: 50_000})}
	q.expect(t, "50000")
	read := file.bytesRead.Load()
	if chunk.ColumnIndex.Size == 0 || chunk.OffsetIndex.Size == 0 || read > chunk.Size/2 {
		t.Errorf("read %d bytes of the chunk %+v", read, chunk)
	}
}

func TestOwnBloomFilters(t *testing.T) {
	const rows = 20_000
	r := rand.New(rand.NewPCG(6, 1))
	samples := append(keyColumns(r, rows), bigints("sorted", sequence(rows, func(i int) int { return i })...),
		bigints("few", sequence(rows, func(int) int { return r.IntN(99) })...))
	stored, _ := rewritten(t, samples, writer.Options{Codec: meta.Snappy})
	file := queryOf(t, Options{}, stored.file()).table.files[0]
	handle, err := file.open(t.Context())
	check(t, err)
	defer handle.Close()
	group := &file.footer.Groups[0]
	for i, field := range file.fields[:3] {
		flat := column.NewReader(&column.Source{File: handle, Size: handle.Size()}, field, field.Type()).(*column.Flat)
		mistaken := 0
		for _, value := range samples[i].values[:2000] {
			if !value.Null && flat.Lacks(group, []types.Value{value}) {
				t.Fatalf("column %d is said to lack %v", i, value)
			}
			absent := types.Value{Int: value.Int + 1, Bytes: value.Bytes + "x"}
			mistaken += vector.Count(!flat.Lacks(group, []types.Value{absent}))
		}
		if mistaken > 60 {
			t.Errorf("column %d seems to hold %d of 2000 absent values", i, mistaken)
		}
	}
	if group.Chunks[3].Bloom != 0 || group.Chunks[4].Bloom != 0 {
		t.Error("a column that bounds or a dictionary serve has a filter")
	}
}

func TestStoredIntegersAreDeltaEncoded(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 1))
	// The lengths lie around the ends of a miniblock, a block and a page.
	for _, rows := range []int{1, 2, 33, 257, 258, 1025, 1026, 40_000} {
		for _, c := range []struct {
			low, span int
			want      meta.Encoding
		}{
			{-500_000, 1 << 20, meta.DeltaBinaryPacked},
			{math.MinInt64, 1<<30 - 1, meta.DeltaBinaryPacked},
			{math.MaxInt64 - (1<<30 - 1), 1<<30 - 1, meta.DeltaBinaryPacked},
			{0, 1 << 30, meta.Plain},
		} {
			values := sequence(rows, func(i int) int { return c.low + []int{0, c.span, r.IntN(c.span)}[min(i, 2)] })
			file, whole := rewritten(t, []sample{bigints("n", values...)}, writer.Options{IsStored: true})
			q := queryOf(t, Options{}, file.file())
			q.expect(t, appendRows(nil, whole.Columns, whole.Rows())...)
			var header meta.PageHeader
			_, err := header.Parse(file.Data[q.table.files[0].footer.Groups[0].Chunks[0].Start:])
			if check(t, err); rows > 1 && header.Encoding != c.want {
				t.Errorf("%d rows over a span of %d have encoding %v", rows, c.span, header.Encoding)
			}
		}
	}
}

func TestTopsDropRowGroups(t *testing.T) {
	// Each row group has ten rows: 0 to 9, 10 to 19, and so on. The third has a NULL in place of 25.
	ids := bigints("id", sequence(50, func(i int) int { return i })...)
	ids.values[25] = types.Null
	q := queryOf(t, Options{}, inMemory(write(t, []sample{ids}, 10)).file())
	id := q.all[0]
	least, greatest := expr.SortKey{Column: id}, expr.SortKey{Column: id, Descending: true}
	for _, c := range []struct {
		tops   []storage.Top
		filter expr.Expr
		want   []int64
	}{
		{tops: []storage.Top{{Key: least, Rows: 10}}, want: []int64{0}},
		{tops: []storage.Top{{Key: least, Rows: 11}}, want: []int64{0, 1}},
		{tops: []storage.Top{{Key: least, Rows: 21}}, want: []int64{0, 1, 2, 3}},
		{tops: []storage.Top{{Key: least, Rows: 41}}, want: []int64{0, 1, 2, 3, 4}},
		{tops: []storage.Top{{Key: greatest, Rows: 1}}, want: []int64{4}},
		{tops: []storage.Top{{Key: expr.SortKey{Column: id, NullsFirst: true}, Rows: 1}}, want: []int64{0, 2}},
		{tops: []storage.Top{{Key: least, Rows: 1}, {Key: greatest, Rows: 1}}, want: []int64{0, 4}},
		// A row group counts only if all of it is known to pass.
		{[]storage.Top{{Key: least, Rows: 5}}, compareTo(id, expr.Ge, types.Value{Int: 8}), []int64{0, 1}},
	} {
		if q.Tops, q.Filters = c.tops, nil; c.filter != nil {
			q.Filters = []expr.Expr{c.filter}
		}
		var got []int64
		for whole, row := wholeOf(t, q), 0; row < whole.Len; row++ {
			if value := whole.Columns[0].Value(row); !value.Null {
				got = append(got, value.Int/10)
			}
		}
		if got = slices.Compact(got); !slices.Equal(got, c.want) {
			t.Errorf("%v where %v: read the row groups %v, want %v", c.tops, c.filter, got, c.want)
		}
	}
}

func TestTopsKeepTheFirstRowsAndTheirTies(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 1))
	samples := randomColumns(r, 4000)
	q := queryOf(t, Options{}, inMemory(write(t, samples, 100)).file())
	for range 200 {
		key := expr.SortKey{Column: q.all[r.IntN(len(q.all))], Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0}
		top := storage.Top{Key: key, Rows: 1 + r.Int64N(250)}
		q.Output, q.Tops = []*expr.Column{key.Column}, nil
		q.Filters = []expr.Expr{randomFilter(r, q.all, samples, 0)}[:r.IntN(2)]
		want := firstValues(t, q, top)
		q.Tops = []storage.Top{top}
		if got := firstValues(t, q, top); !slices.Equal(got, want) {
			t.Fatalf("%v where %v: got %v, want %v", top, q.Filters, got, want)
		}
	}
}

// firstValues returns the first values of a query's one column, with those that tie with the last.
func firstValues(t *testing.T, q *query, top storage.Top) []string {
	values := vector.New(top.Key.Column.Of)
	check(t, q.each(func(b *vector.Batch) error { values.Append(b.Columns[0], nil); return nil }))
	compare := func(a, b int32) int {
		if x, y := values.IsNull(int(a)), values.IsNull(int(b)); x || y {
			return types.CompareBools(x, y) * (1 - 2*vector.Count(top.Key.NullsFirst))
		}
		return vector.CompareRows(values, int(a), values, int(b)) * (1 - 2*vector.Count(top.Key.Descending))
	}
	rows := slices.SortedFunc(slices.Values(vector.Sequence(values.Len)), compare)
	end := min(int(top.Rows), len(rows))
	for end < len(rows) && compare(rows[end-1], rows[end]) == 0 {
		end++
	}
	return appendRows(nil, []*vector.Vector{values}, rows[:end])
}
