// Package listing finds the files that SQL names, makes tables of them,
// and puts new files in place. It is an engine part, not supported API.
//
// Every path from SQL is used through a [Folder], which is where confinement is enforced.
// A listing pins the version of each file, and a read gives that version's bytes or fails with 40001.
// Whatever is remembered between statements is found by its version or its content, so no answer can be stale.
package listing

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/lake/iceberg"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

var (
	errOutside = errors.New("outside the folder")
	errHidden  = errors.New("hidden")
)

// Config says which files SQL may use.
type Config struct {
	// Dir is where relative paths start, and its files are tables. It may be empty, or a URL in S3.
	Dir string
	// Confined allows only the files in Dir that are not hidden, and so none without it.
	Confined bool
	// Allowed are further folders and URLs under which files may be used.
	Allowed []string
	// Catalogs are Iceberg's, each as NAME=URL. CatalogToken or CatalogCredential, if set, logs in to them.
	Catalogs                        []string
	CatalogToken, CatalogCredential string
	// Memory is where fetched bytes are cached.
	Memory *memory.Account
	// Database, if not empty, is a folder in which nothing may be written.
	Database string
}

// Folder is SQL's access to files. It is safe for concurrent use.
type Folder struct {
	config Config
	local  objstore.Local
	// escapes is the error, which package os does not export, for a link that leaves a Root.
	escapes error
	// base is the URL that stands in the place of config.Dir, or is empty.
	base string
	// others are the allowed folders of this machine.
	others []*Folder
	*shared
	// statement is nil unless the folder is one's; see [Folder.For].
	statement *Statement
}

// shared is what outlasts statements.
type shared struct {
	remote    *remote.Store
	catalogs  map[string]*iceberg.Catalog
	snapshots delta.Cache
	manifests iceberg.Cache
}

// Open checks that the configured folders can be read. The caller must close the result.
func Open(config Config) (*Folder, error) {
	base, urls := "", []string(nil)
	if config.Dir = lake.WithoutFileScheme(config.Dir); objstore.IsURL(config.Dir) {
		base, urls, config.Dir = strings.TrimSuffix(config.Dir, "/"), []string{config.Dir}, ""
	}
	f, err := openLocal(config)
	for i := 0; i < len(config.Allowed) && err == nil; i++ {
		if place := lake.WithoutFileScheme(config.Allowed[i]); objstore.IsURL(place) {
			urls = append(urls, place)
		} else if config.Confined {
			f.others = append(f.others, nil)
			f.others[len(f.others)-1], err = openLocal(Config{Dir: place, Confined: true, Database: config.Database})
		}
	}
	if err != nil {
		return nil, err
	}
	f.base, f.shared = base, &shared{}
	f.remote, err = remote.New(remote.Config{Confined: config.Confined, Allowed: urls, Memory: config.Memory})
	if err == nil && remote.IsWeb(base) {
		err = sqlerr.Unsupported("a folder of files over HTTP")
	}
	if err != nil {
		return nil, err
	}
	return f, f.attach(config)
}

// Close gives up what has been fetched.
func (f *Folder) Close() { f.remote.Close() }

// holder returns the folder through which a local path is used.
func (f *Folder) holder(path string) *Folder {
	has := func(other *Folder) bool {
		inside, err := filepath.Rel(other.config.Dir, path)
		return other.config.Dir != "" && err == nil && filepath.IsLocal(inside)
	}
	at := slices.IndexFunc(f.others, has)
	if at < 0 || has(f) {
		return f
	}
	other := *f.others[at]
	other.shared, other.statement = f.shared, f.statement
	return &other
}

func openLocal(config Config) (*Folder, error) {
	f := &Folder{config: config, local: objstore.Local{Confined: config.Confined}, escapes: errOutside}
	if config.Dir == "" {
		return f, nil
	}
	root, err := os.OpenRoot(config.Dir)
	if err != nil {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "could not open the folder of files: %w", err)
	}
	defer root.Close()
	_, err = root.Stat("..")
	f.escapes = errors.Unwrap(err)
	f.config.Dir, err = filepath.Abs(config.Dir)
	f.local.Dir = f.config.Dir
	return f, err
}

// locate cleans a path from SQL. Under confinement it is then relative, and does not
// climb out; only links can still lead outside, and the root refuses those.
func (f *Folder) locate(path string) (string, error) {
	switch {
	case f.config.Confined && f.config.Dir == "":
		return "", sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for file %q", path).
			WithHint("Start the server with --files to give clients a folder.")
	case path == "":
		return "", sqlerr.New(sqlerr.UndefinedFile, "the path of a file cannot be empty")
	}
	located := filepath.Clean(path)
	if inside, err := filepath.Rel(f.config.Dir, located); f.config.Dir != "" && err == nil &&
		filepath.IsLocal(inside) {
		located = inside
	}
	if f.config.Confined && !filepath.IsLocal(located) {
		return "", f.failure("open", path, errOutside)
	}
	return located, f.failure("open", path, f.checkVisible(located))
}

// checkVisible keeps a client from a relative path that has a hidden name in it.
func (f *Folder) checkVisible(path string) error {
	if f.config.Confined && slices.ContainsFunc(strings.Split(filepath.ToSlash(path), "/"), isHidden) {
		return errHidden
	}
	return nil
}

// checkLinks keeps a client from a located path that exists, and whose links lead to something hidden.
func (f *Folder) checkLinks(path string) error {
	if !f.config.Confined {
		return nil
	}
	root, err := filepath.EvalSymlinks(f.config.Dir)
	if err == nil {
		path, err = filepath.EvalSymlinks(filepath.Join(root, path))
	}
	if err == nil {
		path, err = filepath.Rel(root, path)
	}
	return cmp.Or(err, f.checkVisible(path))
}

// absolute returns where a located path is.
func (f *Folder) absolute(path string) string {
	path = f.local.Path(path)
	if absolute, err := filepath.Abs(path); err == nil {
		return absolute
	}
	return path
}

// failure gives an error of the file system, if there is one, its SQLSTATE.
func (f *Folder) failure(action, path string, err error) error {
	if _, known := errors.AsType[*sqlerr.Error](err); known || err == nil {
		return err
	}
	code := sqlerr.IOError
	switch {
	case errors.Is(err, errOutside), errors.Is(err, f.escapes):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for file %q", path).
			WithDetail("Only files inside the --files folder can be used.")
	case errors.Is(err, errHidden):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for file %q", path).
			WithDetail("A client cannot use hidden files and folders.")
	case errors.Is(err, fs.ErrNotExist):
		code = sqlerr.UndefinedFile
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		code = sqlerr.InsufficientPrivilege
	case errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.EISDIR):
		code = sqlerr.WrongObjectType
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		code = sqlerr.DiskFull
	}
	// The bare cause does not tell a client where the folder is.
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return sqlerr.New(code, "could not %s %q: %w", action, path, err)
}
