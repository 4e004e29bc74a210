package listing

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/objstore"
)

// maxProbedFolders bounds the search for a folder's first data file, which every statement repeats.
const maxProbedFolders = 16

// Names lists the tables that the folder's entries make. It opens no file.
func (f *Folder) Names(ctx context.Context) []string { return slices.Sorted(maps.Keys(f.entries(ctx))) }

// Table opens one of [Folder.Names] as its files are now. It returns nil if there is none of that name.
func (f *Folder) Table(ctx context.Context, name string) (storage.Table, error) {
	entries := f.entries(ctx)[name]
	if len(entries) == 0 {
		return nil, ctx.Err()
	}
	f.warmMentioned(ctx)
	return Listed{name, f, entries}.Open(ctx)
}

// Listed is a table that has been found in the folder, but not opened.
type Listed struct {
	Name    string
	folder  *Folder
	entries []string
}

// Tables is [Folder.Names] for a caller that may open many of the tables.
func (f *Folder) Tables(ctx context.Context) []Listed {
	var tables []Listed
	for name, entries := range f.entries(ctx) {
		tables = append(tables, Listed{name, f, entries})
	}
	slices.SortFunc(tables, func(a, b Listed) int { return strings.Compare(a.Name, b.Name) })
	return tables
}

// Bytes returns the size of the table's files, or 0 if they cannot be found.
func (l Listed) Bytes(ctx context.Context) (bytes int64) {
	sources, _ := l.folder.find(ctx, l.entries, nil)
	for _, s := range sources {
		bytes += s.Size
	}
	return bytes
}

// Open opens the table as its files are now.
func (l Listed) Open(ctx context.Context) (storage.Table, error) {
	if len(l.entries) == 1 {
		return l.folder.read(ctx, l.Name, Request{Paths: l.entries})
	}
	name, entries := l.Name, slices.Sorted(slices.Values(l.entries))
	return nil, sqlerr.New(sqlerr.AmbiguousAlias, "table name %q is ambiguous: it could mean %q or %q",
		name, entries[0], entries[1]).
		WithHint("Rename one of them, or give its path: FROM '%s'.", entries[0])
}

// entries returns the files and folders that have each table's name. It stops early if ctx ends.
func (f *Folder) entries(ctx context.Context) (byName map[string][]string) {
	s := cmp.Or(f.statement, new(Statement))
	if !f.HasTables() || s.hasEntries() {
		return s.entries
	}
	var found []string
	var err error
	if f.base == "" {
		found = f.localEntries(ctx)
	} else {
		found, err = f.remoteEntries(f.counted(ctx))
	}
	byName = map[string][]string{}
	for _, entry := range found {
		name, _, _ := strings.Cut(entry, ".")
		byName[name] = append(byName[name], entry)
	}
	for name, entries := range byName {
		for _, givesWay := range []func(string) bool{isDescription, isWorkbook} {
			if others := slices.DeleteFunc(slices.Clone(entries), givesWay); len(others) > 0 {
				byName[name], entries = others, others
			}
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.entries, s.listErr = byName, err
	return byName
}

// ListError returns why the statement's [Folder.Names] could not be listed, or nil.
func (s *Statement) ListError() error { return s.listErr }

// remoteEntries takes every folder for a table, since looking into each would take a request.
func (f *Folder) remoteEntries(ctx context.Context) (found []string, _ error) {
	top, err := f.Store().List(ctx, f.base, objstore.Listing{IsShallow: true})
	for _, folder := range top.Folders {
		found = append(found, f.nameOf(folder))
	}
	for _, object := range top.Objects {
		if builtin.OfPath(object.Path) != nil {
			found = append(found, f.nameOf(object.Path))
		}
	}
	return slices.DeleteFunc(found, func(entry string) bool { return entry == "" || isSkipped(entry) }), err
}

func (f *Folder) localEntries(ctx context.Context) (found []string) {
	sys, err := f.local.Enter()
	if err != nil {
		return nil
	}
	defer sys.Close()
	entries, _ := objstore.ReadDir(sys, ".") // What cannot be listed is no table.
	for _, entry := range entries {
		if ctx.Err() != nil {
			break
		}
		budget := maxProbedFolders
		if holdsData(sys, ".", entry, &budget) && (!entry.IsDir() || !f.inDatabase(entry.Name())) {
			found = append(found, entry.Name())
		}
	}
	return found
}

// holdsData reports whether an entry is a data file, or a folder that may have one in it.
func holdsData(sys objstore.FS, dir string, entry fs.DirEntry, budget *int) bool {
	switch {
	case isSkipped(entry.Name()):
		// A lake table without data files is a table too.
		return dir != "." && slices.ContainsFunc(Lakes, func(l *Lake) bool { return l.Log == entry.Name() })
	case builtin.OfPath(entry.Name()) != nil, dir != "." && entry.Type().IsRegular() && isPart(entry.Name()):
		return true
	case entry.Type().IsRegular():
		return false
	}
	path := filepath.Join(dir, entry.Name())
	if info, err := sys.Stat(path); err != nil || !info.IsDir() {
		// One that may not be opened stays a table, so that using it tells why.
		return err != nil && !objstore.IsMissing(err)
	}
	if *budget--; *budget < 0 {
		return true
	}
	entries, err := objstore.ReadDir(sys, path)
	return err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return holdsData(sys, path, entry, budget)
	})
}

// HasTables reports whether there is a folder whose files are tables.
func (f *Folder) HasTables() bool { return f.config.Dir != "" || f.base != "" }
