package functions_test

import (
	"slices"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/test/slt"
)

func TestAddressesAndZonedTimesOutliveTheirSession(t *testing.T) {
	config := engine.Config{FilesDir: t.TempDir(), DBDir: t.TempDir()}
	run := func(sql string) []string {
		db := must(engine.Open(config))
		defer db.Close()
		session := must(db.NewSession(engine.SessionOptions{}))
		defer session.Close()
		outcome, err := slt.Execute(t.Context(), session, sql)
		if err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
		return outcome.Rows
	}
	run(`CREATE TABLE t (ip inet, net cidr, at timetz, via inet[]);
		INSERT INTO t VALUES ('10.0.0.1', '10:23::/32', '12:00+05:30', '{::1,NULL}'), ('::2/8', NULL, '24:00-15',
			NULL)`)
	want := []string{"10.0.0.1\t10:23::/32\t12:00:00+05:30\t{::1,NULL}", "::2/8\tNULL\t24:00:00-15\tNULL"}
	queries := []string{"SELECT * FROM t WHERE ip <= '::2/8' AND at <= '24:00-15' ORDER BY ip"}
	for _, file := range []string{"'f.parquet'", "'f.csv'", "'f.json'", "'f.arrow'"} {
		run("COPY t TO " + file)
		queries = append(queries, "SELECT * FROM "+file+" ORDER BY ip",
			"CREATE TEMP TABLE back AS SELECT * FROM t LIMIT 0; COPY back FROM "+file+"; SELECT * FROM back ORDER "+
				"BY ip")
	}
	for _, query := range queries {
		if got := run(query); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", query, got, want)
		}
	}
}
