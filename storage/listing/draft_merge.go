package listing

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/listing/hive"
	"github.com/stagecut/stagecut/storage/objstore"
)

// isMerged reports whether the draft's files join those of a folder.
func (d *Draft) isMerged() bool { return d.Mode >= OverwritePartitions }

// checkLayout refuses to add files that could not be read together with those that a folder has.
func (f *Folder) checkLayout(ctx context.Context, path string, placing Placing) error {
	if placing.Mode != Append && placing.Mode != OverwritePartitions {
		return nil
	}
	entries, err := f.Store().List(ctx, path, objstore.Listing{IsBrief: true})
	for _, object := range entries.Objects {
		inner := strings.TrimPrefix(object.Path, objstore.Join(path, ""))
		theirs := builtin.OfPath(inner)
		if theirs == nil || isDescription(inner) || slices.ContainsFunc(strings.Split(inner, "/"), isSkipped) {
			continue
		}
		if keys, _, _ := hive.Keys(inner); !slices.Equal(keys, placing.Keys) || theirs != placing.Format {
			return sqlerr.New(sqlerr.InvalidParameterValue,
				"cannot add %s files partitioned by (%s) to %q, which has %q",
				placing.Format.Name, strings.Join(placing.Keys, ", "), path, inner)
		}
	}
	return err
}

// files returns the paths of those in the draft.
func (d *Draft) files(ctx context.Context) (names []string, _ error) {
	entries, err := d.folder.local.List(ctx, d.at(""), objstore.Listing{})
	for _, object := range entries.Objects {
		names = append(names, strings.TrimPrefix(object.Path, d.at("")+"/"))
	}
	return names, err
}

// merge moves the draft's files, or its partitions, into their folder one by one. If one fails, it moves the others
// back.
func (d *Draft) merge(ctx context.Context) error {
	names, err := d.files(ctx)
	if d.Mode == ForDelta && err == nil { // From now on nobody takes the folder for plain files.
		err = d.sys.MkdirAll(filepath.Join(d.target, Delta.Log), 0o777)
	}
	for i := 0; i < len(names) && d.Mode == OverwritePartitions; i++ {
		names[i] = filepath.Dir(names[i])
		if unfit := d.checkOnlyPartitions(filepath.Join(d.target, names[i])); !objstore.IsMissing(unfit) {
			err = cmp.Or(err, unfit)
		}
	}
	var undo []func() error
	changed := map[string]bool{}
	for _, name := range slices.Compact(names) {
		if err == nil {
			undo = append(undo, nil)
			undo[len(undo)-1], err = d.move(name)
		}
		for dir := filepath.Join(d.target, name); dir != filepath.Dir(d.hidden) && dir != filepath.Dir(dir); {
			dir = filepath.Dir(dir)
			changed[dir] = true
		}
	}
	for dir := range changed {
		if err == nil {
			err = objstore.Sync(d.sys, dir)
		}
	}
	for i := 0; i < len(undo) && err != nil; i++ {
		if undo[i] != nil && undo[i]() != nil {
			d.hidden = "" // Old rows may be in it, so it must stay.
			break
		}
	}
	return err
}

func (d *Draft) move(name string) (undo func() error, err error) {
	from, to := d.at(name), filepath.Join(d.target, name)
	if err := cmp.Or(d.folder.checkNearestLinks(to), d.sys.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
		return nil, err
	}
	if _, err = d.sys.Lstat(to); err == nil && d.Mode == OverwritePartitions {
		err, undo = d.swap(name), func() error { return d.swap(name) }
	} else {
		err, undo = d.sys.Rename(from, to), func() error { return d.sys.Rename(to, from) }
	}
	if err != nil {
		return nil, err
	}
	return undo, nil
}

// exchange swaps a folder of the draft with its counterpart in one step, so that readers always find one of them.
func (d *Draft) exchange(name string) error {
	hidden, err := d.sys.OpenFile(filepath.Dir(d.at(name)), os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer hidden.Close()
	target := filepath.Join(d.target, name)
	parent, err := d.sys.OpenFile(filepath.Dir(target), os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer parent.Close()
	return exchange(hidden, filepath.Base(d.at(name)), parent, filepath.Base(target))
}

// swap is exchange, by renames where the file system cannot.
func (d *Draft) swap(name string) error {
	if d.exchange(name) == nil {
		return nil
	}
	target, replaced := filepath.Join(d.target, name), filepath.Join(d.hidden, draftReplaced)
	if err := d.sys.Rename(target, replaced); err != nil {
		return err
	}
	err := d.sys.Rename(d.at(name), target)
	if err != nil && d.sys.Rename(replaced, target) != nil {
		d.hidden = "" // The old rows are in it, so it must stay.
		return sqlerr.New(sqlerr.IOError, "could not replace %q, whose files are now in %q", d.path, replaced)
	}
	if err == nil {
		_ = d.sys.Rename(replaced, d.at(name)) // Only undoing the swap needs it there.
	}
	return err
}
