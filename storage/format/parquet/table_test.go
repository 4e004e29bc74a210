package parquet

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	arrow "github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

func fileOf(t *testing.T, columns ...sample) format.File {
	return inMemory(write(t, columns, 1000)).file()
}

func texts(name, value string) sample {
	return leaf(name, arrow.Types.ByteArray, schema.StringLogicalType{}, types.Value{Bytes: value})
}

func TestTypes(t *testing.T) {
	i32, i64, fixed := arrow.Types.Int32, arrow.Types.Int64, arrow.Types.FixedLenByteArray
	for _, c := range []struct {
		physical arrow.Type
		logical  schema.LogicalType
		stored   types.Value
		want     string
	}{
		{i32, schema.NewIntLogicalType(8, true), types.Value{Int: -128}, "smallint -128"},
		{i32, schema.NewIntLogicalType(16, false), types.Value{Int: 65535}, "integer 65535"},
		{i32, schema.NewIntLogicalType(32, false), types.Value{Int: -1}, "bigint 4294967295"},
		{i64, schema.NewIntLogicalType(64, false), types.Value{Int: -1}, "numeric(20,0) 18446744073709551615"},
		{i32, schema.NewDecimalLogicalType(5, 2), types.Value{Int: -99999}, "numeric(5,2) -999.99"},
		{arrow.Types.ByteArray, schema.NewDecimalLogicalType(60, 1),
			types.Value{Bytes: "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\x85"},
			"numeric(60,1) -12.3"},
		{i32, schema.DateLogicalType{}, types.Value{Int: math.MaxInt32}, "date infinity"},
		{i32, schema.NewTimeLogicalType(false, schema.TimeUnitMillis), types.Value{Int: 61_001},
			"time without time zone 00:01:01.001"},
		{i64, schema.NewTimestampLogicalType(false, schema.TimeUnitNanos), types.Value{Int: -1},
			"timestamp_ns 1969-12-31 23:59:59.999999999"},
		{i64, schema.NewTimestampLogicalType(true, schema.TimeUnitMillis), types.Value{Int: 1500},
			"timestamp with time zone 1970-01-01 00:00:01.5+00"},
		{fixed, schema.UUIDLogicalType{}, types.Value{Bytes: "0123456789abcdef"},
			"uuid 30313233-3435-3637-3839-616263646566"},
		{arrow.Types.ByteArray, schema.JSONLogicalType{}, types.Value{Bytes: "[1]"}, "json [1]"},
		{arrow.Types.ByteArray, schema.NoLogicalType{}, types.Value{Bytes: "\xff"}, `bytea \xff`},
		{i32, schema.NewIntLogicalType(16, true), types.Value{Int: 40_000}, "22003"},
		{i32, schema.NewDecimalLogicalType(5, 2), types.Value{Int: 100_000}, "22003"},
		{i64, schema.NewTimestampLogicalType(true, schema.TimeUnitMillis), types.Value{Int: 1 << 60}, "22008"},
		{arrow.Types.ByteArray, schema.StringLogicalType{}, types.Value{Bytes: "caf\xe9"}, "22021"},
	} {
		q := queryOf(t, Options{}, fileOf(t, leaf("c", c.physical, c.logical, c.stored)))
		got, err := q.run()
		if err != nil {
			expectError(t, err, sqlerr.Code(c.want), "sample.parquet", `"c"`)
		} else if got := fmt.Sprint(q.all[0].Of, " ", got[0]); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestColumnsMatchByNameAndWiden(t *testing.T) {
	first := fileOf(t, leaf("n", arrow.Types.Int32, schema.NoLogicalType{}, ints(7)...), texts("s", "x"),
		leaf("at", arrow.Types.Int32, schema.DateLogicalType{}, ints(1)...))
	second := fileOf(t, bigints("extra", 5),
		leaf("n", arrow.Types.Int64, schema.NewDecimalLogicalType(12, 3), ints(1500)...),
		leaf("at", arrow.Types.Int64, schema.NewTimestampLogicalType(false, schema.TimeUnitMillis), ints(1000)...))
	q := queryOf(t, Options{}, first, second)
	if got := q.all[0].Of.String(); got != "numeric(13,3)" {
		t.Errorf("n is %s", got)
	}
	q.expect(t, "7.000|x|1970-01-02 00:00:00|NULL", "1.500|NULL|1970-01-01 00:00:01|5")
	q.Filters = []expr.Expr{compareTo(q.all[0], expr.Gt, types.Value{Numeric: types.Widen(6999)})}
	q.expect(t, "7.000|x|1970-01-02 00:00:00|NULL")

	_, err := queryOf(t, Options{}, first, fileOf(t, texts("n", "7"))).run()
	expectError(t, err, sqlerr.DatatypeMismatch, `"n"`, "integer", "text")
}

func TestImposedColumns(t *testing.T) {
	rowRange := types.Value{Bytes: "\xff\xff\xff\xff\x02\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00"}
	file := fileOf(t, texts("c", "ab"), leaf("i", arrow.Types.FixedLenByteArray, schema.NoLogicalType{}, rowRange))
	columns := []storage.Column{
		{Name: "i", Type: types.Of(types.Interval)}, {Name: "c", Type: types.Type{Kind: types.Char, Length: 3}},
	}
	queryOf(t, Options{Columns: columns}, file).expect(t, "-1 mons +2 days 00:00:00.000003|ab ")
	queryOf(t, Options{Columns: columns}).expect(t)

	_, err := New(t.Context(), "t", []format.File{file}, Options{
		Columns: []storage.Column{{Name: "c", Type: types.Of(types.Int4)}},
	})
	expectError(t, err, sqlerr.DatatypeMismatch, `"c"`, "sample.parquet")
}

func TestConstantsPruneFilesAndBucketsPartitionThem(t *testing.T) {
	var stored []*memoryFile
	var files []format.File
	for i := range 3 {
		stored = append(stored, inMemory(write(t, []sample{bigints("id", int64(i))}, 10)))
		files = append(files, stored[i].file(types.Value{Int: int64(2021 + i)}))
		files[i].Bucket = 3 - i
	}
	q := queryOf(t,
		Options{ConstantColumns: []storage.Column{{Name: "year", Type: types.Of(types.Int8)}}, Buckets: 5}, files...)
	stored[1].bytesRead.Store(0)
	q.Filters = []expr.Expr{&expr.Call{Func: isOdd, Args: []expr.Expr{q.all[1]}}}
	q.expect(t, "0|2021", "2|2023")
	if stored[1].bytesRead.Load() != 0 {
		t.Error("a pruned file was read")
	}
	q.ByBucket = true
	q.expect(t, "2|2023", "0|2021")
}

func TestReplacedFileIsNeverAnsweredFromItsOldFooter(t *testing.T) {
	path, cache := filepath.Join(t.TempDir(), "t.parquet"), NewCache(1<<20)
	var file format.File
	replace := func(id int64) *query {
		check(t, os.WriteFile(path+".new", write(t, []sample{bigints("id", id)}, 10), 0o600))
		check(t, os.Chtimes(path+".new", time.Unix(1, 0), time.Unix(1, 0)))
		check(t, os.Rename(path+".new", path))
		var err error
		file, err = format.FileIn(t.Context(), objstore.Local{}, path)
		check(t, err)
		q := queryOf(t, Options{Cache: cache}, file)
		q.Filters = []expr.Expr{compareTo(q.all[0], expr.Eq, types.Value{Int: id})}
		return q
	}
	old := replace(1)
	old.expect(t, "1")
	if again := queryOf(t, Options{Cache: cache}, file); again.table.files[0].footer != old.table.files[0].footer {
		t.Error("the footer was decoded again")
	}
	replace(2).expect(t, "2")
	_, err := old.run()
	expectError(t, err, sqlerr.SerializationFailure, "changed")

	check(t, os.Remove(path))
	_, err = old.run()
	expectError(t, err, sqlerr.SerializationFailure, "t.parquet")
}

func TestCacheIsBounded(t *testing.T) {
	cache := NewCache(5000)
	for id := range int64(50) {
		queryOf(t, Options{Cache: cache}, fileOf(t, bigints("id", id)))
	}
	if n := len(cache.entries); n == 0 || n > 10 || cache.used > cache.limit {
		t.Errorf("%d entries take %d bytes", n, cache.used)
	}
}

func TestBuffersCountAgainstTheMemoryLimit(t *testing.T) {
	data := write(t, []sample{bigints("id", sequence(50_000, func(i int) int { return i })...)}, 50_000)
	q := queryOf(t, Options{}, inMemory(data).file())
	q.account = memory.NewAccount(100_000)
	_, err := q.run()
	expectError(t, err, sqlerr.OutOfMemory)
}

func TestStatistics(t *testing.T) {
	const rows = 100_000
	r := rand.New(rand.NewPCG(1, 1))
	columns := []sample{
		bigints("unique", sequence(rows, func(i int) int { return i * 1000 })...),
		bigints("sorted", sequence(rows, func(i int) int { return i / 100 * 1000 })...),
		bigints("few", sequence(rows, func(int) int { return r.IntN(200) * 1000 })...),
		bigints("many", sequence(rows, func(int) int { return r.IntN(20_000) * 1000 })...),
		bigints("runs", sequence(rows, func(i int) int { return i / 20 * 7919 % 100_003 })...),
	}
	for row := range rows / 4 {
		columns[2].values[4*row] = types.Null
	}
	s := queryOf(t, Options{}, inMemory(write(t, columns, 10_000)).file()).table.Statistics()
	for i, want := range []float64{rows, 1000, 200, 20_000, 5000} {
		if got := s.Columns[i].Distinct; got < 0.8*want || got > 2.5*want {
			t.Errorf("%s has %v distinct values, want about %v", columns[i].node.Name(), got, want)
		}
	}
	if few := s.Columns[2]; s.Rows != rows || few.NullFraction != 0.25 || !few.HasRange || few.Max.Int != 199_000 {
		t.Errorf("got %v rows and %+v", s.Rows, few)
	}
}
