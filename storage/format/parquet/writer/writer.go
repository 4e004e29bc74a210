// Package writer writes Parquet files. It is an engine part, not supported API.
//
// The work is split so that many tasks can fill one file:
//
//	Encoder   one per task: turns rows into a row group's pages, in memory
//	File      one for all: appends each row group as soon as it is ready
//
// A footer may list row groups in any order, wherever they lie. So no task waits for
// those before it, and the rows are still read in order.
//
// Pages are encoded here and not by Arrow's column writers, which take several
// times as long and write no checksums.
package writer

import (
	"io"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Writer writes one file of a stored table, from one goroutine.
type Writer struct {
	file   *File
	stream *Stream
}

// New starts a file whose columns all come back exactly when their types are imposed on the reader.
// Indexed are the positions of those that are searched for single values.
func New(w io.Writer, columns []storage.Column, indexed []int) (*Writer, error) {
	schema := NewSchema(columns, Options{Codec: meta.Snappy, IsStored: true, Indexed: indexed})
	file, err := NewFile(w, schema)
	if err != nil {
		return nil, err
	}
	return &Writer{file: file, stream: file.NewStream(new(Encoder))}, nil
}

// Write adds a batch's selected rows.
func (w *Writer) Write(batch *vector.Batch) error { return w.stream.Write(batch) }

// Buffered returns the bytes of memory that the writer holds.
func (w *Writer) Buffered() int64 { return w.stream.Buffered() + w.stream.encoder.Size() }

// Flush ends the row group early, and gives up the memory that it took.
func (w *Writer) Flush() error {
	groups, err := w.stream.Finish()
	w.stream = w.file.NewStream(new(Encoder))
	w.stream.groups = groups
	return err
}

// Close completes the file, and reports any write that failed. It does not close what was given to New.
func (w *Writer) Close() error {
	groups, err := w.stream.Finish()
	if err != nil {
		return err
	}
	return w.file.Close(groups)
}
