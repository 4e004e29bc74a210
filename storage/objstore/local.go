package objstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Local is the machine's file system. The zero value reaches all of it.
type Local struct {
	// Dir is where relative paths start.
	Dir string
	// Confined keeps every path, and every link, inside Dir.
	Confined bool
}

// Enter opens the file system, for work that needs folders and links. The root is opened afresh, so that
// a folder that has been replaced is seen as it is now.
func (l Local) Enter() (FS, error) {
	if l.Confined {
		return os.OpenRoot(l.Dir)
	}
	return anywhere(l.Dir), nil
}

// Path returns where another program would find a file.
func (l Local) Path(path string) string { return anywhere(l.Dir).path(path) }

func within[T any](ctx context.Context, l Local, work func(FS) (T, error)) (result T, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	sys, err := l.Enter()
	if err != nil {
		return result, err
	}
	defer sys.Close()
	return work(sys)
}

// List implements Store. It does not follow links.
func (l Local) List(ctx context.Context, folder string) ([]Object, error) {
	objects, err := within(ctx, l, func(sys FS) ([]Object, error) { return appendFiles(ctx, nil, sys, folder) })
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Path, b.Path) })
	return objects, err
}

func appendFiles(ctx context.Context, objects []Object, sys FS, folder string) ([]Object, error) {
	entries, err := ReadDir(sys, folder)
	for i := 0; i < len(entries) && err == nil; i++ {
		var info fs.FileInfo
		path := filepath.Join(folder, entries[i].Name())
		if info, err = sys.Lstat(path); err == nil && info.IsDir() {
			objects, err = appendFiles(ctx, objects, sys, path)
		} else if err == nil && info.Mode().IsRegular() {
			objects = append(objects, Object{path, VersionOf(info)})
		}
		err = cmp.Or(err, ctx.Err())
	}
	return objects, err
}

// Head implements Store.
func (l Local) Head(ctx context.Context, path string) (Object, error) {
	info, err := within(ctx, l, func(sys FS) (fs.FileInfo, error) { return sys.Stat(path) })
	if err != nil {
		return Object{}, err
	}
	return Object{path, VersionOf(info)}, nil
}

// Open implements Store.
func (l Local) Open(ctx context.Context, object Object) (Reader, error) {
	file, err := within(ctx, l, func(sys FS) (*os.File, error) { return sys.OpenFile(object.Path, os.O_RDONLY, 0) })
	if IsMissing(err) {
		return nil, Changed("it")
	} else if err != nil {
		return nil, err
	}
	return &pinnedFile{file, object.Version}, nil
}

// Put implements Store. The file outlasts a crash of the machine.
func (l Local) Put(ctx context.Context, path string, data io.Reader, mode PutMode) error {
	_, err := within(ctx, l, func(sys FS) (struct{}, error) { return struct{}{}, put(sys, path, data, mode) })
	return err
}

func put(sys FS, path string, data io.Reader, mode PutMode) error {
	folder := filepath.Dir(path)
	if err := sys.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	aside := filepath.Join(folder, ".put-"+rand.Text())
	file, err := sys.OpenFile(aside, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	defer func() { _ = sys.Remove(aside) }() // After a rename it is gone already.
	_, err = io.Copy(file, data)
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	publish := sys.Rename
	if mode == IfAbsent {
		publish = sys.Link // Unlike a rename, a link never replaces a file.
	}
	if err := publish(aside, path); err != nil {
		return err
	}
	return Sync(sys, folder)
}

// Delete implements Store.
func (l Local) Delete(ctx context.Context, path string) error {
	_, err := within(ctx, l, func(sys FS) (struct{}, error) { return struct{}{}, sys.Remove(path) })
	return err
}
