package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

const wildcards = "*?["

// source is a regular file that was found.
type source struct {
	path string
	info fs.FileInfo
}

// finder lists the files that one path or pattern stands for.
type finder struct {
	*Folder
	ctx context.Context
	sys system
	// format, if known, is the only one taken from folders.
	format Format
	found  []source
}

// find returns the files of each path in turn, those of a folder or a pattern sorted by name.
func (f *Folder) find(ctx context.Context, paths []string, format Format) ([]source, error) {
	var all []source
	for _, path := range paths {
		found, err := f.findOne(ctx, path, format)
		if err != nil {
			return nil, err
		}
		if len(found) == 0 {
			return nil, sqlerr.New(sqlerr.UndefinedFile, "no %s files found for %q", cmp.Or(format, "data"), path)
		}
		slices.SortFunc(found, func(a, b source) int { return strings.Compare(a.path, b.path) })
		all = append(all, slices.CompactFunc(found, func(a, b source) bool { return a.path == b.path })...)
	}
	return all, nil
}

func (f *Folder) findOne(ctx context.Context, path string, format Format) ([]source, error) {
	if strings.Contains(path, "://") {
		return nil, sqlerr.Unsupported("reading from a URL")
	}
	located, err := f.locate(path)
	if err != nil {
		return nil, err
	}
	sys, err := f.enter()
	if err != nil {
		return nil, f.failure("open", path, err)
	}
	defer sys.Close()
	s := &finder{Folder: f, ctx: ctx, sys: sys, format: format}
	// A name that exists is not taken for a pattern.
	switch info, err := sys.Stat(located); {
	case err == nil:
		err = s.take(located, info)
		return s.found, err
	case !isMissing(err) || !strings.ContainsAny(located, wildcards):
		return nil, f.failure("open", path, err)
	}
	start, _ := filepath.Split(located[:strings.IndexAny(located, wildcards)])
	pattern := located[len(start):]
	segments := slices.CompactFunc(strings.Split(filepath.ToSlash(pattern), "/"), func(a, b string) bool { return a == "**" && b == "**" })
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(segment, "[!", "[^")
		if _, err := filepath.Match(segments[i], ""); err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid pattern %q", path)
		}
	}
	err = s.match(filepath.Clean(start), segments)
	return s.found, err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// take adds a file, or the data files at any depth in a folder.
func (s *finder) take(path string, info fs.FileInfo) error {
	switch {
	case info.Mode().IsRegular():
		s.found = append(s.found, source{path, info})
		return nil
	case !info.IsDir():
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a regular file", path)
	}
	return s.eachFolder(path, info, nil, func(dir string, entry fs.DirEntry) error {
		format := FormatOf(entry.Name())
		if isHidden(entry.Name()) || format == "" || s.format != "" && format != s.format {
			return nil
		}
		path := filepath.Join(dir, entry.Name())
		info, err := s.sys.Stat(path)
		if err != nil || info.IsDir() {
			return s.failure("open", path, err)
		}
		return s.take(path, info)
	})
}

// match takes whatever lies under path and fits the segments of a pattern.
func (s *finder) match(path string, segments []string) error {
	info, err := s.sys.Stat(path)
	switch {
	case isMissing(err):
		return nil
	case err != nil:
		return s.failure("open", path, err)
	case len(segments) == 0, len(segments) == 1 && segments[0] == "**" && info.IsDir():
		return s.take(path, info)
	case !info.IsDir():
		return nil
	}
	anyDepth := segments[0] == "**"
	if anyDepth {
		segments = segments[1:]
	}
	visit := func(dir string, entry fs.DirEntry) error {
		// A hidden name is matched only by a segment that looks hidden itself.
		if fits, _ := filepath.Match(segments[0], entry.Name()); !fits || isHidden(entry.Name()) && !isHidden(segments[0]) {
			return nil
		}
		return s.match(filepath.Join(dir, entry.Name()), segments[1:])
	}
	if anyDepth {
		return s.eachFolder(path, info, nil, visit)
	}
	return s.eachEntry(path, visit)
}

// eachFolder visits the entries of a folder, and of all that are in it and not hidden.
// Above are the folders that it lies in, by which a cycle of links is noticed.
func (s *finder) eachFolder(dir string, info fs.FileInfo, above []fs.FileInfo, visit func(dir string, entry fs.DirEntry) error) error {
	if slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		return nil
	}
	above = append(above, info)
	return s.eachEntry(dir, func(dir string, entry fs.DirEntry) error {
		if err := visit(dir, entry); err != nil || isHidden(entry.Name()) || entry.Type().IsRegular() {
			return err
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := s.sys.Stat(path); {
		case err == nil && info.IsDir():
			return s.eachFolder(path, info, above, visit)
		case !isMissing(err):
			return s.failure("open", path, err)
		}
		return nil
	})
}

func (s *finder) eachEntry(dir string, visit func(dir string, entry fs.DirEntry) error) error {
	entries, err := list(s.sys, dir)
	if err != nil {
		return s.failure("open", dir, err)
	}
	for _, entry := range entries {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		if err := visit(dir, entry); err != nil {
			return err
		}
	}
	return nil
}

func list(sys system, dir string) ([]fs.DirEntry, error) {
	file, err := sys.OpenFile(dir, os.O_RDONLY, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.ReadDir(-1)
}
