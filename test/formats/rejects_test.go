package formats

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// dirty is a file with what it must read as.
type dirty struct {
	text          strings.Builder
	lines         int
	rows, rejects []string
}

func (d *dirty) add(row, lineEnd, kind string) {
	if kind != "" {
		d.rejects = append(d.rejects, fmt.Sprintf("%d|%s|%s", d.lines+1, kind, strings.ToValidUTF8(row, "\uFFFD")))
	}
	d.text.WriteString(row + lineEnd)
	d.lines += 1 + strings.Count(row, "\n")
}

// damage is a bad row, as a format for its ID.
type damage struct{ row, kind string }

// newDirty has a bad row in every so many, and sound ones around each.
func newDirty(seed uint64, header string, sound []string, bad []damage) *dirty {
	random, d := rand.New(rand.NewPCG(seed, 1)), &dirty{}
	lineEnd, every := []string{"\n", "\r\n"}[seed%2], []int{3, 20, 500}[seed%3]
	if header != "" {
		d.add(header, lineEnd, "")
	}
	for id := range 3000 {
		d.add(fmt.Sprintf(sound[random.IntN(len(sound))], id), lineEnd, "")
		if d.rows = append(d.rows, fmt.Sprint(id)); id > 3 && random.IntN(every) == 0 {
			chosen := bad[random.IntN(len(bad))]
			d.add(fmt.Sprintf(chosen.row, -id), lineEnd, chosen.kind)
		}
	}
	return d
}

// check reads the file in many tasks that fail and run again, and compressed in one.
func (d *dirty) check(t *testing.T, seed uint64, name string, load func(path string) string) {
	c := open(t, engine.Config{
		Threads: 1 + int(seed%4), Testing: engine.Testing{BatchRows: 8 << (seed % 5), Faults: faults.Random(seed, 0.3)},
	})
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	fmt.Fprint(packer, &d.text)
	must(t, packer.Close())
	c.write(name, d.text.String())
	c.write(name+".gz", packed.String())
	for _, path := range []string{name, name + ".gz"} {
		c.expect(load(path), d.rows...)
		c.expect("SELECT line, error_type, csv_line FROM reject_errors WHERE file_path = '"+path+"'", d.rejects...)
	}
}

var (
	soundCSV = []string{
		"%d,2024-01-31,plain", `%d,2024-01-31,"a ""quoted"", word"`, "%d,2024-02-29,\"two\nlines, é\"", "%d,,",
	}
	badCSV = []damage{
		{"%d,2023-02-30,day", "CAST"}, {`"%d","never","both ""quoted"""`, "CAST"}, {"x%d,never,\"two\nlines\"", "CAST"},
		{`"%dx",2024-01-31,"plainly quoted"`, "CAST"}, {"%d,2024-01-31", "MISSING COLUMNS"},
		{"%d,2024-01-31,a,\"b\nc\"", "TOO MANY COLUMNS"}, {"%d,2024-01-31,caf\xe9", "INVALID ENCODING"},
		{"%d,2024-01-31,\"\xff\n\xfe more\"", "INVALID ENCODING"},
	}
)

func TestBadRowsOfCSV(t *testing.T) {
	quotes := []damage{{`%d,2024-01-31,"closed" early`, "UNQUOTED VALUE"}, {`%d,2024-01-31,"open`, "UNQUOTED VALUE"}}
	for seed := range uint64(12) {
		// The query reads no column but the first, and the file twice.
		newDirty(seed, "id,day,note", soundCSV, append(quotes, badCSV...)).check(t, seed, "a.csv",
			func(path string) string {
				from := "read_csv('" + path + "', types => 'id int, day date', ignore_errors => true)"
				return "SELECT id FROM " + from + " a JOIN " + from + " b USING (id) ORDER BY id"
			})
	}
}

func TestBadRowsOfCOPY(t *testing.T) {
	const create = "DROP TABLE IF EXISTS t; CREATE TABLE t (id int, day date, note text); "
	loading := func(options string) func(string) string {
		return func(path string) string {
			return create + "COPY t FROM '" + path + "' (ON_ERROR ignore, " + options +
				"); SELECT id FROM t ORDER BY id"
		}
	}
	for seed := range uint64(6) {
		newDirty(seed, "id,day,note", soundCSV, badCSV).check(t, seed, "a.csv", loading("FORMAT csv, HEADER"))
		newDirty(seed, "", []string{`%d|2024-01-31|a\|b`, `%d|\N|`}, []damage{
			{`%d|2024-01-31|\xff\n`, "INVALID ENCODING"}, {`%d|soon|\t`, "CAST"}, {"%d", "MISSING COLUMNS"},
		}).check(t, seed, "a.txt", loading("FORMAT text, DELIMITER '|'"))
		newDirty(seed, "", soundJSON, append([]damage{
			{`{"id": %d, "day": "2023-02-30"}`, "CAST"}, {`{"id": "x%d"}`, "CAST"},
		}, badJSON...)).check(t, seed, "a.json", func(path string) string {
			return create + "ALTER TABLE t ADD o json; COPY t FROM '" + path + "' (ON_ERROR ignore); " +
				"SELECT id FROM t ORDER BY id"
		})
	}
}

var (
	soundJSON = []string{
		`{"id": %d, "day": "2024-01-31", "note": "é", "o": {"l": ["a string that is long", "b"]}}`, `{"id": %d}`,
		"{\n  \"id\": %d,\n  \"o\": {\n    \"l\": []\n  }\n}",
	}
	badJSON = []damage{
		{`{"id": %d, "o": {"l": ["cut`, "INVALID JSON"}, {`{"id": %d, "o": {"l": []}`, "INVALID JSON"},
		{`%d is the line of a log`, "INVALID JSON"}, {`, {"id": %d}`, "INVALID JSON"}, {`[%d]`, "CAST"},
		{"{\n  \"id\": %d,,\n  \"o\": [\n    {\"id\": 1}\n  ]\n}", "INVALID JSON"},
		{"{\"id\": %d, \"note\": \"caf\xe9\"}", "INVALID ENCODING"},
	}
)

func TestBadRowsOfJSON(t *testing.T) {
	for seed := range uint64(12) {
		newDirty(seed, "", soundJSON, badJSON).check(t, seed, "a.json", func(path string) string {
			return "SELECT id FROM read_json('" + path + "', store_rejects => true) ORDER BY id"
		})
	}
	c := open(t, engine.Config{})
	c.write("array.json", `[{"a": 1}, 2, {"a": 3}, "four"]`)
	c.expect("SELECT a FROM read_json('array.json', ignore_errors => true)", "1", "3")
	c.expect("SELECT line, csv_line FROM reject_errors", "1|2", `1|"four"`)
	c.write("array.json", `[{"a": 1}, {"a": }, {"a": 3}]`)
	c.refuses("SELECT a FROM read_json('array.json', ignore_errors => true)",
		sqlerr.InvalidTextRepresentation, "line 1")
}

func TestValuePastTheSample(t *testing.T) {
	c := open(t, engine.Config{})
	c.write("a.csv", "id,day\n"+strings.Repeat("1,2023-02-28\n", 30_000)+"2,2023-02-30\n3,2023-03-01\n")
	c.refuses("SELECT max(day) FROM 'a.csv'", sqlerr.InvalidTextRepresentation, "line 30002")
	c.expect("SELECT count(*) FROM read_csv('a.csv', ignore_errors => true)", "30001")
	c.expect("SELECT * FROM reject_errors", `1|a.csv|30002|day|CAST|2,2023-02-30|`+
		`"2023-02-30" does not fit type date, which was inferred from the first rows|22P02`)
}

func TestWhereRejectedRowsGo(t *testing.T) {
	c := open(t, engine.Config{})
	c.write("a.csv", "a,b\n1,2\n3\n4,5\n6\n7,8\n9\n10,11\n")
	c.write("doubt.csv", "a,day\n1,01/02/2024\n2,03/04/2024\n")
	read := func(options string) string { return "SELECT count(*) FROM read_csv('a.csv', " + options + ")" }
	c.refuses(read("ignore_errors => false"), sqlerr.BadCopyFileFormat, "line 3")
	c.expect(read("ignore_errors => true, store_rejects => false"), "4")
	c.do("EXPLAIN " + read("store_rejects => true"))
	c.refuses("TABLE reject_errors", sqlerr.UndefinedTable, "")

	c.do("BEGIN READ ONLY; " + read("store_rejects => true") + "; COMMIT")
	c.do("PREPARE q AS " + read("store_rejects => true, rejects_limit => 1") + "; EXECUTE q; EXECUTE q; EXECUTE q")
	c.do("BEGIN; " + read("store_rejects => true") + "; ROLLBACK")
	c.expect("SELECT scan_id, line FROM reject_errors", "1|3", "1|5", "1|7", "2|3", "3|3", "4|3")
	c.another(engine.SessionOptions{}).refuses("TABLE reject_errors", sqlerr.UndefinedTable, "")
	c.do("CREATE TABLE t AS SELECT * FROM read_csv('a.csv', rejects_table => 'mine')")
	c.expect("SELECT count(*) FROM mine", "3")

	c.do("DROP TABLE mine; CREATE TEMP TABLE mine (a int)")
	c.refuses(read("rejects_table => 'mine'"), sqlerr.DuplicateTable, "cannot take")
	c.refuses(read("store_rejects => true, ignore_errors => false"), sqlerr.InvalidParameterValue, "conflict")
	c.refuses("SELECT * FROM read_csv('doubt.csv', ignore_errors => true)", sqlerr.InvalidDatetimeFormat, "dateformat")
	c.write("header.csv", "\"first\" name,city\nAnn,Cork\nBo,Lund\n")
	c.refuses("SELECT * FROM read_csv('header.csv', ignore_errors => true)", sqlerr.BadCopyFileFormat, "line 1")
	c.refuses("SELECT * FROM read_parquet('a.csv', ignore_errors => true)", sqlerr.FeatureNotSupported, "bad rows")
	c.refuses("COPY t FROM 'a.csv' (ON_ERROR stop)", sqlerr.BadCopyFileFormat, "line 3")
	c.refuses("COPY t FROM 'a.csv' (ON_ERROR ignore, REJECT_LIMIT 2)", sqlerr.InvalidTextRepresentation, "REJECT_LIMIT")
	c.refuses("COPY t FROM 'a.csv' (REJECT_LIMIT 2)", sqlerr.InvalidParameterValue, "ON_ERROR")
	c.refuses("COPY t FROM 'a.csv' (ON_ERROR skip)", sqlerr.InvalidParameterValue, "not recognized")
	c.refuses("COPY t FROM 'a.csv' (FORMAT binary, ON_ERROR ignore)", sqlerr.FeatureNotSupported, "binary")
	c.refuses("COPY t TO 'b.csv' (ON_ERROR ignore)", sqlerr.InvalidParameterValue, "COPY TO")
	c.do("COPY t FROM 'a.csv' (ON_ERROR ignore, REJECT_LIMIT 3, REJECTS_TABLE loaded)")
	c.expect("SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM loaded)", "8|3")
}

func TestRejectedRowsOfViewsAndCursors(t *testing.T) {
	c := open(t, engine.Config{})
	c.write("a.csv", "a,secret\n1,x\ntwo,y\n3,z\n")
	c.do(`CREATE VIEW v AS SELECT a FROM read_csv('a.csv', types => 'a int', store_rejects => true);
		CREATE ROLE ann; GRANT SELECT ON v TO ann; SET ROLE ann`)
	c.expect("TABLE v", "1", "3")
	c.refuses("TABLE reject_errors", sqlerr.UndefinedTable, "")
	c.do("RESET ROLE")
	c.do("DECLARE held CURSOR WITH HOLD FOR TABLE v")
	c.do("BEGIN; DECLARE plain CURSOR FOR TABLE v; FETCH 1 FROM plain; FETCH ALL FROM plain; COMMIT")
	c.expect("SELECT scan_id, csv_line FROM reject_errors", "1|two,y", "2|two,y")
}

func TestRejectedRowsCountAgainstTheMemoryLimit(t *testing.T) {
	c := open(t, engine.Config{MemoryLimit: 8 << 20})
	c.write("a.csv", "a\n"+strings.Repeat("x\n", 100_000))
	const read = "SELECT count(*) FROM read_csv('a.csv', header => true, types => 'a int', store_rejects => true"
	c.refuses(read+")", sqlerr.OutOfMemory, "rejected rows")
	c.expect(read+", rejects_limit => 2)", "0")
	c.expect("SELECT line FROM reject_errors", "2", "3")
}

// Whatever a file holds, it has the same rows and rejects in many tasks as in one.
func TestCutsChangeNothingInNoise(t *testing.T) {
	pieces := []string{
		"1,2\n", "1,2\n", "3,\"4\"\r\n", ",", "\"", "\"", "\n", "\r", "x", "\xff", "\x00", "é", "\\", " ",
	}
	const read = `SELECT * FROM read_csv('a.csv', columns => 'a int, b text', auto_detect => false,
		store_rejects => true)`
	for seed := range uint64(20) {
		random, text := rand.New(rand.NewPCG(seed, 3)), "1,2\n"
		for range 8000 {
			text += pieces[random.IntN(1+random.IntN(len(pieces)))]
		}
		var first string
		for _, config := range []engine.Config{{Threads: 1}, {Threads: 8, Testing: engine.Testing{BatchRows: 3}}} {
			c := open(t, config)
			c.write("a.csv", text)
			got := c.do(read) +
				c.do("CREATE TABLE t (a int, b text); COPY t FROM 'a.csv' (FORMAT csv, ON_ERROR ignore); TABLE t") +
				c.do("SELECT scan_id, line, csv_line FROM reject_errors")
			if first = cmp.Or(first, got); got != first {
				t.Errorf("seed %d gives other rows in many tasks", seed)
			}
		}
	}
}
