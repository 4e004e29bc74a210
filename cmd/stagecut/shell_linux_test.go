package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// user sits at a terminal of 60 columns and 15 lines, on which the shell runs.
type user struct {
	t       *testing.T
	command *exec.Cmd
	screen  *os.File
	// unread is what the shell has written and no expectation has passed.
	unread string
}

const (
	ctrlC, ctrlD, up, left = "\x03", "\x04", "\x1b[A", "\x1b[D"
	// The editor turns this mode on as it starts to read, and the terminal then no longer edits lines itself.
	editing = "\x1b[?2004h"
)

func startShell(t *testing.T, home string, args ...string) *user {
	screen, terminal := pseudoTerminal(t)
	defer terminal.Close()
	must(t, unix.IoctlSetWinsize(int(screen.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Row: 15, Col: 60}))
	command := stagecut(t, append([]string{"shell"}, args...)...)
	command.Dir, command.Env = home, append(command.Env, "TERM=xterm", "INPUTRC=/dev/null",
		historyVariable+"="+filepath.Join(home, "history"))
	command.Stdin, command.Stdout, command.Stderr = terminal, terminal, terminal
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, command.Start())
	return &user{t: t, command: command, screen: screen}
}

// sees waits for some text, and returns what came before it.
func (u *user) sees(text string) (before string) {
	u.t.Helper()
	for chunk := make([]byte, 4096); !strings.Contains(u.unread, text); {
		n, err := u.screen.Read(chunk)
		if u.unread += string(chunk[:n]); err != nil {
			u.t.Fatalf("waiting for %q: %v, after %q", text, err, u.unread[max(len(u.unread)-2000, 0):])
		}
	}
	before, u.unread, _ = strings.Cut(u.unread, text)
	return before
}

func (u *user) presses(keys string) {
	u.t.Helper()
	_, err := u.screen.WriteString(keys)
	must(u.t, err)
}

// enters types at the next prompt, and then waits for each of some texts.
func (u *user) enters(keys string, wanted ...string) {
	u.t.Helper()
	u.sees(editing)
	u.presses(keys)
	for _, text := range wanted {
		u.sees(strings.ReplaceAll(text, "\n", "\r\n"))
	}
}

func (u *user) exits(code int) {
	u.t.Helper()
	rest, _ := io.ReadAll(u.screen) // A terminal ends with an error.
	if err := u.command.Wait(); u.command.ProcessState.ExitCode() != code {
		u.t.Errorf("%v: %q", err, rest)
	}
}

func TestShell(t *testing.T) {
	home := t.TempDir()
	writeFile(t, home, "orders.csv", "status,total\nopen,5\npaid,7\n")
	writeFile(t, home, "Años.csv", "Ñandú name,b\n1,2\n")
	writeFile(t, home, "escape.sql", `\! echo ran`)
	u := startShell(t, home, "--files", ".")
	u.enters("SELECT sum(total) + 100\rFROM orders\r;\r", " 112\n(1 row)")
	u.enters(up+"\r", " 112\n(1 row)")
	u.enters("SELECT 'é漢' || 13;"+left+left+"2\r", " é漢123\n")
	u.enters("SELECT 'a;\rb' AS s; SELECT 20 + 3;\r", " a;+\n b\n", " 23\n")
	u.enters("sele\t max(o.tot FROM ord\t o;"+strings.Repeat(left, len(" FROM orders o;"))+"\t) * 6\r", " 42\n")
	u.enters("SELECT 99 FROM añ\t WHERE ñ\t = 1;\r", " 99\n")
	u.enters("SELECT 1 FROM orders WHERE orders.\t", "status  total")
	u.presses(ctrlC)
	u.enters("SELECT min(status) FROM 'ord\t';\r", " open\n")
	u.enters("\x1b[200~SELECT\t7 * 11,\n\t8;\x1b[201~\r", " 77 |")
	u.enters("SELECT nope;\r", `ERROR: column "nope" does not exist`, "^")
	u.enters("SELECT 'dropped"+ctrlC+"\\d orders\r", " total  | bigint")
	u.enters("\\! echo $((50 + 5))\r", "55\n")
	u.enters("SELECT 'quiet' \\g |tr a-z A-Z\r", " QUIET\n")
	u.enters("\\i escape.sql\r", "a script cannot start a program")

	u.enters("BEGIN; CREATE TABLE t (a int);\r", "CREATE TABLE\n")
	u.enters("COPY t FROM STDIN;\r1\r2\r\\.\r", "COPY 2\n")
	// Completion that finds no such table leaves the transaction sound.
	u.enters("SELECT 1 FROM missing WHERE zz\t" + ctrlC)
	u.enters("SELECT sum(a) * 100 FROM t;\r", " 300\n")
	u.enters(endless+"; SELECT 'never';\r", "stages 0/2")
	u.presses(ctrlC)
	u.sees("ERROR: canceling statement")
	u.enters("", "stagecut!> ")
	u.presses("ROLLBACK;\r")

	u.enters("SELECT g, repeat('wide', 20) w, 1 a, 2 b, 3 c, repeat('x', 30) x, repeat('y', 30) y, 9 z "+
		"FROM generate_series(1, 5000) g;\r", "    4 | widewide", "    … | …", " 4997 | widewide",
		`(5000 rows, 8 shown; 8 columns, 4 shown; \fit off shows all)`)
	u.enters("\\fit off\r", "is off.")
	u.enters("SELECT g FROM generate_series(1, 30) g;\r", " 15\n", "(30 rows)")
	u.enters("CREATE ROLE ann PASSWORD 'secret';\r", "CREATE ROLE\n")
	u.enters(ctrlD)
	u.exits(0)

	if saved, err := os.ReadFile(filepath.Join(home, "history")); err != nil ||
		strings.Contains(string(saved), "secret") {
		t.Errorf("the history is %s, %v", saved, err)
	}
	u = startShell(t, home)
	u.enters(up+up+"\r", "(30 rows, 8 shown")
	u.enters("exit\r")
	u.exits(0)
}

func TestShellServesThePageAndEndsAtSIGTERM(t *testing.T) {
	u := startShell(t, t.TempDir(), "--ui", "127.0.0.1:0")
	u.sees("See the stages at: ")
	url := regexp.MustCompile(`^http://127\.0\.0\.1:\d+`).FindString(u.sees("\r\n"))
	u.enters("SELECT 6 * 7;\r", " 42\n")
	response, err := http.Get(url + "/metrics")
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Error(response.Status)
	}
	u.sees(editing)
	must(t, u.command.Process.Signal(syscall.SIGTERM))
	u.sees("\x1b[?2004l")
	u.exits(exitInterrupted)
}
