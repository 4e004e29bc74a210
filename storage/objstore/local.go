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
	"syscall"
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

// List implements Store. It follows no link to a folder.
func (l Local) List(ctx context.Context, folder string, want Listing) (Entries, error) {
	w := walk{ctx: ctx, want: want}
	_, err := within(ctx, l, func(sys FS) (struct{}, error) { return struct{}{}, w.add(sys, folder, "") })
	slices.SortFunc(w.Objects, func(a, b Object) int { return strings.Compare(a.Path, b.Path) })
	slices.Sort(w.Folders)
	return w.Entries, err
}

type walk struct {
	ctx  context.Context
	want Listing
	Entries
}

func (w *walk) add(sys FS, root, inner string) error {
	entries, err := ReadDir(sys, filepath.Join(root, inner))
	for i := 0; i < len(entries) && err == nil; i++ {
		name := filepath.Join(inner, entries[i].Name())
		switch path := filepath.Join(root, name); {
		case w.want.IsBrief && !w.want.IsShallow && len(w.Objects) >= BriefEntries:
			w.IsCut = true
			return nil
		case entries[i].IsDir() && w.want.IsShallow:
			w.Folders = append(w.Folders, path)
		case entries[i].IsDir():
			err = w.add(sys, root, name)
		case name > w.want.After:
			err = w.addFile(sys, path)
		}
		err = cmp.Or(err, w.ctx.Err())
	}
	if IsMissing(err) {
		return nil
	}
	return err
}

func (w *walk) addFile(sys FS, path string) error {
	info, err := sys.Stat(path)
	if err == nil && info.Mode().IsRegular() {
		w.Objects = append(w.Objects, Object{path, VersionOf(info)})
	} else if !IsMissing(err) {
		return err
	}
	return nil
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
func (l Local) Open(ctx context.Context, object Object) (_ Reader, err error) {
	if object.Lineage != "" {
		if object, err = l.Head(ctx, object.Path); err != nil {
			return nil, err
		}
	}
	file, err := within(ctx, l, func(sys FS) (*os.File, error) { return sys.OpenFile(object.Path, os.O_RDONLY, 0) })
	if IsMissing(err) {
		return nil, Changed("it")
	} else if err != nil {
		return nil, err
	}
	return &pinnedFile{file, object.Version}, nil
}

// Get implements Store.
func (l Local) Get(ctx context.Context, path string) ([]byte, error) {
	return within(ctx, l, func(sys FS) ([]byte, error) {
		switch info, err := sys.Stat(path); {
		case err != nil:
			return nil, err
		case !info.Mode().IsRegular():
			return nil, syscall.EISDIR
		case info.Size() > MaxWholeBytes:
			return nil, ErrTooLarge
		}
		file, err := sys.OpenFile(path, os.O_RDONLY, 0)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		return io.ReadAll(file)
	})
}

// Put implements Store. The file outlasts a crash of the machine.
func (l Local) Put(ctx context.Context, path string, data Sized, mode PutMode) error {
	_, err := within(ctx, l, func(sys FS) (struct{}, error) { return struct{}{}, put(sys, path, data, mode) })
	return err
}

func put(sys FS, path string, data Sized, mode PutMode) error {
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
	_, err = io.Copy(file, io.NewSectionReader(data, 0, data.Size()))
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
