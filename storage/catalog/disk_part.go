package catalog

import (
	"context"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog/folder"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/parquet/writer"
	"github.com/stagecut/stagecut/storage/objstore"
)

// These bound what one compaction rewrites.
const (
	maxFileRows  = 1 << 20
	maxFileBytes = 256 << 20
)

// fileColumns returns a table's columns as its files name them.
func fileColumns(table *Definition) []storage.Column {
	columns := table.PlainColumns()
	for i := range columns {
		columns[i].Name = table.Columns[i].Field
	}
	return columns
}

func (d *onDisk) open(table *Definition, segments []Segment, hasRowID bool) (storage.Table, error) {
	options := parquet.Options{
		Columns: fileColumns(table), Missing: map[int]types.Value{}, HasRowID: hasRowID, Trusted: true,
		BucketColumns: table.BucketColumns, Buckets: table.Buckets, Cache: parquet.Footers, Hot: d.hot,
	}
	for i, column := range table.Columns {
		if column.Missing != nil {
			options.Missing[i] = *column.Missing
		}
	}
	files := make([]format.File, len(segments))
	for i, s := range segments {
		path := d.folder.DataPath(s.file.Name)
		open := func(context.Context) (objstore.Reader, error) { return d.folder.OpenData(s.file, &s.checksums) }
		files[i] = format.File{Name: path, Path: path, Bucket: s.bucket, Number: i, Deleted: s.deleted, Open: open}
	}
	opened, err := parquet.New(context.Background(), table.Name.Name, files, options)
	if err != nil {
		return nil, err
	}
	return opened, nil
}

func (d *onDisk) create(table *Definition, part *Part, working *memory.Account) (partWriter, error) {
	file, err := d.folder.Create(table.ID, &part.file)
	if err != nil {
		return nil, err
	}
	var indexed []int
	for _, index := range table.Indexes {
		indexed = append(indexed, table.Position(index.Keys[0].Field))
	}
	w := &fileWriter{part: part, file: file, reserved: working.Reserve("writing a Parquet file")}
	if w.encoder, err = writer.New(file, fileColumns(table), indexed); err != nil {
		w.abandon()
		return nil, folder.Error(err)
	}
	return w, nil
}

// fileWriter writes one data file.
type fileWriter struct {
	part     *Part
	encoder  *writer.Writer
	file     *folder.Writer
	reserved *memory.Reservation
}

func (w *fileWriter) write(batch *vector.Batch) error {
	if err := w.encoder.Write(batch); err != nil {
		return folder.Error(err)
	}
	if w.reserved.TryResize(w.encoder.Buffered()) {
		return nil
	}
	// Memory is short, so a smaller row group will have to do.
	w.reserved.Release()
	if err := w.encoder.Flush(); err != nil {
		return folder.Error(err)
	}
	return nil
}

func (w *fileWriter) full() bool {
	return w.part.rows >= maxFileRows || w.part.file.Bytes >= maxFileBytes
}

func (w *fileWriter) finish() error {
	err := w.encoder.Flush()
	if w.file.Hold(); err == nil {
		err = w.encoder.Close()
	}
	if err != nil {
		w.abandon()
		return folder.Error(err)
	}
	w.reserved.Release()
	return w.file.Finish()
}

func (w *fileWriter) abandon() {
	w.reserved.Release()
	w.file.Abandon()
}
