package listing

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/storage/objstore"
)

// remoteLake returns the format of the table whose folder a URL is, or nil. What cannot be listed proves nothing.
func (f *Folder) remoteLake(ctx context.Context, url string) *Lake {
	for _, lake := range Lakes {
		if entries, _ := f.listLog(ctx, url, lake); slices.ContainsFunc(entries.Objects, lake.isProvedBy) {
			return lake
		}
	}
	return nil
}

func (l *Lake) isProvedBy(object objstore.Object) bool {
	return l.proof == nil || l.proof.MatchString(path.Base(object.Path))
}

// listLog passes the rule on hidden folders by, since no row comes of it.
func (f *Folder) listLog(ctx context.Context, url string, lake *Lake) (objstore.Entries, error) {
	log := objstore.Join(url, lake.Log)
	return f.statement.list(log, lake.listing, func() (objstore.Entries, error) {
		return f.remote.List(ctx, log, lake.listing)
	})
}

// foldersUp returns a URL and the folders that it lies in, as far as they may be listed.
func (f *Folder) foldersUp(url string) (folders []string) {
	for ; !strings.HasSuffix(url, ":/") && f.remote.Check(url) == nil; url = url[:strings.LastIndexByte(url, '/')] {
		folders = append(folders, url)
	}
	return folders
}

// startLakeListings asks at once for all that may show a URL to be in a lake table. The statement keeps the answers.
func (f *Folder) startLakeListings(ctx context.Context, url string) {
	if f.statement == nil {
		return
	}
	for _, folder := range f.foldersUp(url) {
		for _, lake := range Lakes {
			if !f.statement.hasListed(objstore.Join(folder, lake.Log), lake.listing) {
				go func() { _, _ = f.listLog(ctx, folder, lake) }()
			}
		}
	}
}

func (s *Statement) hasListed(folder string, want objstore.Listing) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.listings[listingKey{folder, want}] != nil
}

// remoteLakeAround returns the format of the table that a URL is or lies in, or nil.
func (f *Folder) remoteLakeAround(ctx context.Context, url string) *Lake {
	f.startLakeListings(ctx, url)
	for _, folder := range f.foldersUp(url) {
		if lake := f.remoteLake(ctx, folder); lake != nil {
			return lake
		}
	}
	return nil
}

// lakeAmong returns the format of a table that any of some files belongs to, or nil. They are among the objects in a
// folder.
func (f *Folder) lakeAmong(ctx context.Context, folder string, objects []objstore.Object, files []source) *Lake {
	roots := map[string]*Lake{}
	for _, object := range objects {
		for _, lake := range Lakes {
			if root, _, found := strings.Cut(object.Path[len(folder):], "/"+lake.Log+"/"); found &&
				lake.isProvedBy(object) {
				roots[root] = lake
			}
		}
	}
	isSuspect := len(files) == 0
	for _, file := range files {
		for inner := file.Path[len(folder):]; file.mayBeOfLake() && inner != ""; {
			if inner, isSuspect = inner[:strings.LastIndexByte(inner, '/')], true; roots[inner] != nil {
				return roots[inner]
			}
		}
	}
	if !isSuspect {
		return nil
	}
	return f.remoteLakeAround(ctx, folder)
}
