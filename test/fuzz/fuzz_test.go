package fuzz

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// database serves all of a target's inputs. Its SQL reaches no file outside dir.
type database struct {
	*engine.Session
	dir string
}

func open(f *testing.F) database {
	dir := f.TempDir()
	db, err := engine.Open(engine.Config{FilesDir: dir, Confined: true, Threads: 1, MemoryLimit: 128 << 20})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { db.Close() })
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(session.Close)
	return database{session, dir}
}

// run prints all the values of a statement, and counts its rows. It may fail, but not by a fault of ours.
func (d database) run(t *testing.T, sql string, texts ...string) (rows int, err error) {
	var params engine.Params
	for _, text := range texts {
		params.Types, params.Values = append(params.Types, types.Of(types.Text)), append(params.Values,
			types.Value{Bytes: text})
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	err = d.Start(ctx, sql, params).Each(func(result *engine.Result) error {
		for {
			batch, err := result.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			for i, column := range batch.Columns {
				for row := range batch.Len {
					if value := column.Value(row); !value.Null {
						checkText(t, sql, types.AppendText(nil, result.Columns[i].Type, value, time.UTC))
					}
				}
			}
			rows += batch.Len
		}
	})
	if err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows, err
}

func checkText(t *testing.T, sql string, text []byte) {
	if err := types.CheckText(string(text)); err != nil {
		t.Errorf("%s gave %q: %v", sql, text, err)
	}
}

// write makes a file under a name of its own, so that nothing that is cached can stand for it.
func (d database) write(t *testing.T, extension string, data []byte) (name string) {
	name = rand.Text() + extension
	if err := os.WriteFile(filepath.Join(d.dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.Remove(filepath.Join(d.dir, name)) })
	return name
}

// FuzzJSONFile checks that a file which is read has the rows that the standard library finds.
func FuzzJSONFile(f *testing.F) {
	for _, seed := range []string{
		`{"a": 1, "b": {"c": [1.5, null]}}` + "\r\n\n" + `{"b": {"d": "2024-01-01"}, "a": 1e3, "e": "\u00e9"}`,
		"\ufeff" + `[{"a": [[1], []]}, {"a": [{"x": true}], "A": 99999999999999999999}]`, `1 "two" [3]`,
	} {
		f.Add([]byte(seed))
	}
	d := open(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		rows, err := d.run(t, "SELECT * FROM read_json($1, sample_size => -1)", d.write(t, ".json", data))
		if err != nil {
			return
		}
		values, elements := 0, 0
		for decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff")))); ; values++ {
			var value json.RawMessage
			if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%d rows were read, but it is not JSON: %v", rows, err)
			}
			var array []json.RawMessage
			if json.Unmarshal(value, &array) == nil {
				elements = len(array)
			}
		}
		if rows != values && (values != 1 || rows != elements) {
			t.Errorf("%d rows were read of %d values", rows, values)
		}
	})
}

// FuzzBinaryCopy checks that COPY loads all of a file in PostgreSQL's binary format or nothing, and only sound values.
func FuzzBinaryCopy(f *testing.F) {
	d := open(f)
	err := d.Run(f.Context(), `CREATE TABLE t (a int, b text, c numeric, d timestamptz, e text[], f jsonb, g interval);
		INSERT INTO t VALUES (1, 'é', 1.5, '2024-01-01', '{{a},{NULL}}', '{"a": 1}', '1 day');
		INSERT INTO t DEFAULT VALUES; COPY t TO 'seed.bin' (FORMAT binary); TRUNCATE t`,
		func(*engine.Result) error { return nil })
	seed, readErr := os.ReadFile(filepath.Join(d.dir, "seed.bin"))
	if err := errors.Join(err, readErr); err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		_, loadErr := d.run(t, fmt.Sprintf("COPY t FROM '%s' (FORMAT binary)", d.write(t, ".bin", data)))
		if rows, err := d.run(t, "DELETE FROM t RETURNING *"); err != nil || loadErr != nil && rows > 0 {
			t.Errorf("after %v the table has %d rows: %v", loadErr, rows, err)
		}
	})
}

// languages are the small ones that functions take as text: $1 is in one, and $2 is what it is applied to.
// Each has its calls, and then a sample of both.
var languages = [][3]string{
	{"to_char(TIMESTAMPTZ '2024-02-29 13:04:05.678+00', $1); to_char(INTERVAL '14 mons 30 hours', $1)",
		`FMDay, DDth "of" Mon IYYY HH12:MI:SS.FF3 a.m. TZH`},
	{"to_timestamp($2, $1); to_date($2, $1)", "FXYYYY-Mon-DD HH24:MI:SS.US TZH:TZM", "2024-Feb-29 13:04:05.6 +01:30"},
	{"to_char(-1234.567, $1); to_char(1e20::float8, $1); to_char(42, $1)", `FM9G990D00MI"x"`},
	{"to_number($2, $1)", "L99G999D9S", "$12,454.8-"},
	{"format($1, $2, 12, NULL)", "%2$-*2$s %1$I %L %%", "a b"},
	{"regexp_replace($2, $1, '<\\1\\&>', 'g'); regexp_match($2, $1, 'ix')",
		`(?:^|\m)([[:alpha:]é]{1,3}?)\d*|$`, "aé1 b"},
	{"$2 SIMILAR TO $1; substring($2 SIMILAR $1 ESCAPE '#')", `%#"(a|b_){2}#"[^c]*`, "xab1d"},
	{"$2 LIKE $1; $2 ILIKE $1 ESCAPE 'é'", `%a\__é%`, "ba_cé%"},
	{"jsonb_path_query_array($2::jsonb, $1::jsonpath)",
		`lax $.**{1 to last}.a[*] ? (@ * 2 > 1 || @ starts with "x").type()`,
		`{"b": {"a": [1, "x", null]}}`},
	{"$2::json #> $1::text[]; jsonb_set($2::jsonb, $1::text[], '0')", `{a,-1}`, `{"a": [1, {"b": 2}]}`},
	{"$1::struct(a integer, b text[]); $1::map(text, date)", `{"a": 1, "b": ["x"]}`},
	{"TIMESTAMP '2024-03-10 02:30' AT TIME ZONE $1", "EST5EDT"},
	{"decode($1, 'base64'); decode($1, 'escape'); decode($1, 'hex')", "00ff"},
}

// FuzzLanguage checks that templates, patterns and paths give text or a plain error.
func FuzzLanguage(f *testing.F) {
	for i, language := range languages {
		f.Add(uint8(i), language[1], language[2])
	}
	d := open(f)
	f.Fuzz(func(t *testing.T, choice uint8, first, second string) {
		if types.CheckText(first+" "+second) != nil {
			return
		}
		// Each call is a statement, or one that fails would hide the next.
		for _, call := range strings.Split(languages[int(choice)%len(languages)][0], "; ") {
			_, err := d.run(t, "SELECT "+call, first, second)
			if err != nil && sqlerr.From(err).Position > 0 && first == languages[int(choice)%len(languages)][1] {
				t.Errorf("%s cannot be run: %v", call, err)
			}
		}
	})
}
