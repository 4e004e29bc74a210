package session

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/listing"
)

// Lake is what a transaction has done to Delta tables. Their files are written at once, and their logs at COMMIT.
type Lake struct {
	// Changes are by the table's root. The map is replaced and never changed.
	Changes map[string]*delta.Change
	// written are the data files that no log names yet.
	written []string
}

// Wrote notes data files, which are removed unless a commit comes to name them.
func (l *Lake) Wrote(paths []string) { l.written = append(l.written, paths...) }

// Put takes a change to a table, in the place of the one before.
func (l *Lake) Put(change *delta.Change) {
	next := map[string]*delta.Change{}
	maps.Copy(next, l.Changes)
	next[change.Now.Root], l.Changes = change, next
}

// CommitOne commits a change. A conflict is one that the engine may try again after.
func (l *Lake) CommitOne(ctx context.Context, files *listing.Folder, change *delta.Change) error {
	err := files.Commit(ctx, change)
	if errors.Is(err, delta.ErrConflict) {
		return catalog.AsConflict(sqlerr.From(err), 0)
	}
	if err == nil || errors.Is(err, delta.ErrInDoubt) {
		named := change.Paths()
		slices.Sort(named)
		l.written = slices.DeleteFunc(l.written, func(path string) bool {
			_, isNamed := slices.BinarySearch(named, path)
			return isNamed
		})
	}
	return err
}

// Commit commits each table's change in turn. Once one has been made, a failure is not one to try again after.
func (l *Lake) Commit(ctx context.Context, files *listing.Folder) error {
	for i, root := range slices.Sorted(maps.Keys(l.Changes)) {
		if err := l.CommitOne(ctx, files, l.Changes[root]); err != nil && i > 0 {
			return PartlyCommitted(err)
		} else if err != nil {
			return err
		}
	}
	l.Changes = nil
	return nil
}

// PartlyCommitted is the error for a transaction that has failed after a Delta table has taken its change.
func PartlyCommitted(cause error) error {
	return sqlerr.New(sqlerr.IOError, "the transaction was committed only in part: %s", sqlerr.From(cause).Message).
		WithDetail("Each Delta table commits by itself, in order of path, and at least one has.")
}

func (l *Lake) end(files *listing.Folder) {
	if len(l.written) > 0 {
		_ = listing.Remove(context.Background(), files.Store(), l.written) // What stays is no part of any table.
	}
}
