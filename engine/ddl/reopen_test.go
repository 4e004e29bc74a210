package ddl_test

import (
	"slices"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

func TestTypesFunctionsAndLayoutsAreKept(t *testing.T) {
	dir := t.TempDir()
	run := func(sql string) ([]string, error) {
		db, err := engine.Open(engine.Config{DBDir: dir})
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		session, err := db.NewSession(engine.SessionOptions{})
		if err != nil {
			t.Fatal(err)
		}
		defer session.Close()
		outcome, err := slt.Execute(t.Context(), session, sql)
		return outcome.Rows, err
	}
	for _, sql := range []string{
		`CREATE DOMAIN cents AS bigint DEFAULT 7 CHECK (VALUE >= 0); CREATE TYPE address AS (zip text, host inet);
		CREATE TABLE bills (id int, paid cents, sent address, at timetz) WITH (sort_by = 'paid');
		CREATE FUNCTION costly(least_paid bigint DEFAULT 1) RETURNS SETOF bills STABLE LANGUAGE sql
		AS 'SELECT * FROM bills WHERE paid > least_paid'`,
		"INSERT INTO bills VALUES (1, DEFAULT, ROW('12', '10.0.0.1'), '10:00+02'), (2, 0, NULL, NULL)",
		"ALTER TABLE bills SET (bucket_by = 'id', buckets = 2); ALTER TABLE bills RENAME paid TO due",
		"ALTER TABLE bills RENAME due TO paid",
	} {
		if _, err := run(sql); err != nil {
			t.Fatalf("%s: %v", sql, err)
		}
	}
	got, err := run(`SELECT paid, (sent).host, at, reloptions FROM costly(), pg_class WHERE relname = 'bills'`)
	if want := []string{"7\t10.0.0.1\t10:00:00+02\t{bucket_by=id,buckets=2,sort_by=paid}"}; !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := run("UPDATE bills SET paid = -1"); err == nil || sqlerr.From(err).Code != sqlerr.CheckViolation {
		t.Errorf("the domain's check gave %v", err)
	}
}
