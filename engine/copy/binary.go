package copy

import (
	"errors"
	"io"
	"time"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// binaryFormat is PostgreSQL's own binary format, which only COPY reads and writes.
var binaryFormat = &format.Format{Name: "binary"}

func (c *Copy) binaryEncoding(columns []storage.Column) format.Encoding {
	newEncoder := func() format.RowEncoder {
		return binaryRows{binaryform.NewRowEncoder(c.charset).AddBinary(time.UTC, storage.TypesOf(columns)...)}
	}
	return &format.RowEncoding{
		NewEncoder: newEncoder, Header: []byte(binaryform.Header), Trailer: []byte(binaryform.Trailer),
	}
}

type binaryRows struct{ *binaryform.RowEncoder }

func (r binaryRows) AppendBatch(dst []byte, batch *vector.Batch) (_ []byte, err error) {
	for _, row := range batch.Rows() {
		if dst, err = r.AppendRow(dst, batch, int(row)); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

func (l *load) addBinary() error {
	files, err := l.binaryFiles()
	if err != nil {
		return err
	}
	table := &format.Streamed{TableName: files[0].Name, Files: files, Decode: l.decodeBinary}
	for _, column := range l.listed {
		table.Stored = append(table.Stored, storage.Column{Name: column.Name, Type: column.Type})
	}
	if err := table.AddConstants(format.Source{}); err != nil {
		return err
	}
	query := logical.WholeTable(table)
	return l.add(query.Root, query.Output)
}

func (l *load) binaryFiles() (files []format.File, err error) {
	if l.node.Stdio {
		file, err := l.receive("STDIN")
		return []format.File{file}, err
	}
	found, err := l.folder().TextFiles(l.ctx(), l.node.Path)
	for _, file := range found {
		files = append(files, file.File)
	}
	return files, err
}

func (l *load) decodeBinary(_ *format.File, in objstore.Reader, _ *function.Env, emit vector.Emit) error {
	reader := binaryform.NewReader(io.NewSectionReader(in, 0, in.Size()), storage.TypesOf(l.listed), l.charset)
	for {
		batch, err := reader.Next()
		if errors.Is(err, io.EOF) {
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
