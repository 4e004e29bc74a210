package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Snapshot is one version of a table. It never changes.
type Snapshot struct {
	Root    string
	Version int64
	// mark is the log's file for the version.
	mark objstore.Object
	// draft is empty unless the snapshot has changes that are not committed.
	draft string

	protocol   *protocol
	schema     *schema
	files      []*file
	tombstones map[fileKey]*remove
	txns       map[string]*txn
	domains    map[string]*domain
}

// Exists reports whether there is a table.
func (s *Snapshot) Exists() bool { return s.schema != nil }

// In returns the snapshot as a session in some time zone sees it. Spark has written partition values in its
// session's zone, which the log does not record, and reads them so.
func (s *Snapshot) In(zone *time.Location) *Snapshot {
	if !s.Exists() || s.schema.zone == zone || !slices.ContainsFunc(s.schema.partitions, func(index int) bool {
		return s.schema.columns[index].Type.Kind == types.TimestampTZ
	}) {
		return s
	}
	zoned := *s
	zoned.schema, zoned.files = new(*s.schema), make([]*file, len(s.files))
	zoned.schema.zone = zone
	for i, f := range s.files {
		zoned.files[i] = newFile(f.add, zoned.schema, s.Root)
	}
	return &zoned
}

// replay makes a snapshot of another and some actions.
type replay struct {
	Snapshot
	metadata *metadata
	// places has those in files, where a removed one leaves nil.
	places map[fileKey]int
}

func newReplay(from *Snapshot) *replay {
	r := &replay{Snapshot: *from, places: make(map[fileKey]int, len(from.files))}
	r.files, r.tombstones, r.txns, r.domains = slices.Clone(r.files), map[fileKey]*remove{}, map[string]*txn{},
		map[string]*domain{}
	maps.Copy(r.tombstones, from.tombstones)
	maps.Copy(r.txns, from.txns)
	maps.Copy(r.domains, from.domains)
	for i, f := range r.files {
		r.places[f.key()] = i
	}
	if from.Exists() {
		r.metadata = from.schema.metadata
	}
	return r
}

func (r *replay) apply(actions []action) {
	for _, a := range actions {
		r.metadata, r.protocol = cmp.Or(a.Metadata, r.metadata), cmp.Or(a.Protocol, r.protocol)
		switch {
		case a.Add != nil:
			key := a.Add.key()
			r.drop(key)
			delete(r.tombstones, key)
			r.places[key], r.files = len(r.files), append(r.files, &file{add: a.Add})
		case a.Remove != nil:
			key := a.Remove.key()
			r.drop(key)
			r.tombstones[key] = a.Remove
		case a.Txn != nil:
			r.txns[a.Txn.AppID] = a.Txn
		case a.Domain != nil && a.Domain.Removed:
			delete(r.domains, a.Domain.Domain)
		case a.Domain != nil:
			r.domains[a.Domain.Domain] = a.Domain
		}
	}
}

func (r *replay) drop(key fileKey) {
	if at, found := r.places[key]; found {
		r.files[at] = nil
		delete(r.places, key)
	}
}

func (r *replay) finish() (_ *Snapshot, err error) {
	log := objstore.Join(r.Root, LogFolder)
	if r.protocol == nil || r.metadata == nil {
		return nil, lake.Damaged(log, errors.New("it has no protocol, or no metadata"))
	}
	if err := r.protocol.checkReadable(); err != nil {
		return nil, err
	}
	schema, err := parseSchema(r.metadata, r.protocol)
	if err != nil {
		return nil, lake.Damaged(log, err)
	}
	if !r.Exists() || r.schema.metadata != r.metadata || r.schema.mode != schema.mode {
		r.schema = schema
	}
	r.files = slices.DeleteFunc(r.files, func(f *file) bool { return f == nil })
	for i, f := range r.files {
		if f.schema != r.schema {
			r.files[i] = newFile(f.add, r.schema, r.Root)
		}
	}
	return new(r.Snapshot), nil
}

// Source describes the snapshot for a table. OnScan, if not nil, is given the test of each scan.
func (s *Snapshot) Source(ctx context.Context, store objstore.Store, name string, onScan func(lake.Test)) lake.Source {
	return lake.Source{
		Context: ctx, Store: store, Name: name, Columns: s.schema.columns, NeedsIDs: s.schema.mode == "id",
		ID: fmt.Sprint(s.schema.ID, s.Version, s.mark, s.draft, s.schema.zone),
		Files: func(ctx context.Context, test lake.Test) ([]lake.File, error) {
			if onScan != nil {
				onScan(test)
			}
			return s.passing(ctx, test), ctx.Err()
		},
		Survey: func() ([]lake.File, float64) { return s.passing(ctx, lake.All), -1 },
	}
}

func (s *Snapshot) passing(ctx context.Context, test lake.Test) (files []lake.File) {
	for i := 0; i < len(s.files) && ctx.Err() == nil; i++ {
		if test(s.files[i].Bounds) {
			files = append(files, s.files[i])
		}
	}
	return files
}

// Numbered returns a source with row IDs, which [Snapshot.Rest] and [Step] take.
func (s *Snapshot) Numbered(source lake.Source) lake.Source {
	numbers := make(map[lake.File]int, len(s.files))
	for i, f := range s.files {
		numbers[f] = i
	}
	source.Number = func(f lake.File) int { return numbers[f] }
	return source
}

// Rest returns a source of the rows that stay in the files which lose some.
func (s *Snapshot) Rest(source lake.Source, deleted map[int]*roaring.Bitmap) lake.Source {
	var files []lake.File
	for _, number := range slices.Sorted(maps.Keys(deleted)) {
		if f := s.files[number]; f.Rows() != int64(deleted[number].GetCardinality()) {
			files = append(files, thinned{f, deleted[number]})
		}
	}
	source.Files = func(context.Context, lake.Test) ([]lake.File, error) { return files, nil }
	source.Survey = func() ([]lake.File, float64) { return files, -1 }
	return source
}

// thinned is a file without some more rows.
type thinned struct {
	*file
	more *roaring.Bitmap
}

func (t thinned) Deleted(ctx context.Context, store objstore.Store) (*roaring.Bitmap, error) {
	rows, err := t.file.Deleted(ctx, store)
	return roaring.Or(cmp.Or(rows, roaring.New()), t.more), err
}
