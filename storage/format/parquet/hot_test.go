package parquet

import (
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
)

// batchesOf returns each of a query's batches as text.
func batchesOf(t *testing.T, q *query) (batches []string) {
	err := q.each(func(b *vector.Batch) error {
		batches = append(batches, strings.Join(appendRows(nil, b.Columns, b.Rows()), "\n"))
		return nil
	})
	if err != nil {
		t.Error(err)
	}
	return batches
}

func hotQuery(t *testing.T, hot *column.Hot, stored *memoryFile, path string) *query {
	file := stored.file()
	file.Path = path
	return queryOf(t, Options{Hot: hot}, file)
}

// bytesReadBy scans a file, and returns how much of it was read.
func bytesReadBy(t *testing.T, q *query, stored *memoryFile) int64 {
	stored.bytesRead.Store(0)
	check(t, q.each(func(*vector.Batch) error { return nil }))
	return stored.bytesRead.Load()
}

func TestHotChunksGiveTheSameBatches(t *testing.T) {
	const rows = 9000
	r := rand.New(rand.NewPCG(9, 1))
	samples := append(randomColumns(r, rows), keyColumns(r, rows)...)
	files := map[string]*memoryFile{}
	files["stored"], _ = rewritten(t, samples, writer.Options{Codec: meta.Snappy, GroupRows: 5000, IsStored: true})
	for name, layout := range layouts {
		files[name] = inMemory(write(t, samples, 5000, layout...))
	}
	for name, stored := range files {
		t.Run(name, func(t *testing.T) {
			r, account := rand.New(rand.NewPCG(9, 2)), memory.NewAccount(64<<20)
			cache := column.NewHot(account)
			cold, hot := queryOf(t, Options{}, stored.file()), hotQuery(t, cache, stored, name)
			// The first scan only notes the chunks, and the second keeps them.
			want := batchesOf(t, cold)
			for scan := range 3 {
				if got := batchesOf(t, hot); !slices.Equal(got, want) || (account.Cached() > 0) != (scan > 0) {
					t.Fatalf("scan %d gives other batches, or leaves %d bytes cached", scan, account.Cached())
				}
			}
			if read := bytesReadBy(t, hot, stored); read != 0 {
				t.Errorf("a hot scan read %d bytes", read)
			}
			for range 30 {
				cold.Filters = []expr.Expr{randomFilter(r, cold.all, samples, 1), randomFilter(r, cold.all, samples, 1)}
				cold.Output, cold.BatchRows = cold.all[r.IntN(len(samples)-2):][:3], []int{70, 2048}[r.IntN(2)]
				if hot.ScanRequest = cold.ScanRequest; !slices.Equal(batchesOf(t, hot), batchesOf(t, cold)) {
					t.Fatalf("where %v: the batches differ", cold.Filters)
				}
			}
			if cache.Forget(name); account.Used() != 0 {
				t.Errorf("%d bytes stay reserved", account.Used())
			}
		})
	}
}

// A cache under hotLimit has room for four of the ten chunks of an unpackable file.
const hotLimit = 1 << 20

func unpackable(t *testing.T) *memoryFile {
	ids := bigints("id", sequence(100_000, func(i int) int { return i << 32 })...)
	file, _ := rewritten(t, []sample{ids}, writer.Options{GroupRows: 10_000, IsStored: true})
	return file
}

func TestHotKeepsPartOfATableThatIsTooLarge(t *testing.T) {
	stored, account := unpackable(t), memory.NewAccount(hotLimit)
	cache := column.NewHot(account)
	first, second := hotQuery(t, cache, stored, "first"), hotQuery(t, cache, stored, "second")
	all := bytesReadBy(t, first, stored)
	bytesReadBy(t, first, stored)
	expectPart := func(q *query, when string) {
		t.Helper()
		read := bytesReadBy(t, q, stored)
		if (10*read+all/2)/all != 6 || account.Cached() > memory.HotData.Of(hotLimit) {
			t.Errorf("%s: read %d bytes of %d, with %d cached", when, read, all, account.Cached())
		}
	}
	expectPart(first, "once hot")
	expectPart(first, "again")
	bytesReadBy(t, second, stored)
	expectPart(first, "after one scan of another file")

	for range 2 {
		bytesReadBy(t, second, stored)
	}
	expectPart(second, "once the other file is read more")
	if read := bytesReadBy(t, first, stored); read < all {
		t.Errorf("the file that fell out of use is read for only %d bytes of %d", read, all)
	}
	if cache.Clear(); account.Used() != 0 {
		t.Errorf("%d bytes stay reserved", account.Used())
	}
}

func TestHotGivesWayWhileItIsRead(t *testing.T) {
	stored, account := unpackable(t), memory.NewAccount(hotLimit)
	cache := column.NewHot(account)
	want := batchesOf(t, queryOf(t, Options{}, stored.file()))
	var readers sync.WaitGroup
	for range 2 {
		q := hotQuery(t, cache, stored, "t")
		readers.Go(func() {
			for range 4 {
				if !slices.Equal(batchesOf(t, q), want) {
					t.Error("the batches differ")
				}
				if r := account.Reserve("a query"); r.Grow(hotLimit*7/8) == nil {
					r.Release()
				}
			}
		})
	}
	readers.Wait()

	bytesReadBy(t, hotQuery(t, cache, stored, "t"), stored)
	cached, all := account.Cached(), account.Reserve("a query")
	if err := all.Grow(hotLimit); err != nil || cached == 0 || account.Cached() != 0 {
		t.Errorf("%d cached bytes became %d: %v", cached, account.Cached(), err)
	}
	if all.Release(); account.Used() != 0 {
		t.Errorf("%d bytes stay reserved", account.Used())
	}
}
