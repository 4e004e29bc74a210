package formats

import (
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/s3test"
)

func TestGlob(t *testing.T) {
	server, c := s3test.Start(t), open(t, engine.Config{Confined: true, Allowed: []string{"s3://b/in"}})
	for _, name := range []string{"a.csv", "notes.md", "schema.json", ".secret", "d/b.csv", "d/e/c.csv"} {
		c.write(name, "x")
		must(t, server.Put("b/in/"+name, []byte("x")))
	}
	for _, root := range []string{"", "s3://b/in/"} {
		glob := func(pattern string) string {
			return "SELECT replace(file, 's3://b/in/', '') FROM glob('" + root + pattern + "')"
		}
		c.expect(glob("*"), "a.csv", "notes.md", "schema.json")
		c.expect(glob("**/*.csv"), "a.csv", "d/b.csv", "d/e/c.csv")
		c.expect(glob("d/**"), "d/b.csv", "d/e/c.csv")
		c.expect(glob("a.csv"), "a.csv")
		for _, none := range []string{"d", "missing", "missing/*", "*.parquet"} {
			c.expect(glob(none))
		}
	}
	c.expect("SELECT * FROM glob(ARRAY['*.md', '*.csv'])", "notes.md", "a.csv")
	c.do("CREATE ROLE ann")
	for _, function := range []string{"glob", "parquet_metadata", "parquet_schema"} {
		for _, path := range []string{"../*", ".*", "s3://b/*", "/dev/stdin"} {
			c.refuses("SELECT * FROM "+function+"('"+path+"')", sqlerr.InsufficientPrivilege, "")
		}
		c.refuses("SET LOCAL ROLE ann; SELECT * FROM "+function+"('*')", sqlerr.InsufficientPrivilege, "server_files")
	}
}

func TestParquetFooters(t *testing.T) {
	c := open(t, engine.Config{})
	c.do(`COPY (SELECT g::int AS n, ARRAY[g / 4.0]::numeric(5, 2)[] AS l, nullif(DATE '2024-01-01' + g::int,
		'2024-01-02') d
		FROM generate_series(1, 3) g) TO 'a.parquet' (ROW_GROUP_SIZE 2, COMPRESSION zstd)`)
	c.expect(`SELECT file_name, row_group_id, row_group_num_rows, path_in_schema, stats_min, stats_max,
		stats_null_count,
		compression FROM parquet_metadata('*.parquet') WHERE row_group_id = 0 OR column_id = 0`,
		"a.parquet|0|2|n|1|2|0|ZSTD", "a.parquet|0|2|l, list, element|0.25|0.50|0|ZSTD",
		"a.parquet|0|2|d|2024-01-03|2024-01-03|1|ZSTD", "a.parquet|1|1|n|3|3|0|ZSTD")
	c.expect(`SELECT name, type, repetition_type, num_children, converted_type, sql_type
		FROM parquet_schema('a.parquet')
		WHERE column_id > 1`, "l|NULL|OPTIONAL|1|LIST|NULL", "list|NULL|REPEATED|1|NULL|NULL",
		"element|INT32|OPTIONAL|NULL|DECIMAL|numeric(5,2)", "d|INT32|OPTIONAL|NULL|DATE|date")
	c.write("b.parquet", "PAR1 is all that it has")
	c.refuses("SELECT * FROM parquet_schema('b.parquet')", sqlerr.DataCorrupted, "b.parquet")
}

func TestHintsForMisspellings(t *testing.T) {
	c := open(t, engine.Config{})
	c.do("CREATE TABLE orders (a int)")
	c.refuses("SELECT * FROM read_cvs('a', header => true)", sqlerr.UndefinedFunction, `"read_csv"`)
	c.refuses("SELECT * FROM read_excel('a')", sqlerr.UndefinedFunction, "read_xlsx")
	c.refuses("DELETE FROM oders", sqlerr.UndefinedTable, `"orders"`)
}
