package iceberg

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/objstore"
)

// deletes are a snapshot's delete files, by where they apply.
type deletes struct {
	// vectors and exact are by the data file's path, and the others by partition, of which the empty one is all.
	vectors          map[string]*file
	exact, positions map[string][]*positionFile
	equalities       map[string][]equalityFile
}

// positionFile is read once, for all the data files that it names.
type positionFile struct {
	*file
	mu   sync.Mutex
	rows map[string]*roaring.Bitmap
}

type equalityFile struct {
	*lake.Equality
	sequence int64
}

func (t *table) readDeletes(ctx context.Context) (*deletes, error) {
	files, err := t.load(ctx, t.manifests(func(m manifestFile) bool { return m.Content != data }))
	d := &deletes{
		map[string]*file{}, map[string][]*positionFile{}, map[string][]*positionFile{}, map[string][]equalityFile{},
	}
	for i := 0; i < len(files) && err == nil; i++ {
		err = d.add(files[i])
	}
	return d, err
}

func (d *deletes) add(f *file) error {
	of := f.File.Referenced
	if f.File.Offset != nil && f.File.Length != nil && of != nil {
		d.vectors[*of] = f
		return nil
	}
	switch err := f.checkFormat(); {
	case err != nil:
		return err
	case f.File.Content == positionDeletes && of != nil:
		d.exact[*of] = append(d.exact[*of], &positionFile{file: f})
	case f.File.Content == positionDeletes:
		d.positions[f.partitionKey()] = append(d.positions[f.partitionKey()], &positionFile{file: f})
	case f.File.Content == equalityDeletes:
		return d.addEquality(f)
	default:
		return sqlerr.Unsupported("the Iceberg file content %d among deletes", f.File.Content)
	}
	return nil
}

func (d *deletes) addEquality(f *file) error {
	e, scope := &lake.Equality{Object: f.Object()}, ""
	for _, id := range numbers(f.File.EqualityIDs) {
		c, position, err := f.table.columnByID(int32(id))
		if err != nil {
			return err
		}
		e.Columns, e.Positions = append(e.Columns, c), append(e.Positions, position)
	}
	if e.Columns == nil {
		return lake.Damaged(f.File.Path, errors.New("it deletes by equality in no column"))
	}
	if slices.ContainsFunc(f.spec, func(p partitionField) bool { return p.Transform != "void" }) {
		scope = f.partitionKey()
	}
	d.equalities[scope] = append(d.equalities[scope], equalityFile{e, f.sequence})
	return nil
}

// columnByID finds a column, whose position is -1 if only another schema has it.
func (t *table) columnByID(id int32) (lake.Column, int, error) {
	if at := slices.IndexFunc(t.columns, func(c lake.Column) bool { return c.Mapping.ID == id }); at >= 0 {
		return t.columns[at], at, nil
	}
	for _, schema := range slices.Backward(t.Schemas) {
		if at := slices.IndexFunc(schema.Fields, func(f field) bool { return f.ID == id }); at >= 0 {
			c, err := columnOf(schema.Fields[at], t.names)
			return c, -1, err
		}
	}
	return lake.Column{}, -1, sqlerr.Unsupported("an Iceberg equality delete on a field within a struct")
}

// attach gives a data file the deletes that apply to it. Those by position apply to their own commit's files too, and
// a vector stands for all of them.
func (d *deletes) attach(f *file) error {
	key := ""
	if len(d.positions)+len(d.equalities) > 0 {
		key = f.partitionKey()
	}
	if vector := d.vectors[f.File.Path]; vector != nil && vector.sequence >= f.sequence {
		f.vector = vector
	}
	for _, p := range slices.Concat(d.exact[f.File.Path], d.positions[key]) {
		if f.vector == nil && p.sequence >= f.sequence && p.mayName(f.File.Path) {
			f.positions = append(f.positions, p)
		}
	}
	for _, e := range slices.Concat(d.equalities[""], d.equalities[key]) {
		if e.sequence > f.sequence {
			f.equalities = append(f.equalities, e.Equality)
		}
	}
	if f.File.Rows > math.MaxUint32 && f.equalities != nil {
		return lake.ErrTooManyRows
	}
	return nil
}

// pathID is that of the column file_path in a position delete file.
const pathID = 2147483546

func (p *positionFile) mayName(path string) bool {
	lower, hasLower := p.File.Lower.get(pathID)
	upper, hasUpper := p.File.Upper.get(pathID)
	return !hasLower || !hasUpper || path >= string(lower) && path <= lake.UpTo(string(upper)).Bytes
}

func (p *positionFile) read(ctx context.Context, store objstore.Store) (map[string]*roaring.Bitmap, error) {
	rows := map[string]*roaring.Bitmap{}
	columns := []lake.Column{lake.Named("file_path", types.Of(types.Text)), lake.Named("pos", types.Of(types.Int8))}
	err := lake.ReadRows(ctx, lake.FileOf(store, p.Object()), columns, func(batch *vector.Batch) error {
		paths, positions := batch.Columns[0], batch.Columns[1]
		for row := range batch.Len {
			if paths.IsNull(row) || positions.IsNull(row) || uint64(positions.Ints()[row]) > math.MaxUint32 {
				return lake.Damaged(p.File.Path, errors.New("it has a row without a path or a position below 2^32"))
			}
			if path := paths.Text(row); rows[path] == nil {
				rows[strings.Clone(path)] = roaring.New()
			}
			rows[paths.Text(row)].Add(uint32(positions.Ints()[row]))
		}
		return nil
	})
	return rows, err
}

// of returns the deleted rows of a data file, or nil.
func (p *positionFile) of(ctx context.Context, store objstore.Store, path string) (_ *roaring.Bitmap, err error) {
	if err := objstore.TaskOf(ctx).Wait(p.mu.Lock); err != nil {
		p.mu.Unlock()
		return nil, err
	}
	defer p.mu.Unlock()
	if p.rows == nil {
		rows, err := p.read(ctx, store)
		if err != nil {
			return nil, err
		}
		p.rows = rows
	}
	return p.rows[path], nil
}

func (f *file) Deleted(ctx context.Context, store objstore.Store) (deleted *roaring.Bitmap, err error) {
	if v := f.vector; v != nil {
		blob, err := lake.ReadRange(ctx, store, v.Object(), *v.File.Offset, *v.File.Length)
		if err == nil {
			deleted, err = lake.ParseFramedVector(blob)
		}
		if err != nil {
			return nil, lake.Damaged(v.File.Path, err)
		}
	}
	for _, p := range f.positions {
		rows, err := p.of(ctx, store, f.File.Path)
		if err != nil {
			return nil, err
		} else if rows != nil {
			deleted = roaring.Or(cmp.Or(deleted, roaring.New()), rows)
		}
	}
	return deleted, nil
}
