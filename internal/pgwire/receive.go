package pgwire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	maxMessageBytes = 256 << 20
	maxStartupBytes = 10000
	readBufferBytes = 32 << 10
	// watchDelay keeps the cost of watching for a disconnect off short queries.
	watchDelay = 20 * time.Millisecond
)

// receiver reads a client's messages.
type receiver struct {
	// ctx is the server's: nothing is read once it has ended.
	ctx      context.Context
	socket   net.Conn
	buffered *bufio.Reader
	decoder  *pgproto3.Backend
	// err is why no more can be read. A stream cannot be resumed after a bad message.
	err error
	// unwatch ends a watch, and may be called at any time.
	unwatch func()
}

func newReceiver(ctx context.Context, socket net.Conn) *receiver {
	r := &receiver{ctx: ctx, socket: socket, buffered: bufio.NewReaderSize(socket, readBufferBytes), unwatch: func() {}}
	r.decoder = pgproto3.NewBackend(r, nil)
	return r
}

// receive returns the next message, which is valid until the next read or watch.
func (r *receiver) receive() (message pgproto3.FrontendMessage, err error) {
	if r.err != nil {
		return nil, r.err
	}
	defer func() {
		if recover() != nil { // pgproto3 indexes past the end of some short messages.
			r.err = violation("invalid message format")
			message, err = nil, r.err
		}
	}()
	if message, err = r.decoder.Receive(); err != nil && r.err == nil {
		r.err = violation("invalid frontend message: %v", err)
	}
	return message, r.err
}

// startupPacket returns the body of a packet that has no type byte.
func (r *receiver) startupPacket() ([]byte, error) {
	header, err := r.Next(4)
	if err != nil {
		return nil, err
	}
	length := binary.BigEndian.Uint32(header)
	if length < 8 || length > maxStartupBytes {
		return nil, violation("invalid length of startup packet")
	}
	return r.Next(int(length) - 4)
}

// Next makes r a [pgproto3.ChunkReader] that spends memory on bytes that arrive,
// and none on a length that is only claimed.
func (r *receiver) Next(n int) (chunk []byte, err error) {
	switch {
	case r.ctx.Err() != nil:
		r.err = r.ctx.Err()
	case n > maxMessageBytes:
		r.err = sqlerr.New(sqlerr.ProgramLimitExceeded, "a message of %d bytes exceeds the limit of %d MB", n, maxMessageBytes>>20)
	case n > readBufferBytes:
		var large bytes.Buffer
		_, r.err = io.CopyN(&large, r.buffered, int64(n))
		chunk = large.Bytes()
	default:
		if chunk, r.err = r.buffered.Peek(n); r.err == nil {
			_, r.err = r.buffered.Discard(n)
		}
	}
	return chunk, r.err
}

// watch calls gone if the client disconnects before unwatch. It reads ahead into
// the buffer, so messages that the client has already sent stay to be received.
func (r *receiver) watch(gone func()) {
	ended := make(chan struct{})
	timer := time.AfterFunc(watchDelay, func() {
		defer close(ended)
		var err error
		for err == nil {
			_, err = r.buffered.Peek(r.buffered.Buffered() + 1)
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
			gone()
		}
	})
	r.unwatch = sync.OnceFunc(func() {
		if !timer.Stop() {
			interruptRead(r.socket)
			<-ended
			r.setDeadline(time.Time{})
		}
	})
}

// setDeadline may undo a shutdown's interruptRead, which is why Next checks ctx.
func (r *receiver) setDeadline(deadline time.Time) {
	_ = r.socket.SetReadDeadline(deadline) // Only a closed socket refuses, and reading it says so.
}

func interruptRead(socket net.Conn) {
	_ = socket.SetReadDeadline(time.Unix(1, 0)) // A closed socket has no read to interrupt.
}
