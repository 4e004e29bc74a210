package listing

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// place returns a path from SQL or from a table's metadata as a URL, or else as a path of this machine.
func (f *Folder) place(path string) string {
	if path = lake.WithoutFileScheme(path); f.base == "" || objstore.IsURL(path) || filepath.IsAbs(path) || path == "" {
		return path
	}
	if path = filepath.Clean(path); path == "." {
		return f.base
	}
	return objstore.Join(f.base, path)
}

// IsRemote reports whether a path leads to an object store or a web server.
func (f *Folder) IsRemote(path string) bool { return objstore.IsURL(f.place(path)) }

// checkURL keeps a client from a URL that is not allowed, or that names something hidden. It sends nothing.
func (f *Folder) checkURL(url string) error {
	_, inner, _ := strings.Cut(f.nameOf(url), "://")
	if err := f.remote.Check(url); err != nil || remote.IsWeb(url) {
		return err
	}
	return f.failure("open", url, f.checkVisible(cmp.Or(inner, f.nameOf(url))))
}

// nameOf returns what errors and Hive's rules take a URL for.
func (f *Folder) nameOf(url string) string {
	if inner, isInside := strings.CutPrefix(url, f.base+"/"); isInside && f.base != "" {
		return inner
	}
	return remote.Redact(url)
}

// Store returns the files as a lake table may use them: under the same confinement as SQL's own paths. A statement's
// folder gives the same listing each time.
func (f *Folder) Store() objstore.Store { return guarded{f} }

type guarded struct{ *Folder }

// through does work with the store that has a path, and the path as that store takes it.
func through[T any](
	f *Folder, action, path string, work func(objstore.Store, string) (T, error),
) (result T, err error) {
	if path = f.place(path); objstore.IsURL(path) {
		if err := f.checkURL(path); err != nil {
			return result, err
		}
		return work(f.remote, path)
	}
	f = f.holder(path)
	located, err := f.locate(path)
	if err == nil {
		err = f.checkNearestLinks(located)
	}
	if err == nil {
		result, err = work(f.local, located)
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return result, err
	}
	return result, f.failure(action, path, err)
}

// checkNearestLinks is checkLinks for a path that need not exist.
func (f *Folder) checkNearestLinks(path string) error {
	err := f.checkLinks(path)
	for objstore.IsMissing(err) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
		err = f.checkLinks(path)
	}
	return err
}

// respelled returns a path in a folder as it starts with the caller's name for that.
func respelled(path, folder, asked string) string {
	if objstore.IsURL(path) || folder != "." {
		path = strings.TrimPrefix(path, objstore.Join(folder, ""))
	}
	return objstore.Join(asked, path)
}

func (g guarded) List(ctx context.Context, folder string, want objstore.Listing) (objstore.Entries, error) {
	return g.statement.list(folder, want, func() (objstore.Entries, error) {
		return through(g.Folder, "list", folder, func(store objstore.Store, at string) (objstore.Entries, error) {
			entries, err := store.List(ctx, at, want)
			for i, object := range entries.Objects {
				entries.Objects[i].Path = respelled(object.Path, at, folder)
			}
			for i, inner := range entries.Folders {
				entries.Folders[i] = respelled(inner, at, folder)
			}
			return entries, err
		})
	})
}

func (g guarded) Head(ctx context.Context, path string) (objstore.Object, error) {
	return through(g.Folder, "open", path, func(store objstore.Store, at string) (objstore.Object, error) {
		object, err := store.Head(ctx, at)
		object.Path = path
		return object, err
	})
}

func (g guarded) Open(ctx context.Context, object objstore.Object) (objstore.Reader, error) {
	return through(g.Folder, "open", object.Path, func(store objstore.Store, at string) (objstore.Reader, error) {
		object.Path = at
		return store.Open(ctx, object)
	})
}

func (g guarded) Get(ctx context.Context, path string) ([]byte, error) {
	return through(g.Folder, "read", path, func(store objstore.Store, at string) ([]byte, error) {
		return store.Get(ctx, at)
	})
}

func (g guarded) Put(ctx context.Context, path string, data objstore.Sized, mode objstore.PutMode) error {
	_, err := through(g.Folder, "write", path, func(store objstore.Store, at string) (struct{}, error) {
		return struct{}{}, store.Put(ctx, at, data, mode)
	})
	return err
}

func (g guarded) Delete(ctx context.Context, path string) error {
	_, err := through(g.Folder, "delete", path, func(store objstore.Store, at string) (struct{}, error) {
		return struct{}{}, store.Delete(ctx, at)
	})
	return err
}
