package listing

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// maxAttempts is how often files are listed, or opened, before a change under way fails the statement.
const maxAttempts = 4

// source is a regular file as it was when it was listed.
type source struct {
	objstore.Object
	// name is the path as errors and Hive's rules take it.
	name string
	// format is what the name or the first bytes tell, if anything.
	format *format.Format
	// isNamed says that SQL named the file itself, and not a folder or a pattern.
	isNamed bool
}

// find returns the files of each path in turn, those of a folder or a pattern sorted by name.
func (f *Folder) find(ctx context.Context, paths []string, wanted *format.Format) ([]source, error) {
	paths = slices.Clone(paths)
	for i, path := range paths {
		paths[i] = f.place(path)
	}
	if slices.ContainsFunc(paths, objstore.IsURL) || slices.ContainsFunc(paths, f.isStdin) || len(f.others) > 0 {
		return f.findEach(ctx, paths, wanted)
	}
	return f.findLocal(ctx, paths, wanted)
}

// findEach is find for paths that may lie in different places.
func (f *Folder) findEach(ctx context.Context, paths []string, wanted *format.Format) ([]source, error) {
	for _, path := range paths {
		if err := f.checkURL(path); objstore.IsURL(path) && err != nil {
			return nil, err
		}
	}
	found := make([][]source, len(paths))
	for i, path := range paths {
		var err error
		if f.isStdin(path) {
			found[i], err = f.findStdin(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	err := objstore.Each(ctx, len(paths), true, func(ctx context.Context, i int) (err error) {
		if found[i] != nil {
			return nil
		}
		if objstore.IsURL(paths[i]) {
			found[i], err = f.findRemote(ctx, paths[i], wanted)
			return err
		}
		holder := f.holder(paths[i])
		found[i], err = holder.findLocal(ctx, paths[i:i+1], wanted)
		for at := 0; at < len(found[i]) && holder != f; at++ {
			found[i][at].Path = holder.absolute(found[i][at].Path)
		}
		return err
	})
	return slices.Concat(found...), err
}

// findLocal is find on this machine.
//
// A walk takes time, and a folder may be replaced meanwhile. So a listing counts only if no folder
// changed during it, or if it still has every file of the listing before: then files were only added.
func (f *Folder) findLocal(ctx context.Context, paths []string, wanted *format.Format) ([]source, error) {
	var earlier []source
	for attempt := 1; ; attempt++ {
		s := &finder{Folder: f, ctx: ctx, format: wanted, folders: map[string]objstore.Version{}, lakes: lakeFinder{}}
		isSteady, err := s.run(paths)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && (isSteady || len(earlier) > 0 && includes(s.found, earlier)):
			return s.found, nil
		case isSteady || attempt == maxAttempts:
			return nil, cmp.Or(err, objstore.Changed("the files of "+strconv.Quote(paths[0])))
		}
		earlier = s.found
	}
}

// isSteady reports whether every folder that was listed is still as it was before that.
func (s *finder) isSteady() bool {
	for dir, before := range s.folders {
		if info, err := s.sys.Stat(dir); err != nil || objstore.VersionOf(info) != before || s.ctx.Err() != nil {
			return false
		}
	}
	return true
}

func includes(all, some []source) bool {
	has := make(map[source]bool, len(all))
	for _, s := range all {
		has[s] = true
	}
	for _, s := range some {
		if !has[s] {
			return false
		}
	}
	return true
}
