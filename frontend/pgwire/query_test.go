package pgwire_test

import (
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const selectOne = "Columns 1; [1]; SELECT 1; Ready I"

func TestSimpleQueries(t *testing.T) {
	c := startServer(t).connect(t)
	for _, step := range [][2]string{
		{"", "EmptyQueryResponse; Ready I"},
		{"-- ping\n;; /* nothing */", "EmptyQueryResponse; Ready I"},
		{"SELECT 1, 'a'; SELECT 2 WHERE false", "Columns 2; [1 a]; SELECT 1; Columns 1; SELECT 0; Ready I"},
		{"SELECT", "Columns 0; []; SELECT 1; Ready I"},
		{"SELECT 1; SELECT '漢字', nope; SELECT 3", "Columns 1; [1]; SELECT 1; ERROR 42703 at 24; Ready I"},
		{"SELECT 1; SELECT (", "ERROR 42601 at 19; Ready I"},
		{"SELECT 1 -- " + strings.Repeat("long ", 100_000), selectOne},
		{"COMMIT", "WARNING 25P01; COMMIT; Ready I"},
		{"BEGIN; SET application_name = 'x'", "BEGIN; SET; application_name=x; Ready T"},
		{"SELECT nope", "ERROR 42703 at 8; Ready E"},
		{"SELECT 1", "ERROR 25P02; Ready E"},
		{"COMMIT", "ROLLBACK; application_name=; Ready I"},
		{"CREATE TABLE t (a int); SELECT nope", "CREATE TABLE; ERROR 42703 at 32; Ready I"},
		{"SELECT * FROM t", "ERROR 42P01 at 15; Ready I"},
	} {
		c.expect(step[1], query(step[0]))
	}
}

func TestStrayMessages(t *testing.T) {
	c := startServer(t).connect(t)
	c.expect("ERROR 0A000; Ready I", &pgproto3.FunctionCall{})
	c.expect(selectOne, &pgproto3.CopyData{}, &pgproto3.CopyDone{}, query("SELECT 1"))
}

func TestBadMessageEndsOnlyItsConnection(t *testing.T) {
	s := startServer(t)
	for message, code := range map[string]string{
		"Q\x7f\xff\xff\xff":     "54000",
		"Q\x00\x00\x00\x03":     "08P01",
		"Q\x00\x00\x00\x04":     "08P01",
		"f\x00\x00\x00\x04":     "08P01",
		"F\x00\x00\x00\x04":     "08P01",
		"?\x00\x00\x00\x04":     "08P01",
		"p\x00\x00\x00\x05\x00": "08P01",
		"B\x00\x00\x00\x10\x00\x00\x00\x00\x00\x01\xff\xff\xff\xfe\x00\x00": "08P01",
	} {
		c := s.connect(t)
		c.write(message)
		c.expect("FATAL " + code + "; closed")
	}
	s.connect(t).expect(selectOne, query("SELECT 1"))
}

// busy starts an endless query, and returns once the server has taken it up.
func (c *client) busy() {
	c.t.Helper()
	// The first statement's value overflows the server's buffer, so it arrives at once.
	c.send(query("SELECT repeat('x', 100000); " + endless))
	c.next()
	c.next()
}

func (s server) cancel(t *testing.T, key pgproto3.CancelRequest) {
	t.Helper()
	s.dial(t).expect("closed", &key)
}

func TestCancel(t *testing.T) {
	s := startServer(t)
	c := s.connect(t)
	s.cancel(t, c.key) // An idle connection forgets it.
	c.expect(selectOne, query("SELECT 1"))

	c.busy()
	c.send(query("SELECT 1"))
	time.Sleep(50 * time.Millisecond) // Lets the watch for a disconnect read that query ahead.
	s.cancel(t, c.key)
	if got := c.answer(); !strings.HasSuffix(got, "ERROR 57014; Ready I") {
		t.Error(got)
	}
	c.expect(selectOne)
}

func TestCancelNeedsTheSecret(t *testing.T) {
	s := startServer(t)
	c := s.connect(t)
	c.send(query("SELECT repeat('x', 1000) FROM generate_series(1, 50000)"))
	c.next()
	c.key.SecretKey[0]++
	s.cancel(t, c.key)
	if got := c.answer(); !strings.HasSuffix(got, "SELECT 50000; Ready I") {
		t.Error(got[len(got)-50:])
	}
}

func TestDisconnectStopsTheQuery(t *testing.T) {
	c := startServer(t).connect(t)
	c.busy()
	// Closing one direction looks the same to the server, and lets us see it give up.
	must(t, c.socket.(*net.TCPConn).CloseWrite())
	if _, err := io.Copy(io.Discard, c.socket); err != nil {
		t.Error(err)
	}
}

func TestStalledClientsHoldUpNeitherOthersNorShutdown(t *testing.T) {
	s := startServer(t)
	for range 3 {
		stalled := s.connect(t)
		stalled.send(query(flood))
		stalled.next()
	}
	idle, busy := s.connect(t), s.connect(t)
	s.dial(t)
	idle.expect(selectOne, query("SELECT 1"))
	busy.busy()
	s.stop()
	idle.expect("FATAL 57P01; closed")
	if got := busy.answer(); !strings.HasSuffix(got, "FATAL 57P01; closed") {
		t.Error(got)
	}
}

func TestPgx(t *testing.T) {
	ctx := t.Context()
	conn, err := pgx.Connect(ctx,
		"postgres://ann@"+startServer(t).address+"/any?default_query_exec_mode=simple_protocol")
	must(t, err)
	defer conn.Close(ctx)
	must(t, conn.Ping(ctx))

	var (
		price       float64
		day         time.Time
		list        []int32
		empty, null *string
	)
	must(t, conn.QueryRow(ctx, "SELECT 1.50, $1::date, ARRAY[1, 2], '', NULL::text", "2024-02-29").
		Scan(&price, &day, &list, &empty, &null))
	if price != 1.5 || day.YearDay() != 60 || len(list) != 2 || empty == nil || *empty != "" || null != nil {
		t.Error(price, day, list, empty, null)
	}

	rows, _ := conn.Query(ctx, "SELECT g FROM generate_series(1, 100000) g ORDER BY g DESC")
	numbers, err := pgx.CollectRows(rows, pgx.RowTo[int])
	must(t, err)
	if len(numbers) != 100000 || numbers[0] != 100000 || numbers[99999] != 1 {
		t.Errorf("%d rows", len(numbers))
	}

	_, err = conn.Exec(ctx, "SELECT 1 / (g - 90000) FROM generate_series(1, 100000) g")
	if failure, ok := errors.AsType[*pgconn.PgError](err); !ok || failure.Code != "22012" {
		t.Errorf("an error among the rows gave %v", err)
	}
	must(t, conn.Ping(ctx))
}
