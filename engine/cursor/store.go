package cursor

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/binaryform"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// stored is rows in a temporary file that has no name, so that not even a crash leaves it behind.
type stored struct {
	*binaryform.Reader
	file    *os.File
	columns []types.Type
}

func (s stored) Next() (*vector.Batch, error) {
	batch, err := s.Reader.Next()
	for i := 0; err == nil && i < len(s.columns); i++ {
		batch.Columns[i].Type = s.columns[i]
	}
	return batch, err
}

// raw gives the types in which columns are stored: whatever is held as bytes keeps those very bytes.
func raw(columns []types.Type) []types.Type {
	columns = slices.Clone(columns)
	for i, t := range columns {
		if t.Layout() == types.Bytes {
			columns[i] = types.Of(types.Bytea)
		}
	}
	return columns
}

func (s stored) Close() { s.file.Close() }

// Store runs the query to its end, and keeps the unread rows on disk. The cursor then needs no
// table and no transaction.
func (c *Cursor) Store(ctx context.Context) error {
	if _, done := c.source.(stored); done || c.err != nil {
		return nil //nolint:nilerr // the rows have ended, and the next read says why
	}
	file, err := os.CreateTemp("", "stagecut-cursor-")
	if err != nil {
		return storeFailed(err)
	}
	position := c.position
	columns, err := c.writeRest(ctx, file)
	if err != nil {
		file.Close()
		return err
	}
	c.source.Close()
	c.source = stored{binaryform.NewReader(io.NewSectionReader(file, 0, math.MaxInt64), raw(columns), nil), file, columns}
	c.position, c.err = position, nil
	return nil
}

func (c *Cursor) writeRest(ctx context.Context, file *os.File) (columns []types.Type, err error) {
	if err := os.Remove(file.Name()); err != nil {
		return nil, storeFailed(err)
	}
	rest := c.Read(ctx, math.MaxInt64)
	defer rest.Close()
	for data := []byte(binaryform.Header); ; {
		if _, err := file.Write(data); err != nil {
			return nil, storeFailed(err)
		}
		batch, err := rest.Next()
		if errors.Is(err, io.EOF) {
			return columns, nil
		} else if err != nil {
			return nil, err
		}
		columns, data = batch.Types(), data[:0]
		rows := binaryform.NewRowEncoder(nil).AddBinary(raw(columns)...)
		for row := range batch.Len {
			data, _ = rows.AppendRow(data, batch, row) // Only a charset can fail it.
		}
	}
}

func storeFailed(err error) error {
	return sqlerr.New(sqlerr.IOError, "could not store the rows of a cursor: %w", err)
}
