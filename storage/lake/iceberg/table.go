package iceberg

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/prune"
)

// maxSurveyedManifests are read for estimates. Of more, a scan should read only those that it needs.
const maxSurveyedManifests = 2

// table is one snapshot of one.
type table struct {
	*metadata
	store objstore.Store
	cache *Cache
	// root is where the table lies, which need not be its Location.
	root    string
	names   []nameMapping
	columns []lake.Column
	list    []manifestFile
	// deletes reads the manifests of delete files once.
	deletes func() (*deletes, error)
}

// Open describes a snapshot for a table. It reads the manifest list, and no manifest.
func Open(
	ctx context.Context, store objstore.Store, name string, request Request, cache *Cache,
) (_ lake.Source, err error) {
	t, file := &table{store: store, cache: cache, root: request.Path}, request.Path
	if request.Metadata == nil && !IsMetadata(file) {
		file, err = newestMetadata(ctx, store, t.root)
	} else {
		t.root = parent(parent(file))
	}
	text := request.Metadata
	if err == nil && text == nil {
		text, err = store.Get(ctx, file)
	}
	if err != nil {
		return lake.Source{}, err
	}
	chosen, err := t.understand(text, request)
	if err == nil && chosen != nil {
		t.list, err = t.readList(ctx, chosen)
	}
	if err != nil {
		return lake.Source{}, lake.Damaged(file, err)
	}
	t.deletes = sync.OnceValues(func() (*deletes, error) { return t.readDeletes(ctx) })
	return lake.Source{
		Context: ctx, Store: store, Name: name, Columns: t.columns, NeedsIDs: t.names == nil, Files: t.files,
		ID: fmt.Sprint(xxh3.Hash128(text)), Survey: func() ([]lake.File, float64) { return t.survey(ctx) },
	}, nil
}

func parent(path string) string {
	if at := strings.LastIndexByte(path, '/'); at >= 0 {
		return path[:at]
	}
	return filepath.Join(path, "..")
}

func (t *table) understand(text []byte, request Request) (_ *snapshot, err error) {
	if t.metadata, err = parseMetadata(text); err != nil {
		return nil, err
	}
	if request.Metadata != nil { // A catalog's table has not been moved, wherever it keeps its metadata.
		t.root = lake.WithoutFileScheme(t.Location)
	}
	if names := t.Properties["schema.name-mapping.default"]; names != "" {
		if err := json.Unmarshal([]byte(names), &t.names); err != nil {
			return nil, err
		}
	}
	chosen, schema, err := t.choose(request.Snapshot)
	for i := 0; err == nil && i < len(schema.Fields); i++ {
		var c lake.Column
		c, err = columnOf(schema.Fields[i], t.names)
		t.columns = append(t.columns, c)
	}
	return chosen, err
}

var hadoopScheme = regexp.MustCompile(`^s3[an]:`)

func normalized(path string) string {
	return hadoopScheme.ReplaceAllString(lake.WithoutFileScheme(path), "s3:")
}

// object returns a file that the metadata names. One under the table's location has moved with the table.
func (t *table) object(path string, size int64) objstore.Object {
	path = normalized(path)
	if inner, isInside := strings.CutPrefix(path, objstore.Join(normalized(t.Location), "")); isInside {
		path = objstore.Join(t.root, inner)
	}
	return lake.Immutable(path, size, t.UUID)
}

// load reads some manifests, and returns their files.
func (t *table) load(ctx context.Context, list []manifestFile) ([]*file, error) {
	files := make([][]*file, len(list))
	err := objstore.Each(ctx, len(list), objstore.IsURL(t.root), func(ctx context.Context, i int) error {
		m, err := t.readManifest(ctx, list[i])
		if err != nil {
			return err
		}
		specID := list[i].SpecID
		if specID < 0 {
			specID = m.specID
		}
		spec, err := t.spec(specID)
		for _, e := range m.entries {
			if len(e.partition) != len(spec) && err == nil {
				err = errors.New("its partitions do not suit their spec")
			}
			files[i] = append(files[i], &file{
				entry: e, table: t, specID: specID, spec: spec, sequence: *cmp.Or(e.Sequence, &list[i].Sequence),
			})
		}
		if err != nil {
			return lake.Damaged(list[i].Path, err)
		}
		return nil
	})
	return slices.Concat(files...), err
}

func (t *table) manifests(keep func(manifestFile) bool) []manifestFile {
	return slices.DeleteFunc(slices.Clone(t.list), func(m manifestFile) bool { return !keep(m) })
}

func (t *table) files(ctx context.Context, test lake.Test) (passing []lake.File, _ error) {
	files, err := t.load(ctx, t.manifests(func(m manifestFile) bool {
		return m.Content == data && test(func(column int) prune.Bounds { return t.boundsIn(m, column) })
	}))
	deletes, deletesErr := t.deletes()
	if err = cmp.Or(err, deletesErr); err != nil {
		return nil, err
	}
	// The newest manifest is listed first, and rows are expected in the order of their commits.
	slices.SortStableFunc(files, func(a, b *file) int { return cmp.Compare(a.sequence, b.sequence) })
	for _, f := range files {
		if !test(f.Bounds) {
			continue
		}
		if err := cmp.Or(ctx.Err(), f.checkFormat(), deletes.attach(f)); err != nil {
			return nil, err
		}
		passing = append(passing, f)
	}
	return passing, nil
}

// boundsIn returns what a manifest list knows of a column.
func (t *table) boundsIn(m manifestFile, index int) (b prune.Bounds) {
	c := t.columns[index]
	spec, _ := t.spec(m.SpecID) // Reading the manifest reports one that is missing.
	for i := 0; m.Partitions != nil && i < min(len(spec), len(*m.Partitions)); i++ {
		if summary := (*m.Partitions)[i]; spec[i].SourceID == c.Mapping.ID && summary.Lower != nil &&
			summary.Upper != nil {
			b = both(c.Type, b, spec[i].bounds(c.Type, *summary.Lower, *summary.Upper, summary.ContainsNull))
		}
	}
	return b
}

// survey leaves any error for a scan to report.
func (t *table) survey(ctx context.Context) (sample []lake.File, rows float64) {
	list := t.manifests(func(m manifestFile) bool { return m.Content == data })
	for _, m := range list {
		for _, count := range numbers([]any{m.AddedRows, m.ExistingRows}) {
			rows += float64(count)
		}
	}
	if len(list) > maxSurveyedManifests && rows > 0 {
		return nil, rows
	}
	files, _ := t.load(ctx, list)
	for _, f := range files {
		sample = append(sample, f)
	}
	return sample, -1
}
