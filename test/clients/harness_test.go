//go:build clients

package clients

import (
	"bufio"
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

// Where make build and install.sh put the programs.
const (
	stagecut    = "../../bin/stagecut"
	version15   = "/usr/lib/postgresql/15/bin/"
	newest      = "../../bin/clients/conda/bin/"
	psql15      = version15 + "psql"
	newestPsql  = newest + "psql"
	python      = newest + "python"
	toolsPython = "../../bin/clients/tools/bin/python"
	nodeModules = "../../bin/clients/node_modules"
	jdbcDriver  = "/usr/share/java/postgresql.jar"
)

// patience ends a client that hangs.
const patience = time.Minute

// server is a running stagecut serve, or a PostgreSQL. Clients find it, as ann in the database shop, through PGPORT and
// its kin.
type server struct {
	t    *testing.T
	port string
	// env is added to each client's environment.
	env []string
	// grace is added to patience.
	grace time.Duration
}

// serve starts a server that lasts as long as the test.
func serve(t *testing.T, flags ...string) *server {
	t.Helper()
	command := exec.CommandContext(t.Context(), stagecut,
		append([]string{"serve", "--listen", "127.0.0.1:0", "--ui", "off"}, flags...)...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay, command.Stderr = patience, t.Output()
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		if err := command.Wait(); !command.ProcessState.Success() {
			t.Errorf("the server ended with %v", err)
		}
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if port, found := strings.CutPrefix(lines.Text(), "Stagecut is listening on 127.0.0.1:"); found {
			return &server{t: t, port: port}
		}
	}
	t.Fatal("the server did not announce itself")
	return nil
}

// serveShop starts a server with the tables of testdata/shop.sql, a CSV file and a damaged Parquet file.
func serveShop(t *testing.T) *server {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "regions.csv"), []byte("id,Name\n1,north\n2,south\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "damaged.parquet"), []byte("PAR1 is all it has"), 0o600))
	s := serve(t, "--files", dir)
	s.run(psql15, "-X", "-v", "ON_ERROR_STOP=1", "-f", "testdata/shop.sql")
	return s
}

// try runs a client, and returns all that it printed.
func (s *server) try(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(s.t.Context(), patience+s.grace)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + s.t.TempDir(), "LANG=C.UTF-8", "TZ=UTC", "NODE_PATH=" + nodeModules,
		"PYTHONDONTWRITEBYTECODE=1",
		"PGHOST=127.0.0.1", "PGPORT=" + s.port, "PGUSER=ann", "PGDATABASE=shop",
	}, s.env...)
	output, err := command.CombinedOutput()
	return string(output), err
}

// run is try for a client that must succeed.
func (s *server) run(program string, args ...string) string {
	s.t.Helper()
	output, err := s.try(program, args...)
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s", program, strings.Join(args, " "), err, output)
	}
	return output
}

// psql runs statements and files that must all succeed, and returns their rows.
func (s *server) psql(args ...string) string {
	s.t.Helper()
	return s.run(psql15, append([]string{"-XqAt", "-v", "ON_ERROR_STOP=1"}, args...)...)
}

// java runs a source file with the JDBC driver.
func (s *server) java(source string) string {
	s.t.Helper()
	return s.run("java", "-cp", jdbcDriver, source)
}

// expectTranscript compares what a client printed with a file in testdata.
func expectTranscript(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		must(t, os.WriteFile(path, []byte(got), 0o644))
	}
	expectFile(t, "make test-clients FLAGS=-update accepts this", path, got)
}

// expectSame compares two outputs.
func expectSame(t *testing.T, what, want, got string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "want")
	must(t, os.WriteFile(path, []byte(want), 0o600))
	expectFile(t, what, path, got)
}

func expectFile(t *testing.T, remark, path, got string) {
	t.Helper()
	diff := exec.CommandContext(t.Context(), "diff", "-u", path, "-")
	diff.Stdin = strings.NewReader(got)
	if difference, err := diff.CombinedOutput(); err != nil {
		t.Errorf("%v; %s:\n%s", err, remark, difference)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
