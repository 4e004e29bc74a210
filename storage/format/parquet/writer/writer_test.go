package writer_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
	"github.com/stagecut/stagecut/storage/objstore"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func create(t *testing.T) *os.File {
	file := must(os.Create(filepath.Join(t.TempDir(), "t.parquet")))
	t.Cleanup(func() { file.Close() })
	return file
}

func open(file *os.File, imposed []storage.Column) *parquet.Table {
	source := must(format.FileIn(context.Background(), objstore.Local{}, file.Name()))
	return must(parquet.New(context.Background(), "t", []format.File{source}, parquet.Options{Columns: imposed}))
}

// exactRows appends a batch's rows as text that differs whenever any bit does.
func exactRows(rows []string, batch *vector.Batch) []string {
	for _, row := range batch.Rows() {
		var text strings.Builder
		for _, column := range batch.Columns {
			value := column.Value(int(row))
			if column.Type.Kind == types.Numeric && !value.Null {
				value = types.Value{Bytes: column.Number(int(row)).String()}
			}
			fmt.Fprint(&text, value, math.Signbit(value.Float))
		}
		rows = append(rows, text.String())
	}
	return rows
}

func checkRows(t *testing.T, table *parquet.Table, want []string) {
	t.Helper()
	request := storage.ScanRequest{Partitions: 1, Env: &function.Env{}}
	for i, column := range table.Columns() {
		c := &expr.Column{Name: column.Name, Of: column.Type}
		request.Columns, request.Output = append(request.Columns, storage.ScanColumn{Index: i, Column: c}),
			append(request.Output, c)
	}
	var got []string
	err := must(table.Scan(request)).Read(storage.Read{
		Context: t.Context(), Env: request.Env, Memory: memory.NewAccount(0),
	},
		func(batch *vector.Batch) error { got = exactRows(got, batch); return nil })
	if err != nil || len(got) != len(want) {
		t.Fatalf("read %d rows, want %d: %v", len(got), len(want), err)
	}
	for i := range got {
		if got[i] != want[i] {
			t.Fatalf("row %d is\n%.500s, want\n%.500s", i, got[i], want[i])
		}
	}
}

func TestEveryTypeComesBack(t *testing.T) {
	samples := map[types.Type][]string{
		types.Of(types.Bool):             {"t", "f"},
		types.Of(types.Int2):             {"-32768", "32767"},
		types.Of(types.Int4):             {"-2147483648", "2147483647"},
		types.Of(types.Int8):             {"-9223372036854775808", "9223372036854775807"},
		types.Of(types.Float4):           {"0.1", "-0", "0", "NaN", "-Infinity"},
		types.Of(types.Float8):           {"1e308", "-0", "0", "Infinity"},
		types.Decimal(9, 2):              {"-9999999.99", "0.01"},
		types.Decimal(18, 18):            {"-0.999999999999999999", "0"},
		types.Decimal(38, 0):             {"-" + strings.Repeat("9", 38), "1"},
		types.BareNumeric():              {"-1.5", "100"},
		types.Of(types.Text):             {"", "é", strings.Repeat("long", 200)},
		{Kind: types.Char, Length: 4}:    {"a", "abcd"},
		types.Of(types.Bytea):            {`\x`, `\x00ff`},
		types.Of(types.UUID):             {"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"},
		types.Of(types.JSON):             {`{"b": 1,  "a": []}`},
		types.Of(types.JSONB):            {`{"b": 1,  "a": []}`, "null"},
		types.Of(types.Date):             {"infinity", "-infinity", "4714-11-24 BC", "2024-02-29"},
		types.Of(types.Time):             {"00:00:00.000001", "24:00"},
		types.Of(types.Timestamp):        {"infinity", "-infinity", "1969-12-31 23:59:59.999999"},
		types.Of(types.TimestampTZ):      {"2024-01-01 00:00+05:30"},
		types.Of(types.Interval):         {"1 year 2 days 00:00:00.003", "-1 day", "00:00:00.000001", "2000 hours"},
		{Kind: types.Varchar, Length: 2}: {"ab"},
	}
	for scalar, texts := range samples {
		for _, n := range []int{0, 1, 3, 500} {
			r := rand.New(rand.NewPCG(1, uint64(n)))
			values := []types.Value{types.Null}
			for _, text := range texts {
				values = append(values, must(types.Parse(scalar, text, types.Locale{})))
			}
			columns := []storage.Column{{Name: "one", Type: scalar}, {Name: "many", Type: types.ArrayOf(scalar)}}
			batch := vector.NewBatch([]types.Type{scalar, types.ArrayOf(scalar)})
			for batch.Len = 0; batch.Len < n; batch.Len++ {
				var array []byte
				for range r.IntN(4) {
					array = types.AppendElement(array, scalar, vectortest.Pick(r, values...))
				}
				batch.Columns[0].AppendValue(vectortest.Pick(r, values...))
				batch.Columns[1].AppendValue(vectortest.Pick(r, types.Null, types.Value{Bytes: string(array)}))
			}
			file := create(t)
			w := must(writer.New(file, columns, nil))
			if err := errors.Join(w.Write(batch), w.Close()); err != nil {
				t.Fatal(err)
			}
			t.Run(fmt.Sprint(scalar, n), func(t *testing.T) {
				checkRows(t, open(file, columns), exactRows(nil, batch))
			})
		}
	}
}

func TestStreamsKeepTheirOrder(t *testing.T) {
	for seed := range uint64(16) {
		r := rand.New(rand.NewPCG(2, seed))
		var shapes []vectortest.Column
		var columns []storage.Column
		for i := range 3 {
			shapes = append(shapes, vectortest.NewColumn(r))
			columns = append(columns, storage.Column{Name: fmt.Sprint("c", i), Type: shapes[i].Type})
		}
		out := create(t)
		codec := []meta.Codec{meta.Uncompressed, meta.Snappy, meta.Gzip, meta.Zstd}[seed%4]
		file := must(writer.NewFile(out, writer.NewSchema(columns, writer.Options{
			Codec: codec, GroupRows: vectortest.Pick(r, 700, 0), IsStored: true,
		})))
		// The last stream stands for a failed task, whose rows must not be read.
		encoder := new(writer.Encoder)
		streams, want := []*writer.Stream{file.NewStream(encoder), file.NewStream(encoder), file.NewStream(encoder)},
			make([][]string, 3)
		for range 5 {
			batch, i := vectortest.Batch(r, shapes, vectortest.Pick(r, 100, 100, 2048, 23_000)), r.IntN(3)
			if r.IntN(2) == 0 {
				batch.Sel = slices.DeleteFunc(slices.Clone(batch.Rows()), func(int32) bool { return r.IntN(3) == 0 })
			}
			if want[i] = exactRows(want[i], batch); streams[i].Write(batch) != nil {
				t.Fatal("write failed")
			}
		}
		if err := file.Close(slices.Concat(must(streams[1].Finish()), must(streams[0].Finish()))); err != nil {
			t.Fatal(err)
		}
		checkRows(t, open(out, columns), slices.Concat(want[1], want[0]))
	}
}

func TestStatisticsAndRuns(t *testing.T) {
	columns := []storage.Column{{Name: "n", Type: types.Of(types.Int4)}, {Name: "i", Type: types.Of(types.Interval)}}
	batch := vector.NewBatch([]types.Type{columns[0].Type, columns[1].Type})
	for run := range 200 {
		for range run {
			batch.Columns[0].AppendValue(types.Value{Int: int64(run - 50), Null: run == 100})
			batch.Columns[1].AppendValue(types.Value{Interval: types.IntervalValue{Days: int32(run)}})
			batch.Len++
		}
	}
	file := create(t)
	w := must(writer.New(file, columns, nil))
	if err := errors.Join(w.Write(batch), w.Close()); err != nil {
		t.Fatal(err)
	}
	// With no types imposed, intervals that fit are Parquet's own.
	table := open(file, nil)
	checkRows(t, table, exactRows(nil, batch))
	if s := table.Statistics().Columns[0]; s.Min.Int != -49 || s.Max.Int != 149 || s.Distinct != 198 ||
		s.NullFraction != 100/float64(batch.Len) {
		t.Errorf("statistics are %+v", s)
	}
}

// fullDisk accepts a number of writes.
type fullDisk int

func (d *fullDisk) Write(data []byte) (int, error) {
	if *d--; *d == -1 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

func TestFailedWriteIsReported(t *testing.T) {
	batch := vectortest.Batch(rand.New(rand.NewPCG(3, 3)),
		[]vectortest.Column{{Type: types.Of(types.Int8), Distinct: 5}}, 10)
	for room := range fullDisk(3) {
		w, err := writer.New(&room, []storage.Column{{Name: "n", Type: types.Of(types.Int8)}}, nil)
		if err == nil {
			err = errors.Join(w.Write(batch), w.Close())
		}
		if !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("error is %v", err)
		}
	}
}
