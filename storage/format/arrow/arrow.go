// Package arrow reads and writes Arrow IPC, as files and as streams. It is an engine part, not supported API.
package arrow

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/ipc"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

const fileMagic, streamMagic = "ARROW1", "\xff\xff\xff\xff"

// Format writes files, and StreamFormat streams. Each reads both.
var (
	Format = &format.Format{
		Name: "arrow", Extensions: []string{".arrow", ".feather", ".ipc"}, Magic: fileMagic, Open: open,
		NewEncoding: newEncoding(false),
	}
	StreamFormat = &format.Format{
		Name: "arrows", Extensions: []string{".arrows"}, Magic: streamMagic, Open: open,
		NewEncoding: newEncoding(true),
	}
)

// open matches the files' columns by name.
func open(ctx context.Context, source format.Source) (storage.Table, error) {
	for _, option := range source.Options {
		return nil, sqlerr.Unsupported("option %q of read_arrow", option.Name)
	}
	t := &table{format.Streamed{TableName: source.Name}}
	for i := range source.Files {
		if err := t.addColumns(ctx, &source.Files[i]); err != nil {
			return nil, err
		}
		t.Files = append(t.Files, split(ctx, source.Files[i])...)
	}
	t.Decode = t.decode
	return &t.Streamed, t.AddConstants(source)
}

type table struct{ format.Streamed }

func (t *table) indexOf(name string) int {
	return slices.IndexFunc(t.Stored, func(c storage.Column) bool { return c.Name == name })
}

func (t *table) addColumns(ctx context.Context, file *format.File) error {
	in, err := file.Open(ctx)
	if err != nil {
		return err
	}
	defer in.Close()
	return read(file, in, func(records source, importer *arrowform.Importer) error {
		for i, of := range importer.Types() {
			name := records.Schema().Field(i).Name
			at := t.indexOf(name)
			if len(records.Schema().FieldIndices(name)) > 1 {
				return sqlerr.New(sqlerr.DuplicateColumn, "it has two columns named %q", name)
			} else if at < 0 {
				t.Stored = append(t.Stored, storage.Column{Name: name, Type: of})
			} else if t.Stored[at].Type, err = function.CommonType(name,
				function.ArgsOf(t.Stored[at].Type, of)...); err != nil {
				return err
			}
		}
		return nil
	})
}

// source is a reader of either kind.
type source interface {
	Schema() *arrow.Schema
	Read() (arrow.Record, error)
}

// read opens a file for use, and blames it for any error. The library panics on some kinds of damage.
func read(file *format.File, in objstore.Reader, use func(source, *arrowform.Importer) error) (err error) {
	defer func() {
		if err != nil && !errors.As(err, new(passed)) {
			code := sqlerr.From(err).Code
			if code == sqlerr.InternalError {
				code = sqlerr.DataCorrupted
			}
			err = sqlerr.New(code, "could not read Arrow file %q: %w", file.Name, err)
		}
	}()
	defer sqlerr.Contain(&err)
	data, head := io.NewSectionReader(in, 0, in.Size()), make([]byte, len(fileMagic))
	var records source
	allocator := ipc.WithAllocator(bounded{memory.NewGoAllocator()})
	if _, _ = data.ReadAt(head, 0); string(head) == fileMagic {
		records, err = ipc.NewFileReader(data, allocator)
	} else {
		records, err = ipc.NewReader(data, allocator)
	}
	if err != nil {
		return err
	}
	importer, err := arrowform.NewImporter(records.Schema())
	if err != nil {
		return err
	}
	return use(records, importer)
}

// passed is an error from whatever receives the rows.
type passed struct{ error }

func (p passed) Unwrap() error { return p.error }

// bounded refuses the sizes that only a damaged file asks for.
type bounded struct{ memory.Allocator }

func (b bounded) Allocate(size int) []byte {
	if size < 0 || size > 4*function.MaxValueBytes {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "a record batch is larger than the limit of 4 GB"))
	}
	return b.Allocator.Allocate(size)
}

func (t *table) decode(file *format.File, in objstore.Reader, env *function.Env, emit vector.Emit) error {
	return read(file, in, func(records source, importer *arrowform.Importer) error {
		widen := t.widening(records.Schema(), importer.Types(), env, emit)
		for {
			record, err := records.Read()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = importer.Import(record, widen)
			}
			if err != nil {
				return err
			}
		}
	})
}

// widening turns one file's batches into those of the table.
func (t *table) widening(schema *arrow.Schema, own []types.Type, env *function.Env, emit vector.Emit) vector.Emit {
	input, values := make([]*expr.Column, len(own)), make([]expr.Expr, len(t.Stored))
	for at, column := range t.Stored {
		values[at] = expr.Null(column.Type)
	}
	for i, of := range own {
		at := t.indexOf(schema.Field(i).Name)
		input[i] = expr.NewColumn(schema.Field(i).Name, of)
		if values[at] = input[i]; of != t.Stored[at].Type {
			convert, _ := cast.Find(of, t.Stored[at].Type, function.Explicit)
			values[at] = &expr.Call{Func: convert, Args: []expr.Expr{input[i]}}
		}
	}
	evaluator := expr.NewEvaluator(values, input, env)
	return func(batch *vector.Batch) error {
		columns, err := evaluator.Eval(batch)
		if err != nil {
			return err
		}
		if err := emit(&vector.Batch{Columns: columns, Len: batch.Len}); err != nil {
			return passed{err}
		}
		return nil
	}
}
