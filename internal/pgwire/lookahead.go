package pgwire

import (
	"bytes"
	"io"
	"sync"
	"time"
)

const (
	// watchDelay keeps the cost of a second goroutine off short queries.
	watchDelay = 20 * time.Millisecond
	// maxAheadBytes is how much a client may send before it must read an answer.
	maxAheadBytes = 64 << 20
)

// lookahead reads a socket for a connection, and goes on reading while the connection is busy
// with a query or stuck in a write. That notices a disconnect, and it keeps a client that sends a
// whole pipeline before it reads anything from waiting for us while we wait for it.
type lookahead struct {
	socket io.Reader
	// gone is called when the client proves to have left.
	gone func()

	mu      sync.Mutex
	changed sync.Cond
	ahead   bytes.Buffer
	err     error
	// reading says that someone is in the socket's Read, and wanted that our Read waits for them.
	reading, wanted bool
	// armed says that watch will be called.
	armed bool
}

func newLookahead(socket io.Reader, gone func()) *lookahead {
	l := &lookahead{socket: socket, gone: gone}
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
			l.ahead = bytes.Buffer{}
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
	for !l.reading && !l.wanted && l.err == nil && l.ahead.Len() < maxAheadBytes {
		if chunk == nil {
			chunk = make([]byte, readBufferBytes)
		}
		var n int
		if n, l.err = l.readSocket(chunk); l.err != nil {
			l.gone()
		}
		l.ahead.Write(chunk[:n])
		l.changed.Signal()
	}
}

func (l *lookahead) readSocket(p []byte) (int, error) {
	l.reading = true
	l.mu.Unlock()
	n, err := l.socket.Read(p)
	l.mu.Lock()
	l.reading = false
	return n, err
}
