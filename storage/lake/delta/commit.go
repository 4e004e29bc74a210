package delta

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	usualCheckpointInterval = 10
	// commitTimeout bounds the one request that a cancel must not cut short, since its outcome would be unknown.
	commitTimeout = time.Minute
)

// ErrConflict is the cause of a commit that failed only because of another's.
var ErrConflict = errors.New("could not serialize access due to concurrent update")

// ErrInDoubt is the cause of a commit that may have been made all the same. Its files must stay.
var ErrInDoubt = errors.New("the commit may or may not have been made")

// Commit writes the change as the table's next version. If others were quicker and none conflicts, it follows theirs.
func (c *Change) Commit(ctx context.Context, store objstore.Store, cache *Cache) error {
	actions := c.actions()
	if actions == nil {
		return nil
	}
	removed := map[string]bool{}
	for _, a := range actions {
		if a.Remove != nil {
			removed[a.Remove.key().path] = true
		}
	}
	info := &commitInfo{
		Operation: c.operation, OperationParameters: c.parameters, EngineInfo: "Stagecut", TxnID: uuid.NewString(),
		IsBlindAppend: new(len(c.reads) == 0 && len(removed) == 0),
	}
	version, err := c.catchUp(ctx, store, c.base.Version+1, removed)
	for ; err == nil; version, err = c.catchUp(ctx, store, version, removed) {
		if err = c.put(ctx, store, version, info, actions); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	interval, _ := strconv.ParseInt(c.Now.schema.Configuration["delta.checkpointInterval"], 10, 64)
	if err == nil && version > 0 && version%cmp.Or(max(interval, 0), usualCheckpointInterval) == 0 {
		c.checkpoint(ctx, store, version, cache)
	}
	return err
}

// catchUp checks others' commits from a version on, and returns the first version that is free.
func (c *Change) catchUp(
	ctx context.Context, store objstore.Store, version int64, removed map[string]bool,
) (int64, error) {
	for ; ; version++ {
		theirs, err := readCommit(ctx, store, c.base.Root, version)
		if errors.Is(err, fs.ErrNotExist) {
			return version, c.checkBase(ctx, store, version)
		} else if err != nil {
			return 0, err
		}
		if why := c.conflictWith(theirs, removed); why != "" {
			return 0, sqlerr.New(sqlerr.SerializationFailure, "%w", ErrConflict).
				WithDetail("Version %d of Delta table %q %s.", version, c.base.Root, why).
				WithHint("The transaction might succeed if retried.")
		}
	}
}

// checkBase fails if the table has been replaced, or its log cleaned past the snapshot. A number could then be
// free and yet not be the next.
func (c *Change) checkBase(ctx context.Context, store objstore.Store, version int64) error {
	if c.base.mark.Path == "" {
		return nil
	}
	now, err := store.Head(ctx, c.base.mark.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !now.HasContentOf(c.base.mark.Version) {
		return sqlerr.New(sqlerr.SerializationFailure, "%w", ErrConflict).
			WithDetail("The log of Delta table %q has been replaced before version %d.", c.base.Root, version)
	}
	return err
}

// conflictWith says why the change cannot follow a commit. As at Delta's level WriteSerializable, one that only
// appends counts as the later of the two, unless this one rests on the absence of keys.
func (c *Change) conflictWith(theirs []action, removed map[string]bool) string {
	isBlind := slices.ContainsFunc(theirs, func(a action) bool {
		return a.CommitInfo != nil && *cmp.Or(a.CommitInfo.IsBlindAppend, new(a.CommitInfo.Operation == "WRITE"))
	}) && !slices.ContainsFunc(theirs, func(a action) bool { return a.Remove != nil })
	wasRead := func(a *add) bool {
		f := newFile(a, c.Now.schema, c.base.Root)
		return slices.ContainsFunc(c.reads, func(test lake.Test) bool { return test(f.Bounds) })
	}
	had := map[string]*add{}
	for i := 0; i < len(c.base.files) && len(c.reads) > 0; i++ {
		had[c.base.files[i].key().path] = c.base.files[i].add
	}
	for _, a := range theirs {
		switch {
		case a.Metadata != nil || a.Protocol != nil:
			return "has changed the schema, the properties or the protocol"
		case a.Remove != nil && (removed[a.Remove.key().path] ||
			a.Remove.DataChange && had[a.Remove.key().path] != nil && wasRead(had[a.Remove.key().path])):
			return "has removed a file that this transaction read"
		case a.Add != nil && !c.keepsMetadata(), a.Add != nil && a.Add.DataChange &&
			(c.isUpsert || !isBlind) && wasRead(a.Add):
			return "has added rows that this transaction would have read"
		}
	}
	return ""
}

func (c *Change) keepsMetadata() bool {
	return c.base.Exists() && c.base.schema.metadata == c.Now.schema.metadata
}

func (c *Change) put(
	ctx context.Context, store objstore.Store, version int64, info *commitInfo, actions []action,
) error {
	info.Timestamp = time.Now().UnixMilli()
	if c.Now.schema.Configuration["delta.enableInCommitTimestamps"] == "true" && version > 0 {
		before, err := readCommit(ctx, store, c.base.Root, version-1)
		if err != nil {
			return err
		}
		if info.InCommitTimestamp = info.Timestamp; len(before) > 0 && before[0].CommitInfo != nil {
			info.InCommitTimestamp = max(info.Timestamp, before[0].CommitInfo.InCommitTimestamp+1)
		}
	}
	var lines bytes.Buffer
	for _, a := range append([]action{{CommitInfo: info}}, actions...) {
		if err := cmp.Or(ctx.Err(), json.NewEncoder(&lines).Encode(a)); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTimeout)
	defer cancel()
	err := store.Put(ctx, commitPath(c.base.Root, version), bytes.NewReader(lines.Bytes()), objstore.IfAbsent)
	if err != nil && !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrPermission) {
		return sqlerr.New(sqlerr.IOError, "could not commit to Delta table %q: %w", c.base.Root, ErrInDoubt).
			WithDetail("%s", err)
	}
	return err
}

// checkpoint only saves readers work, so its failure is none of the commit's.
func (c *Change) checkpoint(ctx context.Context, store objstore.Store, version int64, cache *Cache) {
	s, err := Load(ctx, store, c.base.Root, version, cache)
	if err == nil {
		err = s.writeCheckpoint(ctx, store)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		slog.Warn("could not write a Delta checkpoint", "table", c.base.Root, "version", version, "error", err)
	}
}
