package main

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/bench/answer"
)

// A client is one way to put a query to Stagecut.
type client interface {
	// start makes the client ready for a query, whatever became of the last.
	start(ctx context.Context) error
	query(ctx context.Context, text string) (answer.Table, error)
}

// script gives each query to a new `stagecut run`.
type script struct {
	options options
}

func (s script) start(context.Context) error {
	_, err := exec.LookPath(s.options.stagecut)
	return err
}

func (s script) query(ctx context.Context, text string) (answer.Table, error) {
	o := s.options
	statements := strings.Join(append(slices.Clone(o.settings), text), "; ")
	return readCSV(exec.CommandContext(ctx, o.stagecut, append([]string{
		"run", "--format", "csv", "--threads", strconv.Itoa(o.threads), "-c", statements,
	}, o.source()...)...), "")
}

// psql gives each query to a new psql, connected to the server.
type psql struct {
	*server
}

func (p psql) query(ctx context.Context, text string) (answer.Table, error) {
	const null = `\N` // psql does not quote an empty string, so NULL needs a spelling of its own.
	args := []string{"-X", "-q", "--csv", "-P", "null=" + null, "-v", "ON_ERROR_STOP=1", "-d", p.url}
	for _, statement := range append(slices.Clone(p.options.settings), text) {
		args = append(args, "-c", statement)
	}
	table, err := readCSV(exec.CommandContext(ctx, "psql", args...), null)
	if err != nil {
		p.stop() // Our own connection cannot tell whether the server is still well.
	}
	return table, err
}

func readCSV(cmd *exec.Cmd, null string) (answer.Table, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return answer.Table{}, fmt.Errorf("%w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return answer.ParseCSV(string(out), null)
}
