package catalog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"

	"github.com/stagecut/stagecut/storage/format/parquet/column"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Options say how a store on disk is opened.
type Options struct {
	// ReadOnly leaves the folder exactly as it is. The caller must commit nothing.
	ReadOnly bool
	// Files is nil for the real file system.
	Files FileSystem
}

// Open opens the store in a folder, or starts one there.
func Open(dir string, options Options, account *memory.Account) (*Store, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fileError(err)
	}
	d := &onDisk{fs: cmp.Or[FileSystem](options.Files, OS{}), dir: dir, hot: column.NewHot(account)}
	if !options.ReadOnly {
		if err := d.fs.MkdirAll(d.path(dataFolder)); err != nil {
			return nil, fileError(err)
		}
	}
	if d.lock, err = d.fs.Lock(d.path(lockFile), options.ReadOnly); errors.Is(err, ErrLocked) {
		return nil, sqlerr.New(sqlerr.ObjectInUse, "database \"%s\" is in use by another process", dir).
			WithHint("To share a database, connect to one stagecut serve.")
	} else if err != nil {
		return nil, fileError(err)
	}
	initial, lastID, err := d.load(options.ReadOnly)
	if err != nil {
		d.lock.Close()
		return nil, fileError(err)
	}
	return newStore(d, account, initial, lastID), nil
}

// load reads the manifest and, unless readOnly is set, readies the folder for commits.
func (d *onDisk) load(readOnly bool) (*state, uint64, error) {
	present, err := d.dataFiles(dataFolder)
	if err != nil {
		return nil, 0, err
	}
	data, err := d.readManifest()
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(present) > 0:
		return nil, 0, sqlerr.New(sqlerr.DataCorrupted, "database \"%s\" has data files but no manifest", d.dir)
	case errors.Is(err, fs.ErrNotExist) && readOnly:
		return newState(PublicSchema, PublicID), PublicID, nil
	case errors.Is(err, fs.ErrNotExist):
		return d.initialize()
	case err != nil:
		return nil, 0, err
	}
	loaded, lastID, err := decodeManifest(d.path(manifestFile), data)
	if err != nil || readOnly {
		return loaded, lastID, err
	}
	// A process may have died between its rename and its sync, with the old manifest still on the disk.
	if err := d.fs.Sync(d.dir); err != nil {
		return nil, 0, err
	}
	if err := d.reconcile(loaded, present); err != nil {
		return nil, 0, err
	}
	d.manifestBytes, d.reserveBytes = len(data), d.sizeOf(reserveFile)
	_ = d.reserve(len(data)) // A full disk must not keep the database from opening.
	return loaded, lastID, nil
}

// reconcile deals with the data files that the manifest does not list. They are known to be leftovers
// only if this very folder was in use when its process died. Otherwise the manifest may be an old one,
// and they the only copy of later rows.
func (d *onDisk) reconcile(manifest *state, present map[string]bool) error {
	setAside, err := d.dataFiles(unlistedFolder)
	if err != nil {
		return err
	}
	missing := 0
	for part := range manifest.parts() {
		if !present[part.file] && (!setAside[part.file] || d.move(part.file, unlistedFolder, dataFolder) != nil) {
			missing++
		}
		delete(present, part.file)
	}
	switch {
	case len(present) == 0:
	case missing > 0:
		slog.Warn("the manifest does not match the data files and may be older than they are; none is removed",
			"database", d.dir, "missing", missing, "unlisted", len(present))
		return nil
	case d.lock.WasAbandoned():
		for name := range present {
			d.free(&Part{file: name})
		}
	default:
		slog.Warn("setting aside data files that the manifest does not list; it may be older than they are",
			"folder", d.path(unlistedFolder), "files", len(present))
		for name := range present {
			if d.fs.MkdirAll(d.path(unlistedFolder)) != nil || d.move(name, dataFolder, unlistedFolder) != nil {
				return nil //nolint:nilerr // They are as safe where they lie.
			}
		}
	}
	d.lock.MarkInUse()
	return nil
}

func (d *onDisk) move(name, from, to string) error {
	return d.fs.Rename(d.path(from, name), d.path(to, name))
}

// dataFiles returns the names of the data files in a folder, which need not exist.
func (d *onDisk) dataFiles(folder string) (map[string]bool, error) {
	entries, err := d.fs.List(d.path(folder))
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

func (d *onDisk) initialize() (*state, uint64, error) {
	empty := newState(PublicSchema, PublicID)
	if err := d.replaceManifest(empty, PublicID); err != nil {
		return nil, 0, err
	}
	d.lock.MarkInUse()
	return empty, PublicID, cmp.Or(d.fs.Sync(d.dir), d.fs.Sync(filepath.Dir(d.dir)))
}

func (d *onDisk) readManifest() ([]byte, error) {
	file, err := d.fs.Open(d.path(manifestFile))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.NewSectionReader(file, 0, file.Size()))
}

// sizeOf returns the size of a file in the database's folder, or 0.
func (d *onDisk) sizeOf(name string) int {
	entries, _ := d.fs.List(d.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); entry.Name() == name && err == nil {
			return int(info.Size())
		}
	}
	return 0
}
