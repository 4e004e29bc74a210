// Package etl_test runs the example job, which turns a messy CSV file into partitioned Parquet.
package etl_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/frontend/script/output"
)

const report = `month,country,orders,amount
2024-01,IE,1,1204.50
2024-02,IE,1,310.00
2024-02,SE,2,89.90
2024-03,,1,15.00
`

func TestJob(t *testing.T) {
	db, err := engine.Open(engine.Config{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	job, err := script.Read("job.sql", nil)
	if err != nil {
		t.Fatal(err)
	}
	check := script.Source{Text: "SELECT customer, zip, ordered FROM read_parquet(:'target') WHERE id IN (1001, 1003)"}
	const want = report + "customer,zip,ordered\nAda Byrne,00712,2024-01-31\nChen Wei,04109,2024-02-14\n"
	variables := map[string]string{"source": "orders.csv", "target": filepath.Join(t.TempDir(), "orders")}
	for range 2 {
		var stdout, stderr strings.Builder
		options := script.Options{Format: output.Named("csv"), Variables: variables, Stdout: &stdout, Stderr: &stderr}
		if err := script.Run(t.Context(), db, []script.Source{job, check}, options); err != nil ||
			stdout.String() != want {
			t.Fatalf("got %v:\n%s%s", err, &stdout, &stderr)
		}
	}
}
