package listing

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/csv"
	"github.com/stagecut/stagecut/storage/format/parquet"
)

// Request names files to read as one table.
type Request struct {
	// Paths are files, folders or patterns. There is at least one.
	Paths []string
	// Format is Parquet or CSV. If it is empty, the files' names tell it.
	Format  Format
	Options []csv.Option
}

// Read opens files as they are now. The table also has a method Version, whose result
// changes whenever a file does.
func (f *Folder) Read(ctx context.Context, request Request) (storage.Table, error) {
	name := "'" + request.Paths[0] + "'"
	if len(request.Paths) > 1 {
		name += ", ..."
	}
	return f.read(ctx, name, request)
}

// read starts again if a file changes between the listing and the first look at it.
func (f *Folder) read(ctx context.Context, name string, request Request) (table storage.Table, err error) {
	for range maxAttempts {
		if table, err = f.readOnce(ctx, name, request); !isChange(err) {
			break
		}
	}
	return table, err
}

func (f *Folder) readOnce(ctx context.Context, name string, request Request) (storage.Table, error) {
	options, err := readOptionsOf(request)
	if err != nil {
		return nil, err
	}
	sources, err := f.find(ctx, request.Paths, request.Format)
	if err != nil {
		return nil, err
	}
	if request.Format == "" {
		if request.Format, err = commonFormat(sources); err != nil {
			return nil, err
		}
	}
	columns, values, err := options.constants(sources)
	if err != nil {
		return nil, err
	}
	table := &versioned{folder: f, sources: sources}
	if request.Format == Parquet {
		files := make([]parquet.File, len(sources))
		for i, s := range sources {
			files[i] = parquet.File{
				Name: s.path, Path: anywhere(f.config.Dir).path(s.path), Constants: values[i],
				Open: func() (parquet.Handle, error) { return f.open(s) },
			}
		}
		merging := parquet.Options{ConstantColumns: columns, Cache: f.footers}
		if options.filename {
			merging.Reserved = "filename"
		}
		table.Table, err = parquet.New(ctx, name, files, merging)
	} else {
		files := make([]csv.File, len(sources))
		for i, s := range sources {
			files[i] = f.textFile(s, values[i])
		}
		table.Table, err = csv.New(ctx, name, files, csv.Options{Named: options.rest, ConstantColumns: columns})
	}
	if err != nil {
		return nil, err
	}
	return table, nil
}

func (f *Folder) textFile(s source, constants []types.Value) csv.File {
	return csv.File{Name: s.path, Constants: constants, Open: func() (csv.Handle, error) { return f.open(s) }}
}

// TextFile is a file for COPY to read in its own way.
type TextFile struct {
	csv.File
	// IsNamed says that the path named the file itself, and not a folder or a pattern.
	IsNamed bool
}

// Partition returns the keys of the key=value folders that the file lies in, and their values as text.
func (t TextFile) Partition() (keys []string, values []types.Value, err error) {
	return hiveFolders(t.Name)
}

// TextFiles finds the files that a path stands for.
func (f *Folder) TextFiles(ctx context.Context, path string) ([]TextFile, error) {
	sources, err := f.find(ctx, []string{path}, CSV)
	files := make([]TextFile, len(sources))
	for i, s := range sources {
		files[i] = TextFile{f.textFile(s, nil), s.isNamed}
	}
	return files, err
}

// Example returns one of the files that a path stands for, and their format if anything tells it.
func (f *Folder) Example(ctx context.Context, path string) (name string, format Format, err error) {
	sources, err := f.find(ctx, []string{path}, "")
	if err != nil {
		return "", "", err
	}
	if slices.ContainsFunc(sources, source.isReadable) {
		format, err = commonFormat(sources)
	}
	return sources[0].path, format, err
}

func (s source) isReadable() bool { return s.format == Parquet || s.format == CSV }

func commonFormat(sources []source) (Format, error) {
	first := sources[0]
	for _, s := range sources {
		switch {
		case !s.isReadable():
			return "", sqlerr.New(sqlerr.WrongObjectType, "the name of %q does not tell its format", s.path).
				WithHint("Use read_parquet or read_csv.")
		case s.format != first.format:
			return "", sqlerr.New(sqlerr.WrongObjectType, "%q and %q have different formats", first.path, s.path).
				WithHint("Use read_parquet or read_csv, which take only their own files from a folder.")
		}
	}
	return first.format, nil
}

// readOptions are the options that both formats have.
type readOptions struct {
	hive, hiveTypes, filename bool
	// rest are left for the CSV reader.
	rest []csv.Option
}

func readOptionsOf(request Request) (readOptions, error) {
	o, byName := readOptions{hive: true, hiveTypes: true}, true
	switches := map[string]*bool{"hive_partitioning": &o.hive, "hive_types_autocast": &o.hiveTypes, "filename": &o.filename}
	if request.Format == Parquet {
		switches["union_by_name"] = &byName
	}
	for i, option := range request.Options {
		var err error
		switch value := switches[option.Name]; {
		case slices.ContainsFunc(request.Options[:i], func(earlier csv.Option) bool { return earlier.Name == option.Name }):
			return o, sqlerr.New(sqlerr.SyntaxError, "option %q is given more than once", option.Name)
		case value != nil:
			if *value, err = types.ParseBool(strings.Join(option.Values, ",")); err != nil {
				return o, sqlerr.New(sqlerr.InvalidParameterValue, "%s requires a Boolean value", option.Name)
			}
		case request.Format == Parquet:
			return o, sqlerr.Unsupported("option %q of read_parquet", option.Name).
				WithHint("The options are filename, hive_partitioning, hive_types_autocast and union_by_name.")
		default:
			o.rest = append(o.rest, option)
		}
	}
	if !byName {
		return o, sqlerr.Unsupported("union_by_name => false").WithHint("Columns always match by name.")
	}
	return o, nil
}

// constants returns the columns that have one value per file, and each file's values.
func (o readOptions) constants(sources []source) (columns []storage.Column, values [][]types.Value, err error) {
	values = make([][]types.Value, len(sources))
	if o.hive {
		if columns, err = hiveColumns(sources, values, o.hiveTypes); err != nil {
			return nil, nil, err
		}
	}
	if !o.filename {
		return columns, values, nil
	}
	if slices.ContainsFunc(columns, func(c storage.Column) bool { return c.Name == "filename" }) {
		return nil, nil, sqlerr.New(sqlerr.DuplicateColumn, `a partition column is already named "filename"`)
	}
	for i, s := range sources {
		values[i], err = append(values[i], types.Value{Bytes: s.path}), cmp.Or(err, types.CheckText(s.path))
	}
	return append(columns, storage.Column{Name: "filename", Type: types.Of(types.Text)}), values, err
}
