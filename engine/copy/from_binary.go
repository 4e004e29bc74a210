package copy

import (
	"cmp"
	"errors"
	"io"
	"math"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/listing"
)

// Binary is PostgreSQL's own binary format, which only COPY reads and writes.
const Binary listing.Format = "binary"

func (l *load) fromBinary() (int64, error) {
	return l.fromStream(func(emit vector.Emit) error {
		if l.Node.Stdio {
			in, err := l.Client.CopyIn(len(l.listed), true)
			if err != nil {
				return err
			}
			return l.readBinary(in, emit)
		}
		found, err := l.Folder.TextFiles(l.ctx, l.Node.Path)
		for i := 0; i < len(found) && err == nil; i++ {
			err = l.readBinaryFile(found[i].File, emit)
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
	for reader := binaryform.NewReader(in, Types(l.listed), l.charset); ; {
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
