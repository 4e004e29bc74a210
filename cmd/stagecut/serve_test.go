package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// serve starts a server, returns its port, and checks at the end that SIGTERM stops it cleanly.
func serve(t *testing.T, flags ...string) (port string) {
	t.Helper()
	_, port = startServer(t, flags...)
	return port
}

func startServer(t *testing.T, flags ...string) (_ *exec.Cmd, port string) {
	t.Helper()
	command := stagecut(t, append([]string{"serve", "--listen", "127.0.0.1:0", "--ui", "off"}, flags...)...)
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = time.Minute
	stdout, err := command.StdoutPipe()
	must(t, err)
	must(t, command.Start())
	t.Cleanup(func() {
		if err := command.Wait(); !command.ProcessState.Success() {
			t.Errorf("the server ended with %v", err)
		}
	})
	lines := bufio.NewScanner(stdout)
	for lines.Scan() {
		if rest, found := strings.CutPrefix(lines.Text(), "Stagecut is listening on 127.0.0.1:"); found {
			return command, rest
		}
	}
	t.Fatal("the server did not announce itself")
	return nil, ""
}

func psql(t *testing.T, port string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("psql"); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	command := program(t, "psql", append([]string{"-X", "-h", "127.0.0.1", "-p", port, "-U", "ann"}, args...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "PGCLIENTENCODING=UTF8"}
	return command
}

func TestTableFormatIsPsqls(t *testing.T) {
	port := serve(t)
	for _, query := range []string{
		`SELECT * FROM (VALUES (1, E'a\nbb', NULL::int, E'x\ty\r\x01', '漢字', E'q\n'), (22, '', 3, 'é', E'\n', 'z')) ` +
			`v("long name", t, n, "two` + "\n" + `lines", w, last)`,
		`SELECT E'a\nb' AS text, 1.50 AS number, 2 AS "last one" UNION ALL SELECT '', NULL, 3 ORDER BY 3`,
		"SELECT 'a' AS a, NULL::int AS number", "SELECT 1 AS a WHERE false", "SELECT",
	} {
		want := finish(t, psql(t, port, "-c", query))
		if got := finish(t, stagecut(t, "run", "-c", query)); got != want || want.code != 0 {
			t.Errorf("%s\ngot %s\nwant %s", query, got, want)
		}
	}
}

func TestPsqlShowsTheCaretAndGoesOn(t *testing.T) {
	got := finish(t, psql(t, serve(t), "-At", "-c", "SELECT 'é', nope", "-c", "SELECT 2"))
	if got.stdout != "2\n" || !strings.Contains(got.stderr, "LINE 1: SELECT 'é', nope\n                    ^\n") {
		t.Error(got)
	}
}

func TestPsqlFetchesInChunks(t *testing.T) {
	command := psql(t, serve(t), "-At", "-v", "FETCH_COUNT=2", "-c", "SELECT * FROM generate_series(1, 5)")
	if got := finish(t, command); got != (outcome{stdout: "1\n2\n3\n4\n5\n"}) {
		t.Error(got)
	}
}

func TestPsqlCancels(t *testing.T) {
	// psql prints the notice as soon as the long value has pushed it out.
	command := psql(t, serve(t), "-o", os.DevNull, "-c", "COMMIT; SELECT repeat('x', 100000); "+endless)
	pipe, err := command.StderrPipe()
	must(t, err)
	must(t, command.Start())
	stderr := bufio.NewReader(pipe)
	_, err = stderr.ReadString('\n')
	must(t, err)
	must(t, command.Process.Signal(os.Interrupt))
	rest, err := io.ReadAll(stderr)
	must(t, err)
	// psql waits for the end of the query, which only the cancel can bring.
	if err := command.Wait(); command.ProcessState.ExitCode() != 1 ||
		!strings.Contains(string(rest), "Cancel request sent") {
		t.Errorf("%v: %s", err, rest)
	}
}
