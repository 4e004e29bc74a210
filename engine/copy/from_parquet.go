package copy

import (
	"io"
	"os"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/listing"
)

func (l *load) fromParquet() (int64, error) {
	if !l.Node.Stdio {
		source, err := l.Folder.Read(l.ctx, listing.Request{Paths: []string{l.Node.Path}, Format: listing.Parquet})
		if err != nil {
			return 0, err
		}
		return l.fromTable(source)
	}
	// A Parquet file is read from its end, so all of it must arrive first.
	spool, err := os.CreateTemp("", "stagecut-copy-")
	if err != nil {
		return 0, sqlerr.New(sqlerr.IOError, "could not create a temporary file: %w", err)
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	in, err := l.Client.CopyIn(len(l.listed), true)
	if err == nil {
		_, err = io.Copy(spool, in)
	}
	if err != nil {
		return 0, err
	}
	file := parquet.File{Name: "STDIN", Open: func() (parquet.Handle, error) { return os.Open(spool.Name()) }}
	source, err := parquet.New(l.ctx, file.Name, []parquet.File{file}, parquet.Options{})
	if err != nil {
		return 0, err
	}
	return l.fromTable(source)
}

// fromTable matches columns by name if the source has every one, and otherwise by position.
func (l *load) fromTable(source storage.Table) (int64, error) {
	query := logical.WholeTable(source)
	var byName []*expr.Column
	var misplaced string
	for i, column := range l.listed {
		at := findColumn(source.Columns(), column.Name)
		if at >= 0 {
			byName = append(byName, query.Output[at])
		}
		if at >= 0 && at != i {
			misplaced = column.Name
		}
	}
	sameCount := len(query.Output) == len(l.listed)
	switch {
	case len(byName) == len(l.listed) && (sameCount || l.Node.Columns != nil):
		return l.append(query.Root, byName)
	case !sameCount:
		return 0, sqlerr.New(sqlerr.BadCopyFileFormat, "the file has %d columns, but COPY expects %d", len(query.Output), len(l.listed)).
			WithHint("List the columns to copy, or use INSERT ... SELECT.")
	case misplaced != "":
		return 0, sqlerr.New(sqlerr.BadCopyFileFormat, "the file has column %q in another position, and lacks other columns' names", misplaced).
			WithHint("Use INSERT ... SELECT to say which column is which.")
	}
	return l.append(query.Root, query.Output)
}
