package export

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/files"
	"github.com/stagecut/stagecut/storage/parquet/format"
	"github.com/stagecut/stagecut/storage/parquet/writer"
)

var codecs = map[files.Compression]format.Codec{
	files.Uncompressed: format.Uncompressed, files.Snappy: format.Snappy, files.Gzip: format.Gzip, files.Zstd: format.Zstd,
}

type parquetFormat struct {
	schema *writer.Schema

	mu      sync.Mutex
	misfits []string
}

// Parquet returns that format. If groupRows is 0, row groups have their usual size.
func Parquet(columns []storage.Column, compression files.Compression, groupRows int) Format {
	return &parquetFormat{schema: writer.NewSchema(columns, writer.Options{Codec: codecs[compression], GroupRows: groupRows, SpareText: true})}
}

func (p *parquetFormat) extension() string { return ".parquet" }

func (p *parquetFormat) start(o *output) (err error) {
	o.parquet, err = writer.NewFile(o, p.schema)
	return err
}

func (p *parquetFormat) finish(_ context.Context, o *output) error {
	return p.close(o.parquet, o.pieces.groups)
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

func (p *parquetFormat) newEncoder() encoder { return &parquetEncoder{} }

type parquetEncoder struct {
	memory writer.Encoder
	stream *writer.Stream
}

func (e *parquetEncoder) begin(o *output) {
	if e.stream == nil {
		e.stream = o.parquet.NewStream(&e.memory)
	}
	e.stream.Restart(o.parquet)
}

func (e *parquetEncoder) write(batch *vector.Batch) error { return e.stream.Write(batch) }

func (e *parquetEncoder) end() (pieces, error) {
	groups, err := e.stream.Finish()
	return pieces{groups: groups}, err
}

func (e *parquetEncoder) size() int64 {
	if e.stream == nil {
		return 0
	}
	return e.stream.Buffered() + e.memory.Size()
}
