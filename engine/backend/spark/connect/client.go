// Package connect is a client of Spark Connect, which is gRPC. It is an engine part, not supported API.
package connect

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/stagecut/stagecut/engine/backend/spark/connect/sparkpb"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	service = "/spark.connect.SparkConnectService/"
	// maxMessageBytes leaves room for one row with a value of the greatest size.
	maxMessageBytes = 1<<30 + 1<<20
	// windowBytes is how far a server can send ahead of what has been read.
	windowBytes = 4 << 20

	connectTimeout = 10 * time.Second
	// farewellTimeout bounds the calls that stop something, which no user can cancel.
	farewellTimeout = 3 * time.Second
	// pingAfter is the least silence after which a gRPC server tolerates a ping.
	pingAfter = 5*time.Minute + time.Second
)

// Client holds one Spark session, for any number of queries at once.
type Client struct {
	address  Address
	user     *sparkpb.User
	settings sparkpb.ConfigRequest_Set
	conn     *grpc.ClientConn
	// session is nil until it is first needed.
	session atomic.Pointer[session]
}

type session struct{ id string }

// NewClient returns a client whose queries all run with the given settings. It connects when it is first used.
func NewClient(address Address, settings map[string]string) (_ *Client, err error) {
	c := &Client{address: address, user: &sparkpb.User{Id: address.user}}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		c.settings.Pairs = append(c.settings.Pairs, &sparkpb.ConfigRequest_Pair{Key: key, Value: settings[key]})
	}
	security := insecure.NewCredentials()
	if address.tls {
		security = credentials.NewTLS(nil)
	}
	// A cluster that has come back is found within a second.
	reconnect := backoff.Config{BaseDelay: firstRetry, Multiplier: 2, MaxDelay: time.Second}
	c.conn, err = grpc.NewClient("passthrough:///"+address.hostPort,
		grpc.WithTransportCredentials(security), grpc.WithNoProxy(),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: connectTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingAfter}),
		grpc.WithStaticStreamWindowSize(windowBytes), grpc.WithStaticConnWindowSize(windowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessageBytes)))
	return c, err
}

// Close ends the session, if the server can be reached.
func (c *Client) Close() {
	if s := c.session.Swap(nil); s != nil {
		c.tell("ReleaseSession", &sparkpb.ReleaseSessionRequest{SessionId: s.id, User: c.user}, &sparkpb.Empty{})
	}
	_ = c.conn.Close() // It fails only if it is closed already.
}

func (c *Client) withToken(ctx context.Context) context.Context {
	if token := *c.address.token; token != "" {
		return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	return ctx
}

// ask makes a call that is answered by one message.
func (c *Client) ask(ctx context.Context, method string, request, answer proto.Message) error {
	if err := c.conn.Invoke(c.withToken(ctx), service+method, request, answer); err != nil {
		return cmp.Or(ctx.Err(), c.address.failure(err))
	}
	return nil
}

// tell makes a call whose failure no user can be told of. The answer then stays empty.
func (c *Client) tell(method string, request, answer proto.Message) {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	_ = c.ask(ctx, method, request, answer)
}

// configure sends the settings, before each query: a server that has restarted makes the session
// anew without a word, and with its own. It also returns the server's name for the session, with
// which a later request fails if that has happened meanwhile.
func (c *Client) configure(ctx context.Context) (s *session, serverID string, err error) {
	limited, cancel := context.WithTimeout(ctx, 6*connectTimeout)
	defer cancel()
	set := &sparkpb.ConfigRequest_Operation{Set: &c.settings}
	for attempt := 0; ; attempt++ {
		for s = c.session.Load(); s == nil; s = c.session.Load() {
			c.session.CompareAndSwap(nil, &session{newID()})
		}
		var answer sparkpb.ConfigResponse
		err := c.ask(limited, "Config", &sparkpb.ConfigRequest{SessionId: s.id, User: c.user, Operation: set}, &answer)
		switch {
		case limited.Err() != nil && ctx.Err() == nil:
			return nil, "", c.address.unreachable("it does not answer")
		case err == nil || attempt == connectRetries:
			return s, answer.GetServerSessionId(), err
		case hasClass(err, "INVALID_HANDLE"):
			// A session that the server has closed, as it does with an idle one, cannot be used again.
			c.session.CompareAndSwap(s, nil)
		case sqlerr.From(err).Code == sqlerr.UnableToConnect && pause(ctx, attempt) == nil:
			c.conn.ResetConnectBackoff()
		default:
			return nil, "", cmp.Or(ctx.Err(), err)
		}
	}
}

// Explain returns the physical plan of a relation.
func (c *Client) Explain(ctx context.Context, r Relation) (string, error) {
	s, serverID, err := c.configure(ctx)
	if err != nil {
		return "", err
	}
	var answer sparkpb.AnalyzeResponse
	err = c.ask(ctx, "AnalyzePlan", &sparkpb.AnalyzeRequest{
		SessionId: s.id, User: c.user, ServerSessionId: serverID,
		Explain: &sparkpb.AnalyzeRequest_Explain{Plan: r.Query(), Mode: sparkpb.AnalyzeRequest_Explain_MODE_SIMPLE},
	}, &answer)
	return answer.GetExplain().GetText(), err
}

// newID returns a random UUID.
func newID() string {
	var b [16]byte
	rand.Read(b[:])
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
