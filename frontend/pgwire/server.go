// Package pgwire serves a database over PostgreSQL's protocol, version 3.0. It is
// an engine part, not supported API.
//
// One goroutine serves a connection: it reads a message, runs it on the session,
// and writes the answer. Rows are pulled from the engine only as fast as the
// socket takes them, so a slow client slows its own query and fills no queue.
package pgwire

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/binary"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgproto3/v2"
	"golang.org/x/sync/semaphore"

	"github.com/stagecut/stagecut/engine"
)

const (
	// acceptPause is the wait after a failed accept, as when file handles run out.
	acceptPause           = 100 * time.Millisecond
	defaultStartupTimeout = time.Minute
)

// Options say how a database is served.
type Options struct {
	Security
	// StartupTimeout is how long a client may take to get through TLS and its password. The default is a minute.
	StartupTimeout time.Duration
	// MaxConnections is the most sessions at once. The default is [DefaultMaxConnections].
	MaxConnections int
	// DrainTimeout is how long statements may go on once the server is told to stop.
	DrainTimeout time.Duration
	Log          *slog.Logger
}

// server is what connections share.
type server struct {
	Options
	db *engine.Database
	// tls is nil without a certificate.
	tls *tls.Config
	// keys holds each [pgproto3.BackendKeyData] with which a client may cancel.
	keys     sync.Map
	capacity capacity
	// ahead is the bytes that connections may still read ahead beyond their own share.
	ahead *semaphore.Weighted
	// open ends when the server is told to stop.
	open context.Context
}

// Serve answers clients until ctx ends. It then closes the listener, and ends each connection
// once it is idle or the time to drain is over, telling the client why. It returns when every
// session is closed.
func Serve(ctx context.Context, listener net.Listener, db *engine.Database, options Options) {
	s := &server{Options: options, db: db, open: ctx, ahead: semaphore.NewWeighted(sharedAheadBytes)}
	s.capacity.seats = make(chan struct{}, cmp.Or(s.MaxConnections, DefaultMaxConnections))
	s.StartupTimeout = cmp.Or(s.StartupTimeout, defaultStartupTimeout)
	if s.Certificate != nil {
		s.tls = &tls.Config{Certificates: []tls.Certificate{*s.Certificate}, MinVersion: tls.VersionTLS12}
	}
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	var running sync.WaitGroup
	serving, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	defer func() {
		defer time.AfterFunc(s.DrainTimeout, cutOff).Stop()
		running.Wait()
	}()
	for {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			running.Go(func() { s.serve(serving, withPolling(socket)) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			s.Log.Warn("could not accept a connection", "error", err)
			time.Sleep(acceptPause)
		}
	}
}

// issueKey returns a key that cancels a session's statements, until it is deleted from keys.
func (s *server) issueKey(session *engine.Session) pgproto3.BackendKeyData {
	var secret [4]byte
	_, _ = rand.Read(secret[:]) // It never fails.
	key := pgproto3.BackendKeyData{ProcessID: uint32(session.ID()), SecretKey: binary.BigEndian.Uint32(secret[:])}
	s.keys.Store(key, nil)
	return key
}

// cancel stops the statement, if any, of the session that has the key.
func (s *server) cancel(key pgproto3.BackendKeyData) {
	if _, issued := s.keys.Load(key); issued {
		s.db.Activity().Cancel(int32(key.ProcessID))
	}
}
