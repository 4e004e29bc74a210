package lake

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/objstore"
)

// FileOf returns an object as a format reads it.
func FileOf(store objstore.Store, object objstore.Object) format.File {
	return format.File{
		Name: object.Path, Path: object.Path, IsRemote: objstore.IsURL(object.Path),
		Open: func(ctx context.Context) (objstore.Reader, error) { return store.Open(ctx, object) },
	}
}

// Named returns a column that files know by its name.
func Named(name string, t types.Type) Column {
	return Column{Column: storage.Column{Name: name, Type: t}, Mapping: column.Mapping{Names: []string{name}}}
}

// OfElements returns the mapping of a list's parts.
func OfElements(element column.Mapping) []column.Mapping { return []column.Mapping{element} }

// OfEntries is OfElements for a map.
func OfEntries(key, value column.Mapping) []column.Mapping {
	key.Names, value.Names = []string{"key"}, []string{"value"}
	return OfElements(column.Mapping{Parts: []column.Mapping{key, value}})
}

// StructOf returns the type and the mapping of a struct with n fields.
func StructOf(
	n int, field func(i int) (string, types.Type, column.Mapping, error),
) (t types.Type, m column.Mapping, err error) {
	fields := make([]types.Field, n)
	m.Parts = make([]column.Mapping, n)
	for i := range fields {
		if fields[i].Name, fields[i].Type, m.Parts[i], err = field(i); err != nil {
			return t, m, err
		}
	}
	return types.StructOf(fields...), m, nil
}

func openFiles(
	ctx context.Context, name string, files []format.File, columns []Column, hasRowID bool,
) (*parquet.Table, error) {
	options := parquet.Options{
		Columns: Plain(columns), Missing: map[int]types.Value{}, HasRowID: hasRowID, Cache: parquet.Footers,
	}
	for i, c := range columns {
		if options.Mappings = append(options.Mappings, c.Mapping); c.Missing != nil {
			options.Missing[i] = *c.Missing
		}
	}
	table, err := parquet.New(ctx, name, files, options)
	for i := 0; i < len(files) && errors.Is(err, objstore.ErrOtherSize); i++ {
		table, err = parquet.New(ctx, name, files, options)
	}
	return table, err
}

// ReadRows emits some columns of all the rows of a Parquet file that belongs to a log.
func ReadRows(ctx context.Context, file format.File, columns []Column, emit vector.Emit) error {
	return readRows(storage.Read{Context: ctx}, file, columns, false, emit)
}

func readRows(read storage.Read, file format.File, columns []Column, hasRowID bool, emit vector.Emit) (err error) {
	defer sqlerr.Catch(&err)
	table, err := openFiles(read.Context, file.Name, []format.File{file}, columns, hasRowID)
	if err != nil {
		return err
	}
	read = storage.Read{
		Context: read.Context, Env: &function.Env{Locale: types.Locale{Zone: time.UTC}},
		Memory: cmp.Or(read.Memory, memory.NewAccount(memory.DefaultLimit())),
	}
	request := storage.ScanRequest{Env: read.Env, Partitions: 1, BatchRows: vector.BatchRows}
	for i, c := range table.Columns() {
		output := expr.NewColumn(c.Name, c.Type)
		request.Columns, request.Output = append(request.Columns, storage.ScanColumn{Index: i, Column: output}),
			append(request.Output, output)
	}
	scan, err := table.Scan(request)
	if err != nil {
		return err
	}
	return scan.Read(read, emit)
}

// ReadRange returns some bytes of a file.
func ReadRange(ctx context.Context, store objstore.Store, object objstore.Object, offset, size int64) ([]byte, error) {
	file, err := store.Open(ctx, object)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if offset < 0 || size < 0 || size > min(file.Size()-offset, objstore.MaxWholeBytes) {
		return nil, errors.New("it is shorter than its table says")
	}
	data := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(file, offset, size), data)
	return data, err
}
