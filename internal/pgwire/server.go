// Package pgwire serves a database over PostgreSQL's protocol, version 3.0. It is
// an engine part, not supported API.
//
// One goroutine serves a connection: it reads a message, runs it on the session,
// and writes the answer. Rows are pulled from the engine only as fast as the
// socket takes them, so a slow client slows its own query and fills no queue.
package pgwire

import (
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/engine"
)

// acceptPause is the wait after a failed accept, as when file handles run out.
const acceptPause = 100 * time.Millisecond

// Listen opens a TCP address. Clients are not authenticated, so it must be on loopback.
func Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen on %q: %w", address, err)
	}
	if !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("refusing to listen on %s: clients are not authenticated, so the address must be on loopback, such as 127.0.0.1:%d",
			address, resolved.Port)
	}
	return net.Listen("tcp", resolved.String())
}

// server is what connections share.
type server struct {
	db  *engine.Database
	log *slog.Logger

	mu sync.Mutex
	// conns are the started connections, by the key with which a client may cancel.
	conns  map[pgproto3.BackendKeyData]*conn
	lastID uint32
}

// Serve answers clients until ctx ends. It then closes the listener, cancels what
// runs, tells each client why, and returns once every session is closed.
func Serve(ctx context.Context, listener net.Listener, db *engine.Database, log *slog.Logger) {
	s := &server{db: db, log: log, conns: map[pgproto3.BackendKeyData]*conn{}}
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var running sync.WaitGroup
	defer running.Wait()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { s.serve(ctx, socket) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			log.Warn("could not accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

// register gives c its key, whose process ID is positive as clients expect.
func (s *server) register(c *conn) {
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // It never fails.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID = s.lastID%math.MaxInt32 + 1
	c.key = pgproto3.BackendKeyData{ProcessID: s.lastID, SecretKey: binary.BigEndian.Uint32(secret[:])}
	s.conns[c.key] = c
}

func (s *server) unregister(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.conns, c.key)
}

// cancel stops the statement, if any, of the connection that has the key.
func (s *server) cancel(key pgproto3.BackendKeyData) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.conns[key]; c != nil {
		if cancel := c.cancel.Load(); cancel != nil {
			(*cancel)()
		}
	}
}
