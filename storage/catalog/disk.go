package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"sync/atomic"

	"github.com/stagecut/stagecut/storage/format/parquet/column"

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

// dataFileName matches the files that a store makes. It never removes any other.
var dataFileName = regexp.MustCompile(`^[0-9]+-[0-9a-f]{16}\.parquet$`)

// onDisk keeps parts as Parquet files, and the state in a manifest.
type onDisk struct {
	fs   FileSystem
	dir  string
	lock Lock
	hot  *column.Hot
	// inDoubt is set when a failed commit could not be taken back. Either manifest may
	// then outlast a crash, so no file is removed and nothing more is committed.
	inDoubt atomic.Bool
	// manifestBytes and reserveBytes are the sizes of those files.
	manifestBytes, reserveBytes int
}

func (d *onDisk) path(names ...string) string { return filepath.Join(d.dir, filepath.Join(names...)) }

// save syncs the new data files, and then replaces the manifest, which is the commit.
func (d *onDisk) save(previous, next *state, lastID uint64) error {
	if d.inDoubt.Load() {
		return sqlerr.New(sqlerr.IOError,
			"database \"%s\" takes no writes after a commit that could not be undone", d.dir).
			WithHint("Check the disk, and open the database again.")
	}
	if err := d.syncNewFiles(previous, next); err != nil {
		return fileError(err)
	}
	if err := d.replaceManifest(next, lastID); err != nil {
		return fileError(err)
	}
	err := d.fs.Sync(d.dir)
	if err == nil {
		return nil
	}
	if d.replaceManifest(previous, lastID) != nil || d.fs.Sync(d.dir) != nil {
		d.inDoubt.Store(true)
		return fileError(err).
			WithDetail("The commit could not be undone, and may be found when the database is opened again.")
	}
	return fileError(err)
}

func (d *onDisk) syncNewFiles(previous, next *state) error {
	old, added := previous.parts(), false
	for part := range next.parts() {
		if old[part] {
			continue
		}
		if err := d.fs.Sync(d.path(dataFolder, part.file)); err != nil {
			return err
		}
		added = true
	}
	if !added {
		return nil
	}
	return d.fs.Sync(d.path(dataFolder))
}

func (d *onDisk) replaceManifest(s *state, lastID uint64) error {
	data, err := encodeManifest(s, lastID)
	if err != nil {
		return err
	}
	if len(data) > d.manifestBytes {
		if err := d.reserve(len(data)); err != nil {
			return err
		}
	}
	temporary := d.path(newManifestFile)
	err = d.writeSynced(temporary, data)
	if isFull(err) && len(data) <= d.manifestBytes && d.releaseReserve() {
		err = d.writeSynced(temporary, data)
	}
	if err == nil {
		err = d.fs.Rename(temporary, d.path(manifestFile))
	}
	if err == nil {
		d.manifestBytes = len(data)
		_ = d.reserve(len(data)) // If it was released, the old manifest has just made room for it.
	}
	return err
}

func (d *onDisk) writeSynced(path string, data []byte) error {
	file, err := d.fs.Create(path)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	return d.fs.Sync(path)
}

func (d *onDisk) free(part *Part) {
	d.hot.Forget(d.path(dataFolder, part.file))
	if !d.inDoubt.Load() {
		_ = d.fs.Remove(d.path(dataFolder, part.file)) // What stays is dealt with at the next start.
	}
}

func (d *onDisk) close() error {
	d.hot.Clear()
	return d.lock.Close()
}

// fileError gives the error of a file operation its SQLSTATE.
func fileError(err error) *sqlerr.Error {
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
