// Package format says what the engine needs of a file format. Each format has a package inside this one,
// and a line in format/builtin. It is an engine part, not supported API.
//
// A format sees files only through [File] and [Output], and so works with any store.
package format

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Format is a way to hold rows in files.
type Format struct {
	// Name is the FORMAT of COPY, and follows read_ in the name of its function.
	Name string
	// Extensions end the names of its files, in lower case.
	Extensions []string
	// Magic, unless it is empty, begins every file.
	Magic string
	// IsText says that a file is compressed as a whole, as its name shows, and holds any SQL type as text.
	IsText bool
	// CanReject says that its tables heed [Source.Rejects].
	CanReject bool
	// Open infers the columns of some files. The table splits them, and scans them with a projection and filters.
	Open func(ctx context.Context, source Source) (storage.Table, error)
	// NewEncoding checks options, and returns the way in which one COPY writes some columns.
	NewEncoding func(columns []storage.Column, options WriteOptions) (Encoding, error)
}

// Source is the files of one table.
type Source struct {
	Name  string
	Files []File
	// ConstantColumns follow the others and have one value per file, as Hive's folders
	// give them. Where a file stores a column of the same name, its own values count.
	ConstantColumns []storage.Column
	// Reserved is the name of a constant column that no file may store, or is empty.
	Reserved string
	// Wanted are the columns that the rows are loaded into. A format without types of its own gives them theirs.
	Wanted []storage.Column
	// Options are the format's own.
	Options []Option
	// Rejects, if not nil, takes the bad rows, which are then no error.
	Rejects *Rejects
}

// Overrider is a table whose files can store constant columns too.
type Overrider interface {
	// OverridesFolders reports whether some file may have other values in one than its constant.
	OverridesFolders() bool
}

// AppendConstants returns stored columns and then the constant ones, whose names must differ.
func (s *Source) AppendConstants(stored []storage.Column) ([]storage.Column, error) {
	for _, constant := range s.ConstantColumns {
		matches := func(c storage.Column) bool { return strings.EqualFold(c.Name, constant.Name) }
		if slices.ContainsFunc(stored, matches) {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "the files of %q already have a column named %q", s.Name,
				constant.Name).WithHint("If a folder gives it too, add hive_partitioning => false.")
		}
	}
	return slices.Concat(stored, s.ConstantColumns), nil
}

// File is one file of a table.
type File struct {
	// Name is what errors call the file. Its extension tells the compression of text.
	Name string
	// Path is where another program would find it.
	Path string
	// Open is called whenever the file is needed, from any goroutine, and always gives the same
	// bytes. No reader outlives a task.
	Open func(ctx context.Context) (objstore.Reader, error)
	// Constants are the file's values of the constant columns.
	Constants []types.Value
	// Deleted, if not nil, has rows that are no part of the table. Only Parquet files can have any.
	Deleted *roaring.Bitmap
	// Bucket is the bucket that all of the file's rows are in, if the table has buckets.
	Bucket int
	// Number is the high part of its rows' IDs.
	Number int
	// Known has, by position, the columns whose one value a lake table gives. They are not read.
	Known map[int]types.Value
	// IsRemote says that each read may be a request.
	IsRemote bool
}

// AreRemote reports whether any file is.
func AreRemote(files []File) bool {
	return slices.ContainsFunc(files, func(f File) bool { return f.IsRemote })
}

// FileOf returns a file of bytes that never change.
func FileOf(name string, data objstore.Sized) File {
	return File{Name: name, Open: func(context.Context) (objstore.Reader, error) {
		return objstore.ReaderOf(data), nil
	}}
}

// Option is a named value as text. A list has several Values, and a bare name has none.
type Option struct {
	Name   string
	Values []string
}

// Bool returns the value of a switch.
func (o Option) Bool() (bool, error) {
	value, err := types.ParseBool(strings.Join(o.Values, ","))
	if err != nil {
		return false, sqlerr.New(sqlerr.InvalidParameterValue, "%s requires a Boolean value", o.Name)
	}
	return value, nil
}

// Cancelable returns a stream that ends with a context.
func Cancelable(ctx context.Context, in io.Reader) io.Reader { return cancelable{ctx, in} }

type cancelable struct {
	ctx context.Context
	in  io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.in.Read(p)
}

// FileIn returns a file of a store, pinned to the version that it has now.
func FileIn(ctx context.Context, store objstore.Store, path string) (File, error) {
	object, err := store.Head(ctx, path)
	open := func(ctx context.Context) (objstore.Reader, error) { return store.Open(ctx, object) }
	return File{Name: path, Path: path, Open: open}, err
}
