package pgwire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// farewellTimeout is how long a client that does not read can delay the end of its connection.
const farewellTimeout = time.Second

// conn is one client's connection.
type conn struct {
	server *server
	log    *slog.Logger
	// client is not valid, and so not on loopback, if the socket does not tell it.
	client    netip.AddrPort
	encrypted bool
	in        *receiver
	out       *sender
	// end stops what runs and ends the connection. Any goroutine may call it.
	end context.CancelCauseFunc
	// busy is set from the first message of an exchange until its ReadyForQuery. A server that stops
	// sets it too, so that either the exchange or the end of the connection wins, and not both.
	busy atomic.Bool
	// inExchange is this goroutine's own record that it has set busy.
	inExchange bool

	// session is nil until the client is admitted.
	session *engine.Session
	// reported are the settings as the client knows them.
	reported *settings.Values
	// skipping says that an extended query failed, so all is dropped until Sync.
	skipping bool
	// copying is the client's data while a COPY FROM STDIN runs.
	copying *copyReader
	source  *lookahead
}

// serve runs a connection to its end. A *sqlerr.Error that ends it is sent as
// FATAL; any other error means that the client has gone.
func (s *server) serve(ctx context.Context, socket net.Conn) {
	defer socket.Close()
	c := &conn{server: s, log: s.Log.With("client", socket.RemoteAddr().String()), out: &sender{socket: socket}}
	ctx, c.end = context.WithCancelCause(ctx)
	defer c.end(nil)
	defer context.AfterFunc(ctx, func() {
		// Only a closed socket refuses a deadline.
		_ = socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
		_ = socket.SetReadDeadline(time.Unix(1, 0))
	})()
	defer context.AfterFunc(s.open, c.endIfIdle)()
	c.client, _ = netip.ParseAddrPort(socket.RemoteAddr().String())
	c.in = newReceiver(ctx, socket, maxStartupBytes)

	err := c.run(ctx)
	if ctx.Err() != nil {
		if err = context.Cause(ctx); errors.Is(err, context.Canceled) {
			err = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
		}
	}
	if fatal, ok := errors.AsType[*sqlerr.Error](err); ok {
		// The message stays out of the log, since it can quote what the client sent, a password included.
		c.log.Warn("closing a connection", "code", fatal.Code)
		c.out.send(report("FATAL", fatal, ""))
		_ = c.out.flush() // The connection ends either way.
		if fatal.Code == sqlerr.ProgramLimitExceeded && c.session != nil {
			c.linger()
		}
	}
}

// linger drops the rest of a message that is too large, so that its sender gets to read the refusal.
func (c *conn) linger() {
	if socket, ok := c.out.socket.(interface{ CloseWrite() error }); ok {
		_ = socket.CloseWrite()
	}
	_ = c.out.socket.SetReadDeadline(time.Now().Add(farewellTimeout))
	_, _ = io.Copy(io.Discard, c.out.socket)
}

func (c *conn) endIfIdle() {
	if !c.busy.Swap(true) {
		c.end(nil)
	}
}

func (c *conn) run(ctx context.Context) (err error) {
	defer func() {
		if err != nil && sqlerr.From(err).Code == sqlerr.InternalError {
			c.out.buffer = nil // It may end in half a message.
		}
	}()
	defer sqlerr.Contain(&err)
	options, err := c.admit()
	if options == nil {
		return err
	}
	if err := c.server.capacity.sit(ctx); err != nil {
		return err
	}
	defer c.server.capacity.leave()
	options.Copy, options.Client, options.Terminate = c, c.client, func() { c.end(nil) }
	options.Transcodes = true
	if c.session, err = c.server.db.NewSession(*options); err != nil {
		return err
	}
	defer c.session.Close()
	key := c.server.issueKey(c.session)
	defer c.server.keys.Delete(key)
	c.source = newLookahead(c.out.socket, c.server.ahead, func() { c.end(net.ErrClosed) })
	defer c.source.close()
	c.in = c.in.admitted(c.source)

	c.out.send(&pgproto3.AuthenticationOk{})
	c.reportSettings()
	c.out.send(&key)
	for err = c.ready(); err == nil; {
		var message pgproto3.FrontendMessage
		if message, err = c.in.receive(); err == nil {
			err = c.handle(ctx, message)
		}
	}
	return err
}

// handle answers one message. An error ends the connection.
func (c *conn) handle(ctx context.Context, message pgproto3.FrontendMessage) error {
	switch message.(type) {
	case *pgproto3.Terminate:
		return net.ErrClosed
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		return nil // The rest of a COPY that failed.
	}
	if !c.inExchange && c.busy.Swap(true) {
		<-ctx.Done()
		return ctx.Err()
	}
	c.inExchange = true
	if _, ends := message.(*pgproto3.Sync); ends {
		return c.sync(ctx)
	}
	if c.skipping {
		return nil
	}
	switch message := message.(type) {
	case *pgproto3.Query:
		if err := c.decode(message); err != nil {
			c.fail(err, "")
			return c.ready()
		}
		return c.query(ctx, message.String)
	case *pgproto3.Parse, *pgproto3.Bind, *pgproto3.Describe, *pgproto3.Execute, *pgproto3.Close:
		return c.extended(ctx, message)
	case *pgproto3.FunctionCall:
		c.fail(sqlerr.Unsupported("the function call protocol"), "")
		return c.ready()
	case *pgproto3.Flush:
		return c.out.flush()
	}
	return violation("unexpected %s", messageName(message))
}

// broken returns why the connection cannot go on after a statement, or nil.
func (c *conn) broken(ctx context.Context) error { return cmp.Or(c.in.err, c.out.err, ctx.Err()) }

// fail reports an error in the SQL text, and fails the transaction.
func (c *conn) fail(err error, text string) {
	c.session.Abort()
	c.copying = nil
	failure := sqlerr.From(err)
	if failure.Code == sqlerr.InternalError {
		c.log.Error("statement failed", "session", c.session.ID(), "error", failure.Message)
	}
	c.send(report("ERROR", failure, text))
}

// ready ends an exchange.
func (c *conn) ready() error {
	c.reportSettings()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: byte(c.session.Status())})
	err := c.out.flush()
	if c.inExchange {
		c.inExchange = false
		if c.busy.Store(false); c.server.open.Err() != nil {
			c.endIfIdle()
		}
	}
	return err
}

// reportSettings sends the reported settings that have changed, by SET or by a rollback.
func (c *conn) reportSettings() {
	current := c.session.Settings()
	if current == c.reported {
		return
	}
	for _, setting := range current.All() {
		if setting.Reported && !c.knows(setting) {
			c.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: setting.Value})
		}
	}
	c.reported = current
}

func (c *conn) knows(setting settings.Setting) bool {
	if c.reported == nil {
		return false
	}
	value, _ := c.reported.Lookup(setting.Name)
	return value == setting.Value
}

func violation(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}

func messageName(message pgproto3.FrontendMessage) string {
	return fmt.Sprintf("%T", message)[len("*pgproto3."):]
}
