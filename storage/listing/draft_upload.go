package listing

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// tidyTimeout bounds the removing of files after a failure or a cancel.
const tidyTimeout = time.Minute

// upload is a draft for a URL. It is written in TMPDIR, so that nothing shows until all the rows are there.
type upload struct {
	*Draft
	store objstore.Store
	// old are the files that the folder had.
	old []objstore.Object
	// mode says whether a file may be replaced.
	mode objstore.PutMode
}

// newUpload starts a folder or, if placing is nil, a file.
func (f *Folder) newUpload(ctx context.Context, url string, placing *Placing) (*Draft, error) {
	if err := f.checkURL(url); err != nil {
		return nil, err
	}
	if remote.IsWeb(url) {
		return nil, sqlerr.Unsupported("writing over HTTP")
	}
	u := &upload{Draft: &Draft{path: strings.TrimSuffix(url, "/"), Placing: *cmp.Or(placing, new(Placing))},
		store: f.For(nil).Store()}
	lake := f.remoteLakeAround(ctx, u.path)
	if lake != nil && (placing != nil || !isText(url)) && (u.Mode != ForDelta || f.remoteLake(ctx, u.path) != Delta) {
		return nil, amongLake(lake)
	}
	u.mode = objstore.IfAbsent
	if placing == nil && (!f.config.Confined || builtin.OfPath(url) != nil) || u.Mode != Create {
		u.mode = objstore.Replace
	}
	if placing != nil && u.Mode < Append {
		if err := u.inspectFolder(ctx); err != nil {
			return nil, err
		}
	}
	u.folder, u.sys, u.finish = &Folder{escapes: errOutside}, objstore.Anywhere, u.send
	u.sweep(os.TempDir())
	err := u.hide(os.TempDir(), placing != nil)
	if err != nil {
		u.Close()
	}
	return u.Draft, u.failure(err)
}

func (u *upload) inspectFolder(ctx context.Context) error {
	entries, err := u.store.List(ctx, u.path, objstore.Listing{IsBrief: u.Mode == Create})
	if u.old = entries.Objects; len(u.old) > 0 && u.Mode == Create {
		return notEmpty(u.path)
	}
	if u.Mode == Overwrite {
		return cmp.Or(err, u.checkRemovable())
	}
	return err
}

func (u *upload) checkRemovable() error {
	for _, object := range u.old {
		names := strings.Split(object.Path[len(u.path)+1:], "/")
		last := len(names) - 1
		if !isOfPartitions(names[last], last == 0) ||
			slices.ContainsFunc(names[:last], func(name string) bool {
				return !strings.Contains(name, "=") || isHidden(name)
			}) {
			return notOfPartitions(u.path, object.Path)
		}
	}
	return nil
}

// send puts the files in place, and then removes those that they replace. If one cannot be put, none stays.
func (u *upload) send(ctx context.Context) error {
	if info, err := os.Stat(u.at("")); err == nil && !info.IsDir() {
		return u.put(ctx, "", u.path)
	}
	names, err := u.files(ctx)
	if u.Mode == OverwritePartitions {
		u.old = slices.DeleteFunc(u.old, func(object objstore.Object) bool {
			folder := path.Dir(object.Path[len(u.path)+1:]) + "/"
			at, _ := slices.BinarySearch(names, folder)
			return at == len(names) || !strings.HasPrefix(names[at], folder)
		})
		err = cmp.Or(err, u.checkRemovable())
	}
	if err != nil {
		return err
	}
	sent := make([]string, len(names))
	err = objstore.Each(ctx, len(names), true, func(ctx context.Context, i int) error {
		url := objstore.Join(u.path, names[i])
		err := u.put(ctx, names[i], url)
		if !errors.Is(err, fs.ErrExist) { // One that seems to have failed may be there all the same.
			sent[i] = url
		}
		return err
	})
	if err != nil {
		// The first error says more.
		_ = Remove(ctx, u.store, slices.DeleteFunc(sent, func(url string) bool { return url == "" }))
		return err
	}
	var replaced []string
	for _, object := range u.old {
		if !isHidden(path.Base(object.Path)) {
			replaced = append(replaced, object.Path)
		}
	}
	if err := Remove(ctx, u.store, replaced); err != nil {
		return sqlerr.From(err).WithDetail("The new files are in place, beside some of the old ones.")
	}
	return nil
}

func (u *upload) put(ctx context.Context, name, url string) error {
	file, err := u.Read(ctx, name)
	if err != nil {
		return err
	}
	defer file.Close()
	return u.store.Put(ctx, url, file, u.mode)
}

// Remove removes as many files as it can, even after a cancel.
func Remove(ctx context.Context, store objstore.Store, paths []string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTimeout)
	defer cancel()
	errs := make([]error, len(paths))
	return cmp.Or(objstore.Each(ctx, len(paths), true, func(ctx context.Context, i int) error {
		errs[i] = store.Delete(ctx, paths[i])
		return nil
	}), cmp.Or(errs...))
}
