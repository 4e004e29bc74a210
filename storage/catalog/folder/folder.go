// Package folder keeps a database's files: the manifest, which is a checkpoint and the log of commits since, and data
// files in which every byte has a checksum. It knows nothing of what they hold. It is an engine part, not supported
// API.
//
// A commit syncs its new data files, and then appends one line to the manifest. See docs/format.md for the format.
package folder

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"path/filepath"
	"sync/atomic"
	"syscall"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// The names in a database's folder.
const (
	manifestFile    = "manifest"
	newManifestFile = "manifest.new"
	lockFile        = "lock"
	reserveFile     = "reserve"
	dataFolder      = "data"
	unlistedFolder  = "unlisted"
)

// Options say how a folder is opened.
type Options struct {
	// ReadOnly leaves the folder exactly as it is. The caller must commit nothing.
	ReadOnly bool
	// Files is nil for the real file system.
	Files FileSystem
}

// Folder is an open database folder. One goroutine at a time may commit or checkpoint.
type Folder struct {
	fs   FileSystem
	dir  string
	lock Lock
	// inDoubt is set when a failed commit could not be taken back. It may then outlast a crash,
	// so no file is removed and nothing more is committed.
	inDoubt atomic.Bool

	// size is the manifest's, of which checkpointSize comes before the log. checksum is that of its last line.
	size, checkpointSize int64
	checksum             uint32
	// isOutdated says that nothing may be appended before a checkpoint is written.
	isOutdated bool
	// isUnsynced says that a crash could still undo the manifest's last replacement.
	isUnsynced bool
	// reserved is the size of the reserve file.
	reserved int64
}

// Open locks a folder, and reads its manifest. The Checkpoint of that is nil if the database is new.
func Open(dir string, options Options) (*Folder, Manifest, error) {
	dir, err := filepath.Abs(dir)
	f := &Folder{fs: cmp.Or[FileSystem](options.Files, OS{}), dir: dir}
	if err == nil && !options.ReadOnly {
		err = f.fs.MkdirAll(f.path(dataFolder))
	}
	if err == nil {
		f.lock, err = f.fs.Lock(f.path(lockFile), options.ReadOnly)
	}
	if errors.Is(err, ErrLocked) {
		return nil, Manifest{}, sqlerr.New(sqlerr.ObjectInUse, "database \"%s\" is in use by another process", dir).
			WithHint("To share a database, connect to one stagecut serve.")
	} else if err != nil {
		return nil, Manifest{}, Error(err)
	}
	manifest, err := f.readManifest()
	if err != nil {
		f.lock.Close()
		return nil, Manifest{}, Error(err)
	}
	return f, manifest, nil
}

// Close gives up the lock.
func (f *Folder) Close() error { return f.lock.Close() }

func (f *Folder) path(names ...string) string { return filepath.Join(f.dir, filepath.Join(names...)) }

// Initialize gives a new database its first manifest.
func (f *Folder) Initialize(checkpoint []byte) error {
	if err := cmp.Or(f.Checkpoint(checkpoint), f.fs.Sync(filepath.Dir(f.dir))); err != nil {
		return Error(err)
	}
	f.lock.MarkInUse()
	f.reserve()
	return nil
}

// Resume readies a database for commits. The manifest lists some data files.
func (f *Folder) Resume(listed []string) error {
	// A process may have died before it synced what it wrote, which later commits would build on.
	if err := cmp.Or(f.fs.Sync(f.path(manifestFile)), f.fs.Sync(f.dir), f.reconcile(listed)); err != nil {
		return Error(err)
	}
	f.reserved = f.sizeOf(reserveFile)
	f.reserve()
	return nil
}

// reconcile deals with the data files that the manifest does not list. They are known to be leftovers
// only if this very folder was in use when its process died. Otherwise the manifest may be an old one,
// and they the only copy of later rows.
func (f *Folder) reconcile(listed []string) error {
	present, presentErr := f.dataFiles(dataFolder)
	setAside, setAsideErr := f.dataFiles(unlistedFolder)
	if err := cmp.Or(presentErr, setAsideErr); err != nil {
		return err
	}
	missing := 0
	for _, name := range listed {
		if !present[name] && (!setAside[name] || f.move(name, unlistedFolder, dataFolder) != nil) {
			missing++
		}
		delete(present, name)
	}
	switch {
	case len(present) == 0:
	case missing > 0:
		slog.Warn("the manifest does not match the data files and may be older than they are; none is removed",
			"database", f.dir, "missing", missing, "unlisted", len(present))
		return nil
	case f.lock.WasAbandoned():
		for name := range present {
			f.Remove(name)
		}
	default:
		slog.Warn("setting aside data files that the manifest does not list; it may be older than they are",
			"folder", f.path(unlistedFolder), "files", len(present))
		for name := range present {
			if f.fs.MkdirAll(f.path(unlistedFolder)) != nil || f.move(name, dataFolder, unlistedFolder) != nil {
				return nil //nolint:nilerr // They are as safe where they lie.
			}
		}
	}
	f.lock.MarkInUse()
	return nil
}

func (f *Folder) move(name, from, to string) error {
	return f.fs.Rename(f.path(from, name), f.path(to, name))
}

// dataFiles returns the names of the data files in a folder, which need not exist.
func (f *Folder) dataFiles(folder string) (map[string]bool, error) {
	entries, err := f.fs.List(f.path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names := map[string]bool{}
	for _, entry := range entries {
		if dataFileName.MatchString(entry.Name()) {
			names[entry.Name()] = true
		}
	}
	return names, nil
}

// sizeOf returns the size of a file in the database's folder, or 0.
func (f *Folder) sizeOf(name string) int64 {
	entries, _ := f.fs.List(f.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); entry.Name() == name && err == nil {
			return info.Size()
		}
	}
	return 0
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }

// Error gives the error of a file operation its SQLSTATE.
func Error(err error) *sqlerr.Error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known
	}
	code := sqlerr.IOError
	switch {
	case isFull(err):
		code = sqlerr.DiskFull
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "could not access the database's files: %w", err)
}
