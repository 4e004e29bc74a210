package parquet

import (
	"io"
	"io/fs"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
)

// Handle is an open file. An *os.File is one.
type Handle interface {
	io.ReaderAt
	io.Closer
	// Stat gives the size and the modification time, by which a scan notices a changed file.
	Stat() (fs.FileInfo, error)
}

// File is one file of a table.
type File struct {
	// Name is what errors call the file.
	Name string
	// Path is where another program would find it.
	Path string
	// Open is called whenever the file is needed, from any goroutine. No handle outlives a task.
	Open func() (Handle, error)
	// Constants are the file's values of [Options.ConstantColumns].
	Constants []types.Value
	// Bucket is the bucket that all of the file's rows are in, if the table has buckets.
	Bucket int
}

// Options say how files make a table. The zero value takes everything from the files.
type Options struct {
	// Columns, if not nil, replace the columns that the files declare. They are found by name.
	Columns []storage.Column
	// ConstantColumns follow the others and have one value per file, as Hive's folders
	// give them. Where a file stores a column of the same name, its own values count.
	ConstantColumns []storage.Column
	// Reserved is the name of a constant column that no file may store, or is empty.
	Reserved string
	// Trusted says that the files' strings were checked when they were written.
	Trusted bool
	// BucketColumns and Buckets are what [Table.Bucketing] returns.
	BucketColumns []int
	Buckets       int
	// Cache keeps decoded footers for other tables. It may be nil.
	Cache *Cache
}
