package folder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/stagecut/stagecut/storage/objstore"
)

// ErrLocked says that a lock is taken.
var ErrLocked = errors.New("locked")

// FileSystem is every file operation of a store, so that a test can fail each in turn.
type FileSystem interface {
	MkdirAll(path string) error
	// Lock fails with [ErrLocked] if somebody has the lock, unless both only read. A reader writes nothing.
	Lock(path string, readOnly bool) (Lock, error)
	List(dir string) ([]os.DirEntry, error)
	Open(path string) (objstore.Reader, error)
	// Create makes an empty file, in the place of any that is there.
	Create(path string) (io.WriteCloser, error)
	// Append adds bytes to a file. If it fails, some may have been added.
	Append(path string, data []byte) error
	Truncate(path string, size int64) error
	// Sync makes a file's bytes, or a folder's entries, outlast a crash of the machine.
	Sync(path string) error
	Rename(from, to string) error
	Remove(path string) error
}

// Lock is a hold on a database, which ends with the process.
type Lock interface {
	io.Closer
	// MarkInUse records, if it can, that the folder is being written to. Close takes the mark away.
	MarkInUse()
	// WasAbandoned reports whether an earlier holder left its mark. A copy of the folder has none.
	WasAbandoned() bool
}

// OS is the real file system. Its methods are those of [FileSystem].
type OS struct{}

func (OS) MkdirAll(path string) error                 { return os.MkdirAll(path, 0o777) }
func (OS) List(dir string) ([]os.DirEntry, error)     { return os.ReadDir(dir) }
func (OS) Create(path string) (io.WriteCloser, error) { return os.Create(path) }
func (OS) Rename(from, to string) error               { return os.Rename(from, to) }
func (OS) Remove(path string) error                   { return os.Remove(path) }

func (OS) Truncate(path string, size int64) error { return os.Truncate(path, size) }

func (OS) Append(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return cmp.Or(err, file.Close())
}

func (OS) Sync(path string) error { return objstore.Sync(objstore.Anywhere, path) }

func (OS) Open(path string) (objstore.Reader, error) {
	object, err := objstore.Local{}.Head(context.Background(), path)
	if err != nil {
		return nil, err
	}
	return objstore.Local{}.Open(context.Background(), object)
}
