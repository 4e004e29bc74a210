package export

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
	"github.com/stagecut/stagecut/storage/listing"
)

var codecs = map[listing.Compression]meta.Codec{
	listing.Uncompressed: meta.Uncompressed, listing.Snappy: meta.Snappy, listing.Gzip: meta.Gzip, listing.Zstd: meta.Zstd,
}

type parquetFormat struct {
	columns []storage.Column
	schema  *writer.Schema
	// finishers holds *parquetEncoder.
	finishers sync.Pool

	mu      sync.Mutex
	misfits []string
}

// Parquet returns that format. If groupRows is 0, row groups have their usual size.
func Parquet(columns []storage.Column, compression listing.Compression, groupRows int) Format {
	options := writer.Options{Codec: codecs[compression], GroupRows: groupRows, SpareText: true}
	p := &parquetFormat{columns: columns, schema: writer.NewSchema(columns, options)}
	p.finishers.New = func() any { return p.newEncoder() }
	return p
}

func (p *parquetFormat) extension() string { return ".parquet" }

func (p *parquetFormat) start(o *output) (err error) {
	o.parquet, err = writer.NewFile(&lateWriter{out: o}, p.schema)
	return err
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

// finish encodes the rows that were stashed, each run of them between the row groups around it.
func (p *parquetFormat) finish(ctx context.Context, o *output) error {
	e := p.finishers.Get().(*parquetEncoder)
	var groups []writer.Group
	for pieces := o.pieces; len(pieces) > 0; {
		e.begin(o, false)
		for ; len(pieces) > 0 && pieces[0].groups == nil; pieces = pieces[1:] {
			if err := cmp.Or(ctx.Err(), e.writeStashed(pieces[0].stashed)); err != nil {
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
	p.finishers.Put(e)
	return p.close(o.parquet, groups)
}

func (p *parquetFormat) close(file *writer.File, groups []writer.Group) error {
	p.mu.Lock()
	p.misfits = append(p.misfits, p.schema.Misfits(groups)...)
	p.mu.Unlock()
	return file.Close(groups)
}

func (p *parquetFormat) TextColumns() []string {
	return slices.Compact(slices.Sorted(slices.Values(p.misfits)))
}

func (p *parquetFormat) Send(out io.Writer, next func() (*vector.Batch, error)) error {
	file, err := writer.NewFile(out, p.schema)
	if err != nil {
		return err
	}
	stream := file.NewStream(new(writer.Encoder))
	if err := drain(next, stream.Write); err != nil {
		return err
	}
	groups, err := stream.Finish()
	if err != nil {
		return err
	}
	return p.close(file, groups)
}

func drain(next func() (*vector.Batch, error), emit vector.Emit) error {
	for {
		batch, err := next()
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

func (p *parquetFormat) newEncoder() encoder { return &parquetEncoder{rows: newBatch(p.columns)} }

type parquetEncoder struct {
	output *output
	memory writer.Encoder
	stream *writer.Stream
	// few says that rows go to the scratch file, by way of rows, packed and compressed.
	few                bool
	rows               *vector.Batch
	packed, compressed []byte
	stashed            []piece
}

func (e *parquetEncoder) begin(o *output, few bool) {
	if e.stream == nil {
		e.stream = o.parquet.NewStream(&e.memory)
	}
	e.stream.Restart(o.parquet)
	e.output, e.few, e.stashed = o, few, nil
}

func (e *parquetEncoder) write(batch *vector.Batch) error {
	if !e.few {
		return e.stream.Write(batch)
	}
	e.rows.Gather(batch, batch.Rows())
	e.packed = pack(e.packed[:0], e.rows)
	if len(e.packed) > meta.MaxPageBytes {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "a batch of rows exceeds the limit of %d bytes", meta.MaxPageBytes)
	}
	e.compressed = s2.Encode(e.compressed[:cap(e.compressed)], e.packed)
	extent, err := e.output.draft.Stash(e.compressed)
	e.stashed = append(e.stashed, piece{stashed: extent})
	return err
}

func (e *parquetEncoder) writeStashed(extent listing.Extent) (err error) {
	if e.compressed, err = e.output.draft.Fetch(e.compressed, extent); err != nil {
		return err
	}
	if e.packed, err = s2.Decode(e.packed[:cap(e.packed)], e.compressed); err != nil {
		return err
	}
	unpack(e.rows, e.packed)
	return e.stream.Write(e.rows)
}

func (e *parquetEncoder) end() ([]piece, error) {
	groups, err := e.stream.Finish()
	if groups == nil {
		return e.stashed, err
	}
	return []piece{{groups: groups}}, err
}

func (e *parquetEncoder) size() int64 {
	size := e.memory.Size() + e.rows.Size() + int64(cap(e.packed)+cap(e.compressed))
	if e.stream != nil {
		size += e.stream.Buffered()
	}
	return size
}
