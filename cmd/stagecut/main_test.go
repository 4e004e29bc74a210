package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const (
	// asProgram makes the test binary act as stagecut, which saves linking it twice.
	asProgram = "STAGECUT_TEST_AS_PROGRAM"
	endless   = "SELECT count(*) FROM generate_series(1, 1000000000000000) g WHERE g % 7 = 8"
	flood     = "SELECT g FROM generate_series(1, 1000000000000000) g"
)

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) != "" {
		main()
	}
	os.Unsetenv(passwordVariable)
	os.Exit(m.Run())
}

// program prepares a command that is killed if it hangs.
func program(t *testing.T, name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, name, args...)
	command.Dir = t.TempDir()
	return command
}

func stagecut(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	command := program(t, self, args...)
	command.Env = append(os.Environ(), asProgram+"=1", "GORACE=atexit_sleep_ms=0")
	return command
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, dir, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

// outcome is all that a process shows.
type outcome struct {
	stdout, stderr string
	code           int
}

func (o outcome) String() string {
	return fmt.Sprintf("exit %d\n--- stdout\n%s--- stderr\n%s", o.code, o.stdout, o.stderr)
}

func finish(t *testing.T, command *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return outcome{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

func TestBadCommandLines(t *testing.T) {
	for _, test := range []struct {
		args, want string
		code       int
	}{
		{"rum", "Did you mean this?", exitUsage},
		{"run", "nothing to run", exitUsage},
		{"run --format xml -", "want table, csv or json", exitUsage},
		{"run -v name -", "want NAME=VALUE", exitUsage},
		{"run --threads 0 -", "want a number", exitUsage},
		{"run --memory-limit 4 -", "such as 512MB", exitUsage},
		{"run --single-transaction --continue-on-error -", "single-transaction", exitUsage},
		{"run -c SELECT missing.sql", "missing.sql", exitFailed},
		{"run -c SELECT --files missing", "missing", exitFailed},
		{"serve --listen 127.0.0.1:0 --ui nowhere", "--ui: ", exitFailed},
		{"serve --listen 127.0.0.1:0 --ui 0.0.0.0:0", "--allow-remote-without-password", exitFailed},
		{"serve --listen 0.0.0.0:0", "--allow-remote-without-password", exitFailed},
		{"serve --password-file=", "could not read the password", exitFailed},
		{"serve --tls-cert missing", "tls-key", exitUsage},
		{"serve --tls-cert= --tls-key=", "could not load the certificate", exitFailed},
	} {
		got := finish(t, stagecut(t, strings.Fields(test.args)...))
		if got.code != test.code || got.stdout != "" || !strings.Contains(got.stderr, test.want) {
			t.Errorf("%s: %s", test.args, got)
		}
	}
}

func TestHelpVersionAndCompletions(t *testing.T) {
	for args, want := range map[string]string{
		"--help": "Examples:", "run --help": "Examples:", "serve --help": "Examples:", "shell --help": "Examples:",
		"version": "stagecut ", "--version": "stagecut ",
		"completion bash": "complete ", "__complete run --format j": "json\n",
	} {
		if got := finish(t, stagecut(t, strings.Fields(args)...)); got.code != 0 ||
			!strings.Contains(got.stdout, want) {
			t.Errorf("%s: %s", args, got)
		}
	}
}
