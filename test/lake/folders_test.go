package lake

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/s3test"
)

func TestOnePartitionOfManyIsOpened(t *testing.T) {
	server, file := s3test.Start(t), filepath.Join(t.TempDir(), "a.parquet")
	c := open(t, engine.Config{})
	c.do("COPY (SELECT 1 AS n) TO '" + file + "'")
	data, err := os.ReadFile(file)
	must(t, err)
	for i := range 10_000 {
		must(t, server.Put(fmt.Sprintf("b/t/day=%d/%d.parquet", i/10, i), data))
	}
	c.do("PREPARE q(int) AS SELECT sum(n) FROM 's3://b/t' WHERE day = $1")
	for day, sql := range map[string]string{
		"day=7/": "SELECT sum(n) FROM 's3://b/t' WHERE day = 7", "day=8/": "EXECUTE q(8)",
		"day=999/": "SELECT count(*) FROM 's3://b/t' WHERE day > 998",
	} {
		server.Requests()
		c.expect(sql, "10")
		requests := server.Requests()
		if opened := matching(requests, ".parquet?"); len(matching(opened, day)) != len(opened) || len(requests) > 60 {
			t.Errorf("%s: sent %d requests, with %v", sql, len(requests), opened)
		}
	}
	c.expect("SELECT count(*) FROM 's3://b/t' WHERE day = 1000", "0")
}

func TestPrunedFilesLoseNoColumn(t *testing.T) {
	inBoth(t, func(_ *testing.T, c client, p place) {
		for _, format := range []string{"parquet", "csv", "json"} {
			for day, row := range []string{"1 AS n", "2 AS n, 'x' AS late", "3 AS n", "4.5 AS n"} {
				c.do(fmt.Sprintf("COPY (SELECT %s) TO '%[2]s/day=%[3]d/a.%[2]s' %[4]s", row, format, day,
					map[string]string{"csv": "(HEADER)"}[format]))
			}
			c.expect("SELECT late, day FROM "+format+" WHERE day = 0", "NULL|0")
			c.expect("SELECT late FROM "+format+" WHERE day < 2 ORDER BY 1", "x NULL")
			c.expect("SELECT count(*) FROM (SELECT * FROM "+format+" WHERE day = 2) t (a, b, c) WHERE b IS NULL", "1")
			c.expect("SELECT json_object_keys(to_json(t)) FROM "+format+" t WHERE day = 2", "n late day")
			c.expect("SELECT sum(n)::float FROM "+format+" WHERE day >= 2", "7.5")
			c.refuses("SELECT none FROM "+format+" WHERE day = 0", sqlerr.UndefinedColumn)
		}
		p.write("parquet/day=9/a.parquet", "PAR1 and no more")
		c.expect("SELECT count(n) FROM parquet WHERE day = 1", "1")
		c.refuses("SELECT count(n) FROM parquet", sqlerr.DataCorrupted)
	})
}

func TestAddingToPlainFolders(t *testing.T) {
	inBoth(t, func(t *testing.T, c client, p place) {
		write := func(rows, option string) string {
			return "COPY (SELECT * FROM (VALUES " + rows +
				") v (k, n)) TO 'new/deep/t' (PARTITION_BY k, " + option + ")"
		}
		const all = "SELECT k, n FROM 'new/deep/t' ORDER BY 1, 2"
		c.do(write("(1, 1), (2, 2)", "APPEND"))
		c.do(write("(2, 3), (10, 4)", "APPEND"))
		c.expect(all, "1|1 2|2 2|3 10|4")
		c.do(write("(1, 5), (NULL, 6)", "OVERWRITE_PARTITIONS"))
		c.expect(all, "1|5 2|2 2|3 10|4 NULL|6")
		before := fmt.Sprint(p.files("new"))
		c.refuses(write("(1, 1), (2, 1 / (random() * 0)::int)", "OVERWRITE_PARTITIONS"), sqlerr.DivisionByZero)
		c.refuses(write("(1, 1)", "APPEND, FORMAT csv"), sqlerr.InvalidParameterValue)
		c.refuses(write("(1, 1)", "APPEND, OVERWRITE"), sqlerr.SyntaxError)
		c.refuses("COPY (SELECT 1 AS k, 2 AS n) TO 'new/deep/t' (PARTITION_BY n, APPEND)", sqlerr.InvalidParameterValue)
		if after := fmt.Sprint(p.files("new")); after != before {
			t.Errorf("failures changed %s to %s", before, after)
		}
		c.do(write("(7, 7)", "OVERWRITE"))
		c.expect(all, "7|7")
	})
}
