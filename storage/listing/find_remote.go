package listing

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// findRemote is find for one URL. S3 has no folders, so a folder or a pattern is one listing of the keys under it.
func (f *Folder) findRemote(ctx context.Context, url string, wanted *format.Format) ([]source, error) {
	name, isPattern := f.nameOf(url), strings.ContainsAny(url, wildcards) && !remote.IsWeb(url)
	looksNamed := !isPattern && builtin.OfPath(name) != nil
	if looksNamed || remote.IsWeb(url) {
		if named, err := f.named(ctx, url); !errors.Is(err, fs.ErrNotExist) || remote.IsWeb(url) {
			return named, err
		}
	}
	folder, segments, err := cutPattern(url)
	if err != nil {
		return nil, err
	}
	f.startLakeListings(ctx, folder)
	entries, err := f.listAll(ctx, folder)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(entries.Objects, func(o objstore.Object) bool { return o.Path == url }); at >= 0 {
		return f.named(ctx, url) // A name that exists is not taken for a pattern.
	}
	files, err := f.choose(ctx, folder, entries.Objects, segments, wanted)
	if lake := f.lakeAmong(ctx, folder, entries.Objects, files); lake != nil {
		return nil, lake.Refusal(name)
	}
	if len(files) > 0 || err != nil {
		return files, err
	}
	if !looksNamed && !isPattern {
		if named, err := f.named(ctx, url); !errors.Is(err, fs.ErrNotExist) {
			return named, err
		}
	}
	return nil, noFiles(wanted, name)
}

// listAll begins with the brief listing, which may be under way.
func (f *Folder) listAll(ctx context.Context, folder string) (objstore.Entries, error) {
	if first, err := f.Store().List(ctx, folder, objstore.Listing{IsBrief: true}); err != nil || !first.IsCut {
		return first, err
	}
	return f.Store().List(ctx, folder, objstore.Listing{})
}

// cutPattern returns the folder before the first wildcard, and the segments from there on.
func cutPattern(url string) (folder string, segments []string, err error) {
	at := strings.IndexAny(url, wildcards)
	if at < 0 {
		return strings.TrimSuffix(url, "/"), nil, nil
	}
	at = strings.LastIndexByte(url[:at], '/')
	segments, err = segmentsOf(strings.TrimSuffix(url[at+1:], "/"), url)
	return url[:at], segments, err
}

func (f *Folder) named(ctx context.Context, url string) (_ []source, err error) {
	file := source{name: f.nameOf(url), isNamed: true}
	if file.Object, err = f.headOf(ctx, url); err != nil {
		return nil, err
	}
	if file.format = builtin.OfPath(file.name); file.format == nil {
		file.format, err = f.sniff(ctx, file)
	}
	return []source{file}, err
}

// headOf takes a table's file from the listing that has shown its name.
func (f *Folder) headOf(ctx context.Context, url string) (objstore.Object, error) {
	if s := f.statement; s != nil && f.base != "" && s.hasEntries() {
		top, _ := f.Store().List(ctx, f.base, objstore.Listing{IsShallow: true}) // Head tells why it fails.
		if at := slices.IndexFunc(top.Objects, func(o objstore.Object) bool { return o.Path == url }); at >= 0 {
			return top.Objects[at], nil
		}
	}
	return f.Store().Head(ctx, url)
}

func (s *Statement) hasEntries() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.entries != nil
}

// choose returns the files that a pattern's segments name outright, and the data files in the folders that they name.
func (f *Folder) choose(
	ctx context.Context, folder string, objects []objstore.Object, segments []string, wanted *format.Format,
) (files []source, err error) {
	var areOutright []bool
	var nameless []int
	for _, object := range objects {
		rest, matches := match(segments, strings.Split(object.Path[len(folder)+1:], "/"))
		file := source{Object: object, name: f.nameOf(object.Path), format: builtin.OfPath(object.Path)}
		if !matches || slices.ContainsFunc(rest, isSkipped) || f.checkURL(object.Path) != nil ||
			len(rest) > 0 && file.format != nil && wanted != nil && file.format != wanted {
			continue
		}
		if file.format == nil {
			nameless = append(nameless, len(files))
		}
		files, areOutright = append(files, file), append(areOutright, len(rest) == 0)
	}
	err = objstore.Each(ctx, len(nameless), true, func(ctx context.Context, i int) (err error) {
		files[nameless[i]].format, err = f.sniff(ctx, files[nameless[i]])
		return err
	})
	var taken []source
	for i, file := range files {
		if isData, unfit := file.suits(wanted); areOutright[i] || isData {
			taken = append(taken, file)
		} else {
			err = cmp.Or(err, unfit)
		}
	}
	return inOrder(taken), err
}

// match reports whether a path, or a folder that it lies in, fits some segments, and returns the names below that.
func match(segments, names []string) (rest []string, matches bool) {
	switch {
	case len(segments) == 0:
		return names, true
	case len(names) == 0:
		return nil, false
	case segments[0] != "**":
		if !fits(segments[0], names[0]) {
			return nil, false
		}
		return match(segments[1:], names[1:])
	}
	for skipped := range names {
		if rest, matches = match(segments[1:], names[skipped:]); matches || isSkipped(names[skipped]) {
			break
		}
	}
	return rest, matches
}

// maxWarmedFiles bounds how many files' first bytes are fetched before a format asks for them one by one.
const maxWarmedFiles = 1024

// warm brings the start of remote files into the store's cache. The format reports any error.
func (f *Folder) warm(ctx context.Context, files []format.File) {
	_ = objstore.Each(ctx, min(len(files), maxWarmedFiles), true, func(ctx context.Context, i int) error {
		file, err := files[i].Open(ctx)
		if err == nil {
			_, _ = file.ReadAt(make([]byte, 1), 0)
			file.Close()
		}
		return err
	})
}
