// Package objstore is where files lie. It is an engine part, not supported API.
//
// An [Object] is one version of a file. Whoever opens it reads that version's bytes or fails with 40001,
// so no format has to notice a change for itself, and no cache that is keyed by a version can be stale.
package objstore

import (
	"context"
	"io"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Store holds files by paths whose parts are divided by slashes. It is safe for concurrent use. A missing
// file is reported by fs.ErrNotExist.
type Store interface {
	// List returns what is in a folder, in order of path. A folder that is missing has nothing.
	List(ctx context.Context, folder string, want Listing) (Entries, error)
	// Head returns a file as it is now.
	Head(ctx context.Context, path string) (Object, error)
	// Open starts to read ranges of an object.
	Open(ctx context.Context, object Object) (Reader, error)
	// Get returns all of a file as it is now, if that is at most [MaxWholeBytes].
	Get(ctx context.Context, path string) ([]byte, error)
	// Put stores a whole file, which readers find whole or not at all.
	Put(ctx context.Context, path string, data Sized, mode PutMode) error
	Delete(ctx context.Context, path string) error
}

// MaxWholeBytes is the size of the largest file that is read in one piece, as a table's metadata is.
const MaxWholeBytes = 1 << 30

// ErrTooLarge is the error for a larger one.
var ErrTooLarge = sqlerr.New(sqlerr.ProgramLimitExceeded, "a file of metadata can have at most %d MB",
	MaxWholeBytes>>20)

// ErrOtherSize is the error for a file whose table lists another size. Opening it again gives its own.
var ErrOtherSize = sqlerr.New(sqlerr.DataCorrupted, "it does not have the size that its table says")

// Listing says how much of a folder is wanted. The zero value is the files at any depth.
type Listing struct {
	// IsShallow asks for the folder's own files and folders.
	IsShallow bool
	// After leaves out the paths, counted from the folder, that are no greater.
	After string
	// IsBrief allows a store to stop after about [BriefEntries].
	IsBrief bool
}

// BriefEntries is as many as S3 gives in one answer.
const BriefEntries = 1000

// Entries are the contents of a folder.
type Entries struct {
	Objects []Object
	// Folders are the paths of those in a shallow listing.
	Folders []string
	// IsCut says that a brief listing has left some out.
	IsCut bool
}

// Join returns the path of a name in a folder. Unlike path.Join it suits URLs, and cleans nothing.
func Join(folder, name string) string { return strings.TrimSuffix(folder, "/") + "/" + name }

// IsURL reports whether a path names its store.
func IsURL(path string) bool { return strings.Contains(path, "://") }

// PutMode says what becomes of a file that is there already.
type PutMode uint8

const (
	// Replace replaces it.
	Replace PutMode = iota
	// IfAbsent keeps it, and fails with fs.ErrExist.
	IfAbsent
)

// Object is one version of a file.
type Object struct {
	Path string
	Version
}

// Version tells one state of a file or a folder from another. It is compared by ==.
type Version struct {
	Size     int64
	modified int64
	identity
	// Tag is a remote store's name for the version.
	Tag string
	// Lineage, in place of all but Size, names what lists a file that never changes, such as a table.
	Lineage string
	// Copy, if not nil, has all the bytes, from a server that cannot give parts of one version.
	Copy Sized
}

// Reader reads ranges of one object, from any goroutine.
type Reader interface {
	io.ReaderAt
	io.Closer
	Size() int64
}

// Range is the bytes from First up to End.
type Range struct{ First, End int64 }

// Prefetcher is a [Reader] for which each request takes long. It must be read by one goroutine, its task's.
type Prefetcher interface {
	// Prefetch starts to fetch ranges, and keeps them until the reader is closed. It reports false, and fetches
	// nothing, if memory is short.
	Prefetch(ranges []Range) bool
}

// Sized is bytes of a known size, such as a *bytes.Reader.
type Sized interface {
	io.ReaderAt
	Size() int64
}

// ReaderOf returns a reader of bytes that never change and need no closing.
func ReaderOf(data Sized) Reader { return unclosed{data} }

type unclosed struct{ Sized }

func (unclosed) Close() error { return nil }

// Changed is the error for files that are no longer the version that a statement began with.
func Changed(what string) error {
	return sqlerr.New(sqlerr.SerializationFailure, "%s changed while the statement ran", what).
		WithHint("Run the statement again.")
}
