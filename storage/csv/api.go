// Package csv reads delimited text files as a table, and reads and writes the
// text and CSV formats of COPY. It is an engine part, not supported API.
package csv

import (
	"context"
	"io"
	"io/fs"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/storage"
)

// Handle is an open file. An *os.File is one.
type Handle interface {
	io.ReaderAt
	io.Closer
	Stat() (fs.FileInfo, error)
}

// File is one file of a table. If its name ends in .gz or .zst, it is decompressed.
type File struct {
	Name      string
	Open      func() (Handle, error)
	Constants []types.Value
}

// Option is a named value as text: a boolean is true, false, t, f, on..., a list has
// several Values, and a bare name has none.
type Option struct {
	Name   string
	Values []string
}

// Options say how files make a table.
type Options struct {
	// Named are the options that the user gave read_csv.
	Named           []Option
	ConstantColumns []storage.Column
}

// Table is a [storage.Table] over files as they were when it was made.
type Table struct{ storage.Table }

// New samples the files and makes a table of them.
func New(name string, files []File, options Options) (*Table, error) {
	return nil, sqlerr.Unsupported("CSV")
}

// Copy is the format of one COPY statement.
type Copy struct{}

// NewCopy checks the options of COPY FROM or COPY TO, among them FORMAT text or csv.
// The columns are those that the statement copies.
func NewCopy(columns []storage.Column, options []Option, from bool, zone *time.Location) (*Copy, error) {
	return nil, sqlerr.Unsupported("CSV")
}

// Read emits the rows of a stream. Errors call it by name, as in "COPY name, line 3".
func (c *Copy) Read(ctx context.Context, name string, in io.Reader, emit vector.Emit) error {
	return sqlerr.Unsupported("CSV")
}

// Table returns the rows of a file as a table, which is read in parallel.
func (c *Copy) Table(file File) (*Table, error) { return nil, sqlerr.Unsupported("CSV") }

// Encoder writes rows. It belongs to one task.
type Encoder struct{}

// NewEncoder returns an encoder for batches with the statement's columns.
func (c *Copy) NewEncoder() *Encoder { return &Encoder{} }

// AppendHeader appends the header line, if the options ask for one.
func (e *Encoder) AppendHeader(dst []byte) ([]byte, error) { return dst, sqlerr.Unsupported("CSV") }

// AppendRow appends one row and its line end.
func (e *Encoder) AppendRow(dst []byte, batch *vector.Batch, row int) ([]byte, error) {
	return dst, sqlerr.Unsupported("CSV")
}

// AppendBatch appends the selected rows.
func (e *Encoder) AppendBatch(dst []byte, batch *vector.Batch) ([]byte, error) {
	return dst, sqlerr.Unsupported("CSV")
}
