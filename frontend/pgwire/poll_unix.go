//go:build unix

package pgwire

import (
	"errors"
	"net"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// pollTime is about one round trip on loopback.
const pollTime = 50 * time.Microsecond

// isPolling lets one connection at a time poll, so that polling takes at most one core.
var isPolling atomic.Bool

// pollingConn tries its socket for a moment before it sleeps, if the client's last message came that soon.
// Putting a thread to sleep and waking it takes longer than a short statement does.
type pollingConn struct {
	*net.TCPConn
	raw      syscall.RawConn
	isPrompt bool
}

func withPolling(socket net.Conn) net.Conn {
	if tcp, ok := socket.(*net.TCPConn); ok && runtime.GOMAXPROCS(0) > 1 {
		if raw, err := tcp.SyscallConn(); err == nil {
			return &pollingConn{TCPConn: tcp, raw: raw}
		}
	}
	return socket
}

func (c *pollingConn) Read(p []byte) (n int, err error) {
	began := time.Now()
	if c.isPrompt && isPolling.CompareAndSwap(false, true) {
		n = c.poll(p, began)
		if isPolling.Store(false); n > 0 {
			return n, nil
		}
	}
	n, err = c.TCPConn.Read(p)
	c.isPrompt = time.Since(began) < pollTime
	return n, err
}

// poll leaves the end of the stream, and any error, to the ordinary read that follows.
func (c *pollingConn) poll(p []byte, began time.Time) (n int) {
	_ = c.raw.Read(func(fd uintptr) bool {
		var err error = syscall.EAGAIN
		for errors.Is(err, syscall.EAGAIN) && time.Since(began) < pollTime {
			n, err = syscall.Read(int(fd), p)
		}
		return true
	})
	return n
}
