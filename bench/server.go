package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/stagecut/stagecut/bench/answer"
)

const startTimeout = 20 * time.Second

// server is a `stagecut serve` process and one connection to it.
type server struct {
	options options
	threads int
	env     []string // added to our own
	args    []string // added to serve's

	process *os.Process // nil when stopped
	exited  chan struct{}
	url     string
	conn    *pgconn.PgConn
	peak    int64 // bytes, over all the processes that have been stopped
}

// start does nothing while the server is well. It replaces one that crashed or
// hung, so that a query's failure is not the next one's.
func (s *server) start(ctx context.Context) error {
	if s.conn != nil && !s.conn.IsClosed() {
		return nil
	}
	s.stop()
	address, err := freeAddress()
	if err != nil {
		return err
	}
	cmd := exec.Command(s.options.stagecut, "serve",
		"--threads", strconv.Itoa(s.threads), "--listen", address, "--ui", s.options.ui)
	cmd.Args = slices.Concat(cmd.Args, s.options.source(), s.args)
	cmd.Env = append(os.Environ(), s.env...)
	cmd.Stderr = serverLog{}
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // How it ended shows in its log and in the query that fails.
		close(exited)
	}()
	s.process, s.exited = cmd.Process, exited
	s.url = "postgres://postgres@" + address + "/postgres?sslmode=disable"
	if err := s.connect(ctx); err != nil {
		return err
	}
	for _, setting := range s.options.settings {
		if err := s.conn.Exec(ctx, setting).Close(); err != nil {
			return fmt.Errorf("%s: %w", setting, err)
		}
	}
	return nil
}

// serverLog passes a server's log on, but for its notes of slow queries.
type serverLog struct{}

func (serverLog) Write(text []byte) (int, error) {
	for line := range bytes.Lines(text) {
		if !bytes.Contains(line, []byte("slow query")) {
			os.Stderr.Write(line)
		}
	}
	return len(text), nil
}

func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	defer listener.Close()
	return listener.Addr().String(), nil
}

func (s *server) connect(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		if s.conn, err = pgconn.Connect(ctx, s.url); err == nil {
			return nil
		}
		select {
		case <-s.exited:
			return fmt.Errorf("%s ended before it took a connection", s.options.stagecut)
		case <-ctx.Done():
			return err
		case <-time.After(20 * time.Millisecond):
		}
	}
}

func (s *server) stop() {
	if s.conn != nil {
		s.conn.Close(context.Background())
	}
	if s.process != nil {
		s.peak = max(s.peak, peakMemory(s.process.Pid))
		_ = s.process.Kill() // It may have ended already.
		<-s.exited
	}
	s.conn, s.process = nil, nil
}

// query uses the simple protocol and keeps every row.
func (s *server) query(ctx context.Context, text string) (answer.Table, error) {
	var table answer.Table
	results := s.conn.Exec(ctx, text)
	for results.NextResult() {
		result := results.ResultReader()
		for _, field := range result.FieldDescriptions() {
			kind := answer.Text
			switch field.DataTypeOID {
			case pgtype.Float4OID, pgtype.Float8OID:
				kind = answer.Float
			case pgtype.NumericOID:
				kind = answer.Quotient
			}
			table.Kinds = append(table.Kinds, kind)
		}
		for result.NextRow() {
			row := make(answer.Row, len(result.Values()))
			for i, value := range result.Values() {
				row[i] = string(value)
				if value == nil {
					row[i] = answer.Null
				}
			}
			table.Rows = append(table.Rows, row)
		}
	}
	return table, results.Close()
}
