package catalog

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog/folder"
)

func TestSummaryEstimates(t *testing.T) {
	columns := []storage.Column{{Name: "n", Type: types.Of(types.Int8)}}
	for _, distinct := range []int64{1, 25, 1000, 150_000} {
		total := NewSummary(columns)
		// Both halves hold every value, and as many NULLs.
		for range 2 {
			batch := vector.NewBatch([]types.Type{columns[0].Type})
			for n := range distinct {
				batch.Columns[0].AppendValue(types.Value{Int: n - 5})
				batch.Columns[0].AppendValue(types.Null)
			}
			batch.Len = batch.Columns[0].Len
			half := NewSummary(columns)
			half.Add(batch)
			total.Merge(half)
		}
		got := total.statistics().Columns[0]
		if math.Abs(got.Distinct/float64(distinct)-1) > 0.1 || got.NullFraction != 0.5 || !got.HasRange ||
			got.Min.Int != -5 || got.Max.Int != distinct-6 {
			t.Errorf("%d values gave %+v", distinct, got)
		}
	}
}

func TestSmallInsertsAreRewrittenFewTimes(t *testing.T) {
	const inserts = 100_000
	var parts []Segment
	var rewritten int64
	for range inserts {
		parts = append(parts, Segment{Part: &Part{rows: 1}})
		if run := smallTail(parts); len(run) >= compactAt {
			rewritten += countRows(run)
			parts = replace(parts, run, whole([]*Part{{rows: countRows(run)}}))
		}
		if len(parts) > compactAt+17 {
			t.Fatalf("%d rows are in %d parts", countRows(parts), len(parts))
		}
	}
	if rewritten > 17*inserts {
		t.Errorf("%d rows were rewritten", rewritten)
	}
}

// FuzzManifest changes the body alone, since no damage would get past the checksum.
func FuzzManifest(f *testing.F) {
	stored, err := os.ReadFile("../../engine/testdata/version1/manifest")
	if err != nil {
		f.Fatal(err)
	}
	_, body, _ := bytes.Cut(stored, []byte("\n"))
	f.Add(body)
	f.Add(bytes.Replace(body, []byte(`.parquet"`), []byte(`.parquet/../x"`), 1))
	f.Fuzz(func(t *testing.T, body []byte) {
		loaded, lastID, err := replay(folder.Manifest{Version: 1, Checkpoint: body})
		if err != nil {
			return
		}
		for _, name := range fileNames(loaded.partsSince(new(State))) {
			if filepath.Base(name) != name {
				t.Errorf("accepted the file %q", name)
			}
		}
		_, _, err = replay(folder.Manifest{Version: folder.Version, Checkpoint: checkpointOf(loaded, lastID)})
		if err != nil {
			t.Errorf("an accepted manifest cannot be stored again: %v", err)
		}
	})
}

func TestVersion1LosesOnlyBucketsThatNoLongerHold(t *testing.T) {
	for column, isKept := range map[string]bool{
		`"type": "jsonb"`: false, `"type": "interval", "array": true`: false,
		`"type": "interval"`: true, `"type": "int4", "array": true`: true,
	} {
		var stored storedRelation
		if err := json.Unmarshal([]byte(`{"columns": [{`+column+`}], "buckets": {"count": 2, "columns": [0]},
			"files": [{"bucket": 1}]}`), &stored); err != nil {
			t.Fatal(err)
		}
		if stored.upgradeBuckets(); (stored.Buckets != nil) != isKept || (stored.Files[0].Bucket == 1) != isKept {
			t.Errorf("%s: got %+v", column, stored)
		}
	}
}
