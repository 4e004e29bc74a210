package lake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/s3test"
)

const firstProtocol = `"minReaderVersion": 1, "minWriterVersion": 2`

// commit writes a version of a table's log.
func (p place) commit(table string, version int, actions ...string) {
	p.write(fmt.Sprintf("%s/_delta_log/%020d.json", table, version), strings.Join(actions, "\n"))
}

// declare writes the first version of an empty table. Its columns are a, of some type, and the integer b.
func (p place) declare(table, protocol, typeOfA, settings string) {
	schema, _ := json.Marshal(`{"type": "struct", "fields": [{"name": "a", "nullable": true, "metadata": {}, ` +
		typeOfA + `}, {"name": "b", "type": "integer", "nullable": true, "metadata": {}}]}`)
	p.commit(table, 0, `{"protocol": {`+protocol+`}}`, `{"metaData": {"id": "`+table+`", "format": `+
		`{"provider": "parquet"}, "partitionColumns": [], "schemaString": `+string(schema)+`, "configuration": {`+
		settings+`}}}`)
}

func TestChangingDeltaTables(t *testing.T) {
	inBoth(t, func(t *testing.T, c client, p place) {
		const all = "SELECT id, k, s FROM t ORDER BY 1"
		c.do("COPY (SELECT i AS id, i % 2 AS k, 'v' || i AS s FROM generate_series(1, 4) i) TO 't' " +
			"(FORMAT delta, PARTITION_BY k)")
		c.refuses("COPY (TABLE t) TO 't' (FORMAT delta)", sqlerr.DuplicateFile)
		c.expect("INSERT INTO t VALUES (5, NULL, 'a=b/c') RETURNING id", "5")
		c.do("UPDATE t SET k = 7, s = s || '!' WHERE id = 1; DELETE FROM t WHERE id = 2")
		c.do(`MERGE INTO t USING (VALUES (3, 'm'), (4, NULL), (6, 'n')) v (id, s) ON t.id = v.id
			WHEN MATCHED AND v.s IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET s = v.s
			WHEN NOT MATCHED THEN INSERT VALUES (v.id, 0, v.s)`)
		const changed = "1|7|v1! 3|1|m 5|NULL|a=b/c 6|0|n"
		c.expect(all, changed)
		c.expect("SELECT count(*) FROM read_delta('t', version => 1)", "5")
		c.refuses("SELECT * FROM read_delta('t', version => 9)", sqlerr.InvalidParameterValue)

		before := fmt.Sprint(p.files("t"))
		c.do("BEGIN; DELETE FROM t WHERE id < 4; INSERT INTO t VALUES (8, 1, 'x'); SAVEPOINT s; DELETE FROM t")
		c.do("ROLLBACK TO s")
		c.expect("SELECT id FROM t ORDER BY 1", "5 6 8")
		c.another().expect(all, changed)
		c.do("ROLLBACK")
		c.refuses("INSERT INTO t SELECT 1 / (3 - i), 1, '' FROM generate_series(1, 3) i", sqlerr.DivisionByZero)
		if after := fmt.Sprint(p.files("t")); after != before {
			t.Errorf("failures changed %s to %s", before, after)
		}

		for range 10 {
			c.do("COPY (SELECT 'z' AS s, 9 AS id, 1 AS k) TO 't' (FORMAT delta, APPEND)")
		}
		if matching(p.files("t"), "10.checkpoint.parquet") == nil {
			t.Errorf("no checkpoint among %v", p.files("t"))
		}
		p.commit("t", 3, "unreadable, and before the checkpoint")
		fresh := open(t, engine.Config{FilesDir: p.root})
		fresh.expect("SELECT count(*), sum(id) FROM t", "14|105")
		fresh.do("COPY (SELECT 1 AS id, 2 AS k, 'only' AS s) TO 't' (FORMAT delta, OVERWRITE)")
		c.expect(all, "1|2|only")
	})
}

func TestDeltaKeepsEveryType(t *testing.T) {
	const rows = `(SELECT true AS b, 1::int2 AS i2, 2 AS i4, 3::int8 AS i8, 1.5::real AS f4, 'NaN'::float AS f8,
		12.340::numeric(30, 3) AS n, 'é "/%' AS s, '\x00ff'::bytea AS y, date '0001-01-01' AS d,
		timestamp '2024-01-02 03:04:05.678901' AS ts, timestamptz '1969-12-31 23:59:59.999999Z' AS tz,
		ARRAY[1, NULL] AS l, struct_pack(a => 1, b => ARRAY['x']) AS r)`
	inBoth(t, func(_ *testing.T, c client, _ place) {
		c.do("SET TimeZone = 'Asia/Kolkata'")
		const columns = "SELECT b, i2, i4, i8, f4, f8, n, s, y, d, ts, tz, l, r FROM "
		want := c.do(columns + rows + " t")
		for i, option := range []string{"", ", PARTITION_BY (b, i2, i4, i8, f4, f8, n, s, d, ts, tz)"} {
			c.do(fmt.Sprintf("COPY %s TO 't%d' (FORMAT delta %s)", rows, i, option))
			c.expect(fmt.Sprintf("%s t%d", columns, i), want)
			for name := range strings.FieldsSeq("b i2 i4 i8 f4 f8 n s d ts tz") {
				value := c.do("SELECT quote_literal(" + name + ") FROM " + rows + " t")
				c.expect(fmt.Sprintf("SELECT count(*) FROM t%d WHERE %s = %s", i, name, value), "1")
			}
		}
	})
}

func TestDeltaSkipsFiles(t *testing.T) {
	server := s3test.Start(t)
	c := open(t, engine.Config{FilesDir: "s3://b/files"})
	for i := range 5 {
		c.do(fmt.Sprintf("COPY (SELECT %d + i AS n, i %% 2 AS k FROM generate_series(0, 9) i) TO 't' "+
			"(FORMAT delta, PARTITION_BY k, APPEND)", 10*i))
	}
	for sql, files := range map[string]int{"n = 22 AND k = 0": 1, "n >= 40": 2, "k = 1": 5, "n IS NULL": 0} {
		server.Requests()
		open(t, engine.Config{FilesDir: "s3://b/files"}).do("SELECT sum(n) FROM t WHERE " + sql)
		if opened := matching(server.Requests(), "GET", ".parquet?"); len(opened) != files {
			t.Errorf("%s: opened %v", sql, opened)
		}
	}
}

func TestDeltaRulesAreKept(t *testing.T) {
	inBoth(t, func(_ *testing.T, c client, p place) {
		const integer = `"type": "integer"`
		p.declare("checked", `"minReaderVersion": 1, "minWriterVersion": 3`, integer,
			"\"delta.constraints.less\": \"`a` < b\"")
		p.declare("filled", firstProtocol, integer+`, "nullable": false`, "")
		p.declare("growing", firstProtocol, integer, `"delta.appendOnly": "true"`)
		p.declare("tiny", firstProtocol, `"type": "byte"`, "")
		p.declare("made", `"minReaderVersion": 1, "minWriterVersion": 4`,
			integer+`, "metadata": {"delta.generationExpression": "b * 2"}`, "")
		for table := range strings.FieldsSeq("checked filled growing tiny") {
			c.do("INSERT INTO " + table + " VALUES (1, 2)")
		}
		c.expect("INSERT INTO made (b) VALUES (4) RETURNING a", "8")
		c.refuses("UPDATE checked SET a = 2", sqlerr.CheckViolation, "less")
		c.refuses("INSERT INTO checked VALUES (NULL, 1)", sqlerr.CheckViolation)
		c.refuses("COPY (SELECT 3 AS a, 1 AS b) TO 'checked' (FORMAT delta, APPEND)", sqlerr.CheckViolation)
		c.refuses("COPY (SELECT 3 AS a, 1 AS b) TO 'checked' (FORMAT delta, OVERWRITE)", sqlerr.CheckViolation)
		c.refuses("INSERT INTO filled (b) VALUES (1)", sqlerr.NotNullViolation)
		c.refuses("DELETE FROM growing", sqlerr.ObjectNotInPrerequisiteState, "append-only")
		c.refuses("INSERT INTO tiny VALUES (128, 1)", sqlerr.NumericValueOutOfRange)
	})
}

func TestUnknownDeltaFeaturesAreRefused(t *testing.T) {
	inBoth(t, func(_ *testing.T, c client, p place) {
		const integer, listed = `"type": "integer"`, `"minReaderVersion": 3, "minWriterVersion": 7, `
		p.declare("r", listed+`"readerFeatures": ["teleport"], "writerFeatures": ["teleport"]`, integer, "")
		p.declare("w", listed+`"readerFeatures": [], "writerFeatures": ["rowTracking"]`, integer, "")
		p.declare("v", `"minReaderVersion": 4, "minWriterVersion": 8`, integer, "")
		c.refuses("TABLE r", sqlerr.FeatureNotSupported, "teleport")
		c.refuses("TABLE v", sqlerr.FeatureNotSupported, "version 4")
		c.expect("SELECT count(*) FROM w", "0")
		c.refuses("INSERT INTO w VALUES (1, 1)", sqlerr.FeatureNotSupported, "rowTracking")
		p.commit("w", 2, `{"commitInfo": {}}`)
		c.refuses("TABLE w", sqlerr.UndefinedFile, "version 2")
		p.write("h/.hoodie/hoodie.properties", "")
		p.write("h/a.csv", "n\n1\n")
		c.refuses("TABLE h", sqlerr.FeatureNotSupported, "Hudi")
	})
}

func TestConcurrentDeltaCommits(t *testing.T) {
	inBoth(t, func(t *testing.T, c client, p place) {
		c.do("COPY (SELECT k, 0 AS n FROM generate_series(1, 2) k) TO 't' (FORMAT delta, PARTITION_BY k)")
		other := c.another()
		c.do("BEGIN; UPDATE t SET n = 1 WHERE k = 1")
		other.do("UPDATE t SET n = 2 WHERE k = 2")
		c.do("COMMIT; BEGIN; UPDATE t SET n = n + 10 WHERE k = 1")
		other.do("UPDATE t SET n = n + 100 WHERE k = 1")
		c.refuses("COMMIT", sqlerr.SerializationFailure)
		c.expect("SELECT n FROM t ORDER BY k", "101 2")

		if p.server != nil {
			p.server.Use(s3test.Failing(0.1, 3))
		}
		var writers sync.WaitGroup
		for range 4 {
			writer := open(t, engine.Config{FilesDir: p.root})
			writers.Go(func() {
				for range 5 {
					if _, err := writer.try("INSERT INTO t VALUES (3, 1)"); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		c.expect("SELECT count(*) FROM t WHERE k = 3", "20")
	})
}

func TestCommitWhoseAnswerIsLostCountsOnce(t *testing.T) {
	server := s3test.Start(t)
	c := open(t, engine.Config{FilesDir: "s3://b/files"})
	var lost sync.Map
	server.Use(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if _, again := lost.LoadOrStore(r.Method+r.URL.Path, true); !again && r.Method == http.MethodPut {
			s3test.CutAnswer(w, r, next)
		}
		next.ServeHTTP(w, r)
	})
	c.do("COPY (SELECT 1 AS n) TO 't' (FORMAT delta); INSERT INTO t VALUES (2)")
	c.expect("SELECT n FROM t ORDER BY 1", "1 2")
}
