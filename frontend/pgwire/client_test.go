package pgwire_test

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"go.uber.org/goleak"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/pgwire"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	// endless computes for ever and sends nothing, and flood sends rows for ever.
	endless = "SELECT count(*) FROM generate_series(1, 1000000000000000) g WHERE g % 7 = 8"
	flood   = "SELECT g FROM generate_series(1, 1000000000000000) g"
	// patience turns a hang into a failure.
	patience = time.Minute
)

type server struct {
	address string
	db      *engine.Database
	// stop returns once every session has closed.
	stop func()
}

func startServer(t testing.TB) server { return startWith(t, pgwire.Options{}, nil) }

// startWith starts a server that, unless peer is nil, takes every client to be at that address.
func startWith(t testing.TB, options pgwire.Options, peer net.Addr) server {
	t.Helper()
	return startOn(t, options, func(listener net.Listener) net.Listener {
		if peer == nil {
			return listener
		}
		return disguisingListener{listener, peer}
	})
}

func startOn(t testing.TB, options pgwire.Options, wrap func(net.Listener) net.Listener) server {
	t.Helper()
	db, err := engine.Open(engine.Config{Threads: 2, Confined: true, FilesDir: t.TempDir()})
	must(t, err)
	listener, err := options.Listen("127.0.0.1:0")
	must(t, err)
	listener = wrap(listener)
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(t.Context())
	var serving sync.WaitGroup
	serving.Go(func() { pgwire.Serve(ctx, listener, db, options) })
	stop := func() { cancel(); serving.Wait() }
	t.Cleanup(func() { stop(); must(t, db.Close()) })
	return server{listener.Addr().String(), db, stop}
}

type disguisingListener struct {
	net.Listener
	peer net.Addr
}

func (l disguisingListener) Accept() (net.Conn, error) {
	socket, err := l.Listener.Accept()
	return disguisedSocket{socket, l.peer}, err
}

type disguisedSocket struct {
	net.Conn
	peer net.Addr
}

func (s disguisedSocket) RemoteAddr() net.Addr { return s.peer }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// client speaks raw messages, through another implementation than the server's.
type client struct {
	t        testing.TB
	socket   net.Conn
	frontend *pgproto3.Frontend
	key      pgproto3.CancelRequest
}

func (s server) dial(t testing.TB) *client {
	t.Helper()
	socket, err := net.Dial("tcp", s.address)
	must(t, err)
	t.Cleanup(func() { socket.Close() })
	must(t, socket.SetDeadline(time.Now().Add(patience)))
	return &client{t: t, socket: socket, frontend: pgproto3.NewFrontend(socket, socket)}
}

func (s server) connect(t testing.TB) *client {
	t.Helper()
	c := s.dial(t)
	c.write(startup(3, 0, "user", "ann"))
	if got := c.answer(); !strings.HasSuffix(got, "Ready I") {
		t.Fatalf("start-up gave %s", got)
	}
	return c
}

func startup(major, minor uint16, parameters ...string) string {
	body := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, major), minor)
	if parameters != nil {
		body = append(body, strings.Join(parameters, "\x00")+"\x00\x00"...)
	}
	return string(binary.BigEndian.AppendUint32(nil, uint32(4+len(body)))) + string(body)
}

func (c *client) write(bytes string) {
	c.t.Helper()
	_, err := io.WriteString(c.socket, bytes)
	must(c.t, err)
}

func (c *client) send(messages ...pgproto3.FrontendMessage) {
	c.t.Helper()
	for _, message := range messages {
		c.frontend.Send(message)
	}
	must(c.t, c.frontend.Flush())
}

func query(text string) *pgproto3.Query { return &pgproto3.Query{String: text} }

// next returns a short text for the next message, or "closed".
func (c *client) next() string {
	message, err := c.frontend.Receive()
	if err != nil {
		return "closed"
	}
	switch m := message.(type) {
	case *pgproto3.BackendKeyData:
		c.key = pgproto3.CancelRequest{ProcessID: m.ProcessID, SecretKey: m.SecretKey}
	case *pgproto3.NegotiateProtocolVersion:
		return fmt.Sprint("Negotiate ", m.NewestMinorProtocol&0xffff, m.UnrecognizedOptions)
	case *pgproto3.ParameterStatus:
		return m.Name + "=" + m.Value
	case *pgproto3.RowDescription:
		text := fmt.Sprint("Columns ", len(m.Fields))
		for i, field := range m.Fields {
			if field.Format == pgproto3.BinaryFormat {
				text += fmt.Sprintf(" binary(%d)", i+1)
			}
		}
		return text
	case *pgproto3.ParameterDescription:
		return fmt.Sprint("Params ", m.ParameterOIDs)
	case *pgproto3.DataRow:
		return fmt.Sprintf("%s", m.Values)
	case *pgproto3.CopyData:
		return fmt.Sprintf("%q", m.Data)
	case *pgproto3.CommandComplete:
		return string(m.CommandTag)
	case *pgproto3.NoticeResponse:
		return m.Severity + " " + m.Code
	case *pgproto3.ErrorResponse:
		return strings.TrimSuffix(fmt.Sprintf("%s %s at %d", m.Severity, m.Code, m.Position), " at 0")
	case *pgproto3.ReadyForQuery:
		return "Ready " + string(m.TxStatus)
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", message), "*pgproto3.")
}

// answer returns the messages up to one after which the server waits or has gone.
func (c *client) answer() string {
	var messages []string
	for {
		last := c.next()
		messages = append(messages, last)
		if strings.HasPrefix(last, "Ready") || last == "CopyInResponse" || last == "closed" {
			return strings.Join(messages, "; ")
		}
	}
}

func (c *client) expect(want string, messages ...pgproto3.FrontendMessage) {
	c.t.Helper()
	c.send(messages...)
	if got := c.answer(); got != want {
		sent, _ := json.Marshal(messages)
		c.t.Errorf("%.500s\n got %s\nwant %s", sent, got, want)
	}
}
