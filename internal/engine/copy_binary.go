package engine

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/internal/vector/binaryform"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/csv"
	"github.com/stagecut/stagecut/storage/files"
)

// binaryFormat is PostgreSQL's own binary format, which only COPY reads and writes.
const binaryFormat files.Format = "binary"

func (o *copyOptions) checkBinary(node *ast.Copy) error {
	switch {
	case len(o.rest) > 0:
		return sqlerr.New(sqlerr.SyntaxError, "cannot specify %s in BINARY mode", o.rest[0].Name)
	case o.partitionBy != nil || o.groupRows != 0 || cmp.Or(o.compression, files.CompressionOf(node.Path)) != files.Uncompressed:
		return sqlerr.Unsupported("binary COPY with partitions, row groups or compression")
	}
	return nil
}

func columnTypes(columns []storage.Column) []types.Type {
	list := make([]types.Type, len(columns))
	for i, column := range columns {
		list[i] = column.Type
	}
	return list
}

func (l *load) fromBinary() (int64, error) {
	return l.fromStream(func(emit vector.Emit) error {
		if l.node.Stdio {
			in, err := l.session.options.Copy.CopyIn(len(l.listed), true)
			if err != nil {
				return err
			}
			return l.readBinary(in, emit)
		}
		found, err := l.db.files.folder.TextFiles(l.ctx, l.node.Path)
		for i := 0; i < len(found) && err == nil; i++ {
			err = l.readBinaryFile(found[i], emit)
		}
		return err
	})
}

func (l *load) readBinaryFile(file csv.File, emit vector.Emit) error {
	handle, err := file.Open()
	if err != nil {
		return err
	}
	defer handle.Close()
	return l.readBinary(io.NewSectionReader(handle, 0, math.MaxInt64), emit)
}

func (l *load) readBinary(in io.Reader, emit vector.Emit) error {
	for reader := binaryform.NewReader(in, columnTypes(l.listed)); ; {
		batch, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err = cmp.Or(err, l.ctx.Err()); err == nil {
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
}
