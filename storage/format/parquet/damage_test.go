package parquet

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
)

// readDamaged reads a file that may be damaged. It must give an error that names
// the file, or as many rows as it claims, each safe to look at.
func readDamaged(t *testing.T, data []byte) (rows int, err error) {
	t.Helper()
	table, err := New(t.Context(), "t", []format.File{inMemory(data).file()}, Options{})
	if err == nil {
		if table.Statistics().Rows > 1e6 {
			return 0, errors.New("too many rows to look at")
		}
		q := newQuery(table)
		err = q.each(func(b *vector.Batch) error {
			rows += b.Clone().Len
			appendRows(nil, b.Columns, []int32{0, int32(b.Len - 1)})
			return nil
		})
		if claimed := table.Statistics().Rows; err == nil && float64(rows) != claimed {
			t.Fatalf("got %d of %v rows and no error", rows, claimed)
		}
		for _, c := range q.all {
			q.Filters = append(q.Filters, &expr.Not{Arg: &expr.IsNull{Arg: c}})
		}
		err = errors.Join(err, q.each(func(*vector.Batch) error { return nil }))
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); err != nil &&
		(!ok || !strings.Contains(known.Message, "sample.parquet")) {
		t.Fatalf("error does not name the file: %v", err)
	}
	return rows, err
}

// damage changes a few bytes, or cuts some out.
func damage(r *rand.Rand, data []byte) []byte {
	data = bytes.Clone(data)
	at := r.IntN(len(data) - 8)
	switch r.IntN(5) {
	case 0:
		return slices.Delete(data, at, at+1+r.IntN(8))
	case 1:
		copy(data[at:], "\xff\xff\xff\x7f")
	case 2:
		data[at] = byte(r.Uint32())
	default:
		data[at] ^= 1 << r.IntN(8)
	}
	return data
}

func TestDamageIsAnErrorAndLosesNoRows(t *testing.T) {
	const rows = 150
	for seed, name := range slices.Sorted(maps.Keys(layouts)) {
		r := rand.New(rand.NewPCG(uint64(seed), 2))
		whole := write(t, randomColumns(r, rows), 100, layouts[name]...)
		for range 1000 {
			if got, err := readDamaged(t, damage(r, whole)); err == nil && got != rows {
				t.Fatalf("%s: got %d rows and no error", name, got)
			}
		}
		for size := 0; size < len(whole); size += 1 + size/20 {
			_, err := readDamaged(t, whole[:size])
			expectError(t, err, sqlerr.DataCorrupted)
		}
	}
}

func FuzzFile(f *testing.F) {
	for _, options := range layouts {
		f.Add(write(f, randomColumns(rand.New(rand.NewPCG(1, 3)), 40), 30, options...))
	}
	f.Add(writeNested(f, 4))
	f.Fuzz(func(t *testing.T, data []byte) { _, _ = readDamaged(t, data) })
}

// publicFile returns a file of the Apache Parquet project's tests.
func publicFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../../shared/parquet-testing", name))
	if errors.Is(err, os.ErrNotExist) {
		t.Skip("the public test files are absent")
	}
	check(t, err)
	return data
}

func TestPublicFilesGiveTheirRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	for _, line := range strings.Split(strings.TrimSpace(string(publicFile(t, "expected.tsv"))), "\n")[1:] {
		fields := strings.Split(line, "\t")
		t.Run(fields[0], func(t *testing.T) {
			data := publicFile(t, fields[0])
			rows, err := readDamaged(t, data)
			if err != nil || strconv.Itoa(rows) != fields[1] {
				t.Fatalf("got %d rows and %v, want %s", rows, err, fields[1])
			}
			for range min(200_000/len(data), 200) {
				_, _ = readDamaged(t, damage(r, data))
			}
		})
	}
}

func TestChecksum(t *testing.T) {
	data := publicFile(t, "datapage_v1-uncompressed-checksum.parquet")
	data[1000] ^= 1
	_, err := readDamaged(t, data)
	expectError(t, err, sqlerr.DataCorrupted, `column "a"`, "checksum")
}
