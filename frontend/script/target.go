package script

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// target is where rows go.
type target struct {
	*bufio.Writer
	// end is nil for standard output.
	end func() error
}

// Close completes what was written.
func (t *target) Close() error {
	if t.end == nil {
		return t.Flush()
	}
	end := t.end
	t.end = nil
	return cmp.Or(t.Flush(), end())
}

func createFile(path string) (*target, error) {
	file, err := os.Create(expandHome(path))
	if err != nil {
		return nil, fileError(err)
	}
	return &target{bufio.NewWriterSize(file, outputBufferBytes), file.Close}, nil
}

func fileError(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return sqlerr.New(sqlerr.UndefinedFile, "%w", err)
	}
	return sqlerr.New(sqlerr.IOError, "%w", err)
}

func expandHome(path string) string {
	rest, isAtHome := strings.CutPrefix(path, "~/")
	if home, err := os.UserHomeDir(); isAtHome && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}

// open opens the file or the pipe that a command names.
func (p *pass) open(c call) (*target, error) {
	line, isPipe := strings.CutPrefix(c.args[0], "|")
	if !isPipe {
		return createFile(c.word(0))
	}
	// A bar that comes out of a variable may have come out of a file.
	if !strings.HasPrefix(strings.TrimLeft(c.text[1+len(c.name):], blanks), "|") {
		return nil, c.invalid("a pipe cannot be quoted, or come from a variable")
	}
	program, err := p.program(line)
	if err != nil {
		return nil, err
	}
	in, err := program.StdinPipe()
	if err == nil {
		err = program.Start()
	}
	if err != nil {
		return nil, fileError(err)
	}
	return &target{bufio.NewWriter(lenient{in}), func() error {
		_, _ = in.Close(), program.Wait() // The program speaks for itself.
		return nil
	}}, nil
}

// lenient writes to a program that may stop reading, as head and less do.
type lenient struct{ io.Writer }

func (l lenient) Write(data []byte) (int, error) {
	_, _ = l.Writer.Write(data)
	return len(data), nil
}

// program readies a line for the system's shell. Only a person can ask for that, since a script may be anyone's.
func (p *pass) program(line string) (*exec.Cmd, error) {
	if !p.isTyped {
		return nil, sqlerr.New(sqlerr.InsufficientPrivilege, "a script cannot start a program").
			WithHint("Pipe the output of stagecut run instead.")
	}
	program := exec.Command("/bin/sh", "-c", cmp.Or(strings.TrimSpace(line), `exec "${SHELL:-/bin/sh}"`))
	program.Stdout, program.Stderr = os.Stdout, os.Stderr
	return program, nil
}

func (p *pass) escape(c call) error {
	program, err := p.program(c.args[0])
	if err != nil {
		return err
	}
	program.Stdin = os.Stdin
	if err := program.Run(); program.ProcessState == nil {
		return fileError(err)
	}
	return nil
}

func (p *pass) redirect(c call) (err error) {
	to := p.stdout
	if c.word(0) != "" {
		if to, err = p.open(c); err != nil {
			return err
		}
	}
	before := p.out
	p.out = to
	return fileError(before.Close())
}

// sendingTo does work with its rows going to a target, which it then closes.
func (p *pass) sendingTo(to *target, work func() error) error {
	before := p.out
	p.out = to
	err := work()
	p.out = before
	return cmp.Or(err, fileError(to.Close()))
}
