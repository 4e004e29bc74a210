package engine_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// filesFolder is a session with a folder of files.
type filesFolder struct {
	tester
	dir string
}

func openFolder(t *testing.T, config engine.Config) filesFolder {
	t.Helper()
	if config.FilesDir == "" {
		config.FilesDir = t.TempDir()
	}
	return filesFolder{openTester(t, config), config.FilesDir}
}

func (f filesFolder) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f filesFolder) path(name string) string { return filepath.Join(f.dir, name) }

func (f filesFolder) write(name, content string) {
	f.t.Helper()
	f.check(os.MkdirAll(filepath.Dir(f.path(name)), 0o777))
	f.check(os.WriteFile(f.path(name), []byte(content), 0o666))
}

// save writes a query's rows to a file, in the format that its name tells.
func (f filesFolder) save(name, query string) {
	f.t.Helper()
	f.write(name, "")
	header := "(header)"
	if filepath.Ext(name) == ".parquet" {
		header = ""
	}
	f.do(fmt.Sprintf("copy (%s) to '%s' %s", query, name, header))
}

func TestFolderEntriesAreTables(t *testing.T) {
	f := openFolder(t, engine.Config{Confined: true})
	f.save("Sales.2024.parquet", `select 1 as "Id"`)
	f.save("packed.csv.gz", "select 2 as n, 'x' as s")
	f.save("tabs.tsv.zst", "select 3 as n, 'a,b' as s")
	f.save("parts/a.parquet", "select 4 as n")
	f.save("parts/deeper/b.snappy.parquet", "select 'y' as s, 5::bigint as n")
	for _, name := range []string{"parts/_SUCCESS", "parts/.a.parquet", "parts/_temporary/c.parquet", "parts/README",
		"broken.parquet", "notes/a.txt", ".hidden.csv"} {
		f.write(name, "not a table")
	}
	f.expect("select id from sales", "1")
	f.expect(`select "Id" from "Sales"`, "1")
	f.expect("select * from packed union all select * from tabs", "2|x 3|a,b")
	f.expect("select * from parts", "4|NULL 5|y")
	f.refuses("select * from broken", sqlerr.DataCorrupted)
	f.refuses("select * from notes", sqlerr.UndefinedTable)
	f.write("packed.csv", "n\n1\n")
	f.refuses("select * from packed", sqlerr.AmbiguousAlias)
	f.write("parts/c.csv", "n\n1\n")
	f.refuses("select * from parts", sqlerr.WrongObjectType)
	f.expect("select count(*) from read_parquet('parts')", "2")
}

func TestPathsAndPatterns(t *testing.T) {
	f := openFolder(t, engine.Config{})
	for i, name := range []string{
		"d/a1.parquet", "d/a2.parquet", "d/b[1].parquet", "d/e/f/a3.parquet", "d/_x/a4.parquet",
	} {
		f.save(name, fmt.Sprintf("select %d as n", i+1))
	}
	f.check(os.Symlink("..", f.path("d/e/loop")))
	for from, want := range map[string]string{
		"'d/a1.parquet'": "1", "'d/b[1].parquet'": "3", "'d/a?.parquet'": "1 2", "'d/a[!1].parquet'": "2",
		"'d/**/a*.parquet'": "1 2 4", "'d/**'": "1 2 3 4", "'d/'": "1 2 3 4", "'*/e/f/*'": "4", "'d/_x/*'": "5",
		"'" + f.path("d/a*") + "'":                             "1 2",
		"read_parquet(array['d/a2.parquet', 'd/a1.parquet'])":  "2 1",
		"read_parquet('d/a1.parquet', filename => true)":       "1|d/a1.parquet",
		"read_parquet('d/a1.parquet', union_by_name = 'true')": "1",
	} {
		f.expect("select * from "+from, want)
	}
	for from, want := range map[string]sqlerr.Code{
		"'missing.parquet'": sqlerr.UndefinedFile, "'d/*.csv'": sqlerr.UndefinedFile, "''": sqlerr.UndefinedFile,
		"'d/[*'": sqlerr.InvalidParameterValue, "read_csv('/dev/null')": sqlerr.WrongObjectType,
		"read_parquet()": sqlerr.UndefinedFunction, "read_parquet(1)": sqlerr.UndefinedFunction,
		"read_parquet(null::text)":          sqlerr.NullValueNotAllowed,
		"read_parquet('d', header => true)": sqlerr.FeatureNotSupported,
	} {
		f.refuses("select * from "+from, want)
	}
}

func TestHiveFolders(t *testing.T) {
	f := openFolder(t, engine.Config{})
	for _, extension := range []string{"parquet", "csv"} {
		f.save(extension+"/year=2023/day=2023-01-31/code=007/city=S%C3%A3o%2FPaulo/a."+extension, "select 1 as n")
		f.save(extension+"/year=-5/day=__HIVE_DEFAULT_PARTITION__/code=8/city=100%/a."+extension, "select 0 as n")
		f.expect("select * from "+extension, "0|-5|NULL|8|100% 1|2023|2023-01-31|007|São/Paulo")
		f.expect("select year + 1, day + 1, 1 / n from "+extension+" where year > 0", "2024|2023-02-01|1")
		f.expect(fmt.Sprintf("select * from read_%[1]s('%[1]s', hive_partitioning => false)", extension), "0 1")
		f.expect(fmt.Sprintf("select length(year) from read_%[1]s('%[1]s', hive_types_autocast => false)", extension),
			"2 4")
		f.save(extension+"/stray."+extension, "select 3 as n")
		f.refuses("select * from "+extension, sqlerr.DatatypeMismatch)
	}
}

func TestChangedFileIsNeverStale(t *testing.T) {
	f := openFolder(t, engine.Config{})
	for _, name := range []string{"p.parquet", "c.csv"} {
		f.save(name, "select 1 as n")
		f.do("cache table " + name[:1])
		f.expect("select n from "+name[:1], "1")
		old, err := os.Stat(f.path(name))
		f.check(err)
		f.save(name, "select 2 as n")
		f.check(os.Chtimes(f.path(name), old.ModTime(), old.ModTime()))
		f.expect("select n from "+name[:1], "2")
	}
}

func TestConfinement(t *testing.T) {
	outer := openFolder(t, engine.Config{})
	outer.save("secret.parquet", "select 1 as n")
	outer.save("served/inside.parquet", "select 2 as n")
	outer.save("served/mixed/a.parquet", "select 3 as n")
	f := openFolder(t, engine.Config{FilesDir: outer.path("served"), Confined: true, DBDir: outer.path("served/db")})
	for link, to := range map[string]string{
		"link.parquet": "../secret.parquet", "mixed/b.parquet": outer.path("secret.parquet"), "up": "..",
		"dangling.parquet": "../new.parquet", "alias.parquet": "inside.parquet",
	} {
		f.check(os.Symlink(to, f.path(link)))
	}
	f.do("create table t (n int)")
	f.expect("select * from alias union all select * from '"+f.path("mixed/../inside.parquet")+"'", "2 2")
	for _, path := range []string{
		"../secret.parquet", outer.path("secret.parquet"), "link.parquet", "up/secret.parquet", "mixed/b.parquet",
		"../missing.parquet", "none/../../secret.parquet", "dangling.parquet", f.dir + "2/a.parquet",
	} {
		f.refuses("select * from '"+path+"'", sqlerr.InsufficientPrivilege)
		f.refuses("select * from read_csv('"+path+"')", sqlerr.InsufficientPrivilege)
		f.refuses("copy t from '"+path+"' (format csv)", sqlerr.InsufficientPrivilege)
		f.refuses("copy t to '"+path+"'", sqlerr.InsufficientPrivilege)
		f.refuses("copy (select 1 a, 2 b) to '"+path+"' (partition_by a, overwrite)", sqlerr.InsufficientPrivilege)
	}
	for _, from := range []string{
		"link", "up", "mixed", "'../*.parquet'", "'up/*.parquet'", "'mixed/*'", "'**/secret.parquet'",
	} {
		f.refuses("select * from "+from, sqlerr.InsufficientPrivilege)
	}
	f.refuses("copy t to 'db/x.parquet'", sqlerr.InsufficientPrivilege)
	outer.expect("select * from '*.parquet'", "1")

	closed := openTester(t, engine.Config{Confined: true})
	closed.refuses("select * from '"+outer.path("secret.parquet")+"'", sqlerr.InsufficientPrivilege)
	closed.refuses("copy (select 1) to '"+outer.path("x.csv")+"'", sqlerr.InsufficientPrivilege)
	openFolder(t,
		engine.Config{FilesDir: f.dir}).expect("select * from link union all select * from '../secret.parquet'", "1 1")
}
