package listing

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/objstore"
)

const wildcards = "*?["

var anyData = &format.Format{Name: "data"}

// finder is one walk over the files that some paths or patterns stand for.
type finder struct {
	*Folder
	ctx context.Context
	sys objstore.FS
	// format, if known, is the only one taken from folders.
	format *format.Format
	found  []source
	// folders has the version of each folder from before it was listed.
	folders map[string]objstore.Version
	lakes   lakeFinder
}

// run finds the files, and reports whether the folders stayed as they were meanwhile.
func (s *finder) run(paths []string) (isSteady bool, err error) {
	located := make([]string, len(paths))
	for i, path := range paths {
		if located[i], err = s.locate(path); err != nil {
			return true, err
		}
	}
	if s.sys, err = s.local.Enter(); err != nil {
		return true, s.failure("open", paths[0], err)
	}
	defer s.sys.Close()
	for i := 0; i < len(paths) && err == nil; i++ {
		err = cmp.Or(s.ctx.Err(), s.add(paths[i], located[i]))
	}
	return s.isSteady(), err
}

// add appends the files of one path, sorted by name.
func (s *finder) add(path, located string) error {
	before := len(s.found)
	if err := s.expand(path, located); err != nil || s.format == anyFile {
		return err
	}
	added := inOrder(s.found[before:])
	if s.found = s.found[:before+len(added)]; len(added) == 0 {
		if lake := s.lakes.around(s.absolute(located)); lake != nil {
			return lake.Refusal(path)
		}
		return noFiles(s.format, path)
	}
	for _, file := range added {
		if !file.mayBeOfLake() {
			continue
		}
		if lake := s.lakes.around(s.absolute(filepath.Dir(file.Path))); lake != nil {
			return lake.Refusal(path)
		}
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func inOrder(files []source) []source {
	files = withoutDescriptions(files)
	slices.SortFunc(files, func(a, b source) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(files, func(a, b source) bool { return a.Path == b.Path })
}

func noFiles(wanted *format.Format, path string) error {
	return sqlerr.New(sqlerr.UndefinedFile, "no %s files found for %q", cmp.Or(wanted, anyData).Name, path)
}

// mayBeOfLake goes by this: no lake table keeps its rows as text, but its log is JSON.
func (s source) mayBeOfLake() bool {
	return !s.isNamed && (s.format == nil || !s.format.IsText || isDescription(s.Path))
}

// isDescription reports whether a file is such as schema.json, which tells of the data that lies beside it.
func isDescription(path string) bool {
	return format.Extension(path) == ".json" && !strings.HasPrefix(filepath.Base(path), "part-")
}

func withoutDescriptions(files []source) []source {
	if slices.ContainsFunc(files, func(f source) bool { return f.format != builtin.Named("json") }) {
		return slices.DeleteFunc(files, func(f source) bool { return isDescription(f.Path) })
	}
	return files
}

func (s *finder) expand(path, located string) error {
	// A name that exists is not taken for a pattern.
	switch info, err := s.stat(located, true); {
	case err == nil:
		if err = s.take(located, info); err == nil && info.Mode().IsRegular() {
			s.found[len(s.found)-1].isNamed = true
		}
		return err
	case !objstore.IsMissing(err) || !strings.ContainsAny(located, wildcards):
		return s.failure("open", path, err)
	}
	start, _ := filepath.Split(located[:strings.IndexAny(located, wildcards)])
	segments, err := segmentsOf(located[len(start):], path)
	if err != nil {
		return err
	}
	return s.match(filepath.Clean(start), true, segments)
}

// segmentsOf cuts the pattern of a path at its slashes.
func segmentsOf(pattern, path string) ([]string, error) {
	segments := strings.Split(filepath.ToSlash(pattern), "/")
	segments = slices.CompactFunc(segments, func(a, b string) bool { return a == "**" && b == "**" })
	for i, segment := range segments {
		segments[i] = strings.ReplaceAll(segment, "[!", "[^")
		if _, err := filepath.Match(segments[i], ""); err != nil {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid pattern %q", path)
		}
	}
	return segments, nil
}

// fits reports whether a name matches a segment. One that listings skip matches only a segment that begins as it does.
func fits(segment, name string) bool {
	matches, _ := filepath.Match(segment, name)
	return matches && (!isSkipped(name) || isSkipped(segment))
}

// stat follows links, but for a client not to a hidden file.
func (s *finder) stat(path string, mayHaveLink bool) (fs.FileInfo, error) {
	info, err := s.sys.Stat(path)
	if err == nil && mayHaveLink {
		err = s.checkLinks(path)
	}
	return info, err
}

func isLink(entry fs.DirEntry) bool { return entry.Type()&fs.ModeSymlink != 0 }

// take adds a file, or the data files at any depth in a folder.
func (s *finder) take(path string, info fs.FileInfo) error {
	if s.format == anyFile {
		if info.Mode().IsRegular() {
			s.found = append(s.found, source{Object: objstore.Object{Path: path}, name: path})
		}
		return nil
	}
	if info.IsDir() {
		return s.eachFolder(path, info, nil, s.takeIfData)
	}
	file, err := s.describe(path, info)
	s.found = append(s.found, file)
	return err
}

func (s *finder) describe(path string, info fs.FileInfo) (file source, err error) {
	if !info.Mode().IsRegular() {
		return file, sqlerr.New(sqlerr.WrongObjectType, "%q is not a regular file", path)
	}
	file = (source{
		Object: objstore.Object{Path: path, Version: objstore.VersionOf(info)}, name: path,
		format: builtin.OfPath(path),
	})
	if file.format == nil {
		file.format, err = s.sniff(s.ctx, file)
	}
	return file, err
}

// takeIfData adds an entry of a folder if it has rows of the wanted format, and fails if it may have.
func (s *finder) takeIfData(dir string, entry fs.DirEntry) error {
	path, named := filepath.Join(dir, entry.Name()), builtin.OfPath(entry.Name())
	if isSkipped(entry.Name()) || entry.IsDir() || named != nil && s.format != nil && named != s.format {
		return nil
	}
	info, err := s.stat(path, isLink(entry))
	switch {
	case named == nil && (objstore.IsMissing(err) || err == nil && !info.Mode().IsRegular()):
		return nil
	case err != nil || info.IsDir():
		return s.failure("open", path, err)
	}
	file, err := s.describe(path, info)
	if err != nil {
		return err
	}
	isTaken, err := file.suits(s.format)
	if isTaken {
		s.found = append(s.found, file)
	} else if err != nil && s.lakes.around(s.absolute(dir)) != nil {
		return s.lakes.around(s.absolute(dir)).Refusal(dir)
	}
	return err
}

// suits reports whether a file in a folder has rows of a format, which may be nil, and fails if it may have.
func (s source) suits(wanted *format.Format) (bool, error) {
	if s.format == unknown &&
		(wanted == nil || wanted.IsText || slices.Contains(wanted.Extensions, format.Extension(s.name))) {
		return false,
			sqlerr.New(sqlerr.WrongObjectType, "%q seems to have rows, but is not named as a data file", s.name).
				WithHint("Rename or move it, or choose the files with a pattern, as in read_csv('%s').",
					filepath.Join(filepath.Dir(s.name), "*.csv"))
	}
	return s.format != nil && (wanted == nil || wanted == s.format || wanted.IsText && s.format == someText), nil
}

// match takes whatever lies under path and fits the segments of a pattern.
func (s *finder) match(path string, mayHaveLink bool, segments []string) error {
	info, err := s.stat(path, mayHaveLink)
	switch {
	case objstore.IsMissing(err):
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
		if !fits(segments[0], entry.Name()) {
			return nil
		}
		return s.match(filepath.Join(dir, entry.Name()), isLink(entry), segments[1:])
	}
	if anyDepth {
		return s.eachFolder(path, info, nil, visit)
	}
	return s.eachEntry(path, info, visit)
}

type visitor func(dir string, entry fs.DirEntry) error

// eachFolder visits the entries of a folder, and of all that are in it and not skipped.
// Above are the folders that it lies in, by which a cycle of links is noticed.
func (s *finder) eachFolder(dir string, info fs.FileInfo, above []fs.FileInfo, visit visitor) error {
	if slices.ContainsFunc(above, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		return nil
	}
	above = append(above, info)
	return s.eachEntry(dir, info, func(dir string, entry fs.DirEntry) error {
		if err := visit(dir, entry); err != nil || isSkipped(entry.Name()) || entry.Type().IsRegular() {
			return err
		}
		path := filepath.Join(dir, entry.Name())
		switch info, err := s.stat(path, isLink(entry)); {
		case err == nil && info.IsDir():
			return s.eachFolder(path, info, above, visit)
		case !objstore.IsMissing(err):
			return s.failure("open", path, err)
		}
		return nil
	})
}

func (s *finder) eachEntry(dir string, info fs.FileInfo, visit visitor) error {
	if _, isListed := s.folders[dir]; !isListed {
		s.folders[dir] = objstore.VersionOf(info)
	}
	entries, err := objstore.ReadDir(s.sys, dir)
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
