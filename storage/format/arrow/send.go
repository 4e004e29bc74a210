package arrow

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	// messageBytes of rows make a message to a client. They, their record and the message stay in the caches.
	messageBytes = 1 << 20
	// encoderBytes is about what one encoder holds.
	encoderBytes = 4 * messageBytes
	// maxEncoders are more than one connection can keep busy.
	maxEncoders = 8
	// endBytes is the length of what ends a stream.
	endBytes = 8
)

// SendParallel implements [format.ParallelSender]. Each Write is one whole message of the stream, so a client can use
// it where it lies.
func (e *encoding) SendParallel(out io.Writer, rows vector.Stream, threads int, account *memory.Account) error {
	var empty bytes.Buffer
	if err := ipc.NewWriter(&empty, e.options...).Close(); err != nil {
		return err
	}
	schema := empty.Next(empty.Len() - endBytes)
	if _, err := out.Write(schema); err != nil {
		return err
	}
	// One more than there are threads is being written meanwhile.
	n, reserved := min(threads, maxEncoders)+1, account.Reserve("Arrow encoders")
	defer reserved.Release()
	for !reserved.TryResize(int64(n)*encoderBytes) && n > 1 {
		n--
	}
	ring := make([]encoder, n)
	for i := range ring {
		ring[i] = encoder{encoding: e, schemaBytes: len(schema), done: make(chan error, 1)}
	}
	// Each encoder in turn delivers its last message, and starts on the next rows. An idle round ends the stream.
	var err error
	for turn, idle := 0, 0; idle < n; turn++ {
		next := &ring[turn%n]
		if err = next.deliver(out, err); err == nil && rows != nil {
			if err = next.start(rows); errors.Is(err, io.EOF) {
				rows, err = nil, nil
			}
		} else {
			idle++
		}
	}
	if err == nil {
		_, err = out.Write(empty.Bytes())
	}
	return err
}

// encoder makes one message at a time, in memory that it uses again.
type encoder struct {
	*encoding
	records *builder
	writer  *ipc.Writer
	message bytes.Buffer
	// schemaBytes is how much the writer has yet to put before a message.
	schemaBytes int

	isBusy bool
	done   chan error
}

// start takes rows for a message, and encodes them in the background. It returns io.EOF with the last ones.
func (c *encoder) start(rows vector.Stream) (err error) {
	var batches []*vector.Batch
	for count, size := 0, int64(0); count < recordRows && size < messageBytes; {
		var batch *vector.Batch
		if batch, err = rows.Next(); err != nil {
			break
		}
		batches, count, size = append(batches, batch), count+batch.Len, size+batch.DataSize()
	}
	if c.isBusy = batches != nil; c.isBusy {
		go func() { c.done <- c.encode(batches) }()
	}
	return err
}

func (c *encoder) encode(batches []*vector.Batch) (err error) {
	defer sqlerr.Contain(&err)
	if c.writer == nil {
		c.records, c.writer = newBuilder(c.schema, c.columns), ipc.NewWriter(&c.message, c.options...)
	}
	record, err := c.records.build(batches)
	if err != nil {
		return err
	}
	c.message.Reset()
	err = c.writer.Write(record)
	c.message.Next(c.schemaBytes)
	c.schemaBytes = 0
	return err
}

// deliver waits for the message, if one is under way, and writes it unless something has failed.
func (c *encoder) deliver(out io.Writer, failure error) error {
	if !c.isBusy {
		return failure
	}
	c.isBusy = false
	if err := cmp.Or(failure, <-c.done); err != nil {
		return err
	}
	_, err := out.Write(c.message.Bytes())
	return err
}
