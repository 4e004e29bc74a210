package main

import (
	"io"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestSIGTERMLetsAStatementCommit(t *testing.T) {
	ctx, db := t.Context(), t.TempDir()
	server, port := startServer(t, "--db", db, "--max-connections", "2", "--drain-timeout", "1h")
	copying, idle := connect(t, address(port)), connect(t, address(port))
	if _, err := pgx.Connect(ctx, address(port)); sqlState(err) != "53300" {
		t.Errorf("a third client got %v", err)
	}
	_, err := idle.Exec(ctx, "CREATE TABLE t (a int)")
	must(t, err)
	rows, writer := io.Pipe()
	copied := make(chan error, 1)
	go func() {
		_, err := copying.PgConn().CopyFrom(ctx, rows, "COPY t FROM STDIN")
		copied <- err
	}()
	for begun := false; !begun; {
		must(t, idle.QueryRow(ctx, "SELECT count(*) > 0 FROM pg_stat_activity WHERE query LIKE 'COPY%'").Scan(&begun))
	}

	must(t, server.Process.Signal(syscall.SIGTERM))
	if _, err := idle.WaitForNotification(ctx); sqlState(err) != "57P01" {
		t.Errorf("the idle client got %v", err)
	}
	_, err = io.WriteString(writer, "1\n2\n")
	must(t, err)
	must(t, writer.Close())
	must(t, <-copied)
	must(t, server.Wait())
	if got := finish(t,
		stagecut(t, "run", "--db", db, "--format", "csv", "-c", "SELECT sum(a) FROM t")); got.stdout != "sum\n3\n" {
		t.Error(got)
	}
}
