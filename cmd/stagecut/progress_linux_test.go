package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

// pseudoTerminal returns the end that shows what a program writes to the other.
func pseudoTerminal(t *testing.T) (screen, program *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { screen.Close() })
	must(t, unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	must(t, err)
	program, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	return screen, program
}

func TestProgressIsShownAndErased(t *testing.T) {
	t.Setenv("TERM", "xterm")
	screen, terminal := pseudoTerminal(t)
	command := stagecut(t, "run", "-c", endless)
	command.Stdout, command.Stderr = terminal, terminal
	must(t, command.Start())
	terminal.Close()
	shown := bufio.NewReader(screen)
	for line := ""; !strings.Contains(line, "stages 0/2  tasks 0/"); {
		var err error
		line, err = shown.ReadString('\r')
		must(t, err)
	}
	must(t, command.Process.Signal(os.Interrupt))
	rest, _ := io.ReadAll(shown) // A terminal ends with an error.
	if err := command.Wait(); !strings.Contains(string(rest), "\r\x1b[K<command>:1: ERROR") {
		t.Errorf("%v: %q", err, rest)
	}
}

func TestNoProgressWhenPiped(t *testing.T) {
	t.Setenv("TERM", "xterm")
	screen, terminal := pseudoTerminal(t)
	command := stagecut(t, "run", "-c", "SET statement_timeout = 1600", "-c", endless)
	command.Stdout, command.Stderr = io.Discard, terminal
	must(t, command.Start())
	terminal.Close()
	shown, _ := io.ReadAll(screen) // A terminal ends with an error.
	if err := command.Wait(); !strings.HasPrefix(string(shown), "SET\r\n<command 2>:1: ERROR") {
		t.Errorf("%v: %q", err, shown)
	}
}
