// Package objstore is where files lie. It is an engine part, not supported API.
//
// An [Object] is one version of a file. Whoever opens it reads that version's bytes or fails with 40001,
// so no format has to notice a change for itself, and no cache that is keyed by a version can be stale.
package objstore

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Store holds files by paths whose parts are divided by slashes. It is safe for concurrent use. A missing
// file is reported by fs.ErrNotExist.
type Store interface {
	// List returns the files at any depth in a folder, in order of path.
	List(ctx context.Context, folder string) ([]Object, error)
	// Head returns a file as it is now.
	Head(ctx context.Context, path string) (Object, error)
	// Open starts to read ranges of an object.
	Open(ctx context.Context, object Object) (Reader, error)
	// Put stores a whole file, which readers find whole or not at all.
	Put(ctx context.Context, path string, data io.Reader, mode PutMode) error
	Delete(ctx context.Context, path string) error
}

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
}

// Reader reads ranges of one object, from any goroutine.
type Reader interface {
	io.ReaderAt
	io.Closer
	Size() int64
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
