package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/stagecut/stagecut/frontend/pgwire/certtest"
)

func TestPsqlLogsInOverTLS(t *testing.T) {
	certFile, keyFile := certtest.Write(t)
	dir := t.TempDir()
	// The soft hyphen is dropped when both sides normalize the password.
	writeFile(t, dir, "password", "ri\u00adght one\r\n")
	port := serve(t, "--password-file", filepath.Join(dir, "password"), "--tls-cert", certFile, "--tls-key", keyFile)
	for password, want := range map[string]string{
		"right one": "42\n", "wrong": `password authentication failed for user "ann"`,
	} {
		command := psql(t, port, "-wAt", "-d", "sslmode=verify-full channel_binding=require sslrootcert="+certFile,
			"-c", "SELECT 42")
		command.Env = append(command.Env, "PGPASSWORD="+password)
		if got := finish(t, command); !strings.Contains(got.stdout+got.stderr, want) {
			t.Errorf("%s: %s", password, got)
		}
	}
}

func TestPasswordFromTheEnvironment(t *testing.T) {
	t.Setenv(passwordVariable, "right")
	url := address(serve(t))
	connect(t, url+"&password=right")
	if _, err := pgx.Connect(t.Context(), url+"&password=wrong"); sqlState(err) != "28P01" {
		t.Error(err)
	}
	t.Setenv(passwordVariable, "")
	if got := finish(t, stagecut(t, "serve", "--listen", "127.0.0.1:0")); got.code != exitFailed ||
		!strings.Contains(got.stderr, "is empty") {
		t.Error(got)
	}
}

func TestPathsOutsideFilesAreRefused(t *testing.T) {
	outside, inside := t.TempDir(), t.TempDir()
	writeFile(t, outside, "secret.csv", "a\n1\n")
	conn := connect(t, address(serve(t, "--files", inside)))
	secret := filepath.Join(outside, "secret.csv")
	for _, statement := range []string{
		"SELECT * FROM '" + secret + "'", "SELECT * FROM read_csv('../" + filepath.Base(outside) + "/*.csv')",
		"COPY (SELECT 1) TO '" + secret + "' (FORMAT binary)",
		"CREATE TABLE t (a int); COPY t FROM '" + secret + "' (FORMAT binary)",
	} {
		if _, err := conn.Exec(t.Context(), statement); sqlState(err) != "42501" {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestReadOnly(t *testing.T) {
	db := t.TempDir()
	if got := finish(t, stagecut(t, "run", "--db", db, "-c", "CREATE TABLE t AS SELECT 1 AS a")); got.code != 0 {
		t.Fatal(got)
	}
	url := address(serve(t, "--read-only", "--db", db, "--files", t.TempDir()))
	conn := connect(t, url)
	for _, statement := range []string{
		"INSERT INTO t VALUES (2)", "DROP TABLE t", "CREATE TEMP TABLE u (a int)", "COPY t FROM STDIN",
		"COPY t TO 't.csv'",
		"EXPLAIN ANALYZE DELETE FROM t", "PREPARE p AS DELETE FROM t; EXECUTE p", "EXPLAIN ANALYZE EXECUTE p",
		"RESET ALL; TRUNCATE t", "SET default_transaction_read_only = off", "SET TRANSACTION READ WRITE",
		"SET TRANSACTION READ ONLY; SET SESSION CHARACTERISTICS AS TRANSACTION READ WRITE",
	} {
		if _, err := conn.Exec(t.Context(), statement); sqlState(err) != "25006" {
			t.Errorf("%s: %v", statement, err)
		}
	}
	if _, err := pgx.Connect(t.Context(), url+"&default_transaction_read_only=off"); sqlState(err) != "25006" {
		t.Error(err)
	}
	var out strings.Builder
	if _, err := conn.PgConn().CopyTo(t.Context(), &out, "COPY t TO STDOUT"); err != nil || out.String() != "1\n" {
		t.Errorf("%q, %v", out.String(), err)
	}
}
