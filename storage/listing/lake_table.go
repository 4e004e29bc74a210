package listing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/lake/iceberg"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// LakeReadBy returns the format that a function such as read_delta reads, or nil.
func LakeReadBy(function string) *Lake {
	return map[string]*Lake{
		"read_delta": Delta, "delta_scan": Delta, "read_iceberg": Iceberg, "iceberg_scan": Iceberg,
	}[function]
}

// rootOf returns the one name that the folder of a table has, however SQL spells it.
func (f *Folder) rootOf(path string) (string, error) {
	if path = f.place(path); objstore.IsURL(path) {
		return strings.TrimSuffix(path, "/"), f.checkURL(path)
	}
	holder := f.holder(path)
	located, err := holder.locate(path)
	if holder != f {
		located = holder.absolute(located)
	}
	return located, err
}

// lakeAt returns the format of the table whose folder, or file of metadata, a path is, or nil.
func (f *Folder) lakeAt(ctx context.Context, request Request) *Lake {
	root, err := f.rootOf(request.Paths[0])
	switch {
	case err != nil || len(request.Paths) > 1 || request.Format != nil && request.Format != parquet.Format:
		return nil
	case iceberg.IsMetadata(root) && request.Format == nil:
		return Iceberg
	case !objstore.IsURL(root):
		return find(Lakes, func(l *Lake) bool { return l.marks(f.absolute(root)) })
	case remote.IsWeb(root) || strings.ContainsAny(root, wildcards):
		return nil
	case builtin.OfPath(root) != nil:
		if _, err := f.headOf(ctx, root); err == nil {
			return nil
		}
	}
	f.startListings(ctx, root)
	return f.remoteLake(ctx, root)
}

func find(lakes []*Lake, test func(*Lake) bool) *Lake {
	if at := slices.IndexFunc(lakes, test); at >= 0 {
		return lakes[at]
	}
	return nil
}

// startListings asks at once for all that opening the table in a remote folder may take.
func (f *Folder) startListings(ctx context.Context, url string) {
	if f.statement == nil {
		return
	}
	f.startLakeListings(ctx, url)
	// A lake table's own files may be very many, and are of no use.
	go func() { _, _ = f.Store().List(ctx, url, objstore.Listing{IsBrief: true}) }()
}

// versionOption returns the digits of a format's one option, if it is given.
func versionOption(options []format.Option, lake *Lake, name string) (json.Number, error) {
	for i, option := range options {
		if option.Name != name || i > 0 {
			return "", sqlerr.Unsupported("option %q for a %s table", option.Name, lake.Name).
				WithHint("Its one option is %s.", name)
		}
	}
	if len(options) == 0 {
		return "", nil
	}
	number, ok := new(big.Int).SetString(strings.Join(options[0].Values, ","), 10)
	if !ok || lake == Delta && (number.Sign() < 0 || !number.IsInt64()) {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "%s requires a whole number that the table has", name)
	}
	return json.Number(number.String()), nil
}

func (f *Folder) readLake(ctx context.Context, name string, request Request) (storage.Table, error) {
	root, err := f.rootOf(request.Paths[0])
	switch {
	case err != nil:
		return nil, err
	case len(request.Paths) > 1:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a %s table has one path", request.Lake.Name)
	case request.Lake == Delta:
		return f.readDelta(ctx, name, root, request.Options)
	case request.Lake != Iceberg:
		return nil, request.Lake.Refusal(f.nameOf(root))
	}
	snapshot, err := versionOption(request.Options, Iceberg, "snapshot")
	if err != nil {
		return nil, err
	}
	return f.readIceberg(ctx, name, iceberg.Request{Path: root, Snapshot: snapshot})
}

func (f *Folder) readIceberg(ctx context.Context, name string, request iceberg.Request) (storage.Table, error) {
	source, err := iceberg.Open(ctx, f.Store(), name, request, &f.manifests)
	if err != nil {
		return nil, err
	}
	return lake.New(source), nil
}

func (f *Folder) readDelta(ctx context.Context, name, root string, options []format.Option) (storage.Table, error) {
	version, err := versionOption(options, Delta, "version")
	table := &DeltaTable{Store: f.Store()}
	switch {
	case err != nil:
	case version == "":
		table, err = f.Delta(ctx, root)
	default:
		number, _ := version.Int64() // It has been checked.
		table.Snapshot, err = f.loadDelta(ctx, root, number)
	}
	if err != nil {
		return nil, err
	}
	if !table.Exists() {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "%q is not a Delta table: its log has no commit", f.nameOf(root))
	}
	return lake.New(table.Source(ctx, name)), nil
}

func (f *Folder) loadDelta(ctx context.Context, root string, version int64) (*delta.Snapshot, error) {
	snapshot, err := delta.Load(ctx, f.Store(), root, version, &f.snapshots)
	if err != nil || f.statement == nil {
		return snapshot, err
	}
	return snapshot.In(f.statement.Zone), nil
}

// DeltaTable is one as a statement sees it, which may be before it exists.
type DeltaTable struct {
	*delta.Snapshot
	Store objstore.Store
	// Reads are the tests of the statement's scans.
	Reads []lake.Test
}

// Source describes the table, and notes how it is scanned.
func (t *DeltaTable) Source(ctx context.Context, name string) lake.Source {
	return t.Snapshot.Source(ctx, t.Store, name, func(test lake.Test) { t.Reads = append(t.Reads, test) })
}

// Delta returns the table in a folder. A statement gets the same each time, with its transaction's changes.
func (f *Folder) Delta(ctx context.Context, path string) (*DeltaTable, error) {
	root, err := f.rootOf(path)
	s := cmp.Or(f.statement, new(Statement))
	table := s.tables[root]
	if table != nil || err != nil {
		return table, err
	}
	if table = (&DeltaTable{Store: f.Store()}); s.Changes[root] != nil {
		table.Snapshot = s.Changes[root].Now
	} else if table.Snapshot, err = f.loadDelta(f.counted(ctx), root, delta.Latest); err != nil {
		return nil, err
	}
	if s.tables == nil {
		s.tables = map[string]*DeltaTable{}
	}
	s.tables[root] = table
	return table, nil
}

// DeltaNamed returns the table of one of [Folder.Names], or nil if that is no lake table. It refuses other lakes',
// which cannot be written.
func (f *Folder) DeltaNamed(ctx context.Context, name string) (*DeltaTable, error) {
	entries := f.entries(ctx)[name]
	if len(entries) != 1 {
		return nil, nil
	}
	if kind := f.lakeAt(f.counted(ctx), Request{Paths: entries}); kind == nil {
		return nil, nil
	} else if kind != Delta {
		return nil, sqlerr.Unsupported("writing to the %s table %q", kind.Name, name)
	}
	table, err := f.Delta(ctx, entries[0])
	if err != nil || !table.Exists() {
		return nil, err
	}
	return table, nil
}

// Commit commits a change to a Delta table.
func (f *Folder) Commit(ctx context.Context, change *delta.Change) error {
	return change.Commit(ctx, f.For(nil).Store(), &f.snapshots)
}

// attach makes the catalogs known. It sends nothing.
func (f *Folder) attach(config Config) (err error) {
	f.catalogs = map[string]*iceberg.Catalog{}
	for i := 0; i < len(config.Catalogs) && err == nil; i++ {
		name, url, _ := strings.Cut(config.Catalogs[i], "=")
		if name == "" || objstore.IsURL(name) || f.catalogs[name] != nil {
			return errors.New("each Iceberg catalog must have the form NAME=URL, and a name of its own")
		}
		f.catalogs[name], err = iceberg.NewCatalog(url, config.CatalogToken, config.CatalogCredential, f.remote.Call)
	}
	return err
}

// HasCatalog reports whether an Iceberg catalog is attached under a name.
func (f *Folder) HasCatalog(name string) bool { return f.catalogs[name] != nil }

// CatalogTable opens a table of such a catalog. It returns nil if there is none.
func (f *Folder) CatalogTable(ctx context.Context, catalog, namespace, name string) (storage.Table, error) {
	ctx = f.counted(ctx)
	request, err := f.catalogs[catalog].Find(ctx, namespace, name)
	if request.Metadata == nil || err != nil {
		return nil, err
	}
	return f.readIceberg(ctx, name, request)
}
