package connect

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/stagecut/stagecut/engine/backend/spark/connect/sparkpb"
)

// A plan runs on when its stream breaks, and the server keeps its latest responses. So the client reattaches,
// and names the last response that it has. The server also ends each stream after a while, to the same end.
const (
	// Pauses between attempts grow fourfold, as in Spark's own clients.
	firstRetry, longestRetry = 50 * time.Millisecond, 5 * time.Second
	// A query that has not started is tried again for a quarter of a second, and one that has for half a minute.
	connectRetries, reattachRetries = 2, 10

	// settleTime is how old a plan must be to be interrupted. Spark cancels the jobs that exist at that
	// moment, and only once, so it would miss a first stage that another thread is about to submit.
	settleTime = 3 * time.Second
	// The pauses between attempts to interrupt.
	firstPause, lastPause = 250 * time.Millisecond, 32 * time.Second
)

func pause(ctx context.Context, attempt int) error {
	select {
	case <-ctx.Done():
	case <-time.After(min(firstRetry<<(2*attempt), longestRetry)):
	}
	return ctx.Err()
}

// Execution is a running plan.
type Execution struct {
	client  *Client
	session *session
	request *sparkpb.ExecuteRequest
	// ctx ends with the statement's, and when the execution is closed.
	ctx    context.Context
	cancel context.CancelFunc

	stream       grpc.ClientStream
	opened       time.Time
	lastResponse string
	// attempts counts the streams that have broken since one gave anything.
	attempts int
	// A plan that has ended or failed needs no interrupt.
	hasEnded, hasFailed atomic.Bool
}

// Execute starts a plan. Its jobs are interrupted when ctx ends or the execution is closed.
func (c *Client) Execute(ctx context.Context, plan Plan) (*Execution, error) {
	s, serverID, err := c.configure(ctx)
	if err != nil {
		return nil, err
	}
	reattachable := &sparkpb.ExecuteRequest_Option{Reattach: &sparkpb.ExecuteRequest_Reattach{Reattachable: true}}
	e := &Execution{client: c, session: s, request: &sparkpb.ExecuteRequest{
		SessionId: s.id, User: c.user, ServerSessionId: serverID, OperationId: newID(), Plan: plan,
		Options: []*sparkpb.ExecuteRequest_Option{reattachable},
	}}
	e.ctx, e.cancel = context.WithCancel(ctx)
	settled := time.Now().Add(settleTime)
	context.AfterFunc(e.ctx, func() { e.release(settled) })
	if err := e.open("ExecutePlan", e.request); err != nil {
		if err = e.resume(err); err != nil {
			e.Close()
			return nil, err
		}
	}
	return e, nil
}

// untold keeps its deadline from the server, which could otherwise reset the stream a moment before the context ends.
type untold struct{ context.Context }

func (untold) Deadline() (time.Time, bool) { return time.Time{}, false }

func (e *Execution) open(method string, request proto.Message) (err error) {
	e.opened = time.Now()
	e.stream, err = e.client.conn.NewStream(e.client.withToken(untold{e.ctx}),
		&grpc.StreamDesc{ServerStreams: true}, service+method)
	if err == nil {
		err = e.stream.SendMsg(request)
	}
	if errors.Is(err, io.EOF) {
		return nil // Receiving tells why the stream has ended.
	}
	return err
}

// Next returns rows as an Arrow IPC stream, or io.EOF.
func (e *Execution) Next() ([]byte, error) {
	for !e.hasEnded.Load() {
		var response sparkpb.ExecuteResponse
		if err := e.stream.RecvMsg(&response); err != nil {
			if err = e.resume(err); err != nil {
				return nil, err
			}
			continue
		}
		e.lastResponse, e.attempts = response.GetResponseId(), 0
		if e.hasEnded.Store(response.GetResultComplete() != nil); response.GetArrowBatch() != nil {
			return response.GetArrowBatch().GetData(), nil
		}
	}
	return nil, io.EOF
}

// resume opens a stream in the place of one that has ended, or else returns the query's error.
func (e *Execution) resume(cause error) error {
	for ; cause != nil; e.attempts++ {
		if time.Since(e.opened) > connectTimeout && errors.Is(cause, io.EOF) {
			e.attempts = 0
		}
		failure := e.client.address.failure(cause)
		neverArrived := e.lastResponse == "" && hasClass(failure, "INVALID_HANDLE.OPERATION_NOT_FOUND")
		isBroken := errors.Is(cause, io.EOF) || status.Code(cause) == codes.Unavailable ||
			hasClass(failure, "INVALID_CURSOR.DISCONNECTED")
		switch {
		case e.ctx.Err() != nil:
			return e.ctx.Err()
		case !neverArrived && !isBroken:
			_, isReported := errors.AsType[*Failure](failure)
			e.hasFailed.Store(isReported)
			return failure
		case e.attempts == reattachRetries:
			return e.client.address.lost(status.Convert(cause).Message())
		case e.attempts > 0 && pause(e.ctx, e.attempts-1) != nil:
			return e.ctx.Err()
		case neverArrived:
			cause = e.open("ExecutePlan", e.request)
		default:
			cause = e.open("ReattachExecute", &sparkpb.ReattachRequest{
				SessionId: e.session.id, User: e.client.user, ServerSessionId: e.request.GetServerSessionId(),
				OperationId: e.request.GetOperationId(), LastResponseId: e.lastResponse,
			})
		}
	}
	return nil
}

// Close does not wait for the jobs to stop.
func (e *Execution) Close() { e.cancel() }

// release stops the plan if it still runs, and lets the server forget it.
func (e *Execution) release(settled time.Time) {
	c, id := e.client, e.request.GetOperationId()
	if !e.hasEnded.Load() && !e.hasFailed.Load() {
		time.Sleep(time.Until(settled))
		e.interrupt()
	}
	if c.session.Load() == e.session {
		request := &sparkpb.ReleaseExecuteRequest{
			SessionId: e.session.id, User: c.user, OperationId: id, ReleaseAll: &sparkpb.Empty{},
		}
		c.tell("ReleaseExecute", request, &sparkpb.Empty{})
	}
}

// interrupt tries again while the server knows no such operation, since the plan may still be on its way.
func (e *Execution) interrupt() {
	request := &sparkpb.InterruptRequest{
		SessionId: e.session.id, User: e.client.user,
		Type: sparkpb.InterruptRequest_TYPE_OPERATION_ID, OperationId: e.request.GetOperationId(),
	}
	for wait := firstPause; wait <= lastPause && e.client.session.Load() == e.session; wait *= 2 {
		var answer sparkpb.InterruptResponse
		if e.client.tell("Interrupt", request, &answer); len(answer.GetInterruptedIds()) > 0 {
			return
		}
		time.Sleep(wait)
	}
}
