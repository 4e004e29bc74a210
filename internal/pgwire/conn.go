package pgwire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/engine"
	"github.com/stagecut/stagecut/internal/engine/settings"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// farewellTimeout is how long a client that does not read can delay a shutdown.
const farewellTimeout = time.Second

// conn is one client's connection.
type conn struct {
	server *server
	in     *receiver
	out    *sender

	session *engine.Session
	key     pgproto3.BackendKeyData
	// cancel stops the latest Query. It is all that other goroutines touch.
	cancel atomic.Pointer[context.CancelFunc]
	// reported are the settings as the client knows them.
	reported *settings.Values
	// skipping says that an extended query failed, so all is dropped until Sync.
	skipping bool
	// copying is the client's data while a COPY FROM STDIN runs.
	copying *copyReader
}

// serve runs a connection to its end. A *sqlerr.Error that ends it is sent as
// FATAL; any other error means that the client has gone.
func (s *server) serve(ctx context.Context, socket net.Conn) {
	defer socket.Close()
	log := s.log.With("client", socket.RemoteAddr().String())
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("connection panicked", "cause", cause, "stack", string(debug.Stack()))
		}
	}()
	defer context.AfterFunc(ctx, func() {
		_ = socket.SetWriteDeadline(time.Now().Add(farewellTimeout)) // Only a closed socket refuses.
		interruptRead(socket)
	})()

	c := &conn{server: s, in: newReceiver(ctx, socket), out: &sender{socket: socket}}
	err := c.run(ctx)
	if ctx.Err() != nil {
		err = sqlerr.New(sqlerr.AdminShutdown, "terminating connection due to administrator command")
	}
	if fatal, ok := errors.AsType[*sqlerr.Error](err); ok {
		log.Warn("closing a connection", "code", fatal.Code, "error", fatal.Message)
		c.out.send(report("FATAL", fatal, ""))
		_ = c.out.flush() // The connection ends either way.
	}
}

func (c *conn) run(ctx context.Context) error {
	hello, err := c.negotiate()
	if hello == nil {
		return err
	}
	options, err := sessionOptions(hello.Parameters)
	if err != nil {
		return err
	}
	options.Copy = c
	if c.session, err = c.server.db.NewSession(options); err != nil {
		return err
	}
	defer c.session.Close()
	c.server.register(c)
	defer c.server.unregister(c)

	c.out.send(&pgproto3.AuthenticationOk{})
	c.reportSettings()
	c.out.send(&c.key)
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
	case *pgproto3.Sync:
		c.skipping = false
		return c.ready()
	}
	if c.skipping {
		return nil
	}
	switch message := message.(type) {
	case *pgproto3.Query:
		return c.query(ctx, message.String)
	case *pgproto3.Parse, *pgproto3.Bind, *pgproto3.Describe, *pgproto3.Execute, *pgproto3.Close:
		c.skipping = true
		c.fail(sqlerr.Unsupported("the extended query protocol").WithHint(
			"Make the driver use simple queries: default_query_exec_mode=simple_protocol in pgx, preferQueryMode=simple in JDBC."), "")
		return c.out.flush()
	case *pgproto3.FunctionCall:
		c.fail(sqlerr.Unsupported("the function call protocol"), "")
		return c.ready()
	case *pgproto3.Flush:
		return c.out.flush()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		return nil // The rest of a COPY that failed.
	}
	return violation("unexpected %s", messageName(message))
}

// fail reports an error in the SQL text, and fails the transaction.
func (c *conn) fail(err error, text string) {
	c.session.Abort()
	failure := sqlerr.From(err)
	if failure.Code == sqlerr.InternalError {
		c.server.log.Error("statement failed", "connection", c.key.ProcessID, "error", failure.Message)
	}
	c.out.send(report("ERROR", failure, text))
}

// ready ends an exchange.
func (c *conn) ready() error {
	c.reportSettings()
	c.out.send(&pgproto3.ReadyForQuery{TxStatus: byte(c.session.Status())})
	return c.out.flush()
}

// reportSettings sends the reported settings that have changed, by SET or by a rollback.
func (c *conn) reportSettings() {
	current := c.session.Settings()
	if current == c.reported {
		return
	}
	for _, setting := range current.All() {
		if setting.Reported && !c.knows(setting) {
			c.out.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: setting.Value})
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
