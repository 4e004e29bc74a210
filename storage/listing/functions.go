package listing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/builtin"
	"github.com/stagecut/stagecut/storage/format/parquet"
	"github.com/stagecut/stagecut/storage/objstore"
	"github.com/stagecut/stagecut/storage/objstore/remote"
)

// inspectors are the functions that tell about files, and do not give their rows.
var inspectors = map[string]func(*Folder, context.Context, []string) (*format.Streamed, error){
	"glob":             (*Folder).glob,
	"parquet_metadata": ofParquet(parquet.MetadataTable),
	"parquet_schema":   ofParquet(parquet.SchemaTable),
}

// IsInspector reports whether a function is for [Folder.Inspect].
func IsInspector(function string) bool { return inspectors[function] != nil }

// IsFunction reports whether a function in FROM takes paths.
func IsFunction(name string) bool {
	return builtin.ReadBy(name) != nil || LakeReadBy(name) != nil || IsInspector(name)
}

// Functions lists those that do, by their usual names.
func Functions() []string {
	names := slices.AppendSeq([]string{"read_delta", "read_iceberg"}, maps.Keys(inspectors))
	for _, f := range builtin.Formats {
		names = append(names, "read_"+f.Name)
	}
	slices.Sort(names)
	return names
}

// Inspect returns what a function tells about the files of a request.
func (f *Folder) Inspect(ctx context.Context, function string, request Request) (storage.Table, error) {
	for _, option := range request.Options {
		return nil, sqlerr.Unsupported("option %q of %s", option.Name, function)
	}
	table, err := inspectors[function](f, f.counted(ctx), request.Paths)
	if err != nil {
		return nil, err
	}
	table.TableName = function
	return table, table.AddConstants(format.Source{})
}

func ofParquet(
	tableOf func([]format.File) *format.Streamed,
) func(*Folder, context.Context, []string) (*format.Streamed, error) {
	return func(f *Folder, ctx context.Context, paths []string) (*format.Streamed, error) {
		sources, err := f.find(ctx, paths, parquet.Format)
		files := make([]format.File, len(sources))
		for i, s := range sources {
			files[i] = f.file(s, nil)
		}
		return tableOf(files), err
	}
}

// anyFile is wanted by glob, for which a folder does not stand for its files, and none is an answer too.
var anyFile = &format.Format{Name: "any"}

func (f *Folder) glob(ctx context.Context, patterns []string) (*format.Streamed, error) {
	var rows [][]types.Value
	for _, pattern := range patterns {
		if strings.HasSuffix(pattern, "**") {
			pattern += "/*"
		}
		paths, err := f.matches(ctx, f.place(pattern))
		if err != nil && (sqlerr.From(err).Code != sqlerr.UndefinedFile || pattern == "") {
			return nil, err
		}
		slices.Sort(paths)
		for _, path := range slices.Compact(paths) {
			if err := types.CheckText(path); err != nil {
				return nil, err
			}
			rows = append(rows, []types.Value{{Bytes: path}})
		}
	}
	columns := []storage.Column{{Name: "file", Type: types.Of(types.Text)}}
	return &format.Streamed{
		Stored: columns, Files: []format.File{format.FileOf("glob", strings.NewReader(""))},
		Decode: func(_ *format.File, _ objstore.Reader, _ *function.Env, emit vector.Emit) error {
			return storage.EmitValues(columns, slices.Values(rows), emit)
		},
	}, nil
}

// matches returns paths by which SQL can read the files that fit a pattern.
func (f *Folder) matches(ctx context.Context, pattern string) (paths []string, _ error) {
	if !objstore.IsURL(pattern) || remote.IsWeb(pattern) {
		sources, err := f.find(ctx, []string{pattern}, anyFile)
		for _, s := range sources {
			paths = append(paths, remote.Redact(s.Path))
		}
		return paths, err
	}
	folder, segments, err := cutPattern(pattern)
	if err := cmp.Or(f.checkURL(pattern), err); err != nil {
		return nil, err
	}
	if segments == nil {
		_, err := f.Store().Head(ctx, pattern)
		if err != nil {
			return nil, f.failure("open", f.nameOf(pattern), err)
		}
		return []string{f.nameOf(pattern)}, nil
	}
	entries, err := f.listAll(ctx, folder)
	for _, object := range entries.Objects {
		// A slash, which no wildcard matches, ends both, so that the pattern must take in the whole path.
		_, fits := match(append(segments, "/"), append(strings.Split(object.Path[len(folder)+1:], "/"), "/"))
		if fits && f.checkURL(object.Path) == nil {
			paths = append(paths, f.nameOf(object.Path))
		}
	}
	return paths, err
}
