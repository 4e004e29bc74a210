package listing

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/objstore"
)

// draftPrefix starts the name of a draft's hidden folder.
const draftPrefix = ".stagecut-"

// The entries of that folder.
const (
	draftOutput   = "new"
	draftReplaced = "old"
	draftScratch  = "scratch"
	// draftLock is the scratch file's name once it is locked.
	draftLock = "lock"
)

// markerName matches the files without rows that programs leave in a folder of partitions.
var markerName = regexp.MustCompile(`^(_SUCCESS|_(common_)?metadata|\.DS_Store|\..*\.crc)$`)

// Draft is a file or a folder that is written aside, in a hidden folder on the same
// file system, and appears at its path whole or not at all. The caller must close it.
type Draft struct {
	folder *Folder
	sys    objstore.FS
	// path is as SQL gave it, and target as it was located.
	path, target string
	hidden       string
	scratch      *os.File
	scratchName  string
	scratchSize  atomic.Int64
	// check says whether what is at the target may be replaced.
	check func(fs.FileInfo) error
	Placing
	// finish, if not nil, takes the place of moving the draft as a whole.
	finish func(context.Context) error
}

// NewFile starts a file, which replaces any that is there.
func (f *Folder) NewFile(ctx context.Context, path string) (*Draft, error) {
	if path = f.place(path); objstore.IsURL(path) {
		return f.newUpload(ctx, path, nil)
	}
	f = f.holder(path)
	d := &Draft{folder: f, path: path}
	d.check = func(old fs.FileInfo) error {
		if !old.Mode().IsRegular() {
			return sqlerr.New(sqlerr.WrongObjectType, "%q is not a regular file", path)
		}
		if f.config.Confined && builtin.OfPath(d.target) == nil {
			return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for file %q", path).
				WithDetail("It exists, and a client can replace only data files.")
		}
		// Renaming would pass over the permissions of the file itself.
		file, err := d.sys.OpenFile(d.target, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return file.Close()
	}
	return d, d.start(false)
}

// Mode says what becomes of the files that a folder has.
type Mode uint8

const (
	// Create wants none.
	Create Mode = iota
	// Overwrite removes all, and OverwritePartitions those in the folders that get new files.
	Overwrite
	OverwritePartitions
	// Append keeps them.
	Append
	// ForDelta keeps them, in a table whose log will say which count.
	ForDelta
)

// Placing says how new files go into a folder.
type Placing struct {
	Mode Mode
	// Keys name its levels of partitions, and Format is that of the files.
	Keys   []string
	Format *format.Format
}

// NewFolder starts a folder of partitions.
func (f *Folder) NewFolder(ctx context.Context, path string, placing Placing) (*Draft, error) {
	if err := f.checkLayout(ctx, path, placing); err != nil {
		return nil, err
	}
	if path = f.place(path); objstore.IsURL(path) {
		return f.newUpload(ctx, path, &placing)
	}
	d := &Draft{folder: f.holder(path), path: path, Placing: placing}
	if d.isMerged() {
		d.finish = d.merge
	}
	d.check = func(old fs.FileInfo) error {
		if !old.IsDir() {
			return sqlerr.New(sqlerr.WrongObjectType, "%q is not a folder", path)
		}
		if d.isMerged() {
			return nil
		} else if d.Mode == Overwrite {
			return d.checkOnlyPartitions(d.target)
		}
		entries, err := objstore.ReadDir(d.sys, d.target)
		if len(entries) > 0 {
			return notEmpty(path)
		}
		return err
	}
	return d, d.start(true)
}

func notEmpty(path string) error {
	return sqlerr.New(sqlerr.DuplicateFile, "folder %q is not empty", path).
		WithHint("APPEND adds to it, and OVERWRITE_PARTITIONS replaces the partitions that the new rows have. " +
			"OVERWRITE would remove every partition.")
}

// ClaimFolder checks that another program may make a folder at a path, and returns where that is.
// An empty folder there is removed.
func (f *Folder) ClaimFolder(path string) (string, error) {
	if objstore.IsURL(f.place(path)) {
		return "", sqlerr.Unsupported("writing on Spark to a path under --files in an object store").
			WithHint("Give the URL.")
	}
	f = f.holder(path)
	d := &Draft{folder: f, path: path}
	d.check = func(old fs.FileInfo) error {
		if entries, err := objstore.ReadDir(d.sys, d.target); old.IsDir() && len(entries) == 0 {
			return err
		}
		return sqlerr.New(sqlerr.DuplicateFile, "%q already exists", path).
			WithHint("Remove it, or write to a new path.")
	}
	if err := d.start(true); err != nil {
		return "", err
	}
	defer d.Close()
	if err := d.sys.Remove(d.target); !errors.Is(err, fs.ErrNotExist) && err != nil {
		return "", d.failure(err)
	}
	return f.local.Path(d.target), nil
}

// checkOnlyPartitions keeps OVERWRITE from removing anything that a partitioned write would not have left.
func (d *Draft) checkOnlyPartitions(dir string) error {
	entries, err := objstore.ReadDir(d.sys, dir)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(dir, entry.Name())
		switch {
		case entry.IsDir() && strings.Contains(name, "=") && !isHidden(name):
			err = cmp.Or(err, d.checkOnlyPartitions(path))
		case !entry.Type().IsRegular() || !isOfPartitions(name, dir == d.target):
			return notOfPartitions(d.path, path)
		}
	}
	return err
}

// isOfPartitions reports whether a partitioned write can have left a file. One beside the partitions is theirs only
// if it is named so.
func isOfPartitions(name string, isBeside bool) bool {
	return markerName.MatchString(name) || !isHidden(name) &&
		(isPart(name) || builtin.OfPath(name) != nil && (!isBeside || strings.HasPrefix(name, "part-")))
}

func notOfPartitions(folder, path string) error {
	return sqlerr.New(sqlerr.DuplicateFile,
		"cannot overwrite %q because %q is not part of a partitioned table", folder, path).
		WithHint("Move it away, or write to another folder.")
}

func (d *Draft) start(isFolder bool) (err error) {
	if d.target, err = d.folder.locate(d.path); err != nil {
		return err
	}
	if d.sys, err = d.folder.local.Enter(); err != nil {
		return d.failure(err)
	}
	if err = d.prepare(isFolder); err != nil {
		d.Close()
	}
	return d.failure(err)
}

func (d *Draft) prepare(isFolder bool) error {
	if _, err := d.inspect(); err != nil {
		return err
	}
	if base := filepath.Base(d.target); (base == "." || base == "..") && !d.isMerged() {
		return sqlerr.New(sqlerr.WrongObjectType, "cannot replace the folder %q", d.path).
			WithHint("Write to a folder inside it.")
	}
	// Missing parents are made only when the draft is published.
	parent := filepath.Dir(d.target)
	if d.isMerged() {
		parent = d.target
	}
	_, err := d.sys.Stat(parent)
	for errors.Is(err, fs.ErrNotExist) && parent != filepath.Dir(parent) {
		parent = filepath.Dir(parent)
		_, err = d.sys.Stat(parent)
	}
	if err != nil {
		return err
	}
	if err := d.checkPlace(parent, isFolder); err != nil {
		return err
	}
	d.sweep(parent)
	return d.hide(parent, isFolder)
}

// hide makes the draft's hidden folder.
func (d *Draft) hide(parent string, isFolder bool) error {
	d.hidden = filepath.Join(parent, draftPrefix+rand.Text())
	if err := d.sys.MkdirAll(d.hidden, 0o700); err != nil {
		return err
	}
	if err := d.claim(); err != nil || !isFolder {
		return err
	}
	return d.sys.MkdirAll(d.at(""), 0o777)
}

// checkPlace refuses a target among files that are not SQL's to change. Parent is the nearest folder above it.
func (d *Draft) checkPlace(parent string, isFolder bool) error {
	if d.folder.inDatabase(parent) || d.folder.inDatabase(d.target) {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for file %q", d.path).
			WithDetail("It is inside the --db folder.")
	}
	dir := d.folder.absolute(parent)
	if d.Mode == ForDelta && parent == d.target && Delta.marks(dir) {
		return d.folder.checkLinks(parent)
	}
	if lake := (lakeFinder{}).around(dir); lake != nil && (isFolder || !isText(d.target)) {
		return amongLake(lake)
	}
	return d.folder.checkLinks(parent)
}

func amongLake(lake *Lake) error {
	err := sqlerr.Unsupported("writing among the files of a table in the format %s", lake.Name)
	if lake == Delta {
		return err.WithHint("To add to the table, give its folder, FORMAT delta and APPEND.")
	}
	return err
}

// inDatabase reports whether a located path exists and is the folder of created tables, or lies in it.
func (f *Folder) inDatabase(path string) bool {
	database, err := os.Stat(f.config.Database)
	if err != nil {
		return false
	}
	path, err = filepath.EvalSymlinks(f.absolute(path))
	// A --db folder that holds the folder of files does not close it.
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, database) {
			return true
		} else if dir, err := os.Stat(f.config.Dir); err == nil && os.SameFile(info, dir) {
			break
		}
	}
	return false
}

// inspect returns what is at the target, or nil, and fails if it may not be replaced.
func (d *Draft) inspect() (fs.FileInfo, error) {
	// This follows links, so one that leads outside is refused as such.
	if _, err := d.sys.Stat(d.target); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	old, err := d.sys.Lstat(d.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case old.Mode()&fs.ModeSymlink != 0 && d.isMerged():
		return old, nil
	case old.Mode()&fs.ModeSymlink != 0:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "%q is a symbolic link", d.path).
			WithHint("Write to what it points at, or to STDOUT.")
	}
	return old, d.check(old)
}

func (d *Draft) at(name string) string { return filepath.Join(d.hidden, draftOutput, name) }

func (d *Draft) failure(err error) error { return d.folder.failure("write", d.path, err) }

// Append opens a file of the draft, adds to its end and closes it, so that any number can be under
// way. The name is a path inside a folder, and empty for a draft that is one file.
func (d *Draft) Append(name string, data []byte) error {
	const flags = os.O_WRONLY | os.O_CREATE | os.O_APPEND
	file, err := d.sys.OpenFile(d.at(name), flags, 0o666)
	if errors.Is(err, fs.ErrNotExist) && d.sys.MkdirAll(filepath.Dir(d.at(name)), 0o777) == nil {
		file, err = d.sys.OpenFile(d.at(name), flags, 0o666)
	}
	if err != nil {
		return d.failure(err)
	}
	_, err = file.Write(data)
	return d.failure(cmp.Or(err, file.Close()))
}

// Sync makes a file or a folder of the draft outlast a crash of the machine.
func (d *Draft) Sync(name string) error {
	if objstore.IsURL(d.path) {
		return nil
	}
	return d.failure(objstore.Sync(d.sys, d.at(name)))
}

// Read opens a file of the draft, which the caller must close.
func (d *Draft) Read(ctx context.Context, name string) (objstore.Reader, error) {
	object, err := d.folder.local.Head(ctx, d.at(name))
	if err != nil {
		return nil, d.failure(err)
	}
	return d.folder.local.Open(ctx, object)
}

// Publish moves the draft, which has been synced, to its path.
func (d *Draft) Publish(ctx context.Context) error {
	// Where locks do not reach other machines, one of them may have swept a part of the draft away.
	_, err := d.sys.Lstat(filepath.Join(d.hidden, d.scratchName))
	if err == nil && d.finish != nil {
		err = d.finish(ctx)
	} else if err == nil {
		err = d.publish()
	}
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return d.failure(err)
}

func (d *Draft) publish() error {
	old, err := d.inspect()
	switch {
	case err != nil:
		return err
	case old == nil:
		err = d.sys.MkdirAll(filepath.Dir(d.target), 0o777)
	default:
		err = d.sys.Chmod(d.at(""), old.Mode().Perm())
	}
	if err != nil {
		return err
	}
	if old != nil && old.IsDir() {
		err = d.swap("")
	} else {
		err = d.sys.Rename(d.at(""), d.target)
	}
	for dir := d.target; err == nil && dir != filepath.Dir(d.hidden); {
		dir = filepath.Dir(dir)
		err = objstore.Sync(d.sys, dir)
	}
	return err
}

// Close removes whatever was not published, and whatever was replaced.
func (d *Draft) Close() {
	if d.scratch != nil {
		d.scratch.Close()
	}
	if d.hidden != "" {
		_ = d.sys.RemoveAll(d.hidden) // What is left is hidden, and harms no table.
	}
	d.sys.Close()
}
