//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// incidental is what two dumps of the same objects may differ in: remarks, psql's random key, and the layout of views.
var incidental = regexp.MustCompile(`(?m)^--.*\n|^\\(un)?restrict .*\n|^ (SELECT|WITH) [^;]*;`)

// dump returns the roles, the objects and the rows.
func (s *server) dump() string {
	s.t.Helper()
	return incidental.ReplaceAllString(s.run(version15+"pg_dumpall", "--globals-only")+s.run(version15+"pg_dump"), "")
}

// viewRows reads each view and materialized view.
func (s *server) viewRows() string {
	s.t.Helper()
	return s.run(psql15, "-XA", "-f", "testdata/view_rows.psql")
}

// copyTo restores a dump of some format in another server.
func (s *server) copyTo(target *server, format string) {
	s.t.Helper()
	roles, objects := filepath.Join(s.t.TempDir(), "roles"), filepath.Join(s.t.TempDir(), "objects")
	// The target has its superuser already.
	must(s.t, os.WriteFile(roles,
		[]byte(strings.Replace(s.run(version15+"pg_dumpall", "--globals-only"), "CREATE ROLE ann;", "", 1)), 0o600))
	s.run(version15+"pg_dump", "--format", format, "--file", objects)
	if target.psql("-f", roles); format == "plain" {
		target.psql("-f", objects)
	} else {
		target.run(version15+"pg_restore", "--exit-on-error", "--dbname", "shop", objects)
	}
}

func (s *server) dropObjects() {
	s.t.Helper()
	s.psql("-c", "DROP SCHEMA shop, moved CASCADE", "-c", "DROP OWNED BY bo", "-c", "DROP ROLE analysts, bo, cy")
}

func TestObjectsAreAsInPostgres(t *testing.T) {
	t.Parallel()
	postgres, ours := servePostgres(t), serve(t)
	same := func(what string, look func(*server) string) { expectSame(t, what, look(postgres), look(ours)) }
	for _, s := range []*server{postgres, ours} {
		s.psql("-f", "testdata/objects.sql")
	}
	same("psql", func(s *server) string {
		return s.run(psql15, "-XA", "-v", "ON_ERROR_STOP=1", "-f", "testdata/objects.psql")
	})
	same("the newest psql", func(s *server) string { return s.run(newestPsql, "-XA", "-c", `\d shop.*`, "-c", `\du`) })
	same("SQLAlchemy", func(s *server) string { return s.run(python, "testdata/inspection.py") })
	same("JDBC", func(s *server) string { return s.java("testdata/Keys.java") })

	for _, s := range []*server{postgres, ours} {
		s.psql("-f", "testdata/renames.sql")
	}
	same("pg_dump", (*server).dump)
	same("the views", (*server).viewRows)
	ours.run(newest+"pg_dump", "--file", os.DevNull)

	dump, rows := ours.dump(), ours.viewRows()
	for _, format := range []string{"plain", "custom"} {
		fromOurs, fromPostgres := serve(t, "--db", t.TempDir()), serve(t)
		ours.copyTo(fromOurs, format)
		postgres.copyTo(fromPostgres, format)
		postgres.dropObjects()
		ours.copyTo(postgres, format)
		for name, s := range map[string]*server{
			"ours to ours": fromOurs, "PostgreSQL to ours": fromPostgres, "ours to PostgreSQL": postgres,
		} {
			expectSame(t, format+", "+name, steady(dump), steady(s.dump()))
			expectSame(t, format+", "+name, rows, s.viewRows())
		}
	}
}

var (
	check   = regexp.MustCompile(`CHECK .*`)
	movable = regexp.MustCompile(`[()]|::text(\[\])?`)
)

// steady takes out of a dump's checks the parentheses and casts that PostgreSQL moves when it restores them.
func steady(dump string) string {
	return check.ReplaceAllStringFunc(dump, func(text string) string { return movable.ReplaceAllString(text, "") })
}

func TestDumpLeavesFilesWhereTheyAre(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "Regions.csv"), []byte("id,Name\n1,north\n"), 0o600))
	source, target := serve(t, "--files", dir), serve(t, "--files", dir)
	source.psql("-c", `CREATE ROLE bo; GRANT SELECT ON regions TO bo; CREATE VIEW v AS SELECT name FROM regions;
		CREATE TABLE spread WITH (bucket_by = 'id', buckets = 4) AS SELECT id FROM regions`)
	source.copyTo(target, "plain")
	expectSame(t, "the dump", source.dump(), target.dump())
	got := target.psql("-c", "SELECT *, has_table_privilege('bo', 'regions', 'SELECT') FROM v, spread")
	if got != "north|1|t\n" {
		t.Error(got)
	}
}

func TestDumpOfFunctionsAndTypes(t *testing.T) {
	t.Parallel()
	const query = "SELECT *, s.net(12), (SELECT max(y) FROM s.pairs(1, 2)) FROM s.v, s.bills"
	postgres, ours := servePostgres(t), serve(t)
	ours.psql("-f", "testdata/functions.sql")
	ours.copyTo(postgres, "plain")
	back := serve(t)
	postgres.copyTo(back, "custom")
	for _, s := range []*server{ours, back} {
		expectSame(t, "the rows", postgres.psql("-c", query), s.psql("-c", query))
	}
}
