package parquet

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
)

var codecs = map[format.Compression]meta.Codec{
	format.Uncompressed: meta.Uncompressed, format.Snappy: meta.Snappy, format.Gzip: meta.Gzip, format.Zstd: meta.Zstd,
}

// encoding is how one COPY writes Parquet. Tasks append row groups to a file in any order, and the footer
// puts them in theirs. Rows too few for a row group are stashed, and make larger ones at the end.
type encoding struct {
	schema *writer.Schema
	// encoders holds *encoder.
	encoders sync.Pool
	columns  []types.Type

	mu sync.Mutex
	// misfits names the interval columns that had to be written as text.
	misfits []string
}

func newEncoding(columns []storage.Column, given format.WriteOptions) (format.Encoding, error) {
	options := writer.Options{Codec: codecs[cmp.Or(given.Compression, format.Snappy)], IDs: given.FieldIDs}
	for _, option := range given.Options {
		if option.Name != "row_group_size" {
			return nil, sqlerr.Unsupported("COPY option %q with Parquet", option.Name)
		}
		if options.GroupRows, _ = strconv.Atoi(strings.Join(option.Values, ",")); options.GroupRows < 1 {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "row_group_size requires a positive number of rows")
		}
	}
	if len(columns) == 0 {
		return nil, sqlerr.Unsupported("a Parquet file without columns")
	}
	e := &encoding{schema: writer.NewSchema(columns, options), columns: storage.TypesOf(columns)}
	e.encoders.New = func() any { return &encoder{rows: vector.NewBatch(e.columns)} }
	return e, nil
}

func (e *encoding) Extension() string { return ".parquet" }

func (e *encoding) Send(out io.Writer, rows vector.Rows) error {
	file, err := writer.NewFile(out, e.schema)
	if err != nil {
		return err
	}
	stream := file.NewStream(new(writer.Encoder))
	if err := rows(stream.Write); err != nil {
		return err
	}
	groups, err := stream.Finish()
	if err != nil {
		return err
	}
	return e.close(file, groups)
}

func (e *encoding) close(file *writer.File, groups []writer.Group) error {
	e.mu.Lock()
	e.misfits = append(e.misfits, e.schema.Misfits(groups)...)
	e.mu.Unlock()
	return file.Close(groups)
}

func (e *encoding) Check(isPartitioned bool) (warnings []*sqlerr.Error, err error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(e.misfits))) {
		// Files that disagree on a column's type could not be read together.
		if isPartitioned {
			return nil, sqlerr.New(sqlerr.IntervalFieldOverflow,
				"column %q has intervals that Parquet's type cannot hold", name).
				WithDetail("It has no sign and no microseconds.").WithHint("Cast the column to text.")
		}
		warnings = append(warnings, sqlerr.New(sqlerr.Warning,
			"column %q was written as text, because Parquet's interval has no sign and no microseconds", name))
	}
	return warnings, nil
}

func (e *encoding) Create(out format.Output) (format.Writer, error) {
	file, err := writer.NewFile(&lateWriter{out: out}, e.schema)
	return &fileWriter{encoding: e, out: out, file: file}, err
}

// lateWriter holds back its first write, a file's magic number, until the second. So partitions whose
// rows are stashed get their folders only at the end, when it is known that there are not too many.
type lateWriter struct {
	out     io.Writer
	first   []byte
	isBegun bool
}

func (w *lateWriter) Write(data []byte) (int, error) {
	if !w.isBegun {
		w.first, w.isBegun = slices.Clone(data), true
		return len(data), nil
	}
	if w.first != nil {
		if _, err := w.out.Write(w.first); err != nil {
			return 0, err
		}
		w.first = nil
	}
	return w.out.Write(data)
}

type fileWriter struct {
	*encoding
	out    format.Output
	file   *writer.File
	pieces []written
}

// written is some of a file's rows: row groups that are in it already, or else a stashed batch.
type written struct {
	groups  []writer.Group
	stashed format.Extent
}

// encoder is the memory of one task, which the next takes over.
type encoder struct {
	memory writer.Encoder
	stream *writer.Stream
	// Rows are stashed by way of these three.
	rows                   *vector.Batch
	serialized, compressed []byte
}

func (e *encoder) size() int64 {
	return e.memory.Size() + e.stream.Buffered() + e.rows.Size() + int64(cap(e.serialized)+cap(e.compressed))
}

// begin points an encoder at the file.
func (w *fileWriter) begin(e *encoder) *encoder {
	if e.stream == nil {
		e.stream = w.file.NewStream(&e.memory)
	}
	e.stream.Restart(w.file)
	return e
}

func (w *fileWriter) Encode(turn format.Turn, rows vector.Rows) (keep func(), err error) {
	e := w.begin(w.encoders.Get().(*encoder))
	var pieces []written
	finish := func() error {
		groups, err := e.stream.Finish()
		if groups != nil {
			pieces = append(pieces, written{groups: groups})
		}
		return err
	}
	err = rows(func(batch *vector.Batch) (err error) {
		if turn.IsFew {
			pieces = append(pieces, written{})
			pieces[len(pieces)-1].stashed, err = w.stash(e, batch)
		} else {
			err = e.stream.Write(batch)
		}
		if err != nil || turn.Fits(e.size()) {
			return err
		}
		// Memory is short, so a smaller row group will have to do.
		err = finish()
		e = w.begin(&encoder{rows: vector.NewBatch(w.columns)})
		turn.Fits(e.size())
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := finish(); err != nil {
		return nil, err
	}
	w.encoders.Put(e)
	return func() { w.pieces = append(w.pieces, pieces...) }, nil
}

func (w *fileWriter) stash(e *encoder, batch *vector.Batch) (format.Extent, error) {
	e.rows.Gather(batch, batch.Rows())
	e.serialized = e.rows.Serialize(e.serialized[:0])
	if len(e.serialized) > meta.MaxPageBytes {
		return format.Extent{},
			sqlerr.New(sqlerr.ProgramLimitExceeded, "a batch of rows exceeds the limit of %d bytes", meta.MaxPageBytes)
	}
	e.compressed = s2.Encode(e.compressed[:cap(e.compressed)], e.serialized)
	return w.out.Stash(e.compressed)
}

func (w *fileWriter) encodeStashed(e *encoder, extent format.Extent) (err error) {
	if e.compressed, err = w.out.Fetch(e.compressed, extent); err != nil {
		return err
	}
	if e.serialized, err = s2.Decode(e.serialized[:cap(e.serialized)], e.compressed); err != nil {
		return err
	}
	e.rows.Deserialize(e.serialized)
	return e.stream.Write(e.rows)
}

// Finish encodes the rows that were stashed, each run of them between the row groups around it.
func (w *fileWriter) Finish(ctx context.Context) error {
	e := w.encoders.Get().(*encoder)
	var groups []writer.Group
	for pieces := w.pieces; len(pieces) > 0; {
		w.begin(e)
		for ; len(pieces) > 0 && pieces[0].groups == nil; pieces = pieces[1:] {
			if err := cmp.Or(ctx.Err(), w.encodeStashed(e, pieces[0].stashed)); err != nil {
				return err
			}
		}
		encoded, err := e.stream.Finish()
		if err != nil {
			return err
		}
		if groups = append(groups, encoded...); len(pieces) > 0 {
			groups, pieces = append(groups, pieces[0].groups...), pieces[1:]
		}
	}
	w.encoders.Put(e)
	return w.close(w.file, groups)
}
