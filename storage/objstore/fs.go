package objstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// FS is what an *os.Root and the whole file system have in common.
type FS interface {
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	MkdirAll(name string, perm fs.FileMode) error
	Chmod(name string, mode fs.FileMode) error
	Rename(from, to string) error
	Link(from, to string) error
	Remove(name string) error
	RemoveAll(name string) error
	Close() error
}

// ReadDir returns the entries of a folder, in no order.
func ReadDir(sys FS, folder string) ([]fs.DirEntry, error) {
	file, err := sys.OpenFile(folder, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}

// Sync makes a file's bytes, or a folder's entries, outlast a crash of the machine.
func Sync(sys FS, path string) error {
	file, err := sys.OpenFile(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// IsMissing reports whether an error says that nothing is at a path.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Anywhere is the whole file system.
var Anywhere FS = anywhere("")

// anywhere is the whole file system, with relative paths starting at a folder.
type anywhere string

func (a anywhere) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(string(a), name)
}

func (a anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(a.path(name), flag, perm)
}

func (a anywhere) Stat(name string) (fs.FileInfo, error)  { return os.Stat(a.path(name)) }
func (a anywhere) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(a.path(name)) }
func (a anywhere) MkdirAll(name string, perm fs.FileMode) error {
	return os.MkdirAll(a.path(name), perm)
}
func (a anywhere) Chmod(name string, mode fs.FileMode) error { return os.Chmod(a.path(name), mode) }
func (a anywhere) Rename(from, to string) error              { return os.Rename(a.path(from), a.path(to)) }
func (a anywhere) Remove(name string) error                  { return os.Remove(a.path(name)) }
func (a anywhere) RemoveAll(name string) error               { return os.RemoveAll(a.path(name)) }
func (a anywhere) Close() error                              { return nil }
func (a anywhere) Link(from, to string) error                { return os.Link(a.path(from), a.path(to)) }
