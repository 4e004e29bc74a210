package parquet

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	arrow "github.com/apache/arrow/go/v17/parquet"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

// query is a scan of a table whose columns have identities.
type query struct {
	storage.ScanRequest
	table   *Table
	all     []*expr.Column
	keys    []storage.KeyFilter
	account *memory.Account
}

func newQuery(table *Table) *query {
	q := &query{table: table, account: memory.NewAccount(64 << 20)}
	for i, c := range table.Columns() {
		q.all = append(q.all, expr.NewColumn(c.Name, c.Type))
		q.Columns = append(q.Columns, storage.ScanColumn{Index: i, Column: q.all[i]})
	}
	q.Output, q.Env, q.Partitions, q.BatchRows = q.all, &function.Env{}, 3, vector.BatchRows
	return q
}

func queryOf(t testing.TB, options Options, files ...format.File) *query {
	t.Helper()
	table, err := New(t.Context(), "t", files, options)
	check(t, err)
	return newQuery(table)
}

func appendRows(lines []string, columns []*vector.Vector, rows []int32) []string {
	for _, row := range rows {
		var line []byte
		for _, c := range columns {
			if value := c.Value(int(row)); value.Null {
				line = append(line, "NULL|"...)
			} else {
				line = append(types.AppendText(line, c.Type, value, nil), '|')
			}
		}
		lines = append(lines, strings.TrimSuffix(string(line), "|"))
	}
	return lines
}

func (q *query) each(emit vector.Emit) error {
	scan, err := q.table.Scan(q.ScanRequest)
	for p := 0; err == nil && p < scan.Partitions(); p++ {
		err = scan.Read(storage.Read{
			Context: context.Background(), Partition: p, Env: q.Env, Memory: q.account, KeyFilters: q.keys,
		}, emit)
	}
	if q.account.Used() != 0 {
		return fmt.Errorf("%d bytes stay reserved", q.account.Used())
	}
	return err
}

// run returns the rows as text.
func (q *query) run() (lines []string, err error) {
	err = q.each(func(b *vector.Batch) error {
		if b.Len == 0 || b.Len > q.BatchRows || b.Sel != nil {
			return fmt.Errorf("batch of %d rows, %d selected", b.Len, len(b.Sel))
		}
		lines = appendRows(lines, b.Columns, b.Rows())
		return nil
	})
	return lines, err
}

func (q *query) expect(t *testing.T, want ...string) {
	t.Helper()
	got, err := q.run()
	check(t, err)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("where %v: row %d is %s, want %s", q.Filters, i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("where %v: got %d rows, want %d", q.Filters, len(got), len(want))
	}
}

func expectError(t *testing.T, err error, code sqlerr.Code, words ...string) {
	t.Helper()
	known, ok := errors.AsType[*sqlerr.Error](err)
	matches := func(w string) bool { return !strings.Contains(known.Message, w) }
	if !ok || known.Code != code || slices.ContainsFunc(words, matches) {
		t.Fatalf("got %v (%+v), want %s with %q", err, known, code, words)
	}
}

func compareTo(c *expr.Column, op expr.Op, value types.Value) expr.Expr {
	return &expr.Compare{Op: op, Left: c, Right: &expr.Constant{Value: value, Of: c.Of}}
}

func randomFilter(r *rand.Rand, columns []*expr.Column, samples []sample, depth int) expr.Expr {
	i := r.IntN(len(columns))
	value := func() types.Value { return samples[i].values[r.IntN(len(samples[i].values))] }
	terms := func() []expr.Expr {
		return []expr.Expr{randomFilter(r, columns, samples, depth-1), randomFilter(r, columns, samples, depth-1)}
	}
	switch choice := r.IntN(6 + 4*min(depth, 1)); choice {
	case 0:
		return &expr.IsNull{Arg: columns[i]}
	case 1:
		return &expr.In{Arg: columns[i], Values: []types.Value{value(), value(), value()}}
	case 6:
		return &expr.And{Terms: terms()}
	case 7, 8:
		return &expr.Or{Terms: terms()}
	case 9:
		return &expr.Not{Arg: terms()[0]}
	}
	return compareTo(columns[i], expr.Op(r.IntN(8)), value())
}

func TestScansAgreeWithFilteringAllRows(t *testing.T) {
	for seed, name := range slices.Sorted(maps.Keys(layouts)) {
		t.Run(name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			samples := randomColumns(r, 11_000)
			stored := inMemory(write(t, samples, []int{900, 9000}[seed%2], layouts[name]...))
			q := queryOf(t, Options{}, stored.file())
			model := vector.NewBatch(expr.Types(q.all))
			for i, s := range samples {
				for _, value := range s.values {
					model.Columns[i].AppendValue(value)
				}
				model.Len = len(s.values)
			}
			q.expect(t, appendRows(nil, model.Columns, model.Rows())...)
			for range 80 {
				q.Filters, q.Output, q.Partitions, q.BatchRows = nil, nil, 1+r.IntN(5), []int{7, 300, 2048}[r.IntN(3)]
				for range 1 + r.IntN(3) {
					q.Filters = append(q.Filters, randomFilter(r, q.all, samples, 2))
				}
				var shown []*vector.Vector
				for _, i := range r.Perm(len(samples))[:r.IntN(4)] {
					q.Output, shown = append(q.Output, q.all[i]), append(shown, model.Columns[i])
				}
				rows, err := expr.NewPredicate(q.Filters, q.all, q.Env).Select(model)
				check(t, err)
				q.expect(t, appendRows(nil, shown, rows)...)
			}
			if stored.open.Load() != 0 {
				t.Fatal("a handle stays open")
			}
		})
	}
}

func sequence(n int, value func(int) int) []int64 {
	xs := make([]int64, n)
	for i := range xs {
		xs[i] = int64(value(i))
	}
	return xs
}

func TestUnneededPagesAreNotRead(t *testing.T) {
	const rows = 100_000
	stored := inMemory(write(t, []sample{
		bigints("id", sequence(rows, func(i int) int { return i })...),
		bigints("even", sequence(rows, func(i int) int { return i % 5 * 2 })...),
	}, rows/10, arrow.WithDictionaryFor("id", false)))
	q := queryOf(t, Options{}, stored.file())
	for _, c := range []struct {
		name       string
		filter     expr.Expr
		output     []*expr.Column
		rows, most int
	}{
		{"no columns", expr.True, nil, rows, 0},
		{"settled by bounds", compareTo(q.all[0], expr.Ge, types.Value{}), nil, rows, 0},
		{"one row group", compareTo(q.all[0], expr.Eq, types.Value{Int: 55_555}), q.all, 1, rows},
		{"no entry passes", compareTo(q.all[1], expr.Eq, types.Value{Int: 3}), q.all, 0, rows},
	} {
		stored.bytesRead.Store(0)
		q.Filters, q.Output = []expr.Expr{c.filter}, c.output
		got, err := q.run()
		check(t, err)
		if len(got) != c.rows || stored.bytesRead.Load() > int64(c.most) {
			t.Errorf("%s: %d rows from %d bytes", c.name, len(got), stored.bytesRead.Load())
		}
	}
}

// multiples is the key set of the multiples of step from low to high.
type multiples struct{ step, low, high int64 }

func (multiples) Values() []types.Value { return nil }

func (m multiples) Range() (low, high types.Value, known bool) {
	return types.Value{Int: m.low}, types.Value{Int: m.high}, true
}

func (m multiples) Select(out []int32, v *vector.Vector) []int32 {
	out = out[:0]
	for row, x := range v.Ints() {
		if !v.IsNull(row) && x%m.step == 0 && x >= m.low && x <= m.high {
			out = append(out, int32(row))
		}
	}
	return out
}

func TestKeyFilters(t *testing.T) {
	for _, dictionary := range []bool{false, true} {
		data := write(t, []sample{bigints("id", sequence(60_000, func(i int) int { return i })...)}, 20_000,
			arrow.WithDictionaryDefault(dictionary))
		q := queryOf(t, Options{}, inMemory(data).file())
		q.keys = []storage.KeyFilter{{Column: q.all[0], Keys: multiples{10_000, 15_000, 39_000}}}
		q.expect(t, "20000", "30000")

		// The range leaves one row group, in which the filter removes too little to be kept.
		q.keys[0].Keys = multiples{1, 20_000, 39_000}
		got, err := q.run()
		check(t, err)
		if len(got) != 20_000 || got[0] != "20000" {
			t.Errorf("got %d rows", len(got))
		}
	}
}

// isOdd fails for a multiple of 10.
var isOdd = &function.Scalar{
	Name: "is_odd", Args: []types.Type{types.Of(types.Int8)}, Result: types.Of(types.Bool),
	New: func(*function.Env) function.Kernel {
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, x := range args[0].Ints() {
				if out.Bools()[i] = x%2 == 1; x%10 == 0 {
					return sqlerr.New(sqlerr.DivisionByZero, "division by zero")
				}
			}
			return nil
		}
	},
}

func TestFilterThatCanFailKeepsItsPlace(t *testing.T) {
	const rows = 100_000
	digits := sequence(rows, func(i int) int { return []int{0, 2, 4, 6, 8, 2, 4, 6, 8, 1}[i%10] })
	data := write(t, []sample{bigints("guard", digits...), bigints("x", digits...)}, rows,
		arrow.WithDictionaryFor("guard", false))
	q := queryOf(t, Options{}, inMemory(data).file())
	guard, risky := compareTo(q.all[0], expr.Ne, types.Value{}), &expr.Call{Func: isOdd, Args: []expr.Expr{q.all[1]}}
	q.Filters = []expr.Expr{guard, risky}
	q.expect(t, slices.Repeat([]string{"1|1"}, rows/10)...)
	q.Filters = []expr.Expr{risky}
	_, err := q.run()
	expectError(t, err, sqlerr.DivisionByZero)
}

func TestBalance(t *testing.T) {
	for _, c := range []struct {
		groups []int64
		n      int
		want   string
	}{
		{nil, 4, "[0]"},
		{[]int64{10, 10, 10}, 4, "[30]"},
		{slices.Repeat([]int64{1000}, 10), 4, "[3000 2000 3000 2000]"},
		{[]int64{122_880, 27_120}, 8, "[122880 27120]"},
		{[]int64{1_000_000}, 4, "[250000 250000 250000 250000]"},
		{[]int64{350_000}, 64, "[100000 100000 150000]"},
	} {
		var pieces []piece
		for i, rows := range c.groups {
			pieces = append(pieces, piece{file: new(tableFile), group: i, end: rows})
		}
		var sizes []int64
		for _, partition := range (&scan{ScanRequest: storage.ScanRequest{BatchRows: 25}}).balance(pieces, c.n) {
			var rows int64
			for _, p := range partition {
				rows += p.end - p.first
			}
			sizes = append(sizes, rows)
		}
		if got := fmt.Sprint(sizes); got != c.want {
			t.Errorf("%v into %d: got %s, want %s", c.groups, c.n, got, c.want)
		}
	}
}

func TestLargeRowGroupIsSplit(t *testing.T) {
	const rows = 330_000
	data := write(t, []sample{bigints("id", sequence(rows, func(i int) int { return i })...)}, rows,
		arrow.WithDataPageSize(50_000))
	next := int64(0)
	check(t, queryOf(t, Options{}, inMemory(data).file()).each(func(b *vector.Batch) error {
		for _, x := range b.Columns[0].Ints() {
			if next++; x != next-1 {
				return fmt.Errorf("row %d is %d", next-1, x)
			}
		}
		return nil
	}))
	if next != rows {
		t.Errorf("got %d rows", next)
	}
}

func BenchmarkScan(b *testing.B) {
	samples := randomColumns(rand.New(rand.NewPCG(1, 1)), 200_000)
	for _, name := range slices.Sorted(maps.Keys(layouts)) {
		q := queryOf(b, Options{}, inMemory(write(b, samples, 100_000, layouts[name]...)).file())
		for _, c := range q.all {
			b.Run(name+"/"+c.Name, func(b *testing.B) {
				q.Output = []*expr.Column{c}
				for b.Loop() {
					check(b, q.each(func(*vector.Batch) error { return nil }))
				}
			})
		}
	}
}
