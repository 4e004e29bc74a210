package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
)

func TestCompletion(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := os.Mkdir("old", 0o700); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"orders.csv", "old/it's.csv", ".hidden.csv"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("Status,total,unit price\nopen,1,2\n"),
			0o600); err != nil {
			t.Fatal(err)
		}
	}
	db, err := engine.Open(engine.Config{FilesDir: dir})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	const setup = `CREATE SCHEMA s; CREATE TABLE s.inner_one (x int); CREATE TEMP TABLE "Tags" (tag text, "Topic" text)`
	if err := session.Run(t.Context(), setup, func(*engine.Result) error { return nil }); err != nil {
		t.Fatal(err)
	}
	// A bar marks the cursor.
	for text, want := range map[string]string{
		"sel|": "select", "SELECT 1; COMM|": "COMMIT", `\ti|`: `\timing`, `\d or|`: "orders",
		`\i o|`:                          "old/ orders.csv",
		"SELECT * FROM |":                `"Tags" old orders`,
		`SELECT * FROM "T|`:              `"Tags"`,
		`SELECT * FROM t|`:               `"Tags"`,
		"SELECT * FROM s.|":              "inner_one",
		"SELECT * FROM read_x|":          "read_xlsx(",
		"SELECT * FROM '|":               "old/ orders.csv",
		"SELECT * FROM read_csv('old/i|": "it''s.csv",
		`\copy orders to or|`:            "orders.csv",
		"SELECT | FROM orders; SELECT 1 FROM s.inner_one":      `"Status" "unit price" total`,
		"SELECT sta| FROM 'orders.csv'":                        `"Status"`,
		"SELECT uni| FROM read_csv('orders.csv', header => 1)": `"unit price" union unique`,
		`SELECT t.| FROM orders o, "Tags" AS t`:                `"Topic" tag`,
		`SELECT 1 FROM orders JOIN "Tags" ON orders.t|`:        "total",
		`INSERT INTO "Tags" (ta|`:                              "table tables tag",
		"SELECT date_tr|":                                      "date_trunc",
		"SELECT * FROM missing WHERE zz|":                      "",
	} {
		before, after, _ := strings.Cut(text, "|")
		if _, got := complete(t.Context(), session, before, after); strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %s", text, got, want)
		}
	}
}

func TestIsComplete(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "-- a note": true, "SELECT 1;": true, "SELECT 1 \\gx": true, `\dt`: true, "quit": true,
		`SELECT \q`: true,
		"SELECT 1":  false, "SELECT ';": false, "SELECT 1; /* ;": false, "SELECT 1; SELECT": false,
		`SELECT \echo`:   false,
		"\\if true\n\\q": false, "\\if false\n\\q\n\\endif": true,
		"COPY t FROM STDIN;\nit's": false, "COPY t FROM STDIN;\nit's\n\\.": true, `\copy t from stdin`: false,
	} {
		if isComplete(text) != want {
			t.Errorf("%q: want %t", text, want)
		}
	}
}
