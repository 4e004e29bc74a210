// Package connect is a client of Spark Connect, which is gRPC. It encodes the few messages that
// it needs by hand, and so links neither Spark's generated code nor a gRPC library. It is an
// engine part, not supported API.
package connect

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	// farewellTimeout bounds the calls that stop something, which no user can cancel.
	farewellTimeout = 3 * time.Second
	// settleTime is how old a plan must be to be interrupted. Spark cancels the jobs that exist at that
	// moment, and only once, so it would miss a first stage that another thread is about to submit.
	settleTime = 3 * time.Second
	// The pauses between attempts to interrupt.
	firstPause, lastPause = 250 * time.Millisecond, 32 * time.Second
	// pingAfter is the least silence after which a gRPC server tolerates a ping.
	pingAfter = 5*time.Minute + time.Second
)

// Client holds one Spark session, for any number of queries at once.
type Client struct {
	address   Address
	settings  map[string]string
	transport *http.Transport
	// session is nil until it is first needed.
	session atomic.Pointer[session]
}

type session struct{ id string }

// NewClient returns a client whose queries all run with the given settings. It connects when it is first used.
func NewClient(address Address, settings map[string]string) *Client {
	var protocols http.Protocols
	protocols.SetHTTP2(address.tls)
	protocols.SetUnencryptedHTTP2(!address.tls)
	return &Client{address: address, settings: settings, transport: &http.Transport{
		Protocols: &protocols, DisableCompression: true, HTTP2: &http.HTTP2Config{SendPingTimeout: pingAfter},
		DialContext: (&net.Dialer{Timeout: connectTimeout}).DialContext, TLSHandshakeTimeout: connectTimeout,
	}}
}

// Close ends the session, if the server can be reached.
func (c *Client) Close() {
	if s := c.session.Swap(nil); s != nil {
		c.tell("ReleaseSession", c.request(s))
	}
	c.transport.CloseIdleConnections()
}

// tell makes a call whose failure no user can be told of. The answer is then nil.
func (c *Client) tell(method string, request message) message {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	answer, _ := c.ask(ctx, method, request)
	return answer
}

// request returns the fields with which every request begins.
func (c *Client) request(s *session) message {
	return message{}.text(1, s.id).with(2, message{}.text(1, c.address.user))
}

// configure sends the settings, before each query: a server that has restarted makes the session
// anew without a word, and with its own. It also returns the server's name for the session, with
// which a later request fails if that has happened meanwhile.
func (c *Client) configure(ctx context.Context) (s *session, serverID string, err error) {
	const operation, set, serverSideID = 3, 1, 4
	limited, cancel := context.WithTimeout(ctx, 6*connectTimeout)
	defer cancel()
	for retried := false; ; retried = true {
		for s = c.session.Load(); s == nil; s = c.session.Load() {
			c.session.CompareAndSwap(nil, &session{newID()})
		}
		answer, err := c.ask(limited, "Config", c.request(s).with(operation, message{}.with(set, message{}.pairs(1, c.settings))))
		if limited.Err() != nil && ctx.Err() == nil {
			return nil, "", c.address.unreachable(errors.New("it does not answer"))
		}
		// A session that the server has closed, as it does with an idle one, cannot be used again.
		if failure, ok := errors.AsType[*Failure](err); !ok || retried || !strings.HasPrefix(failure.Class, "INVALID_HANDLE") {
			return s, string(answer.field(serverSideID)), err
		}
		c.session.CompareAndSwap(s, nil)
	}
}

// Explain returns the physical plan of a relation.
func (c *Client) Explain(ctx context.Context, r Relation) (string, error) {
	const explain, observedID, simpleMode, explained = 5, 17, 1, 3
	s, serverID, err := c.configure(ctx)
	if err != nil {
		return "", err
	}
	answer, err := c.ask(ctx, "AnalyzePlan", c.request(s).text(observedID, serverID).with(explain, message{}.with(1, r.Query()).number(2, simpleMode)))
	return string(answer.field(explained).field(1)), err
}

// Execution is a running plan. The server can send only one HTTP/2 window more than has been read.
type Execution struct {
	call *call
	// interrupt stops the plan's jobs, and disarm keeps the end of the context from calling it.
	interrupt func()
	disarm    func() bool
}

// Execute starts a plan. Its jobs are interrupted when ctx ends or the execution is closed.
func (c *Client) Execute(ctx context.Context, plan Plan) (*Execution, error) {
	const planField, operationID, observedID = 3, 6, 8
	s, serverID, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	id, settled := newID(), time.Now().Add(settleTime)
	e := &Execution{interrupt: func() {
		time.Sleep(time.Until(settled))
		c.interrupt(s, id)
	}}
	e.disarm = context.AfterFunc(ctx, e.interrupt)
	if e.call, err = c.call(ctx, "ExecutePlan", c.request(s).with(planField, plan).text(operationID, id).text(observedID, serverID)); err != nil {
		e.disarm()
		return nil, err
	}
	return e, nil
}

// interrupt tries again while the server knows no such operation, since the plan may still be on its way.
func (c *Client) interrupt(s *session, id string) {
	const interruptType, byOperationID, operationID, interruptedIDs = 4, 3, 6, 2
	for pause := firstPause; pause <= lastPause && c.session.Load() == s; pause *= 2 {
		if c.tell("Interrupt", c.request(s).number(interruptType, byOperationID).text(operationID, id)).field(interruptedIDs) != nil {
			return
		}
		time.Sleep(pause)
	}
}

// Next returns rows as an Arrow IPC stream, which lasts until the following call, or io.EOF.
func (e *Execution) Next() ([]byte, error) {
	const arrowBatch, data = 2, 2
	for {
		response, err := e.call.next()
		if _, failed := errors.AsType[*Failure](err); failed || errors.Is(err, io.EOF) {
			e.disarm()
		}
		if batch := response.field(arrowBatch); err != nil || batch != nil {
			return batch.field(data), err
		}
	}
}

// Close does not wait for the jobs to stop.
func (e *Execution) Close() {
	if e.call.close(); e.disarm() {
		go e.interrupt()
	}
}

// newID returns a random UUID.
func newID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
