package catalog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
	"sync/atomic"
	"syscall"

	"github.com/stagecut/stagecut/internal/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/parquet"
)

// The names in a database's folder.
const (
	manifestFile    = "manifest"
	newManifestFile = "manifest.new"
	lockFile        = "lock"
	dataFolder      = "data"
)

const footerCacheBytes = 64 << 20

// dataFileName matches the files that a store makes. It never removes any other.
var dataFileName = regexp.MustCompile(`^[0-9]+-[0-9a-f]{16}\.parquet$`)

// onDisk keeps parts as Parquet files, and the state in a manifest.
type onDisk struct {
	fs      FileSystem
	dir     string
	lock    io.Closer
	footers *parquet.Cache
	// inDoubt is set when a failed commit could not be taken back. Either manifest may
	// then outlast a crash, so no file is removed and nothing more is committed.
	inDoubt atomic.Bool
}

// Open opens the store in a folder, or starts one there. A nil files is the real file system.
func Open(dir string, files FileSystem, account *memory.Account) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fileError(err)
	}
	d := &onDisk{fs: cmp.Or[FileSystem](files, OS{}), dir: dir, footers: parquet.NewCache(footerCacheBytes)}
	if err := d.fs.MkdirAll(d.path(dataFolder)); err != nil {
		return nil, fileError(err)
	}
	if d.lock, err = d.fs.Lock(d.path(lockFile)); errors.Is(err, ErrLocked) {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "database \"%s\" is in use by another process", dir).
			WithHint("To share a database, connect to one stagecut serve.")
	} else if err != nil {
		return nil, fileError(err)
	}
	initial, lastID, err := d.recover()
	if err != nil {
		d.lock.Close()
		return nil, fileError(err)
	}
	return newStore(d, account, initial, lastID), nil
}

func (d *onDisk) path(names ...string) string { return filepath.Join(d.dir, filepath.Join(names...)) }

// recover reads the manifest, and removes the files that a crash has left unused.
func (d *onDisk) recover() (*state, uint64, error) {
	entries, err := d.fs.List(d.path(dataFolder))
	if err != nil {
		return nil, 0, err
	}
	unused := map[string]bool{}
	for _, entry := range entries {
		if dataFileName.MatchString(entry.Name()) {
			unused[entry.Name()] = true
		}
	}
	data, err := d.readManifest()
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(unused) > 0:
		return nil, 0, sqlerr.New(sqlerr.DataCorrupted, "database \"%s\" has data files but no manifest", d.dir)
	case errors.Is(err, fs.ErrNotExist):
		return d.initialize()
	case err != nil:
		return nil, 0, err
	}
	loaded, lastID, err := decodeManifest(d.path(manifestFile), data)
	if err != nil {
		return nil, 0, err
	}
	for part := range loaded.parts() {
		delete(unused, part.file)
	}
	// A process may have died between its rename and its sync, with the old manifest still on the disk.
	if err := d.fs.Sync(d.dir); err != nil {
		return nil, 0, err
	}
	for name := range unused {
		d.free(&Part{file: name})
	}
	return loaded, lastID, nil
}

func (d *onDisk) initialize() (*state, uint64, error) {
	empty := newState(PublicSchema, PublicID)
	if err := d.replaceManifest(empty, PublicID); err != nil {
		return nil, 0, err
	}
	return empty, PublicID, cmp.Or(d.fs.Sync(d.dir), d.fs.Sync(filepath.Dir(d.dir)))
}

func (d *onDisk) readManifest() ([]byte, error) {
	file, err := d.fs.Open(d.path(manifestFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(io.NewSectionReader(file, 0, info.Size()))
}

// save syncs the new data files, and then replaces the manifest, which is the commit.
func (d *onDisk) save(previous, next *state, lastID uint64) error {
	if d.inDoubt.Load() {
		return sqlerr.New(sqlerr.IOError, "database \"%s\" takes no writes after a commit that could not be undone", d.dir).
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
		return fileError(err).WithDetail("The commit could not be undone, and may be found when the database is opened again.")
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
	temporary := d.path(newManifestFile)
	file, err := d.fs.Create(temporary)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := cmp.Or(err, file.Close()); err != nil {
		return err
	}
	if err := d.fs.Sync(temporary); err != nil {
		return err
	}
	return d.fs.Rename(temporary, d.path(manifestFile))
}

func (d *onDisk) free(part *Part) {
	if !d.inDoubt.Load() {
		_ = d.fs.Remove(d.path(dataFolder, part.file)) // What stays is removed at the next start.
	}
}

func (d *onDisk) close() error { return d.lock.Close() }

// fileError gives the error of a file operation its SQLSTATE.
func fileError(err error) *sqlerr.Error {
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		code = sqlerr.DiskFull
	case errors.Is(err, fs.ErrPermission):
		code = sqlerr.InsufficientPrivilege
	}
	return sqlerr.New(code, "could not access the database's files: %w", err)
}
