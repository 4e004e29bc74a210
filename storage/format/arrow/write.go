package arrow

import (
	"context"
	"io"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

// A record batch ends at whichever limit comes first.
const (
	recordRows  = 1 << 16
	recordBytes = 4 << 20
)

type encoding struct {
	isStream bool
	columns  []types.Type
	schema   *arrow.Schema
	options  []ipc.Option
}

func newEncoding(isStream bool) func([]storage.Column, format.WriteOptions) (format.Encoding, error) {
	return func(columns []storage.Column, given format.WriteOptions) (format.Encoding, error) {
		for _, option := range given.Options {
			return nil, sqlerr.Unsupported("COPY option %q with Arrow", option.Name)
		}
		fields := make([]arrow.Field, len(columns))
		for i, column := range columns {
			fields[i] = arrowform.Field(column.Name, column.Type)
		}
		e := &encoding{isStream: isStream, columns: storage.TypesOf(columns), schema: arrow.NewSchema(fields, nil)}
		switch e.options = []ipc.Option{ipc.WithSchema(e.schema)}; given.Compression {
		case "", format.Uncompressed:
		case format.Zstd:
			e.options = append(e.options, ipc.WithZstd())
		default:
			return nil, sqlerr.Unsupported("the compression %q with Arrow", given.Compression)
		}
		return e, nil
	}
}

func (e *encoding) Extension() string {
	if e.isStream {
		return ".arrows"
	}
	return ".arrow"
}

func (e *encoding) Check(bool) ([]*sqlerr.Error, error) { return nil, nil }

// Send writes a stream, since a client cannot seek.
func (e *encoding) Send(out io.Writer, rows vector.Rows) error {
	return e.write(ipc.NewWriter(out, e.options...), rows)
}

type recordWriter interface {
	Write(arrow.Record) error
	Close() error
}

func (e *encoding) write(out recordWriter, rows vector.Rows) error {
	pending := vector.NewBatch(e.columns)
	flush := func() error {
		defer pending.Reset()
		record, err := arrowform.Export(e.schema, pending)
		if err != nil || pending.Len == 0 {
			return err
		}
		return out.Write(record)
	}
	err := rows(func(batch *vector.Batch) error {
		if pending.Append(batch); pending.Len < recordRows && pending.DataSize() < recordBytes {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return out.Close()
}

func (e *encoding) Create(out format.Output) (format.Writer, error) {
	return &fileWriter{encoding: e, Stash: format.Stash{Columns: e.columns, Out: out}}, nil
}

// fileWriter stashes every batch, and writes them in order at the end.
type fileWriter struct {
	*encoding
	format.Stash
	size int64
}

func (w *fileWriter) Write(data []byte) (int, error) {
	w.size += int64(len(data))
	return w.Out.Write(data)
}

// Seek is how the library asks for its position. It never moves.
func (w *fileWriter) Seek(int64, int) (int64, error) { return w.size, nil }

func (w *fileWriter) Finish(ctx context.Context) (err error) {
	var out recordWriter = ipc.NewWriter(w, w.options...)
	if !w.isStream {
		if out, err = ipc.NewFileWriter(w, w.options...); err != nil {
			return err
		}
	}
	return w.write(out, w.Rows(ctx))
}
