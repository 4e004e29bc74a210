package pgwire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"io"

	"github.com/jackc/pgproto3/v2"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	maxMessageBytes = 256 << 20
	// maxStartupBytes bounds each message of a client that is not yet authenticated.
	maxStartupBytes = 10000
	readBufferBytes = 32 << 10
)

// receiver reads a client's messages.
type receiver struct {
	// ctx is the connection's: nothing is read once it has ended.
	ctx      context.Context
	buffered *bufio.Reader
	decoder  *pgproto3.Backend
	// limit is the most bytes in a message.
	limit int
	// err is why no more can be read. A stream cannot be resumed after a bad message.
	err error
}

func newReceiver(ctx context.Context, source io.Reader, limit int) *receiver {
	r := &receiver{ctx: ctx, buffered: bufio.NewReaderSize(source, min(limit, readBufferBytes)), limit: limit}
	r.decoder = pgproto3.NewBackend(r, nil)
	return r
}

// admitted returns the receiver for the rest of the connection, which reads source after what r holds.
func (r *receiver) admitted(source io.Reader) *receiver {
	held, _ := r.buffered.Peek(r.buffered.Buffered()) // What is buffered can always be seen.
	return newReceiver(r.ctx, io.MultiReader(bytes.NewReader(held), source), maxMessageBytes)
}

// receive returns the next message, which is valid until the next read.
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

// syncIsNext reports whether the next message has arrived, and is a Sync.
func (r *receiver) syncIsNext() bool {
	next, _ := r.buffered.Peek(min(r.buffered.Buffered(), 1)) // What is buffered can always be seen.
	return string(next) == "S"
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
	case n > r.limit:
		r.err = sqlerr.New(sqlerr.ProgramLimitExceeded,
			"a message of %d bytes exceeds the limit of %d bytes", n, r.limit)
	case n > r.buffered.Size():
		var large bytes.Buffer
		_, r.err = io.CopyN(&large, r.buffered, int64(n))
		chunk = large.Bytes()
	default:
		if chunk, r.err = r.buffered.Peek(n); r.err == nil {
			_, r.err = r.buffered.Discard(n)
		}
	}
	// Without spare capacity, a decoder cannot slice its way into the next message.
	return chunk[:len(chunk):len(chunk)], r.err
}
