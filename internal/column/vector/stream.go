package vector

import "io"

// Rows pushes some rows to emit, a batch at a time.
type Rows = func(emit Emit) error

// Stream is rows that are pulled.
type Stream interface {
	// Next returns a flat batch without a selection, which the caller may keep, or io.EOF.
	Next() (*Batch, error)
	// Close stops whatever computes the rows.
	Close()
}

// Drain emits the rest of a stream's rows.
func Drain(stream Stream, emit Emit) error {
	for {
		batch, err := stream.Next()
		if err == io.EOF { //nolint:errorlint // a failure may wrap io.EOF, and is no end
			return nil
		}
		if err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
}

// Discard is the Emit that drops its rows.
func Discard(*Batch) error { return nil }

// StreamOf returns the stream of one batch.
func StreamOf(batch *Batch) Stream { return &oneBatch{batch} }

type oneBatch struct{ batch *Batch }

func (o *oneBatch) Next() (*Batch, error) {
	batch := o.batch
	if batch == nil || batch.Len == 0 {
		return nil, io.EOF
	}
	o.Close()
	return batch, nil
}

func (o *oneBatch) Close() { o.batch = nil }
