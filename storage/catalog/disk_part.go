package catalog

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
	"github.com/stagecut/stagecut/storage/objstore"
)

// These bound what an update of one row rewrites.
const (
	maxFileRows  = 1 << 20
	maxFileBytes = 256 << 20
)

// fileColumns returns a table's columns as its files name them.
func fileColumns(table *Definition) []storage.Column {
	columns := slices.Clone(table.Columns)
	for i := range columns {
		columns[i].Name = table.fields[i]
	}
	return columns
}

func (d *onDisk) open(table *Definition, parts []*Part, hasRowID bool) (storage.Table, error) {
	options := parquet.Options{
		Columns: fileColumns(table), HasRowID: hasRowID, Trusted: true,
		BucketColumns: table.BucketColumns, Buckets: table.Buckets, Cache: parquet.Footers, Hot: d.hot,
	}
	files := make([]format.File, len(parts))
	for i, part := range parts {
		path := d.path(dataFolder, part.file)
		open := func(context.Context) (objstore.Reader, error) { return d.openSized(path, part.bytes) }
		files[i] = format.File{Name: path, Path: path, Bucket: part.bucket, Open: open}
	}
	opened, err := parquet.New(context.Background(), table.Name.Name, files, options)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

// openSized opens a data file, unless it is not the one that was written.
func (d *onDisk) openSized(path string, size int64) (objstore.Reader, error) {
	file, err := d.fs.Open(path)
	if err == nil && file.Size() != size {
		file.Close()
		return nil, sqlerr.New(sqlerr.DataCorrupted, "it has %d bytes, and the manifest says %d", file.Size(), size)
	}
	return file, err
}

func (d *onDisk) create(table *Definition, part *Part, working *memory.Account) (partWriter, error) {
	part.file = fmt.Sprintf("%d-%016x.parquet", table.ID, rand.Uint64())
	file, err := d.fs.Create(d.path(dataFolder, part.file))
	if err != nil {
		return nil, fileError(err)
	}
	w := &fileWriter{
		part: part, file: file, buffer: bufio.NewWriter(file), reserved: working.Reserve("writing a Parquet file"),
	}
	if w.encoder, err = writer.New(w, fileColumns(table)); err != nil {
		w.abandon()
		return nil, fileError(err)
	}
	return w, nil
}

// fileWriter writes one data file. The commit syncs it, if it gets that far.
type fileWriter struct {
	part     *Part
	encoder  *writer.Writer
	buffer   *bufio.Writer
	file     io.WriteCloser
	reserved *memory.Reservation
}

// Write takes the encoder's bytes.
func (w *fileWriter) Write(data []byte) (int, error) {
	n, err := w.buffer.Write(data)
	if w.part.bytes += int64(n); err != nil {
		return n, fileError(err)
	}
	return n, nil
}

func (w *fileWriter) write(batch *vector.Batch) error {
	if err := w.encoder.Write(batch); err != nil {
		return fileError(err)
	}
	if w.reserved.TryResize(w.encoder.Buffered()) {
		return nil
	}
	// Memory is short, so a smaller row group will have to do.
	w.reserved.Release()
	if err := w.encoder.Flush(); err != nil {
		return fileError(err)
	}
	return nil
}

func (w *fileWriter) full() bool { return w.part.rows >= maxFileRows || w.part.bytes >= maxFileBytes }

func (w *fileWriter) finish() error {
	defer w.reserved.Release()
	if err := cmp.Or(w.encoder.Close(), w.buffer.Flush(), w.file.Close()); err != nil {
		return fileError(err)
	}
	return nil
}

func (w *fileWriter) abandon() {
	w.reserved.Release()
	w.file.Close()
}
