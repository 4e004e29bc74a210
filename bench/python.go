package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"time"
)

// environment is a Python with some packages, in a folder of its own.
type environment struct {
	folder   string
	packages []string
}

var (
	peerPython   = environment{"python", []string{"polars", "datafusion", "pyarrow"}}
	framesPython = environment{"python-frames", []string{"psycopg", "python-duckdb", "pyarrow"}}
)

// command returns one that runs a script of the folder python. Its first use installs the packages.
func (e environment) command(ctx context.Context, o options, script string, args ...string) (*exec.Cmd, error) {
	prefix := filepath.Join(o.data, e.folder)
	program := filepath.Join(prefix, "bin", "python")
	if _, err := os.Stat(program); err != nil {
		install := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--prefix", "./"+prefix,
			"--channel", "conda-forge", "python=3.12")
		install.Args = append(install.Args, e.packages...)
		if out, err := install.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("installing the peers: %w\n%s", err, out)
		}
	}
	cmd := exec.CommandContext(ctx, program, append([]string{filepath.Join("python", script)}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "POLARS_MAX_THREADS="+strconv.Itoa(o.threads)), os.Stderr
	return cmd, nil
}

// layOut writes a suite's files again as -layout says.
func layOut(ctx context.Context, o options) error {
	original := o
	original.layout = ""
	if err := ensureFiles(ctx, original); err != nil {
		return err
	}
	cmd, err := peerPython.command(ctx, o, "layout.py", o.layout, original.files(), o.files())
	if err != nil {
		return err
	}
	return cmd.Run()
}

// peerTimeout is how long a peer may take before it counts as not running a query.
const peerTimeout = 30 * time.Second

// peer is Polars or DataFusion, in a process of its own.
type peer struct {
	name    string
	options options
	cmd     *exec.Cmd // nil when stopped
	in      io.Writer
	out     *bufio.Reader
}

func (p *peer) start(ctx context.Context) (err error) {
	if p.cmd != nil {
		return nil
	}
	cmd, err := peerPython.command(ctx, p.options, "peer.py", p.name, p.options.files(),
		strconv.Itoa(p.options.threads))
	if err != nil {
		return err
	}
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.in, p.out = cmd, in, bufio.NewReader(out)
	return nil
}

func (p *peer) stop() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // It may have ended already.
		_ = p.cmd.Wait()
		p.cmd = nil
	}
}

// best returns the best of the timed runs, or 0 if the peer fails, takes too long or gives another number of rows.
func (p *peer) best(ctx context.Context, text string, rows int) (best time.Duration, _ error) {
	if err := p.start(ctx); err != nil {
		return 0, err
	}
	for run := range p.options.runs + 1 {
		elapsed, got := p.time(text)
		if got != rows {
			return 0, nil
		}
		if run == 1 || elapsed < best {
			best = elapsed
		}
	}
	return best, nil
}

// time returns -1 rows for a failure.
func (p *peer) time(text string) (elapsed time.Duration, rows int) {
	process := p.cmd.Process
	defer time.AfterFunc(peerTimeout, func() { _ = process.Kill() }).Stop()
	err := json.NewEncoder(p.in).Encode(text)
	if err == nil {
		_, err = fmt.Fscanln(p.out, (*int64)(&elapsed), &rows)
	}
	if err != nil {
		p.stop()
		return 0, -1
	}
	return elapsed, rows
}
