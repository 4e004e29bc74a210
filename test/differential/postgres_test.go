//go:build unix

package differential

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// startPostgres starts a server that lasts as long as the test.
func startPostgres(t *testing.T) (connect func(*testing.T) *pgconn.PgConn) {
	programs := findPostgres(t)
	// The test's own temporary folder is closed to other users.
	dir, err := os.MkdirTemp("", "stagecut-postgres") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	owner := unprivileged(t, dir)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, name), args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if out, err := command("initdb", "-D", dir, "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C",
		"--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	port := freePort(t)
	server := command("postgres", "-D", dir, "-p", port, "-h", "127.0.0.1", "-k", "", "-F",
		"--jit=off", "--timezone=UTC", "--max_parallel_workers_per_gather=0", "--statement_timeout=5s")
	must(t, server.Start())
	t.Cleanup(func() {
		must(t, server.Process.Signal(syscall.SIGINT))
		must(t, server.Wait())
	})
	return func(t *testing.T) *pgconn.PgConn {
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
			conn, err := pgconn.Connect(t.Context(),
				"host=127.0.0.1 user=postgres dbname=postgres sslmode=disable port="+port)
			if err == nil {
				t.Cleanup(func() { conn.Close(context.Background()) })
				return conn
			} else if time.Now().After(deadline) {
				t.Fatal(err)
			}
		}
	}
}

// findPostgres returns the folder of the server's programs. Only version 15 is the reference.
func findPostgres(t *testing.T) string {
	candidates, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if path, err := exec.LookPath("postgres"); err == nil {
		candidates = append(candidates, path)
	}
	for _, path := range candidates {
		if version, _ := exec.Command(path, "--version").Output(); strings.Contains(string(version), ") 15.") {
			return filepath.Dir(path)
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatal("PostgreSQL 15 is not installed")
	}
	t.Skip("PostgreSQL 15 is not installed")
	return ""
}

// unprivileged gives dir to a user that may run the server, which root may not. Nil is the present user.
func unprivileged(t *testing.T, dir string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	must(t, err)
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	must(t, errors.Join(uidErr, gidErr))
	must(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// newColumn takes all created types for one, since each engine has its own numbers for them, and only PostgreSQL has a
// type for a table's row.
func newColumn(name string, oid uint32) column {
	const firstUserOID = 16384
	if oid >= firstUserOID {
		oid = types.RecordOf().OID()
	}
	return column{name, oid}
}

func askPostgres(t *testing.T, conn *pgconn.PgConn, sql string) (a answer) {
	result := conn.ExecParams(t.Context(), sql, nil, nil, nil, nil)
	for _, field := range result.FieldDescriptions() {
		a.columns = append(a.columns, newColumn(field.Name, field.DataTypeOID))
	}
	for result.NextRow() {
		var row []string
		for _, value := range result.Values() {
			switch {
			case value == nil:
				row = append(row, "NULL")
			case len(value) == 0:
				row = append(row, "(empty)")
			default:
				row = append(row, string(value))
			}
		}
		a.rows = append(a.rows, row)
	}
	tag, err := result.Close()
	a.tag = tag.String()
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return answer{err: sqlerr.New(sqlerr.Code(refusal.Code), "%s", refusal.Message)}
	} else if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return a
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
