package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Latest stands for the newest version.
const Latest = -1

var logName = regexp.MustCompile(
	`^(\d{20})\.(json|checkpoint(\.\d{10}\.(\d{10})|\.[[:xdigit:]-]{36})?\.(parquet|json))$`)

func commitPath(root string, version int64) string {
	return objstore.Join(root, fmt.Sprintf("%s/%020d.json", LogFolder, version))
}

// log is what a listing shows of a table's versions.
type log struct {
	commits map[int64]objstore.Object
	// checkpoints has the parts of one whole checkpoint for each version that has any.
	checkpoints map[int64][]objstore.Object
	last        int64
}

// FirstListing is how a log is first listed.
var FirstListing = objstore.Listing{IsShallow: true, IsBrief: true}

// listLog lists enough of a log for a version. A long one is listed from its last checkpoint on.
func listLog(ctx context.Context, store objstore.Store, root string, version int64) (*log, error) {
	folder := objstore.Join(root, LogFolder)
	entries, err := store.List(ctx, folder, FirstListing)
	if err != nil || !entries.IsCut {
		return logOf(entries.Objects), err
	}
	var hint struct{ Version int64 }
	if data, err := store.Get(ctx, objstore.Join(folder, "_last_checkpoint")); err == nil &&
		json.Unmarshal(data, &hint) == nil && (version == Latest || version >= hint.Version) {
		entries, err := store.List(ctx, folder, objstore.Listing{
			IsShallow: true, After: fmt.Sprintf("%020d", hint.Version),
		})
		if l := logOf(entries.Objects); err != nil || l.checkpoints[hint.Version] != nil {
			return l, err
		}
	}
	entries, err = store.List(ctx, folder, objstore.Listing{IsShallow: true})
	return logOf(entries.Objects), err
}

func logOf(objects []objstore.Object) *log {
	l := &log{commits: map[int64]objstore.Object{}, checkpoints: map[int64][]objstore.Object{}, last: -1}
	parts := map[[2]int64][]objstore.Object{}
	for _, object := range objects {
		name := logName.FindStringSubmatch(path.Base(object.Path))
		if name == nil {
			continue
		}
		version, err := strconv.ParseInt(name[1], 10, 64)
		count, _ := strconv.ParseInt(cmp.Or(name[4], "1"), 10, 64) // It has ten digits.
		switch set := [2]int64{version, count}; {
		case err != nil || name[2] != "json" && object.Size == 0:
		case name[2] == "json":
			l.commits[version], l.last = object, max(l.last, version)
		default:
			if parts[set] = append(parts[set], object); int64(len(parts[set])) == count {
				l.checkpoints[version], l.last = parts[set], max(l.last, version)
			}
		}
	}
	return l
}

// markOf returns the file by which a version of this very table is known again.
func (l *log) markOf(version int64) objstore.Object {
	if parts := l.checkpoints[version]; parts != nil {
		return cmp.Or(l.commits[version], parts[0])
	}
	return l.commits[version]
}

// Cache keeps the newest snapshot of each table.
type Cache = lake.Cache[string, *Snapshot]

// Load returns a version of the table in a folder. Its Version is -1 if there is no table.
func Load(ctx context.Context, store objstore.Store, root string, version int64, cache *Cache) (*Snapshot, error) {
	l, err := listLog(ctx, store, root, version)
	switch {
	case err != nil:
		return nil, err
	case version > l.last:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "Delta table %q has no version %d; its newest is %d",
			root, version, l.last)
	case version == Latest:
		version = l.last
	}
	checkpoint := int64(-1)
	for at := range l.checkpoints {
		if at <= version {
			checkpoint = max(checkpoint, at)
		}
	}
	from := &Snapshot{Root: root, Version: -1}
	if old := cache.Get(root); old != nil && old.Version >= checkpoint && old.Version <= version &&
		old.mark == l.markOf(old.Version) {
		from = old
	}
	if from.Version == version {
		return from, nil
	}
	var parts []objstore.Object
	if from.Version < checkpoint {
		parts = l.checkpoints[checkpoint]
	}
	s, err := l.replay(ctx, store, from, parts, max(from.Version, checkpoint)+1, version)
	if err == nil && version == l.last {
		cache.Put(root, s, len(s.files)+len(s.tombstones))
	}
	return s, err
}

// replay applies a checkpoint's parts and then the commits from one version to another.
func (l *log) replay(
	ctx context.Context, store objstore.Store, from *Snapshot, parts []objstore.Object, first, last int64,
) (*Snapshot, error) {
	const commitsAtOnce = 256
	r := newReplay(from)
	if err := r.applyCheckpoint(ctx, store, parts); err != nil {
		return nil, err
	}
	// A listing can miss a commit that is made meanwhile, so only reading shows that one is gone.
	for ; first <= last; first += commitsAtOnce {
		commits := make([][]action, min(last-first+1, commitsAtOnce))
		err := objstore.Each(ctx, len(commits), objstore.IsURL(from.Root),
			func(ctx context.Context, i int) (err error) {
				commits[i], err = readCommit(ctx, store, from.Root, first+int64(i))
				return err
			})
		if errors.Is(err, fs.ErrNotExist) {
			return nil, sqlerr.New(sqlerr.UndefinedFile,
				"the log of Delta table %q no longer has all that makes version %d",
				from.Root, last).WithDetail("%s", err)
		} else if err != nil {
			return nil, err
		}
		r.apply(slices.Concat(commits...))
	}
	r.Version, r.mark = last, l.markOf(last)
	return r.finish()
}

func readCommit(ctx context.Context, store objstore.Store, root string, version int64) ([]action, error) {
	data, err := store.Get(ctx, commitPath(root, version))
	if err != nil {
		return nil, err
	}
	return parseActions(commitPath(root, version), data)
}
