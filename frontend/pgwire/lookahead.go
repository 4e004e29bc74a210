package pgwire

import (
	"bytes"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// watchDelay keeps the cost of a second goroutine off short queries.
	watchDelay = 20 * time.Millisecond
	// maxAheadBytes is how much a client may send before it must read an answer.
	maxAheadBytes = 64 << 20
	// What a connection holds beyond ownAheadBytes comes out of sharedAheadBytes, which all have together.
	ownAheadBytes, sharedAheadBytes = 256 << 10, 256 << 20
)

// lookahead reads a socket for a connection, and goes on reading while the connection is busy
// with a query or stuck in a write. That notices a disconnect, and it keeps a client that sends a
// whole pipeline before it reads anything from waiting for us while we wait for it.
type lookahead struct {
	socket io.Reader
	// gone is called when the client proves to have left.
	gone   func()
	shared *semaphore.Weighted
	// isCopying says that the connection takes all that comes, so the client cannot be waiting for it.
	isCopying atomic.Bool

	mu      sync.Mutex
	changed sync.Cond
	ahead   bytes.Buffer
	// borrowed is how much of shared is held, until ahead is empty.
	borrowed int64
	err      error
	// reading says that someone is in the socket's Read, and wanted that our Read waits for them.
	reading, wanted bool
	// armed says that watch will be called.
	armed bool
}

func newLookahead(socket io.Reader, shared *semaphore.Weighted, gone func()) *lookahead {
	l := &lookahead{socket: socket, shared: shared, gone: gone}
	l.changed.L = &l.mu
	return l
}

func (l *lookahead) Read(p []byte) (n int, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.reading && l.ahead.Len() == 0 {
		l.wanted = true
		l.changed.Wait()
	}
	l.wanted = false
	switch {
	case l.ahead.Len() > 0:
		if n, err = l.ahead.Read(p); l.ahead.Len() == 0 {
			l.drop()
		}
	case l.err != nil:
		return 0, l.err
	default:
		n, err = l.readSocket(p)
	}
	if !l.armed && err == nil {
		l.armed = true
		time.AfterFunc(watchDelay, l.watch)
	}
	return n, err
}

// watch reads ahead until the connection wants to read for itself.
func (l *lookahead) watch() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.armed = false
	var chunk []byte
	for !l.reading && !l.wanted && l.err == nil && l.makeRoom() {
		if chunk == nil {
			chunk = make([]byte, readBufferBytes)
		}
		n, err := l.readSocket(chunk)
		if l.err != nil {
			return // The connection has ended meanwhile.
		}
		if l.err = err; err != nil {
			l.gone()
		}
		l.ahead.Write(chunk[:n])
		l.changed.Signal()
	}
}

// makeRoom reports whether another chunk may be read ahead.
func (l *lookahead) makeRoom() bool {
	switch held := int64(l.ahead.Len()); {
	case held < ownAheadBytes+l.borrowed:
		return true
	case held >= maxAheadBytes || l.isCopying.Load() || !l.shared.TryAcquire(readBufferBytes):
		return false
	}
	l.borrowed += readBufferBytes
	return true
}

func (l *lookahead) drop() {
	if l.borrowed > 0 {
		l.shared.Release(l.borrowed)
	}
	l.ahead, l.borrowed = bytes.Buffer{}, 0
}

// close gives back what was read ahead, and reads no more.
func (l *lookahead) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drop()
	l.err = net.ErrClosed
}

func (l *lookahead) readSocket(p []byte) (int, error) {
	l.reading = true
	l.mu.Unlock()
	n, err := l.socket.Read(p)
	l.mu.Lock()
	l.reading = false
	return n, err
}
