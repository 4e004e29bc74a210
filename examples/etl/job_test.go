// Package etl_test runs the example of a nightly job.
package etl_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/frontend/script/output"
)

const check = `SELECT * FROM customers ORDER BY id;
SELECT * FROM orders ORDER BY id;
SELECT day, file, line, content FROM quarantine ORDER BY 1, 2, 3;
SELECT month, loaded, id, status, country, coupon FROM read_parquet(:'target') ORDER BY 1, 2, 3`

const outcome = `id,name,country,zip,tags,changed
1,Ada Byrne,IE,00712,{trade},2024-03-01 07:00:00
2,Bo Lindqvist,SE,11455,{moved},2024-03-01 16:00:00
3,Chen Wei,SE,04109,,2024-03-01 09:30:00
4,Émile Roux,FR,02110,"{new,trade}",2024-03-02 09:55:00
id,customer,ordered,status,amount,changed,coupon
1001,1,2024-01-31,shipped,1204.50,2024-03-01 08:00:00,
1002,2,2024-02-02,paid,89.90,2024-03-01 17:30:00,
1003,3,2024-02-29,open,12.00,2024-03-02 08:15:00,
1004,3,2024-03-01,paid,15.00,2024-03-02 09:00:00,SPRING
1005,1,2024-02-29,open,310.00,2024-03-01 12:00:00,
1007,4,2024-03-02,open,42.00,2024-03-02 10:00:00,FRIEND; 10%
day,file,line,content
2024-03-01,drop/2024-03-01/orders.csv,8,"1003;3;30/02/2024;open;12,00;2024-03-01 10:00"
2024-03-01,drop/2024-03-01/orders.csv,11,1006;2;29/02/2024
2024-03-02,drop/2024-03-02/customers.jsonl,2,"{""id"": 5, ""changed"": ""2024-03-02 23:59"", ""name"": ""Dara Ok"
2024-03-02,drop/2024-03-02/orders.csv,9,1008;4;02/03/2024;open;forty;2024-03-02 10:05;
month,loaded,id,status,country,coupon
2024-01,2024-03-01,1001,shipped,IE,
2024-02,2024-03-01,1002,paid,SE,
2024-02,2024-03-01,1005,open,IE,
2024-02,2024-03-02,1003,open,SE,
2024-03,2024-03-01,1004,open,SE,
2024-03,2024-03-02,1004,paid,SE,SPRING
2024-03,2024-03-02,1007,open,FR,FRIEND; 10%
`

func TestTwoNights(t *testing.T) {
	job, err := script.Read("job.sql", nil)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, run := range []struct {
		source    script.Source
		day, want string
		fails     bool
	}{
		{job, "2024-03-01", "day,changed,rejected\n2024-03-01,4,2\n", false},
		{job, "2024-03-03", "", true}, // There is no such drop, and nothing of the run may stay.
		{job, "2024-03-02", "day,changed,rejected\n2024-03-02,3,2\n", false},
		{job, "2024-03-02", "", false},
		{script.Source{Text: "SELECT count(*) FROM loads"}, "", "count\n2\n", false},
		{script.Source{Text: check}, "", outcome, false},
	} {
		db, err := engine.Open(engine.Config{DBDir: filepath.Join(dir, "warehouse")})
		if err != nil {
			t.Fatal(err)
		}
		var stdout, stderr strings.Builder
		err = script.Run(t.Context(), db, []script.Source{run.source}, script.Options{
			Format: output.CSV, Variables: map[string]string{"day": run.day, "target": filepath.Join(dir, "changes")},
			Stdout: &stdout, Stderr: &stderr,
		})
		if err := errors.Join(err, db.Close()); (err != nil) != run.fails || stdout.String() != run.want {
			t.Fatalf("%s: got %v:\n%s%s", run.day, err, &stdout, &stderr)
		}
	}
}
