package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// as returns a session that has logged in as a role.
func (c tester) as(name string) tester {
	c.t.Helper()
	return c.anotherWith(engine.SessionOptions{User: name, Role: c.db.Login(name, false).Role, Copy: &pipe{}})
}

func TestTablesOfFilesNeedAGrant(t *testing.T) {
	f := openFolder(t, engine.Config{})
	f.write("Sales.csv", "n\n1\n")
	f.do("CREATE ROLE ann LOGIN; CREATE VIEW shown AS TABLE sales; GRANT SELECT ON shown TO ann; CACHE TABLE sales")
	ann := f.as("ann")
	reads := []string{
		"TABLE sales", `TABLE public."Sales"`, "EXPLAIN TABLE sales", "COPY sales TO STDOUT", "CACHE TABLE sales",
		"CREATE OR REPLACE TEMP TABLE mine (LIKE sales)", "CREATE OR REPLACE TEMP VIEW v AS TABLE sales",
	}
	for _, step := range []struct {
		sql  string
		want sqlerr.Code
	}{
		{"SELECT 1", sqlerr.InsufficientPrivilege},
		{"GRANT SELECT ON sales TO ann", sqlerr.SuccessfulCompletion},
		{"REVOKE ALL ON ALL TABLES IN SCHEMA public FROM ann; GRANT ALL ON shown TO ann", sqlerr.InsufficientPrivilege},
		{"GRANT SELECT ON ALL TABLES IN SCHEMA public TO PUBLIC", sqlerr.SuccessfulCompletion},
	} {
		f.do(step.sql)
		for _, sql := range reads {
			ann.refuses(sql, step.want)
		}
		ann.expect("TABLE shown", "1")
	}
	f.do("REVOKE USAGE ON SCHEMA public FROM PUBLIC")
	ann.refuses("TABLE public.sales", sqlerr.InsufficientPrivilege)
	ann.refuses("TABLE sales", sqlerr.UndefinedTable)
}

func TestPathsNeedTheirRoles(t *testing.T) {
	f := openFolder(t, engine.Config{})
	f.write("a.csv", "n\n1\n")
	f.write("a.json", `{"n": 1}`)
	f.do(`CREATE TABLE t AS SELECT 1 AS n; COPY t TO 'a.parquet'; CREATE ROLE ann LOGIN;
		CREATE VIEW shown AS SELECT * FROM 'a.csv'; GRANT ALL ON t, shown TO ann; GRANT pg_read_all_data TO ann`)
	ann := f.as("ann")
	reads := []string{
		"SELECT * FROM 'a.csv'", "SELECT * FROM read_csv('*.csv')", "SELECT * FROM read_json('a.json')",
		"SELECT * FROM read_parquet(ARRAY['a.parquet'])", "SELECT (SELECT n FROM read_csv('a' || '.csv'))",
		"EXPLAIN SELECT * FROM 'a.csv'", "COPY t FROM 'a.csv' (FORMAT csv, HEADER)", "EXPLAIN COPY t FROM 'a.parquet'",
		"COPY (SELECT * FROM 'a.csv') TO STDOUT", "CREATE OR REPLACE TEMP VIEW v AS SELECT * FROM 'a.csv'",
		"MERGE INTO t USING 'a.csv' s ON false WHEN MATCHED THEN DELETE",
		"DEALLOCATE ALL; PREPARE p (text) AS SELECT * FROM read_csv($1); EXECUTE p ('a.csv')",
	}
	writes := []string{
		"COPY t TO 'b.csv'", "COPY (SELECT 1 AS n, 2) TO 'c' (FORMAT parquet, PARTITION_BY (n))",
		"EXPLAIN ANALYZE COPY t TO 'd.csv'", "COPY t TO 'b.csv' (OVERWRITE)",
	}
	check := func(all []string, want sqlerr.Code) {
		t.Helper()
		for _, sql := range all {
			ann.refuses(sql, want)
		}
	}
	// Whether a file exists is kept secret too.
	check(append(reads, "SELECT * FROM 'absent.csv'", "COPY t FROM 'absent'"), sqlerr.InsufficientPrivilege)
	ann.expect("TABLE shown", "1")
	f.do("GRANT pg_read_server_files TO ann")
	check(reads, sqlerr.SuccessfulCompletion)
	check(writes, sqlerr.InsufficientPrivilege)
	f.holds("a.csv a.json a.parquet")
	ann.do("PREPARE kept AS TABLE v; EXECUTE kept; EXECUTE kept; EXECUTE kept")
	f.do("REVOKE pg_read_server_files FROM ann; GRANT pg_write_server_files TO ann")
	check(append([]string{"EXECUTE kept"}, reads...), sqlerr.InsufficientPrivilege)
	check(writes, sqlerr.SuccessfulCompletion)
}

func TestErrorsShowOnlyRowsThatTheRoleMayRead(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do(`CREATE ROLE ann LOGIN; CREATE TABLE parent (k int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
		CREATE TABLE child (k int CHECK (k < 9) REFERENCES parent ON UPDATE CASCADE, s text DEFAULT 'hidden', n int,
			UNIQUE (s, n));
		INSERT INTO child (k, n) VALUES (1, 1), (2, 2); GRANT ALL ON parent TO ann; GRANT UPDATE ON child TO ann`)
	ann := c.as("ann")
	for _, sql := range []string{"UPDATE parent SET k = k + 10", "UPDATE child SET k = 10", "UPDATE child SET n = 1"} {
		for reader, mayRead := range map[*tester]bool{&c: true, &ann: false} {
			if _, err := reader.try(sql); err == nil || strings.Contains(sqlerr.From(err).Detail, "hidden") != mayRead {
				t.Errorf("%s: got %#v", sql, err)
			}
		}
	}
}

func TestRoleCannotLeaveItsLogin(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("CREATE ROLE ann LOGIN; CREATE ROLE bob LOGIN; CREATE TABLE t AS SELECT 1 AS n; GRANT SELECT ON t TO bob")
	ann, bob := c.as("ann"), c.as("bob")
	for _, sql := range []string{
		"SET ROLE stagecut", "SET SESSION AUTHORIZATION bob", `SET "Role" = bob`,
		"SELECT set_config('session_authorization', 'stagecut', false)",
		"SELECT set_config('role', 'bob', true); TABLE t",
		"RESET SESSION AUTHORIZATION; RESET ALL; TABLE t", "ALTER ROLE stagecut PASSWORD 'known'",
		"ALTER ROLE ann SET role = bob; TABLE t", fmt.Sprintf("SELECT pg_cancel_backend(%d)", bob.ID()),
		fmt.Sprintf("SELECT pg_terminate_backend(%d)", c.ID()),
	} {
		ann.refuses(sql, sqlerr.InsufficientPrivilege)
	}
	for _, setting := range []string{"role", "session_authorization"} {
		if session, err := c.db.NewSession(engine.SessionOptions{
			User: "ann", Role: c.db.Login("ann", false).Role, Settings: map[string]string{setting: "bob"},
		}); err == nil {
			session.Close()
			t.Errorf("a client chose its %s", setting)
		}
	}

	// A session keeps nothing of a role that it has been put out of, nor gains from one that takes its name.
	c.do("GRANT bob TO ann")
	ann.expect("SET ROLE bob; TABLE t", "1")
	c.do("REVOKE bob FROM ann")
	ann.refuses("TABLE t", sqlerr.InsufficientPrivilege)
	c.do("DROP ROLE ann; CREATE ROLE ann SUPERUSER")
	ann.refuses("RESET ROLE; TABLE t", sqlerr.InsufficientPrivilege)
}

func TestPasswordIsNeverShown(t *testing.T) {
	dir := t.TempDir()
	c := openTester(t, engine.Config{DBDir: dir})
	c.db.History().Enable()
	watcher, shown := c.another(), []string{}
	for _, sql := range []string{
		"CREATE ROLE ann PASSWORD 'sesame'", "SELECT 1; ALTER USER ann ENCRYPTED PASSWORD $$sesame$$; SELECT 2",
		"CREATE ROLE ann PASSWORD 'sesame'", "ALTER ROLE ann PASSWORD sesame", `ALTER ROLE ann PASSWORD "sesame"`,
		"ALTER ROLE ann PASSWORD 'sesame", "ALTER ROLE ann PASSWORD 'it's sesame'",
		"ALTER ROLE ann PASSWORD 'a' 'sesame'",
		"ALTER ROLE ann PASSWORD = 'sesame'", `ALTER ROLE "ann PASSWORD 'sesame'`, "ALTER ROLL ann PASSWORD 'sesame'",
		"SELECT 1x; ALTER ROLE ann PASSWORD 'sesame'", `ALTER ROLE ann PASSWORD E'sesame\u'`,
		"EXPLAIN CREATE ROLE bob PASSWORD 'sesame'", "PREPARE p AS ALTER ROLE ann PASSWORD 'sesame'",
		"EXPLAIN (FORMAT HTML) SELECT 1; ALTER ROLE ann PASSWORD 'sesame'",
		"ALTER ROLE ann PASSWORD 'sesame'; EXPLAIN (FORMAT HTML) SELECT 1",
	} {
		rows, err := c.try(sql)
		if shown = append(shown, rows, watcher.do("SELECT query FROM pg_stat_activity")); err != nil {
			shown = append(shown, fmt.Sprint(err, sqlerr.From(err).Detail, sqlerr.From(err).Hint))
		}
	}
	if err := c.Prepare(t.Context(), "p", "ALTER ROLE ann PASSWORD 'sesame'", nil); err != nil {
		t.Fatal(err)
	}
	shown = append(shown, c.do("TABLE pg_prepared_statements"), c.do("TABLE pg_roles"))
	_, ended := c.db.History().List()
	for _, entry := range ended {
		shown = append(shown, entry.Text)
	}
	for _, data := range contents(t, dir) {
		shown = append(shown, data)
	}
	for _, text := range shown {
		if strings.Contains(text, "sesame") {
			t.Errorf("the password is in %.300q", text)
		}
	}
}
