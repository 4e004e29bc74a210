package engine_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

func TestLakeTablesAreNotPlainFolders(t *testing.T) {
	for lake, marker := range map[string]string{
		"Delta": "_delta_log/00000000000000000000.json", "Hudi": ".hoodie/hoodie.properties",
		"Iceberg": "metadata/00001-ab.metadata.json",
	} {
		f := openFolder(t, engine.Config{Confined: true})
		f.save("lake/t/data/k=1/a.parquet", "select 1 as n")
		f.write("lake/t/"+marker, "{}")
		f.write("bare/"+marker, "{}")
		f.check(os.Symlink("lake/t/data/k=1", f.path("link")))
		f.do("create table loaded (n int, k int)")
		for _, sql := range []string{
			"table lake", "table link", "select * from 'lake/t/data'",
			"select * from 'lake/t/data/k=1'", "select * from '**/*.parquet'", "select * from 'lake/t/data/k=1/a*'",
			"select * from read_parquet('lake')", "select * from read_csv('lake/t')",
			"copy loaded from 'lake/*' (format parquet)", "copy loaded to 'lake/t/data' (partition_by k, overwrite)",
			"copy loaded to 'lake/t/data/k=1/a.parquet'",
		} {
			_, err := slt.Execute(t.Context(), f.Session, sql)
			if codeOf(err) != sqlerr.FeatureNotSupported || !strings.Contains(err.Error(), lake) {
				t.Errorf("%s: %s gave %v", lake, sql, err)
			}
		}
		for _, sql := range []string{"select * from 'bare'", "select * from 'lake/t'", "copy loaded from 'lake/t'"} {
			f.refuses(sql,
				map[bool]sqlerr.Code{true: sqlerr.FeatureNotSupported, false: sqlerr.DataCorrupted}[lake == "Hudi"])
		}
		f.expect("select n from 'lake/t/data/k=1/a.parquet'", "1")
		openFolder(t, engine.Config{Confined: true, FilesDir: f.path("lake/t/data")}).
			refuses(`table "k=1"`, sqlerr.FeatureNotSupported)
	}
	f := openFolder(t, engine.Config{})
	f.save("plain/a.parquet", "select 1 as n")
	f.write("plain/metadata/a.metadata.json", "{}")
	f.expect("table plain", "1")
}

func TestDataFilesAreNotSkipped(t *testing.T) {
	f := openFolder(t, engine.Config{})
	for i, name := range []string{"p/a.parquet", "p/000000_0", "p/b.parquet.gzip", "p/c", "hive/000000_0"} {
		f.write(name, "")
		f.do(fmt.Sprintf("copy (select %d as n) to '%s' (format parquet)", i, name))
	}
	f.write("c/a.csv", "n,s\n1,x\n")
	for _, name := range []string{"README.md", "notes.txt", "a.csv.bak", "schema.json"} {
		f.write("p/"+name, "Some words, and\nmore")
		f.write("c/"+name, "Some words, and\nmore")
	}
	f.expect("select count(*) from p", "4")
	f.expect("table hive", "4")
	f.expect("table c", "1|x")
	for name, want := range map[string]sqlerr.Code{
		"b.csv.xz": sqlerr.FeatureNotSupported, "b.csv.bz2": sqlerr.DataCorrupted, "b.txt": sqlerr.WrongObjectType,
		"b.avro": sqlerr.WrongObjectType, "b.csv.1": sqlerr.WrongObjectType, "b.gz": sqlerr.WrongObjectType,
	} {
		f.write("c/"+name, "n,s\n2,y\n")
		f.refuses("table c", want)
		f.refuses("select * from read_csv('c')", want)
		f.check(os.Remove(f.path("c/" + name)))
	}
	f.write("c/part-00001", "n,s\n2,y\n")
	f.refuses("table c", sqlerr.WrongObjectType)
	f.expect("select * from read_csv('c')", "1|x 2|y")
}

func TestHiveValuesKeepTheirType(t *testing.T) {
	for values, want := range map[string]string{
		"1.0 10.0 2.25": "numeric|10.0", "9 10 NULL": "bigint|10", "9.0 nan": "double precision|NaN",
		"9.5 1.0E10":                          "double precision|10000000000",
		"True False":                          "boolean|t",
		"2024-01-02T03%3A04%3A05 2024-01-01":  "timestamp without time zone|2024-01-02 03:04:05",
		"2024-01-02%2003%3A04%3A05.000000000": "timestamp without time zone|2024-01-02 03:04:05",
		"2024-01-02%2003%3A04%3A05Z":          "timestamp with time zone|2024-01-02 03:04:05+00",
		"1.1 1.10":                            "text|1.10", "12E3 1": "text|12E3", "01 12": "text|12",
		"1 %4EULL": "text|NULL", "Few None": "text|None",
	} {
		f := openFolder(t, engine.Config{})
		for value := range strings.FieldsSeq(values) {
			f.write("t/k="+value+"/a.csv", "n\n1\n")
		}
		f.expect("select pg_typeof(k)::text, k from t order by k desc nulls last limit 1", want)
	}
}

func TestStoredColumnsAreNotReplaced(t *testing.T) {
	f := openFolder(t, engine.Config{})
	for _, format := range []string{"parquet", "csv"} {
		f.save(format+"/id=7/a."+format, "select 1 as id, 'cat.png' as filename")
		f.save(format+"/id=8/a."+format, "select 'dog.png' as filename, 0 as n")
		f.expect("select id, filename from "+format, "1|cat.png 8|dog.png")
		f.expect("select filename from "+format+" where id = 1", "cat.png")
		f.refuses(fmt.Sprintf("select * from read_%[1]s('%[1]s', filename => true)", format), sqlerr.DuplicateColumn)
	}
}

func TestClientCannotReachHiddenFiles(t *testing.T) {
	f := openFolder(t, engine.Config{Confined: true})
	for _, name := range []string{
		".env", ".private/a.csv", "d/.a.csv", "notes.txt", "parts/k=1/.b.csv", "docs/part-list.doc",
	} {
		f.write(name, "a\n1\n")
	}
	for link, to := range map[string]string{"env.csv": ".env", "open": ".private", "d/b.csv": ".a.csv"} {
		f.check(os.Symlink(to, f.path(link)))
	}
	f.do("create table t (a text, k int)")
	for _, path := range []string{
		".env", f.path(".env"), "d/../.env", ".e*", ".missing", "*/.a.csv", ".private", "env.csv", "e*.csv", "open",
		"open/a.csv", "open/*", "o*/a.csv", "d", "**/a.csv",
	} {
		f.refuses("select * from read_csv('"+path+"')", sqlerr.InsufficientPrivilege)
		f.refuses("copy t (a) from '"+path+"' (format text)", sqlerr.InsufficientPrivilege)
	}
	f.refuses("table env", sqlerr.InsufficientPrivilege)
	f.refuses("select * from read_csv('[.]env')", sqlerr.UndefinedFile)
	for _, path := range []string{".env", ".new.csv", "open/a.csv", "open/new.csv", "notes.txt"} {
		f.refuses("copy t to '"+path+"'", sqlerr.InsufficientPrivilege)
	}
	f.refuses("copy t to 'open/x/y' (partition_by k)", sqlerr.InsufficientPrivilege)
	f.refuses("copy t to 'parts' (partition_by k, overwrite)", sqlerr.DuplicateFile)
	f.refuses("copy t to 'docs' (partition_by k, overwrite)", sqlerr.DuplicateFile)
	f.do("copy t to 'new.txt'; copy t to 'new.csv'; copy t to 'new.csv'")
	openFolder(t, engine.Config{FilesDir: f.dir}).expect("select * from read_csv('.env')", "1")
}

func TestReaderRacingOverwriteSeesOneVersion(t *testing.T) {
	writer := openFolder(t, engine.Config{})
	reader := openFolder(t, engine.Config{FilesDir: writer.dir})
	const write = "copy (select g as k, %d as total from generate_series(1, %[1]d) g) " +
		"to 't' (partition_by k, overwrite)"
	writer.do(fmt.Sprintf(write, 10))
	writing, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		for i := range 30 {
			if _, err := slt.Execute(writing, writer.Session, fmt.Sprintf(write, 20-i%2*10)); err != nil {
				t.Error(err)
			}
		}
	}()
	// The division fails if the rows are not those of one version.
	const read = "select 1 / (count(*) = min(total) and count(*) = (select max(total) from t))::int from t"
	for writing.Err() == nil {
		if _, err := slt.Execute(t.Context(), reader.Session, read); err != nil &&
			codeOf(err) != sqlerr.SerializationFailure {
			t.Error(err)
		}
	}
	reader.expect(read, "1")
}

func TestCopyReadsBackWhatItWrote(t *testing.T) {
	f := openFolder(t, engine.Config{})
	f.do(`create table t (name text, city text, k int); create table back as table t;
		insert into t values ('Ann Reed', 'Rome', 1), ('Bo Lind', 'Oslo', null), ('Cy Marsh', null, 1)`)
	want := f.do("table t order by name")
	for i, way := range []string{
		".csv'", ".tsv.gz'", "' (partition_by k)", "' (partition_by k, format csv)", ".tsv' (partition_by k)",
	} {
		path, _, _ := strings.Cut(fmt.Sprintf("'x%d%s", i, way), " ")
		f.do(fmt.Sprintf("copy t to 'x%d%s; truncate back; copy back from %s", i, way, path))
		f.expect("select * from "+path+" order by name", want)
		f.expect("table back order by name", want)
	}
	f.do("copy t to 'text' (partition_by k, format text); truncate back; copy back from 'text'")
	f.expect("table back order by name", want)
	f.do("copy (select name a, city b, k c from t) to 'renamed.csv'; truncate back; copy back from 'renamed.csv'")
	f.expect("table back order by name", want)
	f.do("copy (values ('a;b'), ('c|d')) to 'narrow.csv'")
	f.expect("table narrow", "a;b c|d")
	f.do("copy (select 'a;b' as s) to 'exact.csv' (format csv)")
	if text, _ := os.ReadFile(f.path("exact.csv")); string(text) != "a;b\n" {
		t.Errorf("FORMAT csv wrote %q", text)
	}
	for _, to := range []string{
		"'x.orc'", "'x.xls'", "'x.csv.bz2'", "'x.csv.xz' csv", "'x.parquet.gz'",
	} {
		f.refuses("copy t to "+to, sqlerr.FeatureNotSupported)
	}
	f.do("copy t to 'x.json' (format text)")
}

func TestCopyFromMatchesHeaders(t *testing.T) {
	f := openFolder(t, engine.Config{})
	f.do("create table t (qty int, price int); create table pairs (name text, value text)")
	f.write("in/a.csv", "qty,price\n100,5\n")
	f.write("in/b.csv", "Price,Qty\n6,200\n")
	f.do("copy t from 'in' (format csv, header); copy t from 'in/b.csv' (format csv, header)")
	f.expect("table t order by qty", "6|200 100|5 200|6")
	f.refuses("copy t from 'in' (format csv, header match)", sqlerr.BadCopyFileFormat)
	f.refuses("copy pairs from 'in' (header)", sqlerr.BadCopyFileFormat)
	f.write("in/c.csv", "300,7\n")
	f.refuses("copy t from 'in' (header)", sqlerr.BadCopyFileFormat)
	f.write("missing.csv", "NA,NA\n1,2\n")
	f.refuses("copy t from 'missing.csv'", sqlerr.InvalidTextRepresentation)
	f.write("pairs.csv", "name,Bo\n")
	f.refuses("copy pairs from 'pairs.csv'", sqlerr.BadCopyFileFormat)
	f.do("copy pairs from 'pairs.csv' (header false)")
	f.expect("table pairs", "name|Bo")
}

func TestTooManyPartitions(t *testing.T) {
	f := openFolder(t, engine.Config{})
	f.refuses("copy (select g as k, g from generate_series(1, 100001) g) to 't' (partition_by k)",
		sqlerr.ProgramLimitExceeded)
	f.holds("")
}
