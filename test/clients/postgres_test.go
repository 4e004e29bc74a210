//go:build clients

package clients

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// servePostgres starts a PostgreSQL 15 that lasts as long as the test, with the same user and database as ours.
func servePostgres(t *testing.T) *server {
	t.Helper()
	// The test's own temporary folder is closed to other users.
	dir, err := os.MkdirTemp("", "stagecut-postgres") //nolint:usetesting // see above
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	owner := unprivileged(t, dir)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(version15+name, args...)
		cmd.Dir, cmd.SysProcAttr = dir, &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if output, err := command("initdb", "-D", dir, "-U", "ann", "-A", "trust", "-E", "UTF8", "--locale=C",
		"--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	s := &server{t: t, port: freePort(t)}
	process := command("postgres", "-D", dir, "-p", s.port, "-h", "127.0.0.1", "-k", "", "-F", "--jit=off",
		"--timezone=UTC")
	must(t, process.Start())
	t.Cleanup(func() {
		must(t, process.Process.Signal(syscall.SIGINT))
		must(t, process.Wait())
	})
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		if output, err := s.try(version15 + "createdb"); err == nil {
			return s
		} else if time.Now().After(deadline) {
			t.Fatalf("createdb: %v\n%s", err, output)
		}
	}
}

// unprivileged gives a folder to a user that PostgreSQL will run as. It returns nil if the test's own will do.
func unprivileged(t *testing.T, dir string) *syscall.Credential {
	t.Helper()
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	must(t, err)
	uid, _ := strconv.Atoi(nobody.Uid)
	gid, _ := strconv.Atoi(nobody.Gid)
	must(t, os.Chown(dir, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}
